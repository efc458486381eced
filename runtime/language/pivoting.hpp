// Elimination with row pivoting, for square matrices of floats that are too large to write out.
#pragma once

#include "runtime/language/build.hpp"

namespace easier::detail {

Value det_by_steps(const Build& build, const Value& matrix);
Value inverse_by_steps(const Build& build, const Value& matrix);
/// For a vector or a matrix `rhs`.
Value solve_by_steps(const Build& build, const Value& matrix, const Value& rhs);

}  // namespace easier::detail
