#include "graph/intervals.hpp"

#include <algorithm>

namespace easier::graph {
namespace {

/// Then it fits any integer dtype, and a product of two fits int64.
bool is_narrow(Interval x) { return x.low >= INT32_MIN && x.high <= INT32_MAX; }

/// What may have wrapped can be anything.
Interval if_narrow(Interval x) { return is_narrow(x) ? x : Interval{}; }

/// `a` and `b` are those of the last two operands.
Interval interval_of(Function function, Interval a, Interval b) {
  using enum Function;
  if (function == min) return {std::min(a.low, b.low), std::min(a.high, b.high)};
  if (function == max) return {std::max(a.low, b.low), std::max(a.high, b.high)};
  if (function == where) return {std::min(a.low, b.low), std::max(a.high, b.high)};
  if (function == cast) return if_narrow(b);
  if (function == mod && b.low > 0) return {0, b.high - 1};
  if (function == bit_and && (a.low >= 0 || b.low >= 0)) return {0, b.low >= 0 ? b.high : a.high};
  if (!is_narrow(a) || !is_narrow(b)) return {};
  if (function == add) return if_narrow({a.low + b.low, a.high + b.high});
  if (function == sub) return if_narrow({a.low - b.high, a.high - b.low});
  if (function == mul && a.low >= 0 && b.low >= 0)
    return if_narrow({a.low * b.low, a.high * b.high});
  return {};
}

}  // namespace

std::vector<Interval> find_intervals(const Graph& graph) {
  std::vector<Interval> intervals(graph.size());
  for (NodeId id = 0; id < graph.size(); ++id) {
    const Node& node = graph[id];
    const std::vector<NodeId>& operands = node.operands;
    if (node.type.dtype == DType::boolean) intervals[id] = {0, 1};
    if (!is_integer(node.type.dtype)) continue;
    if (node.op == Op::constant) {
      intervals[id] = {node.attribute, node.attribute};
    } else if (node.op == Op::strided || node.op == Op::take || node.op == Op::select) {
      intervals[id] = intervals[operands[0]];
    } else if (node.op == Op::apply) {
      const NodeId a = operands[node.function == Function::where ? 1 : 0];
      intervals[id] = interval_of(node.function, intervals[a], intervals[operands.back()]);
    }
  }
  return intervals;
}

}  // namespace easier::graph
