// The operators of cell-centred finite volumes, in 2-D and 3-D.
#pragma once

#include <easier/finite_volumes/boundary_conditions.hpp>
#include <easier/finite_volumes/face_field.hpp>
#include <easier/mesh/mesh.hpp>
#include <easier/numeric/assembly.hpp>

namespace easier {

/// A field is a tensor of any shape on the cells. Its gradient or slope has one more axis, the
/// last. Where one is optional, it makes the result exact for a linear field on any mesh.
///
/// Where periodic faces rotate, a field must be a number, a vector or a tensor in space, and values
/// on a face are as its left cell sees them.
///
/// All is written in the language, so compile() can record it. A copy costs nothing.
class FiniteVolumes {
 public:
  /// Collective. It asks the mesh for its cells, faces and boundary.
  explicit FiniteVolumes(const Mesh& mesh);
  /// From copies of those parts with another geometry.
  FiniteVolumes(Mesh mesh, Cells cells, Faces faces, Boundary boundary);
  /// With the geometry that follows from these positions of the nodes. It asks the mesh for the
  /// corners of the faces and the boundary, so call it once before compile() does.
  FiniteVolumes moved(const Tensor& position, Location at = Location::current()) const;

  // From cells to faces.

  /// The value on each interior face as its left or right cell has it, and on the boundary.
  Tensor left(const Tensor& u, const Tensor& slope = {}, Location at = Location::current()) const;
  Tensor right(const Tensor& u, const Tensor& slope = {}, Location at = Location::current()) const;
  Tensor inside(const Tensor& u, const Tensor& slope = {}, Location at = Location::current()) const;
  /// right(u) - left(u).
  Tensor difference(const Tensor& u, Location at = Location::current()) const;

  /// Linear between the cells. The boundary gets the values of its cells.
  FaceField interpolate(const Tensor& u, Location at = Location::current()) const;
  /// The gradient corrects for skewness.
  FaceField interpolate(const Tensor& u, const BoundaryConditions& conditions,
                        const Tensor& gradient = {}, Location at = Location::current()) const;
  /// From the side that a flow of this normal `speed` comes from.
  FaceField upwind(const FaceField& speed, const Tensor& u, const BoundaryConditions& conditions,
                   const Tensor& slope = {}, Location at = Location::current()) const;
  /// The difference across each face, as in a Laplacian's matrix. The gradient corrects for
  /// non-orthogonality.
  FaceField normal_gradient(const Tensor& u, const BoundaryConditions& conditions,
                            const Tensor& gradient = {}, Location at = Location::current()) const;
  /// The last axis times the normal.
  FaceField normal_part(const FaceField& vectors, Location at = Location::current()) const;

  // From faces to cells.

  /// The integral of a flux out of each cell, and that over the cell's volume.
  Tensor outflow(const FaceField& flux, Location at = Location::current()) const;
  Tensor divergence(const FaceField& flux, Location at = Location::current()) const;
  /// The integral of a value over each cell's faces.
  Tensor around(const FaceField& values, Location at = Location::current()) const;
  /// By Gauss's theorem.
  Tensor gauss_gradient(const FaceField& values, Location at = Location::current()) const;
  /// By least squares, weighted by inverse distance. It is exact for a linear field.
  Tensor gradient(const Tensor& u, const BoundaryConditions& conditions,
                  Location at = Location::current()) const;

  /// How outflow(speed * upwind(speed, u, conditions)) changes with each component of u.
  MatrixTerms upwind_terms(const FaceField& speed, const BoundaryConditions& conditions,
                           Location at = Location::current()) const;

  // Replicated results.

  /// Of a field, weighted by volume.
  Tensor mean(const Tensor& u, Location at = Location::current()) const;
  /// Of a tensor on the boundary, over the faces with any of the names.
  Tensor integrate(const Names& names, const Tensor& values,
                   Location at = Location::current()) const;
  /// Collective, and not for compile(). Whether the line between two centroids meets each face
  /// squarely in its middle, to within 1e-9, so that no gradient is needed as a correction.
  bool is_orthogonal() const;

  Mesh mesh;
  Cells cells;
  Faces faces;
  Boundary boundary;

  /// From the centroids of cells to those of their faces, each as its own cell sees it.
  const Tensor& from_left() const { return from_left_; }
  const Tensor& from_right() const { return from_right_; }
  const Tensor& to_boundary() const { return to_boundary_; }
  /// One over the distance along the normal from cell to cell, or from cell to boundary.
  const FaceField& per_distance() const { return per_distance_; }

 private:
  friend class Laplacian;
  friend class SmoothGradient;
  FaceField correction(const BoundaryConditions& conditions, const Tensor& gradient) const;
  Tensor between(const Tensor& u) const;
  Tensor on_boundary(const Tensor& u, const BoundaryConditions& conditions,
                     const Tensor& gradient) const;

  Tensor from_left_, from_right_, to_boundary_;
  FaceField per_distance_;
  Tensor right_share_;  // Of a value that is interpolated.
  Tensor skew_;         // To the face's centroid, from where the line between the cells meets it.
  FaceField slant_;     // The part of the normal that the difference across the face misses.
  Tensor weight_, moments_;  // Of least squares: on the faces, and their sum on the cells.
};

}  // namespace easier
