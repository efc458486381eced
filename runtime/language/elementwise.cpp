#include <fmt/format.h>

#include <array>
#include <cmath>

#include "runtime/core/tape.hpp"
#include "runtime/language/build.hpp"

namespace easier {
namespace {

using namespace detail;
using Kind = graph::DType;

template <class... Operands>
Tensor promote_and_apply(std::string_view verb, Function function, Kind least,
                         const Operands&... operands) {
  const std::array all{operands...};
  const Build build{all[0], verb};
  return tensor(build.apply(function, build.promoted(all, least)));
}

template <class... Operands>
Tensor arithmetic(std::string_view verb, Function function, const Operands&... operands) {
  return promote_and_apply(verb, function, Kind::int32, operands...);
}

Tensor compare(Function function, const Operand& a, const Operand& b) {
  return promote_and_apply("compare", function, Kind::boolean, a, b);
}

/// Computed in float64, so a float32 result is nearly always correctly rounded.
template <class... Operands>
Tensor library(Function function, const Operands&... operands) {
  const std::array all{operands...};
  const Build build{all[0], "combine"};
  std::vector<Value> values = build.promoted(all, Kind::float32);
  const Kind dtype = values[0]->type().dtype;
  for (Value& x : values) x = build.cast(x, Kind::float64);
  return tensor(build.cast(build.apply(function, std::move(values)), dtype));
}

Tensor integer_division(Function function, const Operand& a, const Operand& b) {
  const Build build{a, "divide"};
  std::vector<Value> values = build.promoted(std::array{a, b}, Kind::int32);
  if (const Kind dtype = values[0]->type().dtype; !is_integer(dtype)) {
    build.fail(
        fmt::format("% and floor_divide take integers, not {}; use floor(a / b)", name(dtype)));
  }
  return tensor(build.apply(function, std::move(values)));
}

Value condition_of(const Build& build, const Operand& operand, std::string_view operation) {
  Value x = build.value(operand);
  if (x->type().dtype != Kind::boolean) {
    build.fail(fmt::format("{} needs a bool, not {}; compare first, as in x != 0", operation,
                           name(x->type().dtype)));
  }
  return x;
}

Tensor logic(std::string_view symbol, Function function, const Operand& a, const Operand& b) {
  const Build build{a, "combine"};
  return tensor(
      build.apply(function, {condition_of(build, a, symbol), condition_of(build, b, symbol)}));
}

std::vector<Value> bits_of(const Build& build, const Operand& a, const Operand& b, Kind least) {
  std::vector<Value> values = build.promoted(std::array{a, b}, least);
  if (const Kind dtype = values[0]->type().dtype; is_float(dtype)) {
    build.fail(fmt::format("bitwise operations take integers, not {}; cast() first", name(dtype)));
  }
  return values;
}

Tensor bitwise(Function of_integers, Function of_booleans, const Operand& a, const Operand& b) {
  const Build build{a, "combine"};
  const std::vector<Value> values = bits_of(build, a, b, Kind::boolean);
  return tensor(
      build.apply(is_integer(values[0]->type().dtype) ? of_integers : of_booleans, values));
}

Tensor shifted(Function function, const Operand& x, const Operand& count) {
  const Build build{x, "shift"};
  return tensor(build.apply(function, bits_of(build, x, count, Kind::int32)));
}

Tensor rounding(Function function, const Operand& x) {
  const Build build{x, "round"};
  const Value value = build.value(x);
  return tensor(is_float(value->type().dtype) ? build.apply(function, {value}) : value);
}

}  // namespace

Tensor operator+(const Operand& a, const Operand& b) {
  return arithmetic("add", Function::add, a, b);
}
Tensor operator-(const Operand& a, const Operand& b) {
  return arithmetic("subtract", Function::sub, a, b);
}
Tensor operator*(const Operand& a, const Operand& b) {
  return arithmetic("multiply", Function::mul, a, b);
}
Tensor operator/(const Operand& a, const Operand& b) {
  return promote_and_apply("divide", Function::div, Kind::float32, a, b);
}
Tensor operator%(const Operand& a, const Operand& b) {
  return integer_division(Function::mod, a, b);
}
Tensor floor_divide(const Operand& a, const Operand& b) {
  return integer_division(Function::floor_div, a, b);
}
Tensor operator-(const Operand& x) { return arithmetic("negate", Function::neg, x); }
Tensor fma(const Operand& a, const Operand& b, const Operand& c) {
  return promote_and_apply("combine", Function::fma, Kind::float32, a, b, c);
}

Tensor operator==(const Operand& a, const Operand& b) { return compare(Function::eq, a, b); }
Tensor operator!=(const Operand& a, const Operand& b) { return compare(Function::ne, a, b); }
Tensor operator<(const Operand& a, const Operand& b) { return compare(Function::lt, a, b); }
Tensor operator<=(const Operand& a, const Operand& b) { return compare(Function::le, a, b); }
Tensor operator>(const Operand& a, const Operand& b) { return b < a; }
Tensor operator>=(const Operand& a, const Operand& b) { return b <= a; }

Tensor operator&&(const Operand& a, const Operand& b) { return logic("&&", Function::min, a, b); }
Tensor operator||(const Operand& a, const Operand& b) { return logic("||", Function::max, a, b); }
Tensor operator!(const Operand& x) { return logic("!", Function::eq, x, false); }

Tensor operator&(const Operand& a, const Operand& b) {
  return bitwise(Function::bit_and, Function::min, a, b);
}
Tensor operator|(const Operand& a, const Operand& b) {
  return bitwise(Function::bit_or, Function::max, a, b);
}
Tensor operator^(const Operand& a, const Operand& b) {
  return bitwise(Function::bit_xor, Function::ne, a, b);
}
Tensor operator~(const Operand& x) {
  return Build{x, "combine"}.value(x)->type().dtype == Kind::boolean ? !x : x ^ -1;
}
Tensor operator<<(const Operand& x, const Operand& count) {
  return shifted(Function::shift_left, x, count);
}
Tensor operator>>(const Operand& x, const Operand& count) {
  return shifted(Function::shift_right, x, count);
}

Tensor where(const Operand& condition, const Operand& if_true, const Operand& if_false) {
  const Build build{condition, "combine"};
  const std::vector<Value> branches = build.promoted(std::array{if_true, if_false});
  return tensor(build.apply(Function::where,
                            {condition_of(build, condition, "where()"), branches[0], branches[1]}));
}

Tensor min(const Operand& a, const Operand& b) { return compare(Function::min, a, b); }
Tensor max(const Operand& a, const Operand& b) { return compare(Function::max, a, b); }

Tensor clamp(const Operand& x, const Operand& low, const Operand& high) {
  const Build build{x, "compare"};
  const std::vector<Value> values = build.promoted(std::array{x, low, high});
  return tensor(
      build.apply(Function::min, {build.apply(Function::max, {values[0], values[1]}), values[2]}));
}

Tensor abs(const Operand& x) { return arithmetic("combine", Function::abs, x); }

Tensor sign(const Operand& x) {
  const Build build{x, "compare"};
  // A zero stands for itself, but has no slope.
  const Value value = as_constant(build.promoted({&x, 1}, Kind::int32)[0]);
  const Value zero = build.like(value, 0);
  const Value otherwise = build.apply(
      Function::where, {build.apply(Function::lt, {value, zero}), build.like(value, -1), value});
  return tensor(build.apply(Function::where, {build.apply(Function::lt, {zero, value}),
                                              build.like(value, 1), otherwise}));
}

Tensor floor(const Operand& x) { return rounding(Function::floor, x); }
Tensor ceil(const Operand& x) { return rounding(Function::ceil, x); }

Tensor isfinite(const Operand& x) {
  const Build build{x, "compare"};
  const Value size = build.apply(Function::abs, build.promoted({&x, 1}, Kind::float32));
  return tensor(build.apply(Function::lt, {size, build.like(size, INFINITY)}));
}

Tensor isnan(const Operand& x) { return compare(Function::ne, x, x); }

Tensor sqrt(const Operand& x) {
  return promote_and_apply("combine", Function::sqrt, Kind::float32, x);
}

Tensor pow(const Operand& base, const Operand& exponent) {
  // A product is correctly rounded, the same on a GPU, and forty times as fast.
  if (Access::value(exponent) == nullptr && Access::number(exponent).real() == 2) {
    return promote_and_apply("multiply", Function::mul, Kind::float32, base, base);
  }
  return library(Function::pow, base, exponent);
}

Tensor cbrt(const Operand& x) { return library(Function::cbrt, x); }
Tensor exp(const Operand& x) { return library(Function::exp, x); }
Tensor log(const Operand& x) { return library(Function::log, x); }
Tensor sin(const Operand& x) { return library(Function::sin, x); }
Tensor cos(const Operand& x) { return library(Function::cos, x); }
Tensor tan(const Operand& x) { return library(Function::tan, x); }
Tensor asin(const Operand& x) { return library(Function::asin, x); }
Tensor acos(const Operand& x) { return library(Function::acos, x); }
Tensor atan(const Operand& x) { return library(Function::atan, x); }
Tensor atan2(const Operand& y, const Operand& x) { return library(Function::atan2, y, x); }
Tensor sinh(const Operand& x) { return library(Function::sinh, x); }
Tensor cosh(const Operand& x) { return library(Function::cosh, x); }
Tensor tanh(const Operand& x) { return library(Function::tanh, x); }

Tensor cast(const Operand& x, DType dtype) {
  const Build build{x, "cast"};
  return tensor(build.cast(build.value(x), internal(dtype)));
}

}  // namespace easier
