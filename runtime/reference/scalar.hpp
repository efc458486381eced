// graph::Function on single numbers. Booleans are std::uint8_t.
#pragma once

#include <sleef.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <concepts>
#include <cstdint>
#include <type_traits>

#include "graph/function.hpp"

namespace easier::detail {

/// codegen/6_emit/cube_root.cpp explains the steps.
inline double cube_root(double argument) {
  if (argument == 0 || !std::isfinite(argument)) return argument;
  const bool is_large = std::fabs(argument) > 1;
  const double x = std::fabs(argument) * (is_large ? 0x1p-300 : 0x1p300);
  const std::uint64_t third = (std::bit_cast<std::uint64_t>(x) >> 32) * 0x55555555;
  auto r = std::bit_cast<double>(0x553ee96000000000 - third);
  double t = 1 - (x * r) * (r * r);
  r += r * (((14. / 81 * t + 2. / 9) * t + 1. / 3) * t);
  auto root = std::bit_cast<double>(std::bit_cast<std::uint64_t>(x * r * r) >> 36 << 36);
  t = (x - root * root * root) / x;
  root += root * ((((35. / 243 * t + 14. / 81) * t + 2. / 9) * t + 1. / 3) * t);
  return std::copysign(root * (is_large ? 0x1p100 : 0x1p-100), argument);
}

/// The lower or the higher: NaN if either is, and with -0 below +0.
template <std::floating_point T>
T extremum_of(bool is_min, T a, T b) {
  if (std::isnan(a) || std::isnan(b)) return a + b;
  const bool a_is_less = a < b || (a == b && std::signbit(a));
  return a_is_less == is_min ? a : b;
}

/// For the functions whose operands and result have one type.
template <std::floating_point T>
T arithmetic(graph::Function function, T a, T b, T c = 0) {
  using enum graph::Function;
  switch (function) {
    case add: return a + b;
    case sub: return a - b;
    case mul: return a * b;
    case div: return a / b;
    case neg: return -a;
    case abs: return std::fabs(a);
    case fma: return std::fma(a, b, c);
    case sqrt: return std::sqrt(a);
    case floor: return std::floor(a);
    case ceil: return std::ceil(a);
    case min: return extremum_of(true, a, b);
    case max: return extremum_of(false, a, b);
    case cbrt: return cube_root(a);
    case pow: return Sleef_cinz_powd1_u10purec(a, b);
    case exp: return Sleef_cinz_expd1_u10purec(a);
    case log: return Sleef_cinz_logd1_u10purec(a);
    case sin: return Sleef_cinz_sind1_u10purec(a);
    case cos: return Sleef_cinz_cosd1_u10purec(a);
    case tan: return Sleef_cinz_tand1_u10purec(a);
    case asin: return Sleef_cinz_asind1_u10purec(a);
    case acos: return Sleef_cinz_acosd1_u10purec(a);
    case atan: return Sleef_cinz_atand1_u10purec(a);
    case atan2: return Sleef_cinz_atan2d1_u10purec(a, b);
    case sinh: return Sleef_cinz_sinhd1_u10purec(a);
    case cosh: return Sleef_cinz_coshd1_u10purec(a);
    case tanh: return Sleef_cinz_tanhd1_u10purec(a);
    case floor_div:
    case mod:
    case bit_and:
    case bit_or:
    case bit_xor:
    case shift_left:
    case shift_right:
    case eq:
    case ne:
    case lt:
    case le:
    case where:
    case cast: break;
  }
  graph::unreachable();
}

template <std::integral T>
T arithmetic(graph::Function function, T a, T b, T /*c*/ = 0) {
  using enum graph::Function;
  const auto wrapped = [](T x) { return static_cast<std::make_unsigned_t<T>>(x); };
  const bool shifts_all_out = wrapped(b) >= 8 * sizeof(T);
  switch (function) {
    case bit_and: return static_cast<T>(a & b);
    case bit_or: return static_cast<T>(a | b);
    case bit_xor: return static_cast<T>(a ^ b);
    case shift_left: return static_cast<T>(shifts_all_out ? 0 : wrapped(a) << b);
    case shift_right: return static_cast<T>(shifts_all_out ? (a < T{} ? -1 : 0) : a >> b);
    case add: return static_cast<T>(wrapped(a) + wrapped(b));
    case sub: return static_cast<T>(wrapped(a) - wrapped(b));
    case mul: return static_cast<T>(wrapped(a) * wrapped(b));
    case neg: return static_cast<T>(0 - wrapped(a));
    case abs: return a < T{} ? arithmetic(neg, a, b) : a;
    case min: return std::min(a, b);
    case max: return std::max(a, b);
    case mod: return arithmetic(sub, a, arithmetic(mul, arithmetic(floor_div, a, b), b));
    case floor_div:
      if (b == 0) return 0;
      if (b == static_cast<T>(-1)) return arithmetic(neg, a, b);
      return static_cast<T>(a / b - (a % b != 0 && (a < T{}) != (b < T{}) ? 1 : 0));
    case div:
    case fma:
    case sqrt:
    case floor:
    case ceil:
    case eq:
    case ne:
    case lt:
    case le:
    case where:
    case cast:
    case cbrt:
    case pow:
    case exp:
    case log:
    case sin:
    case cos:
    case tan:
    case asin:
    case acos:
    case atan:
    case atan2:
    case sinh:
    case cosh:
    case tanh: break;
  }
  graph::unreachable();
}

template <class T>
bool comparison(graph::Function function, T a, T b) {
  using enum graph::Function;
  switch (function) {
    case eq: return a == b;
    case ne: return a != b;
    case lt: return a < b;
    case le: return a <= b;
    case add:
    case sub:
    case mul:
    case neg:
    case abs:
    case min:
    case max:
    case floor_div:
    case mod:
    case bit_and:
    case bit_or:
    case bit_xor:
    case shift_left:
    case shift_right:
    case div:
    case fma:
    case sqrt:
    case floor:
    case ceil:
    case where:
    case cast:
    case cbrt:
    case pow:
    case exp:
    case log:
    case sin:
    case cos:
    case tan:
    case asin:
    case acos:
    case atan:
    case atan2:
    case sinh:
    case cosh:
    case tanh: break;
  }
  graph::unreachable();
}

}  // namespace easier::detail
