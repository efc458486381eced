// jvp(), vjp() and grad().
#include "runtime/derivatives/derive.hpp"

#include <fmt/format.h>

#include "runtime/derivatives/forward.hpp"
#include "runtime/derivatives/reverse.hpp"

namespace easier {
namespace detail {
namespace {

void require_floats(const Build& build, const Values& values, std::string_view role) {
  for (const Value& x : values) {
    if (is_float(x->type().dtype)) continue;
    build.fail(
        fmt::format("{} is {} of type {}, which has no derivative; cast() it to float64, or "
                    "write 1.0 for 1",
                    role, Build::describe(x), name(x->type().dtype)));
  }
}

void require_one_number(const Build& build, const Value& y) {
  if (y->type().replicated() && y->type().components() == 1) return;
  build.fail(
      fmt::format("a gradient is that of one replicated number, but the function returns {} "
                  "of shape {}; sum() it, or use vjp()",
                  Build::describe(y), graph::to_string(y->type().shape)));
}

Values fitted_seeds(const Build& build, const std::vector<Operand>& seeds, const Values& models,
                    std::string_view seed, std::string_view model) {
  if (seeds.size() != models.size()) {
    build.fail(fmt::format("there must be a {} for each {}, but there are {} for {}", seed, model,
                           seeds.size(), models.size()));
  }
  Values values;
  for (std::size_t i = 0; i < seeds.size(); ++i) {
    const Value given = build.value(seeds[i]);
    const graph::Type &from = given->type(), &to = models[i]->type();
    if (!from.replicated() && (from.set != to.set || given->context != models[i]->context)) {
      build.fail(fmt::format("the {} is {}, but the {} is {}", seed, Build::describe(given), model,
                             Build::describe(models[i])));
    }
    values.push_back(build.fitted(given, to, models[i]->context));
  }
  return values;
}

}  // namespace

Values values_of(const Tensors& tensors, const Location& where) {
  Values values;
  for (const Tensor& x : tensors) values.push_back(Access::value(Operand{x, where}));
  return values;
}

Tensors tensors_of(const Values& values) {
  Tensors tensors;
  for (const Value& x : values) tensors.push_back(tensor(x));
  return tensors;
}

Values or_zeros(Values derivatives, const Values& models, const Location& where) {
  for (std::size_t i = 0; i < models.size(); ++i) {
    if (derivatives[i] == nullptr) derivatives[i] = zero_like({where, "fill"}, models[i]);
  }
  return derivatives;
}

Values aliases_of(const Values& values, const Location& where) {
  Values aliases;
  for (const Value& x : values) aliases.push_back(alias(x, where));
  return aliases;
}

Values values_in(const Cotangents& cotangents) {
  Values values;
  for (const Cotangent& x : cotangents) values.push_back(x.value);
  return values;
}

std::vector<Operand> operands_of(const Tensors& tensors, Location where) {
  std::vector<Operand> operands;
  for (const Tensor& x : tensors) operands.emplace_back(x, where);
  return operands;
}

CoupledFunction on_lists(TensorFunction f) {
  return [f = std::move(f)](const Tensors& x) { return Tensors{f(x[0])}; };
}

WithDerivative<Tensors> derive(Derive what, const CoupledFunction& f, const Tensors& x,
                               const std::vector<Operand>& seeds, Location where) {
  const Build build{where, "use"};
  const Values sources = aliases_of(values_of(x, where), where);
  require_floats(build, sources, "the argument");
  Tape tape{sources};
  const Values results = values_of(f(tensors_of(sources)), where);
  tape.close();
  require_floats(build, results, "the function's result");
  if (what == Derive::grad) require_one_number(build, results[0]);

  if (what == Derive::jvp) {
    const Values given = fitted_seeds(build, seeds, sources, "tangent", "argument");
    Tangents tangents;
    for (std::size_t i = 0; i < sources.size(); ++i) tangents.set(sources[i], given[i]);
    for (const Operation& operation : tape.operations()) tangents.advance(operation);
    Values products;
    for (const Value& result : results) products.push_back(tangents.of(result));
    return {tensors_of(results), tensors_of(or_zeros(products, results, where))};
  }
  Cotangents given;
  for (const Value& seed : fitted_seeds(build, seeds, results, "cotangent", "result")) {
    given.push_back({seed});
  }
  const Values products = values_in(pull_back(tape, results, given, sources, where));
  return {tensors_of(results), tensors_of(or_zeros(products, sources, where))};
}

WithDerivative<Tensor> derive_one(Derive what, const TensorFunction& f, const Tensor& x,
                                  const Operand& seed, Location where) {
  auto [values, derivatives] = derive(what, on_lists(std::cref(f)), Tensors{x}, {seed}, where);
  return {std::move(values[0]), std::move(derivatives[0])};
}

}  // namespace detail

Tensor stop_gradient(const Operand& x) {
  return detail::tensor(detail::as_constant(detail::Build{x, "use"}.value(x)));
}

}  // namespace easier
