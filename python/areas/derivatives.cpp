// Derivatives of functions and of time loops. Each takes one tensor, or a list of them.
#include "python/bindings/compiled.hpp"

namespace easier::python {
namespace {

using Tensors = std::vector<Tensor>;

template <class Value, class Derivative>
py::tuple as_pair(WithDerivative<Value, Derivative> both) {
  return py::make_tuple(std::move(both.value), std::move(both.derivative));
}

Tensors seeds_from(py::handle seeds) {
  if (py::isinstance<Tensor>(seeds)) refuse_type("a list, as the argument is", seeds);
  Tensors tensors;
  for (const Operand& seed : operands_from(seeds)) tensors.push_back(tensor_of(seed));
  return tensors;
}

py::tuple forward_product(const py::object& f, const py::object& x, const py::object& seed) {
  const Callback call{f};
  if (py::isinstance<Tensor>(x))
    return as_pair(jvp(call, tensor_from(x), operand_from(seed), here()));
  return as_pair(jvp(call, tensors_from(x), seeds_from(seed), here()));
}

py::tuple reverse_product(const py::object& f, const py::object& x, const py::object& seed) {
  const Callback call{f};
  if (py::isinstance<Tensor>(x))
    return as_pair(vjp(call, tensor_from(x), operand_from(seed), here()));
  return as_pair(vjp(call, tensors_from(x), seeds_from(seed), here()));
}

py::tuple value_and_gradient(const py::object& f, const py::object& x) {
  const auto call = [callback = Callback{f}](const auto& at) { return callback.tensor(at); };
  if (py::isinstance<Tensor>(x)) return as_pair(value_and_grad(call, tensor_from(x), here()));
  return as_pair(value_and_grad(call, tensors_from(x), here()));
}

template <class T>
py::object with_rule_of(const py::object& f, const T& x, py::handle forward, py::handle reverse) {
  using Product = decltype(DerivativeRule<T>::jvp);
  const DerivativeRule<T> rule{function_from<Product>(forward), function_from<Product>(reverse)};
  return py::cast(with_derivative(std::function<T(const T&)>{Callback{f}}, x, rule, here()));
}

void bind_repeats(Area& area) {
  const Budget budget;
  def(
      area, "repeat",
      [](const Compiled& step, std::int64_t count, std::int64_t states, double bytes) {
        const Location line = here();
        const py::gil_scoped_release others_may_run;
        repeat(step.program, count, {states, bytes}, line);
      },
      "step"_a, "count"_a, py::kw_only(), "states"_a = budget.states, "bytes"_a = budget.bytes,
      "Collective. Calls a program so many times. A gradient through this keeps only so many "
      "states, or bytes of them, and computes the others again.");
  def(
      area, "repeat_while",
      [](const Compiled& step, const py::function& goes_on, std::int64_t states, double bytes) {
        const auto asks = [&] { return static_cast<bool>(py::bool_{goes_on()}); };
        return repeat_while(step.program, asks, {states, bytes}, here());
      },
      "step"_a, "goes_on"_a, py::kw_only(), "states"_a = budget.states, "bytes"_a = budget.bytes,
      "Collective. As repeat(), for as long as goes_on(). It returns the number of steps.");
}

}  // namespace

void bind_derivatives(Area area) {
  def(area, "jvp", forward_product, "f"_a, "x"_a, "tangent"_a,
      "f(x), and the Jacobian times the tangent.");
  def(area, "vjp", reverse_product, "f"_a, "x"_a, "cotangent"_a,
      "f(x), and the transposed Jacobian times the cotangent.");
  def(area, "value_and_grad", value_and_gradient, "f"_a, "x"_a,
      "f(x), which must be one replicated number, and its gradient.");
  def(
      area, "grad",
      [](const py::object& f, const py::object& x) -> py::object {
        return value_and_gradient(f, x)[1];
      },
      "f"_a, "x"_a, "The gradient at x of an f that returns one replicated number.");
  def(area, "stop_gradient", stop_gradient, "x"_a,
      "The same value, which derivatives take for a constant.");
  def(
      area, "with_derivative",
      [](const py::object& f, const py::object& x, const py::object& forward,
         const py::object& reverse) {
        if (py::isinstance<Tensor>(x)) return with_rule_of(f, tensor_from(x), forward, reverse);
        return with_rule_of(f, tensors_from(x), forward, reverse);
      },
      "f"_a, "x"_a, py::kw_only(), "jvp"_a = py::none(), "vjp"_a = py::none(),
      "f(x), whose derivatives are jvp(x, tangent) and vjp(x, cotangent). One may be left out.");
  bind_repeats(area);
}

}  // namespace easier::python
