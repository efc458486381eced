#pragma once

#include <map>
#include <vector>

#include "codegen/ir/plan.hpp"
#include "graph/schema.hpp"

namespace easier::codegen {

/// The inverse map that each reducer among one kernel's nodes loops over. Two maps that reduce the
/// same values, as in into_left(f) - into_right(f), share one, since their rows are regular
/// together; but not if they are as regular apart, as those of directed faces are.
std::map<NodeId, graph::InverseKey> choose_inverses(const Plan& plan,
                                                    const std::vector<NodeId>& nodes);

/// All that a plan of this graph may choose, whose widths its Setting must have.
std::vector<graph::InverseKey> possible_inverses(const Graph& graph);

}  // namespace easier::codegen
