#pragma once

#include <map>
#include <unordered_map>

#include "runtime/derivatives/contributions.hpp"

namespace easier::detail {

/// Reverse mode: the cotangents of a tape's values.
class Adjoints {
 public:
  explicit Adjoints(const Tape& tape);

  void add(const Value& value, const Cotangent& cotangent, const Location& where);
  /// All that has come back to a value so far, without a factor. It starts anew from zero.
  Cotangent take(const Value& value, const Location& where);

  /// From the cotangents of an operation's results to those of its operands. Operations go from
  /// last to first.
  void retreat(const Operation& operation);

 private:
  struct Entry {
    Value value;
    Contributions sum;
  };

  /// Values are numbered in the tape's order, and a repeated gather or slice as its first.
  int number(const Value& value);
  Contributions& of(const Value& value);
  Cotangent take_product(const Value& value, const Build& build);
  void compute_all() const;

  void through_rule(const Operation& operation);
  void through_node(const Operation& operation, const Cotangent& seed);
  void through_elementwise(const Operation& operation, const Cotangent& seed);
  void through_take(const Operation& operation, const Cotangent& seed);
  void through_put(const Operation& operation, const Cotangent& seed);
  void through_reduction(const Operation& operation, const Cotangent& seed);

  std::unordered_map<const Expression*, int> numbers_;
  /// The values that repeat an earlier one.
  std::unordered_set<const Expression*> repeats_;
  std::map<int, Entry> live_;
};

/// All the way from the results of a tape to its sources.
Cotangents pull_back(const Tape& tape, const Values& results, const Cotangents& seeds,
                     const Values& sources, const Location& where);

}  // namespace easier::detail
