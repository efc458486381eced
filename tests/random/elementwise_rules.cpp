// Rules for the operations on each number by itself.
#include <array>

#include "tests/random/generator.hpp"

namespace fuzz {
namespace {

using Result = std::optional<Expression>;

struct Unary {
  const char* text;
  es::Tensor (*function)(const es::Operand&);
};

struct Binary {
  const char* text;
  es::Tensor (*function)(const es::Operand&, const es::Operand&);
};

Expression call(const Type& type, const Unary& unary, Expression operand) {
  return {type, unary.text, {std::move(operand)}, [=](const Arguments& x) {
            return unary.function(x[0]);
          }};
}

/// Operands of which one, at any place, has all of `type`.
std::vector<Expression> operands(Generator& g, const Type& type, int count) {
  std::vector<Expression> result{g.expression(type)};
  while (std::ssize(result) < count) result.push_back(g.operand(type));
  g.random.shuffle(result);
  return result;
}

Expression call(const Type& type, const Binary& binary, std::vector<Expression> operands) {
  return {type, binary.text, std::move(operands),
          [=](const Arguments& x) { return binary.function(x[0], x[1]); }};
}

/// Mostly keeps an argument where a root or a logarithm is not NaN.
Expression mostly_positive(Generator& g, const Type& type) {
  if (g.random.percent(8)) return g.expression(type);
  return call(type, {"abs($)", es::abs}, g.expression(type));
}

Result arithmetic(Generator& g, const Type& type) {
  if (type.is_bool()) return {};
  const auto binary = g.random.pick<Binary>({{"($ + $)", es::operator+},
                                             {"($ + $)", es::operator+},
                                             {"($ - $)", es::operator-},
                                             {"($ * $)", es::operator*},
                                             {"($ * $)", es::operator*},
                                             {"min($, $)", es::min},
                                             {"max($, $)", es::max}});
  return call(type, binary, operands(g, type, 2));
}

Result division(Generator& g, const Type& type) {
  if (type.is_bool()) return {};
  if (type.is_integer()) {
    const auto binary =
        g.random.pick<Binary>({{"($ % $)", es::operator%}, {"floor_divide($, $)", es::floor_divide}});
    return call(type, binary, operands(g, type, 2));
  }
  const bool of_integers = type.dtype == DType::float64 && g.random.percent(10);
  return call(type, {"($ / $)", es::operator/},
              operands(g, of_integers ? type.of(DType::int32) : type, 2));
}

Result bitwise(Generator& g, const Type& type) {
  if (type.is_float()) return {};
  if (g.random.percent(15)) return call(type, {"~$", es::operator~}, g.expression(type));
  if (type.is_integer() && g.random.percent(50)) {
    const auto shift = g.random.pick<Binary>({{"($ << $)", es::operator<<}, {"($ >> $)", es::operator>>}});
    return call(
        type, shift,
        {g.expression(type),
         g.random.percent(50) ? g.operand(type) : converted(g.position(70, type.set), type.dtype)});
  }
  const auto binary = g.random.pick<Binary>({{"($ & $)", es::operator&}, {"($ | $)", es::operator|}, {"($ ^ $)", es::operator^}});
  return call(type, binary, operands(g, type, 2));
}

Result draw(Generator& g, const Type& type) {
  if (type.set == kReplicated || entries(type.shape) > 2) return {};
  using Draw = std::pair<const char*, decltype(&es::random_bits)>;
  const Draw how = !type.is_float()
                       ? Draw{"random_bits($, $)", es::random_bits}
                       : g.random.pick<Draw>({{"random_uniform($, $)", es::random_uniform},
                                              {"random_normal($, $)", es::random_normal}});
  g.budget -= 30;
  return converted(
      {type.of(type.is_float() ? DType::float64 : DType::int64),
       how.first,
       {g.position(1000, type.set), g.position(1000)},
       [=](const Arguments& x) { return how.second(x.tensor(0).set(), x[0], x[1], type.shape); }},
      type.dtype);
}

Result unary(Generator& g, const Type& type) {
  if (type.is_bool()) return call(type, {"!$", es::operator!}, g.expression(type));
  const auto function = g.random.pick<Unary>({{"(-$)", es::operator-},
                                              {"(-$)", es::operator-},
                                              {"abs($)", es::abs},
                                              {"sign($)", es::sign},
                                              {"floor($)", es::floor},
                                              {"ceil($)", es::ceil}});
  return call(type, function, g.expression(type));
}

Result ternary(Generator& g, const Type& type) {
  if (type.is_bool()) return {};
  if (type.is_float() && g.random.percent(60)) {
    return Expression{type, "fma($, $, $)", operands(g, type, 3),
                      [](const Arguments& x) { return es::fma(x[0], x[1], x[2]); }};
  }
  return Expression{type, "clamp($, $, $)", operands(g, type, 3),
                    [](const Arguments& x) { return es::clamp(x[0], x[1], x[2]); }};
}

Result choice(Generator& g, const Type& type) {
  std::vector<Expression> parts = operands(g, type, 2);
  parts.insert(parts.begin(), g.operand(type.of(DType::boolean)));
  return Expression{type, "where($, $, $)", std::move(parts),
                    [](const Arguments& x) { return es::where(x[0], x[1], x[2]); }};
}

Result comparison(Generator& g, const Type& type) {
  if (!type.is_bool()) return {};
  const Type compared = type.of(g.dtype());
  if (g.random.percent(12)) {
    const auto test =
        g.random.pick<Unary>({{"isfinite($)", es::isfinite}, {"isnan($)", es::isnan}});
    return call(type, test, g.expression(compared));
  }
  const auto binary = g.random.pick<Binary>({{"($ == $)", es::operator==},
                                             {"($ != $)", es::operator!=},
                                             {"($ < $)", es::operator<},
                                             {"($ <= $)", es::operator<=},
                                             {"($ > $)", es::operator>},
                                             {"($ >= $)", es::operator>=}});
  return call(type, binary, operands(g, compared, 2));
}

Result logic(Generator& g, const Type& type) {
  if (!type.is_bool()) return {};
  const auto binary =
      g.random.pick<Binary>({{"($ && $)", es::operator&&}, {"($ || $)", es::operator||}});
  return call(type, binary, operands(g, type, 2));
}

Result root(Generator& g, const Type& type) {
  if (!type.is_float()) return {};
  const bool of_integers = type.dtype == DType::float64 && g.random.percent(10);
  if (g.random.percent(25)) return call(type, {"cbrt($)", es::cbrt}, g.expression(type));
  return call(type, {"sqrt($)", es::sqrt},
              mostly_positive(g, of_integers ? type.of(DType::int64) : type));
}

Result library_function(Generator& g, const Type& type) {
  if (!type.is_float() || !g.settings.library_functions) return {};
  switch (g.random.below(8)) {
    case 0: return call(type, {"log($)", es::log}, mostly_positive(g, type));
    case 1: return call(type, {"pow($, $)", es::pow}, {mostly_positive(g, type), g.operand(type)});
    case 2: return call(type, {"atan2($, $)", es::atan2}, operands(g, type, 2));
    case 3: {
      const auto inverse = g.random.pick<Unary>({{"asin($)", es::asin}, {"acos($)", es::acos}});
      return call(type, inverse, call(type, {"cos($)", es::cos}, g.expression(type)));
    }
    default: break;
  }
  const auto function = g.random.pick<Unary>({{"exp($)", es::exp},
                                              {"sin($)", es::sin},
                                              {"tan($)", es::tan},
                                              {"atan($)", es::atan},
                                              {"sinh($)", es::sinh},
                                              {"cosh($)", es::cosh},
                                              {"tanh($)", es::tanh}});
  return call(type, function, g.expression(type));
}

Result cast(Generator& g, const Type& type) {
  const auto from = static_cast<DType>(g.random.below(5));
  if (from == type.dtype) return {};
  return converted(g.expression(type.of(from)), type.dtype);
}

Result constant(Generator& g, const Type& type) {
  if (type.is_bool() || g.random.percent(50)) {
    const auto fill =
        g.random.pick<Unary>({{"zeros_like($)", es::zeros_like}, {"ones_like($)", es::ones_like}});
    return call(type, fill, g.expression(type));
  }
  return Expression{type, "full_like($, 3)", {g.expression(type)}, [](const Arguments& x) {
                      return es::full_like(x[0], 3);
                    }};
}

}  // namespace

std::span<const Rule> elementwise_rules() {
  static constexpr Rule rules[] = {
      {40, arithmetic}, {8, division}, {7, unary}, {4, ternary},          {5, choice},
      {40, comparison}, {15, logic},   {3, root},  {7, library_function}, {4, cast},
      {1, constant},    {12, bitwise}, {1, draw}};
  return rules;
}

}  // namespace fuzz
