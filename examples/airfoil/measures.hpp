// What a flow does to the airfoil, and how far it is from steady.
#pragma once

#include <fmt/core.h>

#include <cstdint>
#include <string>

#include "airfoil/scheme.hpp"

namespace airfoil {

/// The coefficients of pressure on the boundary, and of lift and drag; and the residual, which is
/// the root mean square of the cells' outflow, over the mass that the stream would carry through
/// their sides.
struct Measures {
  es::Tensor cp, cl, cd, residual;

  /// `mach` is a number or a tensor.
  void take(const Domain& domain, const Balance& now, const auto& mach, double chord) {
    const es::Tensor push = es::dot_along(motion(now.boundary_flux), domain.boundary.normal);
    cp = es::where(domain.is_wall, (push - domain.free_stream[3]) * (2 / (mach * mach)), 0);
    const es::Tensor force = es::sum(cp * domain.boundary.area * domain.boundary.normal) / chord;
    const es::Tensor wind = motion(domain.free_stream) / mach, perimeter = domain.perimeter();
    cl = es::cross(wind, force);
    cd = es::dot_along(wind, force);
    residual =
        es::sqrt(es::mean(es::dot_along(now.outflow, now.outflow) / (perimeter * perimeter))) /
        mach;
  }

  std::string line(std::int64_t iterations) const {
    return fmt::format("iterations={} residual={:.3e} cl={:.6f} cd={:.6f}", iterations,
                       residual.item(), cl.item(), cd.item());
  }
};

}  // namespace airfoil
