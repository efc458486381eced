// The search for a steady state, by backward Euler steps in which each cell has its own time step:
//
//     (volume / dt + J) dq = -outflow
//
// J is the Jacobian of the first-order scheme. It is never stored: sweeps of block Jacobi need only
// its product with dq, and its 4 x 4 diagonal blocks.
#pragma once

#include <algorithm>
#include <vector>

#include "airfoil/scheme.hpp"

namespace airfoil {

/// About the change of w that takes `outflow` away, where `inertia` is volume / dt.
inline es::Tensor implicit_change(const Domain& domain, const es::Tensor& w, const Balance& now,
                                  const es::Tensor& inertia, const es::Tensor& outflow,
                                  int sweeps = 20) {
  const auto product = [&](const es::Tensor& dq) {
    const es::Tensor l = domain.left(dq), r = domain.right(dq);
    const es::Tensor inside = domain.inside(dq), beyond = domain.outside(inside, 0);
    return inertia * dq + domain.outflow({now.inner.going(l) + now.inner.coming(r),
                                          now.outer.going(inside) + now.outer.coming(beyond)});
  };
  std::vector<es::Tensor> columns;
  for (int j = 0; j < 4; ++j) {
    es::Tensor unit = es::zeros_like(domain.free_stream);
    unit[j] = 1;
    columns.push_back(inertia * unit +
                      domain.around({now.inner.damping(unit), now.outer.damping(unit)}));
  }
  // Undamped sweeps would never remove a checkerboard.
  const es::Tensor smoother = 0.9 * es::inverse(es::stack(columns, 1));

  es::Tensor dq = -es::matmul(smoother, outflow);
  for (int sweep = 1; sweep < sweeps; ++sweep) dq -= es::matmul(smoother, outflow + product(dq));

  const es::Tensor u = motion(w);
  return state(dq[0], (motion(dq) - u * dq[0]) * (1 / w[0]), pressure_change(u, dq));
}

class Search {
 public:
  Search(es::Runtime& runtime, const Domain& domain, double most_cfl)
      : most_cfl_{most_cfl},
        cfl_{domain.cells, std::min(most_cfl, 2.0)},
        kept_{domain.cells, es::ones({4})},
        recovery_{runtime, 1.0},
        relaxation_{runtime, 0.5} {}

  /// One iteration. Returns the balance before it.
  Balance relax(const Domain& domain, es::Tensor& w) {
    Balance now = balance(domain, w, kept_ + recovery_);
    kept_ = now.kept;
    const es::Tensor dw =
        implicit_change(domain, w, now, wave_rate(domain, now) / cfl_, now.outflow);

    // Far from the solution the linear step is too bold. A cell that would change by more than a
    // third goes only that far, and halves its time step. The others lengthen theirs.
    const es::Tensor kick = es::norm_along(motion(dw)) * es::sqrt(w[0] / w[3]);
    const es::Tensor excess =
        3 * es::max_along(es::abs(es::stack({dw[0] * (1 / w[0]), kick, dw[3] / w[3]})));
    w += dw * (relaxation_ / es::max(excess, 1));
    cfl_ = es::min(es::where(excess > 1, es::max(cfl_ / 2, 0.5), 1.2 * cfl_), most_cfl_);
    return now;
  }

  /// For when the residual has stalled, as it does where a shock and the limiter chase each other.
  /// From then on the limiter gives gradients back more slowly, and steps are more timid.
  void calm() {
    recovery_ = recovery_.item() / 10;
    relaxation_ = std::max(0.8 * relaxation_.item(), 0.25);
  }

 private:
  double most_cfl_;
  es::Tensor cfl_, kept_;             // On cells.
  es::Tensor recovery_, relaxation_;  // Replicated.
};

}  // namespace airfoil
