// What a preconditioner can tell a Solver beyond its action.
#pragma once

#include <functional>

#include <easier/numeric/multigrid.hpp>

namespace easier::detail {

/// From a residual b - A x, times any factor, to a lower bound of |b - A y| over all y, times the
/// same factor; 0 if none is known. It is called on the host, and must be the same on all ranks.
using LeastResidual = std::function<double(const Tensor& residual)>;

/// Called on the host before each solve with the transposed matrix. It brings a preconditioner for
/// that up to date, and always returns the same one.
using TransposedPreconditioner = std::function<LinearOperator()>;

/// Either function may be empty.
struct PreconditionerTraits {
  /// Whether it has many kernels, and so is to be recorded and applied as seldom as can be.
  bool is_costly = false;
  LeastResidual least_residual;
  TransposedPreconditioner transposed;
};

/// Marks a preconditioner as costly.
struct CostlyPreconditioner {
  LinearOperator apply;
  /// May be empty.
  LeastResidual least_residual;

  Tensor operator()(const Tensor& residual) const { return apply(residual); }
};

TransposedPreconditioner transposed_of(const Multigrid& cycle);

/// For the systems of `matrix`, which need not be the one that the hierarchy was made from.
LeastResidual least_residual_of(const Multigrid& cycle, const Linsys& matrix);

}  // namespace easier::detail
