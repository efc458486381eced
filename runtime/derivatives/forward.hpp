#pragma once

#include <unordered_map>

#include "runtime/core/tape.hpp"

namespace easier::detail {

/// Forward mode: the tangents of a tape's values.
class Tangents {
 public:
  void set(const Value& value, Value tangent) { known_[value.get()] = {std::move(tangent)}; }
  Value of(const Value& value) const;

  /// From those of an operation's operands to those of its results.
  void advance(const Operation& operation);

 private:
  Cotangent product_of(const Value& value) const;
  Cotangent through_elementwise(const Operation& operation) const;

  std::unordered_map<const Expression*, Cotangent> known_;
};

/// Outside compile(), a long function is computed in pieces. Whether its derivative should end a
/// piece here too, and not become one huge program.
bool ends_a_piece(const Operation& operation, const Value& derivative);

}  // namespace easier::detail
