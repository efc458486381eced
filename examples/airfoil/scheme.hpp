// The Euler equations, dq/dt + div F(q) = 0, by finite volumes of second order: limited linear
// reconstruction of w, and Roe's flux. steady.hpp seeks their steady state.
#pragma once

#include <easier/finite_volumes.hpp>

#include "airfoil/roe.hpp"

namespace airfoil {

// 1. The region of the flow.
struct Domain : es::FiniteVolumes {
  /// The state beyond the boundary: at a wall the mirror image, and elsewhere `far`.
  es::Tensor outside(const es::Tensor& w, const es::Operand& far) const {
    const es::Tensor v = motion(w), &n = boundary.normal;
    return es::where(is_wall, state(w[0], v - 2 * es::dot_along(v, n) * n, w[3]), far);
  }

  es::Tensor perimeter() const {
    const es::Tensor one = es::ones_like(free_stream[0]);
    return around({one, one});
  }

  es::Tensor is_wall;      // On the boundary.
  es::Tensor free_stream;  // Replicated.
  es::Reconstruction linear{*this};
};

// 2. The balance of each cell: volume dq/dt = -outflow.
struct Balance {
  es::Tensor kept;     // The part of each gradient that the limiter has kept.
  Waves inner, outer;  // On the faces, and on the boundary.
  es::Tensor boundary_flux, outflow;
};

inline Balance balance(const Domain& domain, const es::Tensor& w,
                       const es::Operand& most_kept = 1) {
  // The limiter lets wiggles of 3% pass, whatever the mesh's units.
  const es::Tensor speed2 = w[3] / w[0];
  const es::Limiter limiter =
      es::venkatakrishnan(0.03 * 0.03 * es::stack({w[0] * w[0], speed2, speed2, w[3] * w[3]}));
  const es::Tensor jump = domain.difference(w), gradient = domain.linear.gradient(jump);
  const es::Tensor kept = es::min(domain.linear.limit(jump, gradient, limiter), most_kept);
  const es::Tensor slope = es::reshape(kept, {-1, 1}) * gradient;

  const es::Tensor l = domain.left(w, slope), r = domain.right(w, slope);
  const es::Tensor inside = domain.inside(w, slope);
  const es::Tensor beyond = domain.outside(inside, domain.free_stream);
  const Waves inner{l, r, domain.faces.normal}, outer{inside, beyond, domain.boundary.normal};
  const es::Tensor flux = roe_flux(l, r, domain.faces.normal, inner);
  const es::Tensor boundary_flux = roe_flux(inside, beyond, domain.boundary.normal, outer);
  return {kept, inner, outer, boundary_flux, domain.outflow({flux, boundary_flux})};
}

/// Each cell's volume over the longest explicit time step that it can take.
inline es::Tensor wave_rate(const Domain& domain, const Balance& now) {
  return domain.around({now.inner.fastest(), now.outer.fastest()}) / 2;
}

// 3. One step of Heun's method, as long as `cfl` allows but no further than the time `until`.
//    Returns the balance before the step.
inline Balance advance(const Domain& domain, es::Tensor& w, es::Tensor& time, double until,
                       double cfl) {
  Balance now = balance(domain, w);
  const es::Tensor per_volume = 1 / domain.cells.volume, remaining = until - time;
  const es::Tensor dt = es::min(cfl / es::max(wave_rate(domain, now) * per_volume), remaining);

  const auto rates = [&](const std::vector<es::Tensor>& q) {
    return std::vector{-per_volume * balance(domain, primitive(q[0])).outflow};
  };
  es::Tensor q = conserved(w);
  es::advance(es::RungeKutta::ssp2, {q}, dt, rates, {-per_volume * now.outflow});
  w = primitive(q);
  time = es::where(dt < remaining, time + dt, until);
  return now;
}

}  // namespace airfoil
