#include <easier/numeric/runge_kutta.hpp>

#include "support.hpp"

namespace easier {
namespace {

using State = std::vector<Tensor>;

/// q + factor * change, in the types of q.
State moved(State q, const Operand& factor, const State& change) {
  for (std::size_t i = 0; i < q.size(); ++i) q[i] += factor * change[i];
  return q;
}

State scaled(double factor, State q) {
  for (Tensor& part : q) part *= factor;
  return q;
}

/// (1 - weight) a + weight b. The rounded weights need not add up to 1, so that form would leak a
/// little mass at every step.
State blend(const State& a, double weight, const State& b) {
  return moved(a, weight, moved(b, -1, a));
}

State next_state(RungeKutta scheme, const State& q, const Operand& dt, const State& k1,
                 const Rates& rates) {
  const auto euler = [&](const State& from) { return moved(from, dt, rates(from)); };
  switch (scheme) {
    case RungeKutta::euler: return moved(q, dt, k1);
    case RungeKutta::ssp2: return blend(q, 0.5, euler(moved(q, dt, k1)));
    case RungeKutta::ssp3: return blend(q, 2.0 / 3, euler(blend(q, 0.25, euler(moved(q, dt, k1)))));
    case RungeKutta::rk4: break;
  }
  const State k2 = rates(moved(q, dt, scaled(0.5, k1)));
  const State k3 = rates(moved(q, dt, scaled(0.5, k2)));
  const State k4 = rates(moved(q, dt, k3));
  return moved(q, dt, scaled(1.0 / 6, moved(moved(moved(k1, 2, k2), 2, k3), 1, k4)));
}

/// Checks the rates k of the state q. Assignment gives each the shape and dtype of its tensor.
State fitted(const State& q, const State& k, Location where) {
  if (k.size() != q.size()) {
    detail::refuse(where, "the state has {} tensors, but there are {} rates", q.size(), k.size());
  }
  State result = q;
  for (std::size_t i = 0; i < q.size(); ++i) {
    if (!k[i].has_value() || !(k[i].is_replicated() || detail::is_on(q[i], k[i].set()))) {
      detail::refuse(where, "tensor {} of the state is {}, but its rate is {}", i,
                     detail::in_words(q[i]), detail::in_words(k[i]));
    }
    result[i] = k[i];
  }
  return result;
}

State checked_state(const std::vector<std::reference_wrapper<Tensor>>& state, const Rates& rates,
                    Location where) {
  if (!rates) detail::refuse(where, "advance() needs rates, but got an empty function");
  for (std::size_t i = 0; i < state.size(); ++i) {
    if (detail::is_real(state[i])) continue;
    detail::refuse(where, "a state holds float64 or float32 tensors, but its tensor {} is {}", i,
                   detail::in_words(state[i]));
  }
  return {state.begin(), state.end()};
}

}  // namespace

void advance(RungeKutta scheme, const std::vector<std::reference_wrapper<Tensor>>& state,
             const Operand& dt, const Rates& rates, Location where) {
  const State q = checked_state(state, rates, where);
  advance(scheme, state, dt, rates, rates(q), where);
}

void advance(RungeKutta scheme, const std::vector<std::reference_wrapper<Tensor>>& state,
             const Operand& dt, const Rates& rates, const std::vector<Tensor>& first,
             Location where) {
  const detail::OnBehalfOf caller{where};
  const State q = checked_state(state, rates, where);
  const State next = next_state(scheme, q, dt, fitted(q, first, where), [&](const State& stage) {
    return fitted(stage, rates(stage), where);
  });
  for (std::size_t i = 0; i < state.size(); ++i) state[i].get() = next[i];
}

}  // namespace easier
