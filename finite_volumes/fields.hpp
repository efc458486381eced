// What the operators share: checks of their arguments, and arithmetic on fields of any shape.
#pragma once

#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>

#include <easier/finite_volumes/volumes.hpp>

#include "numeric/support.hpp"

namespace easier::detail::fv {

inline Shape with_axis(Shape shape, std::int64_t length) {
  shape.push_back(length);
  return shape;
}

/// Adds a last axis of length 1, so that a field multiplies a vector or scales its own gradient.
inline Tensor column(const Tensor& x) { return reshape(x, with_axis(x.shape(), 1)); }

inline void require_on(const Set& set, const Tensor& x, const char* what, Location at) {
  if (is_on(x, set)) return;
  refuse(at, "{} must be on \"{}\" of this mesh, but is {}", what, set.name(), in_words(x));
}

/// The gradient may hold nothing.
inline void require_field(const Cells& cells, const Tensor& u, const Tensor& gradient,
                          Location at) {
  require_on(cells, u, "the field", at);
  if (!gradient.has_value()) return;
  const Shape shape = with_axis(u.shape(), cells.centroid.shape()[0]);
  if (is_on(gradient, cells) && gradient.shape() == shape) return;
  refuse(at, "the field is {}, so its gradient must have shape ({}) there, but is {}", in_words(u),
         fmt::join(shape, ", "), in_words(gradient));
}

inline void require_conditions(const FiniteVolumes& fv, const BoundaryConditions& conditions,
                               Location at) {
  if (!is_on(conditions.given, fv.boundary)) refuse(at, "the conditions are for another mesh");
}

inline void require_field(const FiniteVolumes& fv, const Tensor& u,
                          const BoundaryConditions& conditions, const Tensor& gradient,
                          Location at) {
  require_field(fv.cells, u, gradient, at);
  require_conditions(fv, conditions, at);
  if (conditions.given.shape() == u.shape()) return;
  refuse(at, "the field is {}, but its BoundaryConditions were made for the shape ({})",
         in_words(u), fmt::join(conditions.given.shape(), ", "));
}

inline void require_faces(const FiniteVolumes& fv, const FaceField& x, Location at) {
  for (const auto& [part, set] : {std::pair<const Tensor*, const Set*>{&x.interior, &fv.faces},
                                  {&x.boundary, &fv.boundary}}) {
    if (!part->has_value() || !part->is_replicated())
      require_on(*set, *part, "this part of a FaceField", at);
  }
  if (x.interior.shape() == x.boundary.shape()) return;
  refuse(at, "the parts of a FaceField must have one shape, but are {} and {}",
         in_words(x.interior), in_words(x.boundary));
}

inline void require_numbers(const FiniteVolumes& fv, const FaceField& x, const char* what,
                            Location at) {
  require_faces(fv, x, at);
  if (x.interior.shape().empty()) return;
  refuse(at, "{} must be one number on each face, but is {}", what, in_words(x.interior));
}

/// The matrix of numbers that serves each component cannot turn one into another.
inline void require_no_turning(const FiniteVolumes& fv, const BoundaryConditions& conditions,
                               Location at) {
  require_conditions(fv, conditions, at);
  if (!fv.faces.rotation.has_value() || conditions.given.shape().empty()) return;
  refuse(at,
         "the mesh's periodic faces rotate, which couples the components of this field, so it has "
         "no matrix of numbers; give the solver the operator itself");
}

/// x with each of its axes multiplied by a rotation.
inline Tensor turned(const Tensor& rotation, const Tensor& x) {
  const Shape shape = x.shape();
  if (std::ranges::count(shape, rotation.shape()[0]) != std::ssize(shape)) {
    refuse(Location::current(),
           "the mesh's periodic faces rotate, so a field must be a number, a vector or a tensor in "
           "space, but one leads to {}; pass its parts one by one",
           in_words(x));
  }
  std::vector<int> order(shape.size());
  std::iota(order.begin(), order.end(), 1);
  if (!order.empty()) order.back() = 0;
  const Tensor transposed = transpose(rotation);
  Tensor result = cast(x, DType::float64);
  for (std::size_t i = 0; i < shape.size(); ++i)
    result = transpose(matmul(result, transposed), order);
  return result;
}

/// A value on the faces in the frame of the right cell, as the left one sees it; and the reverse.
inline Tensor seen_from_left(const Faces& faces, const Tensor& x) {
  return faces.rotation.has_value() ? turned(faces.rotation, x) : x;
}
inline Tensor seen_from_right(const Faces& faces, const Tensor& x) {
  return faces.rotation.has_value() ? turned(transpose(faces.rotation), x) : x;
}

/// For each cell, the sum over its interior faces.
inline Tensor into_both(const Faces& faces, const Tensor& x) {
  return faces.into_left(x) + faces.into_right(seen_from_right(faces, x));
}

/// What a least-squares gradient multiplies the difference over an offset by.
inline Tensor fit_weight(const Tensor& offset) { return offset / dot_along(offset, offset); }

/// The conditions' values or normal gradients, beside cells that have the values `inside`.
inline Tensor given_beside(const Boundary& boundary, const BoundaryConditions& conditions,
                           const Tensor& inside) {
  const Tensor& n = boundary.normal;
  if (inside.shape() != n.shape()) return conditions.given;
  return where(conditions.is_slip, inside - dot_along(inside, n) * n, conditions.given);
}

}  // namespace easier::detail::fv
