#include "graph/verify.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>

#include "graph/print.hpp"

namespace easier::graph {
namespace {

Shape joined(Shape front, const Shape& back) {
  front.insert(front.end(), back.begin(), back.end());
  return front;
}

bool is_index(const Graph& graph, const Node& node, std::size_t position) {
  return position >= node.operands.size() ||
         graph[node.operands[position]].type == Type{kReplicated, {}, DType::int64};
}

/// Whether `part` is `whole` cut short along an axis.
bool is_part(Type part, const Type& whole, std::int64_t axis) {
  if (axis >= std::ssize(part.shape) || axis >= std::ssize(whole.shape)) return false;
  const bool fits = part.shape[axis] <= whole.shape[axis];
  part.shape[axis] = whole.shape[axis];
  return fits && part == whole;
}

bool are_indices(const Type& indices, std::int64_t count) {
  return indices.dtype == DType::int64 && indices.shape == Shape{count};
}

bool is_valid_look_up(const Node& node, Type x, const Type& indices) {
  const std::int64_t axis = node.attribute;
  if (axis < 0 || axis >= std::ssize(x.shape)) return false;
  x.shape[axis] = indices.components();
  if (x.replicated()) x.set = indices.set;
  return node.type == x && are_indices(indices, x.shape[axis]) &&
         (indices.replicated() || indices.set == x.set);
}

bool is_valid_apply(const Graph& graph, const Node& node) {
  if (std::ssize(node.operands) != arity(node.function)) return false;
  const DType dtype = graph[node.operands.back()].type.dtype;
  for (int i = 0; i < arity(node.function); ++i) {
    const bool is_condition = node.function == Function::where && i == 0;
    const Type expected{node.type.set, node.type.shape, is_condition ? DType::boolean : dtype};
    if (graph.operand(node, i).type != expected) return false;
  }
  return accepts(node.function, dtype) &&
         (node.function == Function::cast ||
          node.type.dtype == (is_comparison(node.function) ? DType::boolean : dtype));
}

bool is_valid_strided(const Node& node, const Type& x) {
  if (node.strides.size() != node.type.shape.size()) return false;
  std::int64_t last = node.attribute;
  for (std::size_t axis = 0; axis < node.strides.size(); ++axis) {
    if (node.strides[axis] < 0) return false;
    last += (node.type.shape[axis] - 1) * node.strides[axis];
  }
  return node.attribute >= 0 && last < x.components() && node.type.dtype == x.dtype &&
         (x.replicated() || x.set == node.type.set);
}

bool is_valid_pack(const Graph& graph, const Node& node) {
  std::int64_t numbers = 0;
  for (const NodeId member : node.operands) {
    const Type& type = graph[member].type;
    if (type.set != node.type.set || type.dtype != node.type.dtype) return false;
    numbers += type.components();
  }
  return node.type.shape == Shape{numbers};
}

bool is_valid_fold(const Node& node, const Type& x) {
  return is_fold(node.function) && accepts(node.function, x.dtype);
}

bool is_valid_global(const Graph& graph, const Node& node, const Type& x) {
  if (x.replicated() || (x.dtype != DType::float64 && x.dtype != DType::int64)) return false;
  const bool sums_entries = !x.shape.empty() && node.function == Function::add;
  Type result{kReplicated, x.shape, x.dtype};
  if (!is_sum_by_index(node)) {
    return node.type == result && is_valid_fold(node, x) && node.function != Function::mul &&
           is_index(graph, node, 1) && (node.operands.size() == 1 || sums_entries);
  }
  if (!sums_entries || node.operands.size() != 2) return false;
  const Type& indices = graph.operand(node, 1).type;
  result.shape[0] = node.attribute;
  return node.type == result && indices.set == x.set && are_indices(indices, x.shape[0]);
}

bool is_valid(const Graph& graph, const Node& node) {
  if (std::ranges::any_of(node.type.shape, [](auto length) { return length < 1; })) return false;
  if (node.operands.empty()) return node.op == Op::input || node.op == Op::constant;
  const Type& result = node.type;
  Type x = graph.operand(node).type;
  switch (node.op) {
    case Op::input:
    case Op::constant: return false;
    case Op::apply: return is_valid_apply(graph, node);
    case Op::strided: return is_valid_strided(node, x);
    case Op::take:
      if (node.operands.size() != 2) return false;
      if (is_look_up(graph, node)) return is_valid_look_up(node, x, graph.operand(node, 1).type);
      return is_index(graph, node, 1) && is_part(result, x, node.attribute);
    case Op::put:
      return node.operands.size() == 3 && is_index(graph, node, 1) && result == x &&
             is_part(graph.operand(node, 2).type, x, node.attribute);
    case Op::reduce_axis:
      if (node.attribute >= std::ssize(x.shape)) return false;
      x.shape.erase(x.shape.begin() + node.attribute);
      if (!is_contraction(node))
        return result == x && is_index(graph, node, 1) && is_valid_fold(node, x);
      return result == x && node.operands.size() == 2 && accepts(Function::mul, x.dtype) &&
             graph.operand(node, 1).type == graph.operand(node).type;
    case Op::select: {
      const MapInfo& map = graph.schema->maps[node.attribute];
      return x.set == map.target && result == Type{map.source, joined(map.shape, x.shape), x.dtype};
    }
    case Op::reduce: {
      const MapInfo& map = graph.schema->maps[node.attribute];
      return result.set == map.target && is_valid_fold(node, x) &&
             x == Type{map.source, joined(map.shape, result.shape), result.dtype};
    }
    case Op::global: return is_valid_global(graph, node, x);
    case Op::pack: return is_valid_pack(graph, node);
  }
  unreachable();
}

}  // namespace

void verify(const Graph& graph) {
  for (NodeId id = 0; id < graph.size(); ++id) {
    const Node& node = graph[id];
    const bool ordered = std::ranges::all_of(
        node.operands, [&](NodeId operand) { return operand >= 0 && operand < id; });
    if (!ordered || !is_valid(graph, node)) {
      throw std::logic_error(
          fmt::format("{}: ill-formed value {}", to_string(node.where), to_text(graph, id)));
    }
  }
}

}  // namespace easier::graph
