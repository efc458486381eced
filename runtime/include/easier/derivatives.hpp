// Exact derivatives of functions of tensors. They can be taken inside compile() or outside it, and
// of each other.
//
//     const es::Tensor force = -es::grad([&](const es::Tensor& u) { return energy(u); }, u);
//
// The function is called once. Only what it makes from its argument counts as varying; all else
// that it reads is a constant, and what it assigns to stays assigned.
#pragma once

#include <concepts>
#include <cstdint>
#include <functional>
#include <vector>

#include <easier/program.hpp>
#include <easier/tensor.hpp>

namespace easier {

using TensorFunction = std::function<Tensor(const Tensor&)>;
/// From several tensors to several, on any sets.
using CoupledFunction = std::function<std::vector<Tensor>(const std::vector<Tensor>&)>;

/// A function's result, and the derivative that was asked for.
template <class Value, class Derivative = Value>
struct WithDerivative {
  Value value;
  Derivative derivative;
};

namespace detail {

using Tensors = std::vector<Tensor>;
enum class Derive { jvp, vjp, grad };

WithDerivative<Tensors> derive(Derive what, const CoupledFunction& f, const Tensors& x,
                               const std::vector<Operand>& seeds, Location where);
WithDerivative<Tensor> derive_one(Derive what, const TensorFunction& f, const Tensor& x,
                                  const Operand& seed, Location where);
std::vector<Operand> operands_of(const Tensors& tensors, Location where);

/// These leave a user's own function of the same name alone. The type of x comes first, so that a
/// generic lambda is never tried on the wrong one.
template <class X, class F>
concept ArgumentOf = std::derived_from<X, Tensor> && std::invocable<F&, const Tensor&>;
template <class X, class F>
concept ArgumentsOf = std::same_as<X, Tensors> && std::invocable<F&, const Tensors&>;

}  // namespace detail

/// f(x), and the Jacobian times `tangent`, which is broadcast to fit x.
template <class F, detail::ArgumentOf<F> X>
WithDerivative<Tensor> jvp(F&& f, const X& x, const Operand& tangent,
                           Location where = Location::current()) {
  return detail::derive_one(detail::Derive::jvp, std::ref(f), x, tangent, where);
}

/// f(x), and the transposed Jacobian times `cotangent`, which is broadcast to fit f(x).
template <class F, detail::ArgumentOf<F> X>
WithDerivative<Tensor> vjp(F&& f, const X& x, const Operand& cotangent,
                           Location where = Location::current()) {
  return detail::derive_one(detail::Derive::vjp, std::ref(f), x, cotangent, where);
}

/// f(x), which must be one replicated number, and its gradient, with the set and shape of x.
template <class F, detail::ArgumentOf<F> X>
WithDerivative<Tensor> value_and_grad(F&& f, const X& x, Location where = Location::current()) {
  return detail::derive_one(detail::Derive::grad, std::ref(f), x, 1, where);
}

template <class F, detail::ArgumentOf<F> X>
Tensor grad(F&& f, const X& x, Location where = Location::current()) {
  return value_and_grad(f, x, where).derivative;
}

// The same for a function of a std::vector<Tensor>. For jvp() and vjp() it returns one too.

template <class F, detail::ArgumentsOf<F> X = std::vector<Tensor>>
WithDerivative<std::vector<Tensor>> jvp(F&& f, const X& x, const std::vector<Tensor>& tangents,
                                        Location where = Location::current()) {
  return detail::derive(detail::Derive::jvp, std::ref(f), x, detail::operands_of(tangents, where),
                        where);
}

template <class F, detail::ArgumentsOf<F> X = std::vector<Tensor>>
WithDerivative<std::vector<Tensor>> vjp(F&& f, const X& x, const std::vector<Tensor>& cotangents,
                                        Location where = Location::current()) {
  return detail::derive(detail::Derive::vjp, std::ref(f), x, detail::operands_of(cotangents, where),
                        where);
}

template <class F, detail::ArgumentsOf<F> X = std::vector<Tensor>>
WithDerivative<Tensor, std::vector<Tensor>> value_and_grad(F&& f, const X& x,
                                                           Location where = Location::current()) {
  const auto listed = [&](const std::vector<Tensor>& y) { return std::vector<Tensor>{f(y)}; };
  auto [values, gradients] = detail::derive(detail::Derive::grad, listed, x, {Operand{1}}, where);
  return {values[0], std::move(gradients)};
}

template <class F, detail::ArgumentsOf<F> X = std::vector<Tensor>>
std::vector<Tensor> grad(F&& f, const X& x, Location where = Location::current()) {
  return value_and_grad(f, x, where).derivative;
}

/// The same value, which derivatives take for a constant.
Tensor stop_gradient(const Operand& x);

/// The Jacobian at x times a tangent, and its transpose times a cotangent. One may be left out, if
/// the other can itself be differentiated. What they refer to must outlive each derivative that
/// uses them.
template <class T>
struct DerivativeRule {
  std::function<T(const T& x, const T& tangent)> jvp = nullptr;
  std::function<T(const T& x, const T& cotangent)> vjp = nullptr;
};

/// f(x), with a derivative of your own. Outside compile(), f and the rule may do anything, such as
/// call another library. All that varies must reach f through x.
Tensor with_derivative(const TensorFunction& f, const Tensor& x, DerivativeRule<Tensor> rule,
                       Location where = Location::current());
std::vector<Tensor> with_derivative(const CoupledFunction& f, const std::vector<Tensor>& x,
                                    DerivativeRule<std::vector<Tensor>> rule,
                                    Location where = Location::current());

/// What the adjoint of a time loop may keep. A state is all that the step both reads and changes.
struct Budget {
  /// The first state counts too.
  std::int64_t states = 32;
  /// For all ranks together. If above 0, it takes the place of `states`.
  double bytes = 0;
};

/// Collective. Calls `step` so many times. A gradient through this keeps only a few of the states,
/// and computes the others again.
void repeat(const Program& step, std::int64_t count, const Budget& budget = {},
            Location where = Location::current());

/// Collective. The same for as long as `goes_on()`, which may read tensors, but may change none
/// that the step uses. It returns the number of steps.
std::int64_t repeat_while(const Program& step, const std::function<bool()>& goes_on,
                          const Budget& budget = {}, Location where = Location::current());

}  // namespace easier
