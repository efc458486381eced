// The geometry of finite volumes, and the ways between cells and faces.
#include <easier/finite_volumes/volumes.hpp>

#include "fields.hpp"

namespace easier {

using namespace detail::fv;
using detail::OnBehalfOf;

namespace {

/// The bound keeps a matrix definite beside a concave or folded cell. The correction makes up for
/// it.
Tensor one_over_distance(const Tensor& offset, const Tensor& normal) {
  return 1 / max(dot_along(offset, normal), 0.05 * sqrt(dot_along(offset, offset)));
}

Tensor extrapolated(const Selector& cell, const Tensor& u, const Tensor& slope, const Tensor& way) {
  return slope.has_value() ? cell(u) + matmul(cell(slope), way) : cell(u);
}

/// In this order, so that the ranks agree on it.
FiniteVolumes volumes_of(const Mesh& mesh) {
  const Cells& cells = mesh.cells();
  const Faces& faces = mesh.faces();
  return {mesh, cells, faces, mesh.boundary()};
}

}  // namespace

FiniteVolumes::FiniteVolumes(const Mesh& mesh) : FiniteVolumes{volumes_of(mesh)} {}

FiniteVolumes::FiniteVolumes(Mesh of_mesh, Cells its_cells, Faces its_faces, Boundary its_boundary)
    : mesh{std::move(of_mesh)},
      cells{std::move(its_cells)},
      faces{std::move(its_faces)},
      boundary{std::move(its_boundary)},
      from_left_{faces.centroid - faces.left(cells.centroid)},
      from_right_{seen_from_right(faces, from_left_ - faces.offset)},
      to_boundary_{boundary.centroid - boundary.cell(cells.centroid)},
      per_distance_{one_over_distance(faces.offset, faces.normal),
                    one_over_distance(to_boundary_, boundary.normal)},
      right_share_{clamp(dot_along(from_left_, faces.normal) * per_distance_.interior, 0, 1)},
      skew_{from_left_ - right_share_ * faces.offset},
      slant_{faces.normal - per_distance_.interior * faces.offset,
             boundary.normal - per_distance_.boundary * to_boundary_},
      weight_{fit_weight(faces.offset)},
      moments_{into_both(faces, column(weight_) * faces.offset)} {}

Tensor FiniteVolumes::left(const Tensor& u, const Tensor& slope, Location at) const {
  const OnBehalfOf caller{at};
  require_field(cells, u, slope, at);
  return extrapolated(faces.left, u, slope, from_left_);
}

Tensor FiniteVolumes::right(const Tensor& u, const Tensor& slope, Location at) const {
  const OnBehalfOf caller{at};
  require_field(cells, u, slope, at);
  return seen_from_left(faces, extrapolated(faces.right, u, slope, from_right_));
}

Tensor FiniteVolumes::inside(const Tensor& u, const Tensor& slope, Location at) const {
  const OnBehalfOf caller{at};
  require_field(cells, u, slope, at);
  return extrapolated(boundary.cell, u, slope, to_boundary_);
}

Tensor FiniteVolumes::difference(const Tensor& u, Location at) const {
  const Tensor on_right = right(u, {}, at);
  return on_right - faces.left(u);
}

Tensor FiniteVolumes::between(const Tensor& u) const {
  return left(u) + right_share_ * difference(u);
}

Tensor FiniteVolumes::on_boundary(const Tensor& u, const BoundaryConditions& conditions,
                                  const Tensor& gradient) const {
  const Tensor own = boundary.cell(u), given = given_beside(boundary, conditions, own);
  const Tensor rate =
      gradient.has_value() ? given - matmul(boundary.cell(gradient), slant_.boundary) : given;
  return where(conditions.is_fixed, given, own + rate / per_distance_.boundary);
}

FaceField FiniteVolumes::interpolate(const Tensor& u, Location at) const {
  const OnBehalfOf caller{at};
  return {between(u), boundary.cell(u)};
}

FaceField FiniteVolumes::interpolate(const Tensor& u, const BoundaryConditions& conditions,
                                     const Tensor& gradient, Location at) const {
  const OnBehalfOf caller{at};
  require_field(*this, u, conditions, gradient, at);
  return {gradient.has_value() ? between(u) + matmul(between(gradient), skew_) : between(u),
          on_boundary(u, conditions, gradient)};
}

FaceField FiniteVolumes::upwind(const FaceField& speed, const Tensor& u,
                                const BoundaryConditions& conditions, const Tensor& slope,
                                Location at) const {
  const OnBehalfOf caller{at};
  require_field(*this, u, conditions, slope, at);
  require_numbers(*this, speed, "the speed", at);
  return {where(speed.interior > 0, left(u, slope), right(u, slope)),
          where(speed.boundary > 0, inside(u, slope), on_boundary(u, conditions, slope))};
}

MatrixTerms FiniteVolumes::upwind_terms(const FaceField& speed,
                                        const BoundaryConditions& conditions, Location at) const {
  const OnBehalfOf caller{at};
  require_numbers(*this, speed, "the speed", at);
  require_no_turning(*this, conditions, at);
  const Tensor flow = faces.area * speed.interior, out = boundary.area * speed.boundary;
  return face_terms(faces.left, faces.right, max(flow, 0), max(-flow, 0)) +
         diagonal_terms(boundary.into_cell(where(conditions.is_fixed, max(out, 0), out)));
}

FaceField FiniteVolumes::normal_part(const FaceField& vectors, Location at) const {
  const OnBehalfOf caller{at};
  require_faces(*this, vectors, at);
  return {matmul(vectors.interior, faces.normal), matmul(vectors.boundary, boundary.normal)};
}

Tensor FiniteVolumes::outflow(const FaceField& flux, Location at) const {
  const OnBehalfOf caller{at};
  require_faces(*this, flux, at);
  const Tensor through = faces.area * flux.interior;
  return faces.into_left(through) - faces.into_right(seen_from_right(faces, through)) +
         boundary.into_cell(boundary.area * flux.boundary);
}

Tensor FiniteVolumes::divergence(const FaceField& flux, Location at) const {
  return outflow(flux, at) / cells.volume;
}

Tensor FiniteVolumes::around(const FaceField& values, Location at) const {
  const OnBehalfOf caller{at};
  require_faces(*this, values, at);
  return into_both(faces, faces.area * values.interior) +
         boundary.into_cell(boundary.area * values.boundary);
}

Tensor FiniteVolumes::mean(const Tensor& u, Location at) const {
  require_on(cells, u, "the field", at);
  return sum(cells.volume * u) / sum(cells.volume);
}

Tensor FiniteVolumes::integrate(const Names& names, const Tensor& values, Location at) const {
  const OnBehalfOf caller{at};
  require_on(boundary, values, "the integrand", at);
  return sum(where(mesh.is_in(boundary, names), boundary.area * values, 0));
}

bool FiniteVolumes::is_orthogonal() const {
  const Tensor inner =
      max(norm_along(slant_.interior) + norm_along(skew_) * per_distance_.interior);
  return max(inner, max(norm_along(slant_.boundary))).item() < 1e-9;
}

}  // namespace easier
