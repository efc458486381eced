// Nonlinear systems f(x) = 0, and sparse Jacobians.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>

#include <easier/derivatives.hpp>
#include <easier/numeric/solver.hpp>

namespace easier {

struct JacobianOptions {
  /// As for an Assembly.
  Tensor fixed;
  /// Leaves out what reaches beyond one face or cell, such as the gradients of a scheme of second
  /// order, which is otherwise refused. The rest suits a preconditioner.
  bool nearest_only = false;
};

/// The matrix of a function that gathers x, works on each face or cell, and reduces. x has one
/// number for each element, or a vector, which gives blocks. A copy names the same matrix.
class Jacobian {
 public:
  /// Collective. Records `f` as compile() does, and assembles its Jacobian at `x`.
  Jacobian(Runtime& runtime, const TensorFunction& f, const Tensor& x,
           const JacobianOptions& options = {}, Location where = Location::current());

  const Linsys& matrix() const;

  /// Collective. At another x, and with the present values of the tensors that f reads.
  void update(const Tensor& x, Location where = Location::current());

 private:
  struct Parts;
  std::shared_ptr<Parts> parts_;
};

/// What a Newton compiles.
struct NewtonOptions {
  /// Krylov::cg suits the gradient of an energy near its minimum.
  Krylov method = Krylov::gmres;
  int restart = 30;
  /// Booleans: the unknowns that keep the values which they start with, and have no equation.
  Tensor fixed;
  /// Preconditions with multigrid on the assembled Jacobian, as far as it stays within one face or
  /// cell. That is the Jacobian of `simpler`, if there is one.
  bool multigrid = false;
  /// As in MultigridOptions.
  Tensor near_null;
  TensorFunction simpler = nullptr;
  /// One of your own, in place of multigrid.
  LinearOperator preconditioner = nullptr;
  /// Called on the host before each linear solve, to bring that up to date. The matrix is the
  /// Jacobian at x, plus `shift` times the mass.
  std::function<void(const Tensor& x, double shift)> prepare = nullptr;
  /// For pseudo-time steps of mass(x) dx/dt = -f(x): a factor for each number of x. It is 1 if
  /// empty.
  TensorFunction mass = nullptr;
  /// In place of near_null, for vectors that change with x, as the rigid_body_modes() of a body
  /// that turns do. It is called on the host whenever multigrid is made anew.
  TensorFunction near_null_at = nullptr;
};

/// A solve has converged when |f(x)| <= max(rtol |f(first x)|, atol), in the Euclidean norm.
struct NewtonStopping {
  double rtol = 1e-10;
  double atol = 0;
  std::int64_t max_iterations = 50;
  /// Of each linear solve.
  std::int64_t max_linear_iterations = 1000;
  /// If above 0, the first pseudo-time step. Those grow as the residual falls, and take the place
  /// of the line search.
  double pseudo_time_step = 0;
  /// Called on every rank with |f(x)|, at the start and after each iteration.
  std::function<void(std::int64_t iteration, double residual)> monitor = nullptr;
};

enum class NewtonStop {
  converged,
  rounding,
  iteration_limit,
  no_descent,
  linear_solve,
  not_finite
};

/// A phrase for messages.
std::string to_string(NewtonStop reason);

struct NewtonResult {
  NewtonStop reason = NewtonStop::iteration_limit;
  std::int64_t iterations = 0;
  std::int64_t linear_iterations = 0;
  /// |f(x)| of the x that was returned, and that over the first.
  double residual = 0;
  double relative_residual = 0;

  bool converged() const {
    return reason == NewtonStop::converged || reason == NewtonStop::rounding;
  }
};

/// Newton's method with exact Jacobian products. It compiles once and solves many times, with the
/// same bits on any number of ranks.
///
///     es::Newton newton{runtime, residual, u, {.fixed = on_boundary, .multigrid = true}};
///     const es::NewtonResult result = newton.solve(u);
class Newton {
 public:
  /// Collective. `like` gives the set, shape and dtype of x and f(x). The functions are recorded
  /// here, as by compile(): each solve uses the present values of the tensors that they read.
  Newton(Runtime& runtime, const TensorFunction& f, const Tensor& like,
         const NewtonOptions& options = {}, Location where = Location::current());

  /// Collective. Starts from `x`, and leaves in it the iterate with the lowest residual.
  [[nodiscard]] NewtonResult solve(Tensor& x, const NewtonStopping& stopping = {},
                                   Location where = Location::current());

 private:
  class Method;
  std::shared_ptr<Method> method_;
};

}  // namespace easier
