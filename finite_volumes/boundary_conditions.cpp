#include <easier/finite_volumes/boundary_conditions.hpp>

#include "fields.hpp"

namespace easier {

BoundaryConditions::BoundaryConditions(const Mesh& mesh, const Shape& shape)
    : is_fixed{mesh.boundary(), false},
      is_slip{mesh.boundary(), false},
      given{mesh.boundary(), zeros(shape)},
      mesh_{mesh} {}

BoundaryConditions& BoundaryConditions::value(const Names& names, const Operand& value,
                                              Location at) {
  return set(names, value, true, false, at);
}

BoundaryConditions& BoundaryConditions::normal_gradient(const Names& names, const Operand& gradient,
                                                        Location at) {
  return set(names, gradient, false, false, at);
}

BoundaryConditions& BoundaryConditions::slip(const Names& names, Location at) {
  if (given.shape() != Shape{mesh_.dimension()}) {
    detail::refuse(at, "slip() is for a vector of shape ({}), but these conditions are for ({})",
                   mesh_.dimension(), fmt::join(given.shape(), ", "));
  }
  return set(names, 0, true, true, at);
}

BoundaryConditions BoundaryConditions::homogeneous() const {
  BoundaryConditions copy = *this;
  copy.given = 0;
  return copy;
}

BoundaryConditions& BoundaryConditions::set(const Names& names, const Operand& what, bool fixes,
                                            bool slips, Location at) {
  const detail::OnBehalfOf caller{at};
  const Tensor is_named = mesh_.is_in(mesh_.boundary(), names);
  given = where(is_named, what, given);
  is_fixed = where(is_named, fixes, is_fixed);
  is_slip = where(is_named, slips, is_slip);
  return *this;
}

}  // namespace easier
