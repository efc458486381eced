// What stays the same throughout a run.
#pragma once

#include <easier/finite_volumes.hpp>

namespace flow {

namespace es = easier;
using es::BoundaryConditions;
using es::FaceField;
using es::Tensor;

struct Problem {
  es::FiniteVolumes fv;
  BoundaryConditions velocity, pressure;
  Tensor viscosity, acceleration;  // Replicated.
  double upwind;                   // The share of it in what a face carries.
  bool is_orthogonal = fv.is_orthogonal();
  Tensor surface = fv.around({es::ones_like(fv.faces.area), es::ones_like(fv.boundary.area)});

  Tensor smoothed(const Tensor& x) const { return fv.around(fv.interpolate(x)) / surface; }
  int dimension() const { return fv.mesh.dimension(); }
  const Tensor& is_outlet() const { return pressure.is_fixed; }
};

inline BoundaryConditions homogeneous(BoundaryConditions c) {
  c.given = 0;
  return c;
}
inline FaceField abs(const FaceField& a) { return {es::abs(a.interior), es::abs(a.boundary)}; }
inline FaceField operator/(const FaceField& a, const FaceField& b) {
  return {a.interior / b.interior, a.boundary / b.boundary};
}

}  // namespace flow
