// What follows from the way in which kernels go through each value's components.
#pragma once

#include <cstdint>
#include <vector>

#include "graph/node.hpp"

namespace easier::codegen {

using graph::Graph;
using graph::NodeId;

/// The longest axis whose reduction is written out.
inline constexpr std::int64_t kLongestUnrolled = 12;

inline bool is_by_component(const graph::Node& node) {
  return node.looping == graph::Looping::by_component || node.looping == graph::Looping::by_term;
}

/// Whether each component of a node comes from the same one of its operands.
bool reads_in_order(const Graph& graph, const graph::Node& node);

bool is_reshape(const graph::Graph& graph, const graph::Node& node);

/// Whether a node reduces an axis in a loop.
bool is_looped_reduction(const Graph& graph, const graph::Node& node);

/// The value that a run of puts starts from.
const graph::Node& root_of_puts(const Graph& graph, const graph::Node& put);

/// Whether a node writes part of a value that is in memory, and can leave the rest in place.
bool is_update(const Graph& graph, const graph::Node& node);

/// Whether a kernel needs this operand in memory, because only the run knows its components.
bool is_indexed_at_run_time(const Graph& graph, const graph::Node& node, int operand);

/// Per node: whether a loop nest needs it whole in scratch, or would compute parts of it again and
/// again. Such are the operands and results of contractions.
std::vector<bool> find_arrays(const Graph& graph);

}  // namespace easier::codegen
