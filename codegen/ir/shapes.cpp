#include "codegen/ir/shapes.hpp"

#include <algorithm>

namespace easier::codegen {

using graph::Looping;
using graph::Node;
using graph::Op;

bool reads_in_order(const Graph& graph, const Node& node) {
  return node.op == Op::apply ||
         (node.op == Op::strided && keeps_order(node, graph.operand(node).type));
}

bool is_reshape(const Graph& graph, const Node& node) {
  if (node.op != Op::strided) return false;
  const graph::Type& operand = graph.operand(node).type;
  return keeps_order(node, operand) && operand.set == node.type.set;
}

bool is_looped_reduction(const Graph& graph, const Node& node) {
  if (node.op != Op::reduce_axis) return false;
  const bool are_many = std::ranges::any_of(node.operands, [&](NodeId id) {
    return graph[id].looping == Looping::terms || graph[id].looping == Looping::nest;
  });
  return graph.operand(node).type.shape[node.attribute] > kLongestUnrolled ||
         (are_many && node.looping == Looping::unrolled);
}

const Node& root_of_puts(const Graph& graph, const Node& put) {
  const Node* base = &put;
  while (base->op == Op::put) base = &graph.operand(*base);
  return *base;
}

bool is_update(const Graph& graph, const Node& node) {
  return node.op == Op::put && is_by_component(node) && root_of_puts(graph, node).op == Op::input;
}

bool is_indexed_at_run_time(const Graph& graph, const Node& node, int operand) {
  if (node.op == Op::put && operand == 2) {
    if (is_update(graph, node)) return false;
    if (graph.operand(node, 1).op != Op::constant &&
        graph.operand(node, 2).type.shape[node.attribute] > 1) {
      return true;
    }
  }
  return is_by_component(node) || (node.op == Op::take && operand == 0);
}

std::vector<bool> find_arrays(const Graph& graph) {
  const auto is_in_loop = [](const Node& node) {
    return node.looping == Looping::nest || node.looping == Looping::terms;
  };
  std::vector<bool> arrays(graph.size());
  // Whether a loop reads the value in another order than its own, or some of it repeatedly.
  std::vector<bool> is_scattered(graph.size());
  for (NodeId id = graph.size() - 1; id >= 0; --id) {
    const Node& node = graph[id];
    if (node.operands.empty()) continue;
    const bool is_nest = node.looping == Looping::nest;
    if (node.op == Op::strided) {
      if (is_scattered[id] || (is_in_loop(node) && !reads_in_order(graph, node))) {
        is_scattered[node.operands[0]] = true;
      }
    } else if (!is_by_component(node) && node.looping != Looping::terms) {
      arrays[id] = (is_scattered[id] && node.type.components() > 1) ||
                   (is_nest && (node.op == Op::reduce_axis || node.op == Op::put));
    }
    const bool loops_over_operands =
        is_looped_reduction(graph, node) ||
        (is_in_loop(node) && (reads_in_order(graph, node) || node.op == Op::reduce_axis));
    if (is_look_up(graph, node) && is_nest) {
      is_scattered[node.operands[1]] = true;
    }
    for (const NodeId operand : node.operands) {
      if (loops_over_operands && !is_in_loop(graph[operand])) is_scattered[operand] = true;
    }
  }
  return arrays;
}

}  // namespace easier::codegen
