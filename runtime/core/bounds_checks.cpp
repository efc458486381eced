#include "runtime/core/bounds_checks.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <utility>

#include "graph/intervals.hpp"

namespace easier::detail {
namespace {

using graph::Function;
using graph::NodeId;
using graph::Op;

struct Check {
  NodeId index;
  std::int64_t highest;
  std::string message;
};

/// What a node's second operand says about the axis of its first.
enum class Position { none, index, indices, count };

Position position_in(const graph::Graph& graph, const graph::Node& node) {
  switch (node.op) {
    case Op::take: return is_look_up(graph, node) ? Position::indices : Position::index;
    case Op::put: return Position::index;
    case Op::reduce_axis:
    case Op::global:
      if (is_sum_by_index(node)) return Position::indices;
      return has_count(node) ? Position::count : Position::none;
    case Op::input:
    case Op::constant:
    case Op::apply:
    case Op::strided:
    case Op::select:
    case Op::reduce:
    case Op::pack: return Position::none;
  }
  graph::unreachable();
}

std::vector<Check> find_checks(const graph::Graph& graph) {
  const std::vector<graph::Interval> intervals = graph::find_intervals(graph);
  std::vector<Check> checks;
  std::set<std::pair<NodeId, std::int64_t>> seen;
  for (const graph::Node& node : graph.nodes) {
    const Position position = position_in(graph, node);
    if (position == Position::none) continue;
    const bool is_index = position != Position::count;
    const std::int64_t length =
        is_sum_by_index(node) ? node.attribute : graph.operand(node).type.shape[node.attribute];
    const std::int64_t highest = is_index ? length - 1 : length;
    const NodeId index = node.operands[1];
    const bool is_safe = intervals[index].low >= 0 && intervals[index].high <= highest;
    if (is_safe || !seen.emplace(index, highest).second) continue;
    checks.push_back(
        {index, highest,
         fmt::format("{}: a run-time {} was out of range for a dimension of length {}",
                     graph::to_string(node.where), is_index ? "index" : "count", length)});
  }
  return checks;
}

/// A replicated bool: whether the index of any element is out of range. Its reduction shares the
/// message of any others in its stage.
NodeId add_test(graph::Graph& graph, const Check& check) {
  graph::Type type = graph[check.index].type;
  const Location where = graph[check.index].where;
  const auto add = [&](Op op, graph::DType dtype, Function function, std::vector<NodeId> operands,
                       std::int64_t attribute = 0) {
    return graph.add(
        {op, {type.set, type.shape, dtype}, std::move(operands), attribute, function, {}, where});
  };
  const auto number = [&](std::int64_t value) {
    return add(Op::constant, type.dtype, {}, {}, value);
  };
  // An index is in range if neither it nor its distance from the highest has the sign bit.
  const NodeId room =
      add(Op::apply, type.dtype, Function::sub, {number(check.highest), check.index});
  NodeId lowest = add(Op::apply, type.dtype, Function::bit_or, {check.index, room});
  if (!std::exchange(type.shape, {}).empty()) {
    lowest = add(Op::reduce_axis, type.dtype, Function::min, {lowest});
  }
  if (std::exchange(type.set, graph::kReplicated) != graph::kReplicated) {
    lowest = add(Op::global, type.dtype, Function::min, {lowest});
  }
  return add(Op::apply, graph::DType::boolean, Function::lt, {lowest, number(0)});
}

}  // namespace

std::shared_ptr<Checks> add_bounds_checks(Job& job, Faults& faults) {
  graph::Graph& graph = job.graph;
  std::vector<Check> checks = find_checks(graph);
  if (checks.empty()) return nullptr;

  const graph::Type integer = faults.flag.type;
  const graph::Type boolean{graph::kReplicated, {}, graph::DType::boolean};
  Location where;
  const auto number = [&](std::int64_t value) {
    return graph.add({.op = Op::constant, .type = integer, .attribute = value, .where = where});
  };
  const auto apply = [&](Function function, const graph::Type& type, std::vector<NodeId> operands) {
    return graph.add({Op::apply, type, std::move(operands), 0, function, {}, where});
  };
  const auto input = [&] {
    job.inputs.push_back(integer);
    return graph.add({.op = Op::input, .type = integer, .attribute = std::ssize(job.inputs) - 1});
  };

  auto result = std::make_shared<Checks>(Checks{{integer, faults.next_code}});
  faults.next_code += std::ssize(checks);
  const NodeId first_code = input();
  NodeId flag = input();
  for (Check& check : checks) {
    where = graph[check.index].where;
    const NodeId code =
        apply(Function::add, integer, {first_code, number(std::ssize(result->messages))});
    result->messages.push_back(std::move(check.message));
    const NodeId outside = add_test(graph, check);
    const NodeId is_first = apply(Function::eq, boolean, {flag, number(0)});
    const NodeId is_news = apply(Function::min, boolean, {outside, is_first});
    flag = apply(Function::where, integer, {is_news, code, flag});
  }
  graph.outputs.push_back(flag);
  job.replaces.emplace_back(job.inputs.size() - 1);
  return result;
}

void suspect(Faults& faults, const std::shared_ptr<const Checks>& checks) {
  if (std::ranges::count(faults.suspects, checks) == 0) faults.suspects.push_back(checks);
}

void watch_faults(Context& context) {
  context.faults.watched = context.engine->watch(context.faults.flag);
  if (!context.engine->is_asynchronous()) context.report_faults();
}

}  // namespace easier::detail
