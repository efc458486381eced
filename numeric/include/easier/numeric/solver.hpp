// Krylov solvers for A x = b.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include <easier/numeric/operators.hpp>
#include <easier/tensor.hpp>

namespace easier {

namespace detail {
class SolverDriver;
}

enum class Krylov {
  /// For a symmetric matrix and preconditioner, each positive or negative definite.
  cg,
  /// For any matrix; the residual never grows.
  gmres,
  /// For any matrix, with less memory than GMRES and no guarantee.
  bicgstab,
  /// Flexible GMRES, whose preconditioner may be nonlinear, or differ between iterations. It stores
  /// twice as many vectors.
  fgmres
};

/// What a Solver compiles.
struct SolverOptions {
  Krylov method = Krylov::cg;
  /// An approximate inverse of the matrix; none if empty.
  LinearOperator preconditioner;
  /// The iterations between restarts of GMRES, from 1 to 1000.
  int restart = 30;
  /// For Krylov::fgmres, in place of `preconditioner`. It is not recorded but called in each
  /// iteration, on all ranks, so it may use another Solver, collect() or load(). The Solver keeps a
  /// copy of it; what that refers to must outlive the solves.
  std::function<Tensor(const Tensor&)> host_preconditioner = nullptr;
};

/// A solve has converged when |b - A x| <= max(rtol |b|, atol), in the Euclidean norm.
struct Stopping {
  double rtol = 1e-8;
  double atol = 0;
  std::int64_t max_iterations = 10000;
  /// Called on every rank, at the start and after each iteration, with the method's own estimate of
  /// |b - A x|.
  std::function<void(std::int64_t iteration, double residual)> monitor;
};

enum class StopReason {
  converged,
  iteration_limit,
  breakdown,
  stagnation,
  divergence,
  not_finite,
  inconsistent
};

/// A phrase for messages, such as "the limit on iterations was reached".
std::string to_string(StopReason reason);

struct SolverResult {
  StopReason reason = StopReason::iteration_limit;
  std::int64_t iterations = 0;
  /// |b - A x|, computed anew from the x that was returned.
  double residual = 0;
  /// residual / |b|, and 0 where both are 0.
  double relative_residual = 0;

  bool converged() const { return reason == StopReason::converged; }
};

/// Compiles once and solves many times, with the same bits on any number of ranks.
///
///     es::Solver solver{runtime, A, x, {.preconditioner = es::jacobi(A.diagonal())}};
///     const es::SolverResult result = solver.solve(b, x, {.rtol = 1e-10});
class Solver {
 public:
  /// Collective. `like` gives the set, shape and dtype of b and x. The operators are recorded here,
  /// as by compile(): each solve uses the present values of the tensors that they read.
  Solver(Runtime& runtime, const LinearOperator& matrix, const Tensor& like,
         const SolverOptions& options = {}, Location where = Location::current());
  Solver(Solver&&) noexcept;
  Solver& operator=(Solver&&) noexcept;
  ~Solver();

  /// Collective. Starts from `x`, and leaves in it the last iterate if the iterations ran out, or
  /// else the best one that was checked. It never makes `x` infinite or NaN.
  [[nodiscard]] SolverResult solve(const Tensor& b, Tensor& x, const Stopping& stopping = {},
                                   Location where = Location::current());

 private:
  friend class detail::SolverDriver;
  std::shared_ptr<detail::SolverDriver> driver_;
};

/// From the tensors of an unknown to as many, each with the set and shape of its own.
using CoupledOperator = std::function<std::vector<Tensor>(const std::vector<Tensor>&)>;

/// As SolverOptions.
struct CoupledSolverOptions {
  Krylov method = Krylov::cg;
  CoupledOperator preconditioner = nullptr;
  int restart = 30;
  CoupledOperator host_preconditioner = nullptr;
};

/// A Solver whose unknown is several tensors of one dtype. They may differ in set and shape, and
/// all but one may be replicated. Norms and inner products run over all of their numbers.
///
///     es::CoupledSolver solver{runtime, stokes, {u, p}, {.method = es::Krylov::gmres}};
///     const es::SolverResult result = solver.solve({f, g}, {u, p});
class CoupledSolver {
 public:
  /// Collective.
  CoupledSolver(Runtime& runtime, const CoupledOperator& matrix, const std::vector<Tensor>& like,
                const CoupledSolverOptions& options = {}, Location where = Location::current());
  CoupledSolver(CoupledSolver&&) noexcept;
  CoupledSolver& operator=(CoupledSolver&&) noexcept;
  ~CoupledSolver();

  /// Collective. As Solver::solve().
  [[nodiscard]] SolverResult solve(const std::vector<Tensor>& b,
                                   const std::vector<std::reference_wrapper<Tensor>>& x,
                                   const Stopping& stopping = {},
                                   Location where = Location::current());
  [[nodiscard]] SolverResult solve(const std::vector<Tensor>& b, std::vector<Tensor>& x,
                                   const Stopping& stopping = {},
                                   Location where = Location::current());

 private:
  std::shared_ptr<detail::SolverDriver> driver_;
};

}  // namespace easier
