// The functions of single numbers. Each is total: no argument has an undefined result.
#pragma once

#include <string_view>

#include "graph/type.hpp"

namespace easier::graph {

enum class Function {
  // Integers wrap.
  add,
  sub,
  mul,
  neg,
  abs,
  // These propagate NaN and put -0 below +0. On booleans they are "and" and "or".
  min,
  max,
  // Integers only, rounding down. A divisor of 0 gives the quotient 0.
  floor_div,
  mod,
  // Integers only. A count that is negative, or no less than the width, shifts all bits out. A
  // shift to the right repeats the sign.
  bit_and,
  bit_or,
  bit_xor,
  shift_left,
  shift_right,
  // Floats only, correctly rounded.
  div,
  fma,
  sqrt,
  floor,
  ceil,
  eq,
  ne,
  lt,
  le,
  where,
  // To the dtype of the result.
  cast,
  // Library functions, float64 only.
  cbrt,
  pow,
  exp,
  log,
  sin,
  cos,
  tan,
  asin,
  acos,
  atan,
  atan2,
  sinh,
  cosh,
  tanh,
};

/// For a library function, this is also its name in C.
std::string_view name(Function function);
int arity(Function function);
bool is_library(Function function);
bool is_comparison(Function function);
/// Whether a reduction can combine its terms by the function: add, mul, min or max.
bool is_fold(Function function);
/// Whether the function takes operands of this dtype (for `where`, its last two).
bool accepts(Function function, DType dtype);

/// What a reduction starts from.
Literal identity(Function fold, DType dtype);

}  // namespace easier::graph
