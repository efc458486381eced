#pragma once

#include <easier/finite_volumes/volumes.hpp>

namespace easier {

/// A gradient to correct for skew cells with, where little viscosity damps the scheme. On
/// tetrahedra the plain one makes wiggles grow, because four neighbours barely fix its three parts.
///
/// This one is averaged twice over each cell's faces, which keeps it exact for a linear field. But
/// it fades to 0 in a cell that has a face whose centroid lies further from the line between its
/// cells than they are apart, along the normal.
class SmoothGradient {
 public:
  /// Collective.
  explicit SmoothGradient(FiniteVolumes volumes);

  Tensor operator()(const Tensor& u, const BoundaryConditions& conditions,
                    Location at = Location::current()) const;

 private:
  FiniteVolumes volumes_;
  Tensor per_surface_, kept_per_surface_;
};

}  // namespace easier
