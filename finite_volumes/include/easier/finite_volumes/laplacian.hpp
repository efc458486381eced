#pragma once

#include <easier/finite_volumes/volumes.hpp>

namespace easier {

/// div(k grad u), for each component of u, as an operator and as a matrix M. For the same gradient,
///
///     volume * laplacian(u, conditions, gradient) = source(u, conditions, gradient) - M u.
///
/// It holds a copy of k, so for one that changes, make it inside compile().
class Laplacian {
 public:
  explicit Laplacian(FiniteVolumes volumes, double k = 1);
  /// Replicated, or on the cells; a face then gets their harmonic mean.
  Laplacian(FiniteVolumes volumes, const Tensor& k, Location at = Location::current());
  Laplacian(FiniteVolumes volumes, FaceField k, Location at = Location::current());

  /// With the least-squares gradient for its correction.
  Tensor operator()(const Tensor& u, const BoundaryConditions& conditions,
                    Location at = Location::current()) const;
  /// With this gradient, or uncorrected if it holds nothing.
  Tensor operator()(const Tensor& u, const BoundaryConditions& conditions, const Tensor& gradient,
                    Location at = Location::current()) const;

  /// k times the normal gradient. Here and in source(), a gradient that holds nothing means no
  /// correction.
  FaceField flux(const Tensor& u, const BoundaryConditions& conditions, const Tensor& gradient,
                 Location at = Location::current()) const;

  /// M, which is symmetric, and for k > 0 positive definite if a face is fixed.
  MatrixTerms terms(const BoundaryConditions& conditions, Location at = Location::current()) const;
  /// What M leaves out: the conditions, and the correction. Only slip walls read u.
  Tensor source(const Tensor& u, const BoundaryConditions& conditions, const Tensor& gradient,
                Location at = Location::current()) const;
  /// If no face is fixed, M x = b has a solution only where b sums to 0. This then takes b's sum
  /// off it, in proportion to volume, and otherwise leaves it alone.
  Tensor solvable(const Tensor& b, const BoundaryConditions& conditions,
                  Location at = Location::current()) const;

 private:
  FaceField times_k(const FaceField& x) const;

  FiniteVolumes volumes_;
  double number_ = 1;
  FaceField k_;  // Holds nothing if k is a number.
};

}  // namespace easier
