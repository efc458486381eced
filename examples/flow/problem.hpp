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
  es::SmoothGradient smooth_gradient{fv};

  int dimension() const { return fv.mesh.dimension(); }
  const Tensor& is_outlet() const { return pressure.is_fixed; }
};

}  // namespace flow
