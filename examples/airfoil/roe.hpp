// An ideal gas, and Roe's flux between two of its states. A state is w = (rho, u, v, p), or in
// conserved form q = (rho, rho u, rho v, E).
#pragma once

#include <easier/easier.hpp>

namespace airfoil {

namespace es = easier;

// 1. The gas.
constexpr double gamma = 1.4;

/// The velocity in w, or the momentum in q.
inline es::Tensor motion(const es::Tensor& x) { return x[es::Range{1, 3}]; }
inline es::Tensor state(const es::Operand& first, const es::Tensor& v, const es::Operand& last) {
  return es::stack({first, v[0], v[1], last});
}
inline es::Tensor kinetic(const es::Tensor& u) { return es::dot_along(u, u) / 2; }

inline es::Tensor conserved(const es::Tensor& w) {
  return state(w[0], w[0] * motion(w), 1 / (gamma - 1) * w[3] + w[0] * kinetic(motion(w)));
}
inline es::Tensor primitive(const es::Tensor& q) {
  const es::Tensor u = motion(q) * (1 / q[0]);
  return state(q[0], u, (gamma - 1) * (q[3] - q[0] * kinetic(u)));
}
/// The change of pressure that a small dq brings to a gas that moves at u.
inline es::Tensor pressure_change(const es::Tensor& u, const es::Tensor& dq) {
  return (gamma - 1) * (dq[3] - es::dot_along(u, motion(dq)) + kinetic(u) * dq[0]);
}

// 2. Between the states l and r, dF/dq along the normal n is Roe's matrix A. It has two sound
//    waves, of speeds un - c and un + c, and all else drifts at un.
class Waves {
 public:
  Waves(const es::Tensor& l, const es::Tensor& r, const es::Tensor& n) : n_{n} {
    const auto with_enthalpy = [](const es::Tensor& w) {
      es::Tensor q = conserved(w);
      q[3] += w[3];
      return q;
    };
    const es::Tensor sum = es::sqrt(l[0] * r[0]) * with_enthalpy(l) + l[0] * with_enthalpy(r);
    const es::Tensor mean = sum * (1 / sum[0]);
    const es::Tensor c2 = (gamma - 1) * (mean[3] - kinetic(motion(mean))), c = es::sqrt(c2);
    const es::Tensor delta = 0.1 * c + 3 * es::abs(es::dot_along(motion(r) - motion(l), n));

    // As parts of one value they are stored side by side, which speeds the sweeps of steady.hpp.
    const es::Tensor all = es::stack({c, mean[1], mean[2], 0.5 / c2, delta, 0.5 / delta});
    c_ = all[0];
    u_ = motion(all);
    half_per_c2_ = all[3];
    delta_ = all[4];
    half_per_delta_ = all[5];
  }

  /// The parts of A dq from the waves that go along n, and from those that come against it.
  es::Tensor going(const es::Tensor& dq) const { return times(0.5, 0.5, dq); }
  es::Tensor coming(const es::Tensor& dq) const { return times(0.5, -0.5, dq); }
  /// |A| dq / 2.
  es::Tensor damping(const es::Tensor& dq) const { return times(0, 0.5, dq); }

  es::Tensor fastest() const { return magnitude(es::abs(es::dot_along(u_, n_)) + c_); }

 private:
  /// Harten's entropy fix rounds |speed| off below delta, which grows at shocks and expansions.
  es::Tensor magnitude(const es::Tensor& speed) const {
    const es::Tensor lack = es::max(delta_ - es::abs(speed), 0);
    return es::abs(speed) + lack * lack * half_per_delta_;
  }

  /// (a A + b |A|) dq.
  es::Tensor times(double a, double b, const es::Tensor& dq) const {
    const es::Tensor un = es::dot_along(u_, n_);
    const es::Tensor enthalpy = 1 / (gamma - 1) * c_ * c_ + kinetic(u_);
    const es::Tensor dp = pressure_change(u_, dq), dm = es::dot_along(motion(dq), n_) - un * dq[0];
    const auto factor = [&](const es::Tensor& speed) { return a * speed + b * magnitude(speed); };

    es::Tensor result = factor(un) * dq;
    for (const es::Tensor& sound : {-c_, c_}) {
      const es::Tensor strength = (dp + sound * dm) * half_per_c2_;
      result += (factor(un + sound) - factor(un)) * strength *
                state(1, u_ + sound * n_, enthalpy + sound * un);
    }
    return result;
  }

  es::Tensor n_;
  es::Tensor c_, u_, delta_;  // Roe's means of the speed of sound and the velocity; Harten's width.
  es::Tensor half_per_c2_, half_per_delta_;
};

// 3. The flux of the left state, and the waves that come to it from the right.
inline es::Tensor roe_flux(const es::Tensor& l, const es::Tensor& r, const es::Tensor& n,
                           const Waves& waves) {
  const es::Tensor q = conserved(l), un = es::dot_along(motion(l), n);
  return un * q + l[3] * state(0, n, un) + waves.coming(conserved(r) - q);
}

}  // namespace airfoil
