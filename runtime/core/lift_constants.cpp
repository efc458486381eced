#include "runtime/core/lift_constants.hpp"

#include <map>
#include <string_view>
#include <tuple>

#include "graph/passes/passes.hpp"

namespace easier::detail {
namespace {

using graph::Graph;
using graph::Node;
using graph::NodeId;
using graph::Op;

auto place_of(const Node& node) {
  return std::tuple{node.where.line(), node.where.column(),
                    std::string_view{node.where.file_name()}};
}

/// A value that is computed must be stored whole before a run-time position can pick from it. That
/// does not pay where several slices take it apart, as p[0] * p[1] does, so those stay fixed.
Graph fix_slices_of_computed_values(const Graph& graph) {
  std::vector<int> slices(graph.size());
  for (const Node& node : graph.nodes) {
    if (node.op == Op::take) ++slices[node.operands[0]];
  }
  return rewrite(graph, [&](Graph& result, NodeId id, Node node) {
    if (node.op != Op::take || is_look_up(result, node) || slices[graph[id].operands[0]] == 1)
      return result.add(std::move(node));
    const Node& whole = result.operand(node);
    const Node& start = result.operand(node, 1);
    const std::int64_t axis = node.attribute;
    if (whole.op != Op::input && start.op == Op::constant && start.attribute >= 0 &&
        start.attribute + node.type.shape[axis] <= whole.type.shape[axis]) {
      node.op = Op::strided;
      node.operands.pop_back();
      node.strides = graph::contiguous_strides(whole.type.shape);
      node.attribute = start.attribute * node.strides[axis];
    }
    return result.add(std::move(node));
  });
}

/// stack() and concat() put their parts into a constant of their own, where the shapes say.
std::vector<bool> positions_of_parts(const Graph& graph) {
  std::vector<bool> is_joined(graph.size());
  std::vector<bool> is_position(graph.size());
  for (NodeId id = 0; id < graph.size(); ++id) {
    const Node& node = graph[id];
    if (node.op != Op::put) continue;
    const Node& whole = graph.operand(node);
    is_joined[id] = (whole.op == Op::constant || is_joined[node.operands[0]]) &&
                    place_of(whole) == place_of(node);
    if (is_joined[id]) is_position[node.operands[1]] = true;
  }
  return is_position;
}

}  // namespace

std::vector<Storage> lift_constants(Job& job) {
  const Graph graph = graph::drop_unused(fix_slices_of_computed_values(job.graph));
  const std::vector<bool> stays = positions_of_parts(graph);

  // One array for each dtype. Equal numbers do not share an entry, or the program would change
  // whenever a loop's counter met another number.
  struct Array {
    Bytes values;
    std::int64_t length = 0;
    NodeId input = 0;
  };
  std::map<graph::DType, Array> arrays;
  job.graph = rewrite(graph, [&](Graph& result, NodeId id, Node node) {
    if (node.op != Op::constant || stays[id]) return result.add(std::move(node));
    const auto [found, is_first] = arrays.try_emplace(node.type.dtype);
    Array& array = found->second;
    if (is_first) array.input = result.add({.op = Op::input, .where = node.where});
    const Bytes number = filled(node.attribute, node.type.dtype, 1);
    array.values.insert(array.values.end(), number.begin(), number.end());
    return result.add({.op = Op::strided,
                       .type = node.type,
                       .operands = {array.input},
                       .attribute = array.length++,
                       .strides = graph::Shape(node.type.shape.size()),
                       .where = node.where});
  });

  std::vector<Storage> numbers;
  for (auto& [dtype, array] : arrays) {
    Node& input = job.graph.nodes[array.input];
    input.type = {graph::kReplicated, {array.length}, dtype};
    input.attribute = std::ssize(job.inputs);
    job.inputs.push_back(input.type);
    numbers.push_back({input.type, std::nullopt, std::move(array.values)});
  }
  job.graph = graph::share_duplicates(job.graph);
  return numbers;
}

}  // namespace easier::detail
