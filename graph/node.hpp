// A program as a list of immutable values, each defined from earlier ones.
#pragma once

#include <cstdint>
#include <source_location>
#include <string>
#include <vector>

#include "graph/function.hpp"
#include "graph/schema.hpp"
#include "graph/type.hpp"

namespace easier::graph {

using NodeId = int;

/// Each line gives an operation's operands and the use of Node::attribute. A `start` or `count` is
/// a replicated int64. `indices` are k int64, in one axis, that may differ by element. All are
/// clamped to the axis.
enum class Op {
  input,        ///< (); the input's number.
  constant,     ///< (); the Literal in every component of every element.
  apply,        ///< (x...), all of the result's set and shape: `function` of each component.
  strided,      ///< (x); result[i, j, ...] is component attribute + i * strides[0] + ... of x.
                ///< This slices, transposes and broadcasts, also from replicated to a set.
  take,         ///< (x, start); the axis. As many entries from `start` on as the result has.
                ///< A look-up is (x, indices): the k entries that they name. Either operand may be
                ///< replicated.
  put,          ///< (x, start, part); the axis. x with `part` written from `start` on.
  reduce_axis,  ///< (x) or (x, count); the axis, which `function` folds in ascending order.
                ///< A contraction has Function::fma, and two factors of one type instead.
  select,       ///< (x); the map, whose shape goes in front of x's.
  reduce,       ///< (x); the map. `function` folds each target's sources in ascending order.
  global,  ///< (x) or (x, count): `function` over the whole set, in any order. Entries of axis 0
           ///< from `count` on get the identity.
           ///< A sum by index is (x, indices), on one set; the length of the result's axis 0. It
           ///< adds entry j of x's axis 0 to entry indices[j]: the transpose of a look-up.
  pack,    ///< (x...): all their components, side by side in memory. Only a plan makes these.
};

/// How kernels go through a value's components. Only a plan chooses any but the first.
enum class Looping {
  unrolled,      ///< Each has its own instructions, and stays in a register.
  nest,          ///< In a loop nest, within the kernel's work on one row.
  terms,         ///< Within the loops of the reduction along an axis that they are for.
  by_component,  ///< The kernel runs once for each.
  by_term,       ///< For a sum by index: the kernel runs once for each component of the terms.
};

struct Node {
  Op op = Op::constant;
  Type type;
  std::vector<NodeId> operands;
  std::int64_t attribute = 0;
  Function function = Function::add;
  Shape strides;
  std::source_location where;
  Looping looping = Looping::unrolled;
};

struct Graph {
  const Schema* schema = nullptr;
  std::vector<Node> nodes;
  std::vector<NodeId> outputs;

  const Node& operator[](NodeId id) const { return nodes[id]; }
  NodeId size() const { return static_cast<NodeId>(nodes.size()); }
  NodeId add(Node node);
  const Node& operand(const Node& node, int position = 0) const {
    return nodes[node.operands[position]];
  }
};

inline bool is_contraction(const Node& node) {
  return node.op == Op::reduce_axis && node.function == Function::fma;
}

inline bool is_look_up(const Graph& graph, const Node& node) {
  return node.op == Op::take && !graph.operand(node, 1).type.shape.empty();
}

inline bool is_sum_by_index(const Node& node) {
  return node.op == Op::global && node.attribute != 0;
}

/// Whether a reduction along an axis, or a global one, stops at a count.
inline bool has_count(const Node& reduction) {
  return reduction.operands.size() == 2 && !is_contraction(reduction) &&
         !is_sum_by_index(reduction);
}

/// Whether a strided node leaves every component where it was.
bool keeps_order(const Node& strided, const Type& operand);

/// What a reduction starts from: its identity. A sum of a whole axis starts from -0, which alone
/// leaves every first term as it is, so that a dot product of n terms takes n - 1 additions.
Literal start_of_fold(const Node& reduction);

/// "heat.cpp:31".
std::string to_string(const std::source_location& where);

}  // namespace easier::graph
