#pragma once

#include <easier/mesh/mesh.hpp>

namespace easier {

/// What holds for one field on each face of a mesh's boundary. At first its normal gradient is 0
/// everywhere, and each call replaces the condition on the faces that it names.
///
///     es::BoundaryConditions walls{mesh, {2}};
///     walls.value({"left", "right", "bottom"}, 0).value("top", lid_velocity);
///
/// What is given is a number, a replicated tensor, or a tensor on all of mesh.boundary(). The calls
/// are collective assignments to the members, so a program that makes them follows a value in time.
class BoundaryConditions {
 public:
  /// Collective. For a field of this shape.
  explicit BoundaryConditions(const Mesh& mesh, const Shape& shape = {});

  BoundaryConditions& value(const Names& names, const Operand& value,
                            Location at = Location::current());
  /// Along the outward normal.
  BoundaryConditions& normal_gradient(const Names& names, const Operand& gradient,
                                      Location at = Location::current());
  /// For a vector, at a plane of symmetry or a wall without friction: its value is that of the
  /// cell, less the part along the normal.
  BoundaryConditions& slip(const Names& names, Location at = Location::current());

  /// Of the same kinds, with 0 for all that is given: the conditions of a change of the field.
  BoundaryConditions homogeneous() const;

  // On mesh.boundary().
  Tensor is_fixed;  ///< Whether the face has a value, and not a normal gradient.
  Tensor is_slip;   ///< Such a face is fixed too.
  Tensor given;     ///< The value or the normal gradient.

 private:
  BoundaryConditions& set(const Names& names, const Operand& what, bool fixes, bool slips,
                          Location at);
  Mesh mesh_;
};

}  // namespace easier
