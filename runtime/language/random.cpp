// Threefry-2x64 with 20 rounds (Salmon, Moraes, Dror and Shaw, "Parallel random numbers: as easy as
// 1, 2, 3", 2011). Its key is {seed, counter}, and its block {element, component}.
#include <fmt/format.h>

#include <array>
#include <cmath>
#include <numbers>

#include "runtime/language/look_up.hpp"

namespace easier {
namespace {

using namespace detail;

class Draw {
 public:
  Draw(const Set& set, const Operand& seed, const Operand& counter, const Shape& shape)
      : build_{seed, "combine"} {
    check_shape(shape, build_.where());
    const Value element = build_.value(element_index(set, build_.where()));
    const auto everywhere = [&](const Value& x) {
      build_.common_set(std::array{element, x});
      return build_.broadcast(x, element->type().set, shape, element->context);
    };
    const Value component = shape.empty()
                                ? number(std::int64_t{0})
                                : build_.reshape(positions(build_, graph::product(shape)), shape);
    words_ = {element, component};
    encrypt(everywhere(key_word(seed)), everywhere(key_word(counter)));
  }

  Value bits() const { return words_[0]; }

  Value uniform() const { return mul(real(top_bits(words_[0], kDigits)), number(0x1p-53)); }

  /// Box and Muller's method. A GPU's library rounds otherwise, so the logarithm and the sine are
  /// series.
  Value normal() const {
    const Value count = real(add(top_bits(words_[0], kDigits), number(std::int64_t{1})));
    const Value radius = apply(Function::sqrt, mul(number(-2.0), log_of_fraction(count)));
    // Over half a turn, a sine is spread as a cosine is over a whole one.
    const Value angle =
        add(real(apply(Function::shift_right, words_[1], number(std::int64_t{65 - kDigits}))),
            number(0.5));
    return mul(radius, sine(mul(angle, number(std::numbers::pi * 0x1p-52))));
  }

 private:
  static constexpr int kDigits = 53;

  Value number(Number value) const { return build_.number(value); }
  template <class... Values>
  Value apply(Function function, const Values&... operands) const {
    return build_.apply(function, {operands...});
  }
  Value add(const Value& a, const Value& b) const { return apply(Function::add, a, b); }
  Value mul(const Value& a, const Value& b) const { return apply(Function::mul, a, b); }
  Value real(const Value& x) const { return build_.cast(x, graph::DType::float64); }

  Value key_word(const Operand& operand) const {
    const Value x = build_.value(operand);
    if (!is_integer(x->type().dtype)) {
      build_.fail(
          fmt::format("a seed or counter must be an integer, not {}", name(x->type().dtype)));
    }
    return build_.cast(x, graph::DType::int64);
  }

  Value top_bits(const Value& x, std::int64_t count) const {
    return apply(Function::bit_and, apply(Function::shift_right, x, number(64 - count)),
                 number((std::int64_t{1} << count) - 1));
  }

  void encrypt(const Value& first, const Value& second) {
    constexpr std::int64_t kParity = 0x1BD11BDAA9FC1A22;
    constexpr std::array<std::int64_t, 8> kRotations{16, 42, 12, 31, 16, 32, 24, 21};
    constexpr std::int64_t kRounds = 20;
    const std::array key{
        first, second,
        apply(Function::bit_xor, apply(Function::bit_xor, first, second), number(kParity))};
    auto& [a, b] = words_;
    a = add(a, key[0]);
    b = add(b, key[1]);
    for (std::int64_t round = 0; round < kRounds; ++round) {
      const std::int64_t by = kRotations[round % 8];
      a = add(a, b);
      b = apply(Function::bit_or, apply(Function::shift_left, b, number(by)), top_bits(b, by));
      b = apply(Function::bit_xor, b, a);
      if (round % 4 != 3) continue;
      const std::int64_t injection = round / 4 + 1;
      a = add(a, key[injection % 3]);
      b = add(b, add(key[(injection + 1) % 3], number(injection)));
    }
  }

  /// The logarithm of x / 2^53, for x in [1, 2^53].
  Value log_of_fraction(Value x) const {
    constexpr int kTerms = 11;
    // Into (sqrt(1/2), sqrt(2)], where log x = 2 atanh((x - 1) / (x + 1)) converges fast.
    Value exponent = number(-1.0 * kDigits);
    for (int step = 32; step >= 1; step /= 2) {
      const Value is_above =
          apply(Function::lt, number(std::ldexp(std::numbers::sqrt2, step - 1)), x);
      x = apply(Function::where, is_above, mul(x, number(std::ldexp(1.0, -step))), x);
      exponent = apply(Function::where, is_above, add(exponent, number(1.0 * step)), exponent);
    }
    const Value ratio = apply(Function::div, add(x, number(-1.0)), add(x, number(1.0)));
    const Value square = mul(ratio, ratio);
    Value sum = number(2.0 / (2 * kTerms - 1));
    for (int term = kTerms - 2; term >= 0; --term) {
      sum = add(mul(sum, square), number(2.0 / (2 * term + 1)));
    }
    return add(mul(exponent, number(std::numbers::ln2)), mul(sum, ratio));
  }

  /// For an angle of at most a quarter turn.
  Value sine(const Value& angle) const {
    constexpr int kHighestPower = 21;
    const Value square = mul(angle, angle);
    Value sum = number(1.0);
    for (int power = kHighestPower; power > 1; power -= 2) {
      sum = add(number(1.0), mul(sum, mul(square, number(-1.0 / (power * (power - 1))))));
    }
    return mul(sum, angle);
  }

  Build build_;
  std::array<Value, 2> words_;
};

}  // namespace

Tensor random_bits(const Set& set, const Operand& seed, const Operand& counter,
                   const Shape& shape) {
  return tensor(Draw{set, seed, counter, shape}.bits());
}

Tensor random_uniform(const Set& set, const Operand& seed, const Operand& counter,
                      const Shape& shape) {
  return tensor(Draw{set, seed, counter, shape}.uniform());
}

Tensor random_normal(const Set& set, const Operand& seed, const Operand& counter,
                     const Shape& shape) {
  return tensor(Draw{set, seed, counter, shape}.normal());
}

}  // namespace easier
