// Operations on each number by itself. Shapes broadcast as in NumPy, and a replicated tensor or a
// C++ number combines with a tensor on any set. docs/language.md has the rules for types.
#pragma once

#include <easier/tensor.hpp>

namespace easier {

Tensor operator+(const Operand& a, const Operand& b);
Tensor operator-(const Operand& a, const Operand& b);
Tensor operator*(const Operand& a, const Operand& b);
/// True division: integers give float64.
Tensor operator/(const Operand& a, const Operand& b);
/// Integers only. The result has the sign of b, and a % 0 is a.
Tensor operator%(const Operand& a, const Operand& b);
/// Integers only. Rounds towards minus infinity, and a divisor of 0 gives 0.
Tensor floor_divide(const Operand& a, const Operand& b);
Tensor operator-(const Operand& x);
/// a * b + c, rounded once. No other operations are ever contracted.
Tensor fma(const Operand& a, const Operand& b, const Operand& c);

Tensor operator==(const Operand& a, const Operand& b);
Tensor operator!=(const Operand& a, const Operand& b);
Tensor operator<(const Operand& a, const Operand& b);
Tensor operator<=(const Operand& a, const Operand& b);
Tensor operator>(const Operand& a, const Operand& b);
Tensor operator>=(const Operand& a, const Operand& b);

/// Booleans only. Both sides are always computed.
Tensor operator&&(const Operand& a, const Operand& b);
Tensor operator||(const Operand& a, const Operand& b);
Tensor operator!(const Operand& x);
Tensor where(const Operand& condition, const Operand& if_true, const Operand& if_false);

/// Integers, or booleans.
Tensor operator&(const Operand& a, const Operand& b);
Tensor operator|(const Operand& a, const Operand& b);
Tensor operator^(const Operand& a, const Operand& b);
Tensor operator~(const Operand& x);
/// Integers only. >> repeats the sign. A count that is negative, or no less than the width, shifts
/// all bits out.
Tensor operator<<(const Operand& x, const Operand& count);
Tensor operator>>(const Operand& x, const Operand& count);

/// NaN if either is NaN; -0 counts as less than +0.
Tensor min(const Operand& a, const Operand& b);
Tensor max(const Operand& a, const Operand& b);
Tensor clamp(const Operand& x, const Operand& low, const Operand& high);

Tensor abs(const Operand& x);
/// -1 or 1; a zero or NaN stays as it is.
Tensor sign(const Operand& x);
Tensor floor(const Operand& x);
Tensor ceil(const Operand& x);
Tensor isfinite(const Operand& x);
Tensor isnan(const Operand& x);

// These give float64 for integers.
Tensor sqrt(const Operand& x);
Tensor cbrt(const Operand& x);
Tensor pow(const Operand& base, const Operand& exponent);
Tensor exp(const Operand& x);
Tensor log(const Operand& x);
Tensor sin(const Operand& x);
Tensor cos(const Operand& x);
Tensor tan(const Operand& x);
Tensor asin(const Operand& x);
Tensor acos(const Operand& x);
Tensor atan(const Operand& x);
Tensor atan2(const Operand& y, const Operand& x);
Tensor sinh(const Operand& x);
Tensor cosh(const Operand& x);
Tensor tanh(const Operand& x);

/// To an integer type, floats truncate and saturate, NaN gives 0, and int64 wraps. To bool, all but
/// zero is true.
Tensor cast(const Operand& x, DType dtype);

}  // namespace easier
