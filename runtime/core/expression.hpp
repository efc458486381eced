#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "graph/node.hpp"
#include "runtime/core/context.hpp"

namespace easier::detail {

struct Ruled;
class Variable;

/// An immutable value: a recipe that has not been run, or the storage that holds its result.
/// Tensors share expressions, which makes a copy free; a program that writes a shared one clones it
/// first.
struct Expression {
  Expression(std::shared_ptr<Context> context, graph::Node node);
  Expression(const Expression&) = delete;
  Expression& operator=(const Expression&) = delete;
  ~Expression();

  const graph::Type& type() const { return node.type; }
  /// Gives it a runtime, in which it holds the set and the map that its node names.
  void join(std::shared_ptr<Context> runtime);
  /// Forgets the recipe.
  void settle(Storage result);

  /// Null for an expression of C++ numbers alone.
  std::shared_ptr<Context> context;
  std::shared_ptr<HeldSet> set;
  std::shared_ptr<HeldMap> map;
  /// Its own list of operands stays empty.
  graph::Node node;
  std::vector<std::shared_ptr<Expression>> operands;
  int depth = 0;
  /// The bytes of the largest value on a set that the recipe is made from.
  double largest_source = 0;
  /// How many variables hold it.
  int names = 0;
  /// The variable that it was declared for or assigned to, while that still holds it.
  const Variable* owner = nullptr;

  /// Within a recording, a derivative other than its node's.
  std::shared_ptr<const Ruled> ruled;

  // An input node has one of these.
  std::optional<Storage> storage;
  /// Stands for whatever the variable holds when the program being recorded is called.
  std::shared_ptr<Variable> variable;
};

using Value = std::shared_ptr<Expression>;
using Values = std::vector<Value>;

Value stored_value(std::shared_ptr<Context> context, Storage storage, const Location& where);

/// A graph of expressions, and the expression behind each of its nodes and inputs.
struct Flattened {
  graph::Graph graph;
  std::vector<Value> nodes;
  std::vector<Value> inputs;

  /// Whether one rank can compute it alone, on the host.
  bool is_replicated() const;
};

Flattened flatten(std::span<const Value> outputs, const Context* context);

}  // namespace easier::detail
