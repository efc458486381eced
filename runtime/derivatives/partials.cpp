#include "runtime/derivatives/partials.hpp"

#include <cmath>

#include "runtime/language/look_up.hpp"

namespace easier::detail {
namespace {

/// Arithmetic in the dtype of an operation's first result.
class Formula {
 public:
  explicit Formula(const Operation& operation)
      : build_{build_for(operation)}, model_{operation.results[0]} {}

  Value operator()(Function function, const auto&... operands) const {
    return build_.apply(function, {value(operands)...});
  }
  Value add(const auto& a, const auto& b) const { return (*this)(Function::add, a, b); }
  Value sub(const auto& a, const auto& b) const { return (*this)(Function::sub, a, b); }
  Value mul(const auto& a, const auto& b) const { return (*this)(Function::mul, a, b); }
  Value div(const auto& a, const auto& b) const { return (*this)(Function::div, a, b); }
  Value eq(const auto& a, const auto& b) const { return (*this)(Function::eq, a, b); }
  Value where(const Value& condition, const auto& a, const auto& b) const {
    return (*this)(Function::where, condition, a, b);
  }
  /// 0 where `place` is, in place of an infinite slope.
  Value unless_zero(const Value& place, const Value& slope) const {
    return where(eq(place, 0), 0, slope);
  }

 private:
  static Value value(Value x) { return x; }
  Value value(double number) const { return build_.like(model_, number); }

  Build build_;
  Value model_;
};

Value guarded_product(const Build& build, const Value& x, const Value& factor);

/// A product that is zero wherever its first factor is, has the derivative of any product. That of
/// its `where` would be zero there, and so would a Hessian at the best fit.
class GuardedProduct : public Rule {
 public:
  Values forward(const Operation& operation, const Values& tangents) const override {
    const Build build = build_for(operation);
    Cotangent sum;
    if (tangents[0] != nullptr) sum = {guarded_product(build, tangents[0], operation.operands[1])};
    if (tangents[1] != nullptr) {
      sum = plus(build, sum, {guarded_product(build, operation.operands[0], tangents[1])});
    }
    return {sum.value};
  }

