// The derivatives of lift and drag by all that makes the flow. The steady state w of a design x
// solves outflow(w, x) = 0, and es::Newton differentiates that equation. So es::grad costs one
// linear solve with the transposed Jacobian, the adjoint, however many numbers x has.
#pragma once

#include <cmath>
#include <numbers>
#include <vector>

#include <easier/numeric/newton.hpp>

#include "airfoil/measures.hpp"
#include "airfoil/steady.hpp"
#include "common/checks.hpp"

namespace airfoil {

// 1. The angle of attack in degrees, the Mach number, and the position of each node.
using Design = std::vector<es::Tensor>;
constexpr std::size_t by_alpha = 0, by_mach = 1, by_position = 2;

inline Domain designed(const Domain& domain, const Design& x) {
  const es::Tensor angle = x[by_alpha] * (std::numbers::pi / 180);
  const es::Tensor wind = x[by_mach] * es::stack({es::cos(angle), es::sin(angle)});
  const es::FiniteVolumes moved = domain.moved(x[by_position]);
  return {moved, domain.is_wall, state(1, wind, 1 / gamma), domain.linear.moved(moved)};
}

// 2. The steady flow of any design near the one that `w` was found for.
class SteadyFlow {
 public:
  /// Takes `w` on to rounding error. Short of that the limiter may be on another branch, where the
  /// derivatives differ by far more than the flows do.
  SteadyFlow(es::Runtime& runtime, const Domain& domain, const Design& design, const es::Tensor& w,
             double chord)
      : original_{domain},
        domain_{domain},
        chord_{chord},
        start_{w},
        iterate_{w},
        perimeter_{domain.perimeter()},
        stopping_{.rtol = 1e-8,
                  .atol = rounding(design[by_mach].item(), domain.cells),
                  .max_iterations = 30,
                  .max_linear_iterations = 300},
        newton_{runtime,
                [this](const es::Tensor& x) { return residual(x); },
                w,
                // The flexible form records the long preconditioner only once.
                {.method = es::Krylov::fgmres,
                 .restart = 60,
                 .preconditioner = [this](const es::Tensor& r) { return precondition(r); },
                 .prepare = [this](const es::Tensor& x, double /*shift*/) { iterate_ = x; }}} {
    start_ = solve(design);
  }
  SteadyFlow(const SteadyFlow&) = delete;
  SteadyFlow& operator=(const SteadyFlow&) = delete;

  Measures operator()(const Design& x) {
    const es::Tensor w = solve(x);
    Measures measures;
    measures.take(domain_, balance(domain_, w), x[by_mach], chord_);
    return measures;
  }

 private:
  /// A little above the norm of the residual's rounding errors.
  static double rounding(double mach, const es::Set& cells) {
    return 1e-15 * (1 + mach * mach * mach) * std::sqrt(static_cast<double>(cells.size()));
  }

  es::Tensor residual(const es::Tensor& w) const {
    return balance(domain_, w).outflow / perimeter_;
  }

  /// An implicit step of the search is near the inverse of the Jacobian, and is linear, so the
  /// solver can transpose it for the adjoint.
  es::Tensor precondition(const es::Tensor& r) const {
    const Balance now = balance(domain_, iterate_);
    return implicit_change(domain_, iterate_, now, wave_rate(domain_, now) / 1000, -perimeter_ * r,
                           /*sweeps=*/40);
  }

  es::Tensor solve(const Design& x) {
    domain_ = designed(original_, x);
    es::Tensor w = start_;
    const es::NewtonResult result = newton_.solve(w, stopping_);
    example::require(
        result.converged(),
        "the sensitivities need a flow that is steady to rounding, which Newton's method "
        "did not reach: {}; try a lower --tolerance",
        to_string(result.reason));
    return w;
  }

  Domain original_, domain_;
  double chord_;
  es::Tensor start_, iterate_, perimeter_;  // On cells.
  es::NewtonStopping stopping_;
  es::Newton newton_;
};

// 3. One adjoint for the lift, and one for the drag.
struct Sensitivities {
  Design cl, cd;
};

inline Sensitivities sensitivities(SteadyFlow& flow, const Design& design) {
  return {es::grad([&](const Design& x) { return flow(x).cl; }, design),
          es::grad([&](const Design& x) { return flow(x).cd; }, design)};
}

}  // namespace airfoil
