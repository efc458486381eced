// Gradients in the cells, and across the faces.
#include "fields.hpp"

namespace easier {

using namespace detail::fv;
using detail::OnBehalfOf;

Tensor FiniteVolumes::gauss_gradient(const FaceField& values, Location at) const {
  const OnBehalfOf caller{at};
  require_faces(*this, values, at);
  return divergence(
      {column(values.interior) * faces.normal, column(values.boundary) * boundary.normal});
}

// Each face adds one equation to the fit: the slope toward the neighbour or toward a fixed face, or
// else the slope along the normal.
Tensor FiniteVolumes::gradient(const Tensor& u, const BoundaryConditions& conditions,
                               Location at) const {
  const OnBehalfOf caller{at};
  require_field(*this, u, conditions, {}, at);
  const Tensor& is_fixed = conditions.is_fixed;
  const Tensor own = boundary.cell(u), given = given_beside(boundary, conditions, own);
  const Tensor way = where(is_fixed, to_boundary_, boundary.normal), weight = fit_weight(way);
  const Tensor sums = into_both(faces, column(difference(u)) * weight_) +
                      boundary.into_cell(column(where(is_fixed, given - own, given)) * weight);
  return matmul(sums, inverse(moments_ + boundary.into_cell(column(weight) * way)));
}

FaceField FiniteVolumes::normal_gradient(const Tensor& u, const BoundaryConditions& conditions,
                                         const Tensor& gradient, Location at) const {
  const OnBehalfOf caller{at};
  require_field(*this, u, conditions, gradient, at);
  const Tensor own = boundary.cell(u), given = given_beside(boundary, conditions, own);
  const FaceField across{per_distance_.interior * difference(u),
                         where(conditions.is_fixed, per_distance_.boundary * (given - own), given)};
  return gradient.has_value() ? across + correction(conditions, gradient) : across;
}

// The over-relaxed one of Jasak (1996).
FaceField FiniteVolumes::correction(const BoundaryConditions& conditions,
                                    const Tensor& gradient) const {
  return {matmul(between(gradient), slant_.interior),
          where(conditions.is_fixed, matmul(boundary.cell(gradient), slant_.boundary), 0)};
}

}  // namespace easier
