#include <easier/finite_volumes/smooth_gradient.hpp>

#include "finite_volumes/fields.hpp"

namespace easier {

SmoothGradient::SmoothGradient(FiniteVolumes volumes) : volumes_{std::move(volumes)} {
  const FiniteVolumes& fv = volumes_;
  const Reducer left{fv.faces.left, Reduce::max}, right{fv.faces.right, Reduce::max};
  const Tensor skewness = norm_along(fv.skew_) * fv.per_distance().interior;
  per_surface_ = 1 / fv.around({ones_like(fv.faces.area), ones_like(fv.boundary.area)});
  kept_per_surface_ = clamp(2 - max(left(skewness), right(skewness)), 0, 1) * per_surface_;
}

Tensor SmoothGradient::operator()(const Tensor& u, const BoundaryConditions& conditions,
                                  Location at) const {
  const detail::OnBehalfOf caller{at};
  const auto summed = [&](const Tensor& x) { return volumes_.around(volumes_.interpolate(x)); };
  return kept_per_surface_ * summed(per_surface_ * summed(volumes_.gradient(u, conditions, at)));
}

}  // namespace easier
