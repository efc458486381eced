// The loop around every Krylov method: measure the true residual, let the method find a correction,
// and measure again. That one loop restarts GMRES, recovers from breakdowns, and goes on when a
// recurrence has drifted from the truth.
#pragma once

#include <array>
#include <memory>

#include "costly.hpp"
#include "method.hpp"
#include "runtime/derivatives/equation.hpp"

namespace easier::detail {

class SolverDriver {
 public:
  SolverDriver(Runtime& runtime, const CoupledOperator& user_matrix, const Fields& like,
               const CoupledSolverOptions& options, PreconditionerTraits traits, Location where);

  static SolverDriver& of(const Solver& solver) { return *solver.driver_; }

  const Fields& like() const { return x_; }
  const RecordedFunction& matrix() const { return matrix_; }
  bool is_solving() const { return is_solving_; }

  /// Relies on nothing that an earlier solve left, so an exception may have ended that anywhere.
  SolverResult solve(const Fields& b, Fields& x, const Stopping& stopping);

  /// With the matrix or its transpose, from zero. A derivative cannot report a result, so this
  /// throws if it fails. An `rtol` of 0 stands for one that suits the dtype.
  Tensors solve_for_derivative(const Tensors& b, bool is_transposed, double rtol,
                               std::int64_t max_iterations, Location where);

 private:
  struct Measurement {
    double scale = 1;
    /// |b - A x|, and NaN if x is not finite.
    double residual = 0;
    double b_norm = 0;
  };

  Measurement measure();
  bool are_moderate(const std::array<double, 2>& gains) const;
  void rescale_operators(double norm);
  bool is_inconsistent(const Measurement& start, double peak, double tolerance) const;
  Progress first_step(const Measurement& start);
  StopReason iterate(Measurement now, double tolerance, const Stopping& stopping, Fields& best,
                     SolverResult& result);
  StopReason cycle(const Measurement& start, double aim, double tolerance, const Stopping& stopping,
                   std::int64_t& iterations);
  bool is_symmetric() const;
  SolverDriver& transposed(Location where);

  Runtime& runtime_;
  Fields b_;
  Fields x_;
  Fields residual_;
  Fields correction_;
  Tensor scale_;
  /// Powers of two that the method sees the operators multiplied by.
  Tensor matrix_factor_;
  Tensor preconditioner_factor_;
  Tensor status_;
  /// Without the preconditioner that is recorded.
  CoupledSolverOptions options_;
  RecordedFunction matrix_, preconditioner_;
  PreconditionerTraits traits_;
  Program correct_;
  Program measure_;
  std::unique_ptr<Method> method_;
  /// Null until a derivative needs it.
  std::unique_ptr<SolverDriver> transposed_;
  bool is_solving_ = false;
};

}  // namespace easier::detail
