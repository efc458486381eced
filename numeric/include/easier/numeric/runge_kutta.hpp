// Explicit time steps for dq/dt = rates(q).
#pragma once

#include <functional>
#include <vector>

#include <easier/tensor.hpp>

namespace easier {

/// Of order 1, 2, 3 and 4, with as many stages. A step of ssp2 or ssp3 is a convex combination of
/// Euler steps, so it keeps the bounds that those keep.
enum class RungeKutta { euler, ssp2, ssp3, rk4 };

/// From the tensors of a state to their time derivatives, in the same order.
using Rates = std::function<std::vector<Tensor>(const std::vector<Tensor>&)>;

/// Moves `state` one step on. Its tensors may be on different sets, or replicated; rates that
/// depend on time get it as a replicated tensor of the state whose own rate is 1.
///
///     auto step = es::compile([&] { es::advance(es::RungeKutta::rk4, {h, uh, vh}, dt, rates); });
void advance(RungeKutta scheme, const std::vector<std::reference_wrapper<Tensor>>& state,
             const Operand& dt, const Rates& rates, Location where = Location::current());

/// The same where the rates of the present state, `first`, are known already. So `dt` can follow
/// from what the first stage has found, such as the speeds of its waves.
void advance(RungeKutta scheme, const std::vector<std::reference_wrapper<Tensor>>& state,
             const Operand& dt, const Rates& rates, const std::vector<Tensor>& first,
             Location where = Location::current());

}  // namespace easier
