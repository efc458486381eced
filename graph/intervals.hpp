// What the graph alone says about the range of each integer.
#pragma once

#include <cstdint>
#include <vector>

#include "graph/node.hpp"

namespace easier::graph {

/// Both ends belong to it.
struct Interval {
  std::int64_t low = INT64_MIN;
  std::int64_t high = INT64_MAX;
};

/// Per node of an integer dtype, an interval that holds all its numbers, whatever the inputs.
std::vector<Interval> find_intervals(const Graph& graph);

}  // namespace easier::graph
