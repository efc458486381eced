#include <easier/finite_volumes/laplacian.hpp>

#include "fields.hpp"

namespace easier {

using namespace detail::fv;
using detail::OnBehalfOf;

namespace {

/// The two half cells conduct in series, so the flux through layers is exact.
FaceField conductivity_on_faces(const FiniteVolumes& fv, const Tensor& k, Location at) {
  const OnBehalfOf caller{at};
  if (k.has_value() && k.is_replicated()) return {k, k};
  require_on(fv.cells, k, "a coefficient that is not replicated", at);
  if (!k.shape().empty())
    detail::refuse(at, "the coefficient must be one number, but is {}", detail::in_words(k));
  const FaceField linear = fv.interpolate(k);
  return {fv.left(k) * fv.right(k) / where(linear.interior == 0, 1, linear.interior),
          linear.boundary};
}

}  // namespace

Laplacian::Laplacian(FiniteVolumes volumes, double k) : volumes_{std::move(volumes)}, number_{k} {}

Laplacian::Laplacian(FiniteVolumes volumes, const Tensor& k, Location at)
    : volumes_{std::move(volumes)}, k_{conductivity_on_faces(volumes_, k, at)} {
  require_numbers(volumes_, k_, "the coefficient", at);
}

Laplacian::Laplacian(FiniteVolumes volumes, FaceField k, Location at)
    : volumes_{std::move(volumes)}, k_{std::move(k)} {
  require_numbers(volumes_, k_, "the coefficient", at);
}

FaceField Laplacian::times_k(const FaceField& x) const {
  return k_.interior.has_value() ? k_ * x : number_ * x;
}

Tensor Laplacian::operator()(const Tensor& u, const BoundaryConditions& conditions,
                             Location at) const {
  return (*this)(u, conditions, volumes_.gradient(u, conditions, at), at);
}

Tensor Laplacian::operator()(const Tensor& u, const BoundaryConditions& conditions,
                             const Tensor& gradient, Location at) const {
  return volumes_.divergence(flux(u, conditions, gradient, at), at);
}

FaceField Laplacian::flux(const Tensor& u, const BoundaryConditions& conditions,
                          const Tensor& gradient, Location at) const {
  return times_k(volumes_.normal_gradient(u, conditions, gradient, at));
}

MatrixTerms Laplacian::terms(const BoundaryConditions& conditions, Location at) const {
  const OnBehalfOf caller{at};
  require_no_turning(volumes_, conditions, at);
  const Faces& faces = volumes_.faces;
  const Boundary& boundary = volumes_.boundary;
  const FaceField c = times_k(FaceField{faces.area, boundary.area} * volumes_.per_distance());
  return face_terms(faces.left, faces.right, c.interior) +
         diagonal_terms(boundary.into_cell(where(conditions.is_fixed, c.boundary, 0)));
}

Tensor Laplacian::source(const Tensor& u, const BoundaryConditions& conditions,
                         const Tensor& gradient, Location at) const {
  const OnBehalfOf caller{at};
  require_field(volumes_, u, conditions, gradient, at);
  const Boundary& boundary = volumes_.boundary;
  const Tensor given = given_beside(boundary, conditions, boundary.cell(u));
  const Tensor outer = where(conditions.is_fixed, volumes_.per_distance().boundary * given, given);
  Tensor from_conditions = boundary.into_cell(
      boundary.area * outer * (k_.boundary.has_value() ? Operand{k_.boundary} : Operand{number_}));
  if (!gradient.has_value()) return from_conditions;
  return from_conditions + volumes_.outflow(times_k(volumes_.correction(conditions, gradient)));
}

Tensor Laplacian::solvable(const Tensor& b, const BoundaryConditions& conditions,
                           Location at) const {
  const OnBehalfOf caller{at};
  require_field(volumes_, b, conditions, {}, at);
  const Tensor& volume = volumes_.cells.volume;
  return b - volume * where(any(conditions.is_fixed), 0, sum(b) / sum(volume));
}

}  // namespace easier
