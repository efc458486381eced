// What a function does with the values that it is differentiated by. An expression forgets its
// recipe once it has been computed, so a tape keeps the operations.
#pragma once

#include <memory>
#include <unordered_set>
#include <vector>

#include "runtime/core/expression.hpp"

namespace easier::detail {

/// `value`, times `factor` if there is one: the product is put off, so that a sum can fuse it. Here
/// and in all tangents, a null value is zero.
struct Cotangent {
  Value value;
  Value factor;
  /// Whether it may be zero where a branch was not taken, whose values may be NaN.
  bool has_holes = false;
};

using Cotangents = std::vector<Cotangent>;

struct Operation;

/// The derivative of an operation that is not one node of the graph.
class Rule {
 public:
  virtual ~Rule() = default;
  /// From the tangents of the operands to those of the results.
  virtual Values forward(const Operation& operation, const Values& tangents) const = 0;
  /// From the cotangents of the results, which have no factors, to those of the operands.
  virtual Cotangents backward(const Operation& operation, const Cotangents& cotangents) const = 0;
  /// May refuse the results before they get this rule.
  virtual void check(const Values& /*results*/, const Location& /*where*/) const {}
};

struct Operation {
  /// With a rule, only its line counts.
  graph::Node node;
  Values operands;
  Values results;
  /// Null for a node.
  std::shared_ptr<const Rule> rule;
  /// Which operands depend on the tape's sources.
  std::vector<bool> is_followed;
  /// Its result lets go of it when it is computed.
  std::shared_ptr<HeldMap> map;
};

/// A rule in a recording, for when the program is differentiated later.
struct Ruled {
  std::shared_ptr<const Rule> rule;
  Values operands;
  /// As they were before they got the rule.
  Values results;
};

/// Until it is closed, it follows all that this thread makes from its sources. Tapes nest, and the
/// outer ones see the derivatives that an inner one is used for.
class Tape {
 public:
  /// The sources should be new expressions. While a tape that `only_watches` is the innermost, the
  /// host may read any value.
  explicit Tape(const Values& sources, bool only_watches = false);
  Tape(const Tape&) = delete;
  Tape& operator=(const Tape&) = delete;
  ~Tape() { close(); }

  void close();
  const std::vector<Operation>& operations() const { return operations_; }

  /// How many open tapes follow any of the values.
  static int following(std::span<const Value> values);
  static bool follows(const Value& value) { return following({&value, 1}) != 0; }
  /// Whether reading it on the host would lose a derivative.
  static bool guards(const Value& value);
  static bool is_any_open();

  /// Tells the open tapes of an expression that was just made.
  static void note(const Value& result);
  /// The same for results that nothing else has been made from yet.
  static void note(Operation operation);

  /// While one exists, no tape that is older sees anything.
  class Pause {
   public:
    Pause();
    Pause(const Pause&) = delete;
    Pause& operator=(const Pause&) = delete;
    ~Pause();

   private:
    Tape* innermost_;
  };

 private:
  Values sources_;
  std::vector<Operation> operations_;
  /// The sources and the operations keep these alive.
  std::unordered_set<const Expression*> followed_;
  bool only_watches_;
  Tape* outer_;
};

/// Whether a node's result can have a derivative other than zero.
bool passes_derivatives(const graph::Node& node);

/// New expressions with the values of `ruled.results`, whose derivatives are those that the rule
/// gives for `ruled.operands`. Without operands they count as constants.
Values with_rule(Ruled ruled, const Location& where);

inline Value as_constant(const Value& value) {
  return with_rule({nullptr, {}, {value}}, value->node.where)[0];
}

/// A new expression with the same value, which tapes see as made from it.
Value alias(const Value& value, const Location& where);

}  // namespace easier::detail
