// A check of the sensitivities: what they miss of a nearby flow's lift and drag must fall with the
// square of the step. es::taylor_test() would solve each of those flows twice, once for each force.
#pragma once

#include <cmath>
#include <string>
#include <vector>

#include "airfoil/sensitivities.hpp"

namespace airfoil {

/// A move of the nodes that lifts the middle of the upper surface by about a chord, and fades
/// within a fifth of one.
inline es::Tensor bump(const Domain& domain, double chord) {
  const es::Tensor& at = domain.boundary.centroid;
  const es::Tensor high = es::max(es::where(domain.is_wall, at, -HUGE_VAL));
  const es::Tensor low = es::min(es::where(domain.is_wall, at, HUGE_VAL));
  const es::Tensor top = es::stack({(low[0] + high[0]) / 2, high[1]});
  const es::Tensor away = (domain.mesh.nodes().position - top) / (0.1 * chord);
  return es::stack({0, chord * es::exp(-es::dot_along(away, away))});
}

/// The steps range widely, since a large one crosses kinks of the limiter, and a small one drowns
/// in rounding errors.
inline void print_taylor_test(const es::Runtime& runtime, SteadyFlow& flow, const Design& design,
                              const Sensitivities& found, const es::Tensor& bump) {
  const auto forces = [&](const Design& x) {
    const Measures measures = flow(x);
    return es::stack({measures.cl, measures.cd});
  };
  const es::Tensor first = forces(design);
  const auto test = [&](const char* name, std::size_t by, const es::Tensor& direction,
                        double step) {
    const es::Tensor slope =
        es::stack({es::dot(found.cl[by], direction), es::dot(found.cd[by], direction)});
    std::vector<double> before;
    for (int i = 0; i < 6; ++i, step /= 4) {
      Design x = design;
      x[by] += step * direction;
      const std::vector<double> now = es::abs(forces(x) - first - step * slope).collect();
      const auto column = [&](std::size_t j) {
        const std::string order =
            i > 0 ? fmt::format("{:.2f}", std::log2(before[j] / now[j]) / 2) : "-";
        return fmt::format("{:>13.3e} {:>5}", now[j], order);
      };
      example::say(runtime, stdout, "{:<6} {:>9.3e} {} {}", name, step, column(0), column(1));
      before = now;
    }
  };
  example::say(runtime, stdout, "change      step  cl_remainder order  cd_remainder order");
  const es::Tensor one = es::ones_like(design[by_mach]);
  test("alpha", by_alpha, one, 2e-3);
  test("mach", by_mach, one, 5e-5);
  test("bump", by_position, bump, 1e-5);
}

}  // namespace airfoil