  Cotangents backward(const Operation& operation, const Cotangents& cotangents) const override {
    const Build build = build_for(operation);
    const Value& seed = cotangents[0].value;
    return {{guarded_product(build, seed, operation.operands[1]), nullptr, cotangents[0].has_holes},
            {guarded_product(build, operation.operands[0], seed), nullptr, true}};
  }
};

Value guarded_product(const Build& build, const Value& x, const Value& factor) {
  static const auto rule = std::make_shared<const GuardedProduct>();
  Value product;
  {
    const Tape::Pause pause;
    const Value zero = build.like(x, 0);
    product = build.apply(Function::where, {build.apply(Function::eq, {x, zero}), zero,
                                            build.apply(Function::mul, {x, factor})});
  }
  return with_rule({rule, {x, factor}, {product}}, build.where())[0];
}

/// Outside compile(), whether a tensor's constant has been stored depends on the back end.
bool is_finite_constant(const Value& x) {
  return is_recording() && x->node.op == Op::constant &&
         std::isfinite(graph::real_value(x->node.attribute));
}

/// Whether each entry along the reduced axis comes before the count.
Value is_counted(const Operation& operation) {
  const Build build = build_for(operation);
  const Shape& terms = operation.operands[0]->type().shape;
  const std::int64_t axis = operation.node.op == Op::global ? 0 : operation.node.attribute;
  Shape shape(terms.size() - axis, 1);
  shape[0] = terms[axis];
  return build.apply(Function::lt,
                     {build.reshape(positions(build, terms[axis]), shape), operation.operands[1]});
}

Value reduce_as(const Operation& reduction, Function function, const Value& terms) {
  graph::Node node = reduction.node;
  node.function = function;
  return build_for(reduction).node(node, {terms});
}

/// For each factor, the product of the others. Its own derivative is right too, at zeros as well.
Value other_factors(const Operation& operation) {
  const Formula f{operation};
  const Value& x = operation.operands[0];
  const Value is_zero = f.eq(x, 0);
  const auto over_others = [&](const Value& terms) {
    return f.sub(spread_as(operation, sum_as(operation, terms)), terms);
  };
  const Value zeros = over_others(f.where(is_zero, 1, 0));
  const Value lone_zero = over_others(f.where(is_zero, x, 0));
  const Value nonzero = f.where(is_zero, 1, x);
  return f.mul(f.div(spread_as(operation, reduce_as(operation, Function::mul, nonzero)), nonzero),
               f.where(f.eq(zeros, 0), 1, f.where(f.eq(zeros, 1), lone_zero, 0)));
}

}  // namespace

Value zero_like(const Build& build, const Value& model) {
  return build.constant(0, model->type(), model->context);
}

bool is_square(const Operation& operation) {
  return operation.node.function == Function::mul && operation.operands[0] == operation.operands[1];
}

Partial shared_partial(const Operation& operation) {
  if (operation.node.function != Function::div) return {};
  return {Formula{operation}.div(1, operation.operands[1])};
}

Partial elementwise_partial(const Operation& operation, int position) {
  const Formula f{operation};
  const Values& operands = operation.operands;
  const Value& x = operands[position];
  const Value& y = operation.results[0];
  const auto other = [&] { return operands[1 - position]; };
  const auto negated = [](Value factor) { return Partial{std::move(factor), nullptr, true, true}; };
  const auto arcsine = [&] { return f.div(1, f(Function::sqrt, f.mul(f.sub(1, x), f.add(1, x)))); };
  switch (operation.node.function) {
    case Function::add: return {};
    case Function::sub: return {.is_negated = position == 1};
    case Function::neg: return {.is_negated = true};
    case Function::mul: return {is_square(operation) ? f.add(x, x) : other()};
    case Function::fma: return {position < 2 ? other() : nullptr};
    case Function::div: return position == 0 ? Partial{} : negated(y);
    case Function::abs: return {f.where(f(Function::lt, x, 0), -1, f.where(f.eq(x, 0), 0, 1))};
    case Function::min:
    case Function::max: return {f.where(f.eq(operands[0], operands[1]), 0.5, 1), f.eq(x, y)};
    case Function::where: return {nullptr, operands[0], position == 1};
    case Function::sqrt: return {f.unless_zero(x, f.div(0.5, y))};
    case Function::cbrt: return {f.unless_zero(x, f.div(y, f.mul(3, x)))};
    case Function::pow: {
      const Value &base = operands[0], &exponent = operands[1];
      if (position == 1) return {f.unless_zero(base, f.mul(y, f(Function::log, base)))};
      const Value is_steep = f(Function::min, f.eq(base, 0), f(Function::lt, exponent, 1));
      return {f.where(is_steep, 0, f.mul(exponent, f(Function::pow, base, f.sub(exponent, 1))))};
    }
    case Function::exp: return {y};
    case Function::log: return {f.div(1, x)};
    case Function::sin: return {f(Function::cos, x)};
    case Function::cos: return negated(f(Function::sin, x));
    case Function::tan: return {f.add(1, f.mul(y, y))};
    case Function::asin: return {arcsine()};
    case Function::acos: return negated(arcsine());
    case Function::atan: return {f.div(1, f.add(1, f.mul(x, x)))};
    case Function::atan2: {
      const Value square = f.add(f.mul(operands[0], operands[0]), f.mul(operands[1], operands[1]));
      return {f.unless_zero(square, f.div(other(), square)), nullptr, true, position == 1};
    }
    case Function::sinh: return {f(Function::cosh, x)};
    case Function::cosh: return {f(Function::sinh, x)};
    case Function::tanh: return {f.mul(f.sub(1, y), f.add(1, y))};
    // No tape has an operation of these, apart from the cast.
    case Function::cast:
    case Function::floor:
    case Function::ceil:
    case Function::floor_div:
    case Function::mod:
    case Function::bit_and:
    case Function::bit_or:
    case Function::bit_xor:
    case Function::shift_left:
    case Function::shift_right:
    case Function::eq:
    case Function::ne:
    case Function::lt:
    case Function::le: break;
  }
  graph::unreachable();
}

Partial weight_of_terms(const Operation& operation) {
  const Function function = operation.node.function;
  if (function == Function::add) {
    const bool has_count = operation.operands.size() == 2 && !is_sum_by_index(operation.node);
    return {.mask = has_count ? is_counted(operation) : nullptr};
  }
  if (function == Function::mul) return {other_factors(operation)};
  // Those that tie for an extremum share its derivative.
  const Formula f{operation};
  const Value wins = f.eq(operation.operands[0], spread_as(operation, operation.results[0]));
  const Value winners = f(Function::max, sum_as(operation, f.where(wins, 1, 0)), 1);
  return {spread_as(operation, f.div(1, winners)), wins};
}

Value sum_as(const Operation& reduction, const Value& terms) {
  return reduce_as(reduction, Function::add, terms);
}

Value spread_as(const Operation& reduction, const Value& sums) {
  const Build build = build_for(reduction);
  const Value& terms = reduction.operands[0];
  const graph::Node& node = reduction.node;
  if (is_sum_by_index(node)) {
    return build.node({.op = Op::take, .type = terms->type()}, {sums, reduction.operands[1]});
  }
  if (node.op == Op::global) {
    return build.broadcast(sums, terms->type().set, terms->type().shape, terms->context);
  }
  if (node.op == Op::reduce) {
    return build.node({.op = Op::select, .type = terms->type(), .attribute = node.attribute},
                      {sums});
  }
  Shape strides = graph::contiguous_strides(node.type.shape);
  strides.insert(strides.begin() + node.attribute, 0);
  return build.strided(sums, terms->type().shape, strides);
}

Value multiplied_out(const Build& build, const Cotangent& x) {
  return x.factor == nullptr ? x.value : build.apply(Function::mul, {x.value, x.factor});
}

Cotangent times(const Build& build, const Cotangent& x, const Partial& partial) {
  Cotangent result = x;
  if (partial.is_negated) result.value = build.apply(Function::neg, {result.value});
  if (const Value& factor = partial.factor) {
    const Value plain = multiplied_out(build, result);
    result = {plain, factor, x.has_holes};
    if (x.has_holes) {
      result = {is_finite_constant(factor) ? multiplied_out(build, result)
                                           : guarded_product(build, plain, factor),
                nullptr, true};
    }
  }
  if (partial.mask == nullptr) return result;
  Value taken = multiplied_out(build, result), left = build.like(taken, 0);
  if (!partial.kept) std::swap(taken, left);
  return {build.apply(Function::where, {partial.mask, taken, left}), nullptr, true};
}

Cotangent plus(const Build& build, const Cotangent& a, const Cotangent& b) {
  if (a.value == nullptr) return b;
  if (b.value == nullptr) return a;
  if (b.factor == nullptr && a.factor != nullptr) return plus(build, b, a);
  const Value first = multiplied_out(build, a);
  return {b.factor == nullptr ? build.apply(Function::add, {first, b.value})
                              : build.apply(Function::fma, {b.value, b.factor, first}),
          nullptr, a.has_holes || b.has_holes};
}

}  // namespace easier::detail
