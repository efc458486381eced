// The derivative of each node, as a diagonal matrix for each operand. A diagonal matrix is its own
// transpose, so one rule serves both directions.
#pragma once

#include "runtime/core/tape.hpp"
#include "runtime/language/build.hpp"

namespace easier::detail {

/// Any part may be missing.
struct Partial {
  Value factor;
  /// It is zero, even for NaN, wherever the mask is not `kept`.
  Value mask;
  bool kept = true;
  bool is_negated = false;
};

/// An operation's line is that of its derivatives too.
inline Build build_for(const Operation& operation) {
  return Build{operation.node.where, "differentiate"}.for_terms();
}

Value zero_like(const Build& build, const Value& model);

/// x * x, whose first partial stands for both.
bool is_square(const Operation& operation);
/// The derivative of Op::apply is a factor that all operands share, times one for the operand at a
/// position. A cast has neither.
Partial shared_partial(const Operation& operation);
Partial elementwise_partial(const Operation& operation, int position);

/// A reduction's derivative is the sum of its terms' derivatives, each times this.
Partial weight_of_terms(const Operation& operation);
/// That sum: along an axis, into a map's targets or over a set.
Value sum_as(const Operation& reduction, const Value& terms);
/// Its transpose, which gives each term the value of its sum.
Value spread_as(const Operation& reduction, const Value& sums);

Cotangent times(const Build& build, const Cotangent& x, const Partial& partial);
Cotangent plus(const Build& build, const Cotangent& a, const Cotangent& b);
/// Without a factor.
Value multiplied_out(const Build& build, const Cotangent& x);

}  // namespace easier::detail
