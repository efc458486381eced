// The public calls, and their checks.
#include <algorithm>
#include <cmath>

#include "driver.hpp"

namespace easier {
namespace {

using detail::Fields;
using detail::in_words;
using detail::refuse;
using detail::same_place;

constexpr int longest_restart = 1000;
detail::PreconditionerTraits traits_of(const LinearOperator& preconditioner,
                                       const LinearOperator& matrix) {
  if (const auto* cycle = preconditioner.target<Multigrid>()) {
    const auto* entries = matrix.target<Linsys>();
    return {true, entries != nullptr ? detail::least_residual_of(*cycle, *entries) : nullptr,
            detail::transposed_of(*cycle)};
  }
  const auto* costly = preconditioner.target<detail::CostlyPreconditioner>();
  return {costly != nullptr, costly != nullptr ? costly->least_residual : nullptr};
}

/// Holds a copy of `apply`, which may be a std::cref: a copy's tensors would not follow the user's.
template <class Operator>
CoupledOperator on_one_tensor(const Operator& apply) {
  const std::reference_wrapper<const LinearOperator> function = apply;
  if (!function.get()) return nullptr;
  return [apply](const std::vector<Tensor>& x) { return std::vector{apply(x[0])}; };
}

void check_options(bool has_matrix, const CoupledSolverOptions& options, Location where) {
  if (!has_matrix) refuse(where, "a Solver needs a matrix, but got an empty function");
  if (options.restart < 1 || options.restart > longest_restart) {
    refuse(where, "restart must be from 1 to {}, but is {}", longest_restart, options.restart);
  }
  if (!options.host_preconditioner) return;
  if (options.preconditioner) {
    refuse(where, "give either a preconditioner or a host_preconditioner, not both");
  }
  if (options.method != Krylov::fgmres) {
    refuse(where,
           "a host_preconditioner needs .method = Krylov::fgmres; the other methods record their "
           "preconditioner, and rely on its being the same in every iteration");
  }
}

/// As in: "b", or "tensor 1 of b".
std::string name_of_part(const char* name, std::size_t part, std::size_t parts) {
  return parts == 1 ? name : fmt::format("tensor {} of {}", part, name);
}

void check_vector(const char* name, const Fields& vector, const Fields& like, Location where) {
  if (vector.size() != like.size()) {
    refuse(where, "{} has {} tensor{}, but the Solver was made for {}", name, vector.size(),
           vector.size() == 1 ? "" : "s", like.size());
  }
  for (std::size_t i = 0; i < like.size(); ++i) {
    if (same_place(vector[i], like[i]) && vector[i].dtype() == like.dtype()) continue;
    refuse(where, "{} is {}, but the Solver was made for {}", name_of_part(name, i, like.size()),
           in_words(vector[i]), in_words(like[i]));
  }
}

void check_unknown(const std::vector<Tensor>& like, Location where) {
  for (std::size_t i = 0; i < like.size(); ++i) {
    if (!detail::is_real(like[i])) {
      refuse(where, "a Solver works on float64 or float32 tensors, but {} is {}",
             name_of_part("the unknown", i, like.size()), in_words(like[i]));
    }
    if (like[i].dtype() == like[0].dtype()) continue;
    refuse(where,
           "the tensors of an unknown must have one dtype, but tensor 0 is {} and tensor {} is {}",
           in_words(like[0]), i, in_words(like[i]));
  }
  if (std::ranges::all_of(like, &Tensor::is_replicated)) {
    refuse(where, "an unknown needs at least one tensor on a set, but this one has none");
  }
}

SolverResult checked_solve(const std::shared_ptr<detail::SolverDriver>& driver,
                           const std::vector<Tensor>& b,
                           const std::vector<std::reference_wrapper<Tensor>>& x,
                           const Stopping& stopping, Location where) {
  const detail::OnBehalfOf caller{where};
  if (detail::is_recording()) {
    refuse(
        where,
        "solve() cannot be called inside compile(), nor in a matrix or preconditioner, which are "
        "recorded too: it reads each residual on the host. Use a fixed number of steps there, "
        "as chebyshev() does, or give the outer Solver .method = Krylov::fgmres and this function "
        "as its .host_preconditioner");
  }
  if (driver == nullptr) refuse(where, "this Solver has been moved to another");
  if (driver->is_solving()) {
    refuse(where,
           "solve() was called from this Solver's own host_preconditioner or monitor; make another "
           "Solver for the inner system");
  }
  const Fields right_side{b};
  Fields solution{std::vector<Tensor>(x.begin(), x.end())};
  check_vector("b", right_side, driver->like(), where);
  check_vector("x", solution, driver->like(), where);
  for (std::size_t i = 0; i < x.size(); ++i) {
    for (std::size_t j = 0; j < i; ++j) {
      if (&x[i].get() == &x[j].get())
        refuse(where, "tensors {} and {} of x are the same one", j, i);
    }
  }
  detail::require_limit("rtol", stopping.rtol, where);
  detail::require_limit("atol", stopping.atol, where);
  detail::require_limit("max_iterations", static_cast<double>(stopping.max_iterations), where);
  detail::Root root{driver->matrix(), b, where};
  const SolverResult result = driver->solve(right_side, solution, stopping);
  const auto inverse = [driver, result, rtol = stopping.rtol, most = stopping.max_iterations,
                        where](const std::vector<Tensor>& seeds, bool is_transposed) {
    if (!result.converged()) {
      refuse(where, "this solve has no derivative, since it did not converge: {}",
             to_string(result.reason));
    }
    return driver->solve_for_derivative(seeds, is_transposed, rtol, most, where);
  };
  const std::vector<Tensor> found = std::move(root).found(solution.parts(), inverse);
  for (std::size_t i = 0; i < x.size(); ++i) x[i].get() = found[i];
  return result;
}

}  // namespace

Solver::Solver(Runtime& runtime, const LinearOperator& matrix, const Tensor& like,
               const SolverOptions& options, Location where) {
  const detail::OnBehalfOf caller{where};
  detail::require_not_recording("Solver()", where);
  // Plain GMRES takes its preconditioner to be linear, which one in float32 is only roughly.
  const bool rounds = options.method == Krylov::gmres && options.preconditioner.target<Multigrid>();
  const CoupledSolverOptions coupled{rounds ? Krylov::fgmres : options.method,
                                     on_one_tensor(std::cref(options.preconditioner)),
                                     options.restart, on_one_tensor(options.host_preconditioner)};
  check_options(matrix != nullptr, coupled, where);
  if (!detail::is_real(like) || like.is_replicated()) {
    refuse(where, "a Solver works on float64 or float32 tensors on a set, but got {}",
           in_words(like));
  }
  driver_ = std::make_shared<detail::SolverDriver>(
      runtime, on_one_tensor(std::cref(matrix)), Fields{std::vector{like}}, coupled,
      traits_of(options.preconditioner, matrix), where);
}

Solver::Solver(Solver&&) noexcept = default;
Solver& Solver::operator=(Solver&&) noexcept = default;
Solver::~Solver() = default;

SolverResult Solver::solve(const Tensor& b, Tensor& x, const Stopping& stopping, Location where) {
  return checked_solve(driver_, {b}, {x}, stopping, where);
}

CoupledSolver::CoupledSolver(Runtime& runtime, const CoupledOperator& matrix,
                             const std::vector<Tensor>& like, const CoupledSolverOptions& options,
                             Location where) {
  const detail::OnBehalfOf caller{where};
  detail::require_not_recording("CoupledSolver()", where);
  check_options(matrix != nullptr, options, where);
  check_unknown(like, where);
  // A block preconditioner hides what it is made of, and is seldom pointwise.
  const detail::PreconditionerTraits traits{.is_costly = options.preconditioner != nullptr};
  driver_ =
      std::make_shared<detail::SolverDriver>(runtime, matrix, Fields{like}, options, traits, where);
}

CoupledSolver::CoupledSolver(CoupledSolver&&) noexcept = default;
CoupledSolver& CoupledSolver::operator=(CoupledSolver&&) noexcept = default;
CoupledSolver::~CoupledSolver() = default;

SolverResult CoupledSolver::solve(const std::vector<Tensor>& b,
                                  const std::vector<std::reference_wrapper<Tensor>>& x,
                                  const Stopping& stopping, Location where) {
  return checked_solve(driver_, b, x, stopping, where);
}

SolverResult CoupledSolver::solve(const std::vector<Tensor>& b, std::vector<Tensor>& x,
                                  const Stopping& stopping, Location where) {
  return checked_solve(driver_, b, {x.begin(), x.end()}, stopping, where);
}

std::string to_string(StopReason reason) {
  switch (reason) {
    case StopReason::converged: return "the tolerance was reached";
    case StopReason::iteration_limit: return "the limit on iterations was reached";
    case StopReason::breakdown:
      return "the method broke down, as on a matrix that is singular or does not suit it";
    case StopReason::stagnation:
      return "the residual stopped falling, as when the tolerance is below the rounding error or "
             "the method does not suit the matrix";
    case StopReason::divergence:
      return "the residual grew without bound, as on a matrix that is singular or does not suit "
             "the method";
    case StopReason::inconsistent:
      return "the matrix is singular and b is not in its range, as when the sources in a region "
             "between walls do not add up to zero";
    case StopReason::not_finite: break;
  }
  return "a NaN or an infinity appeared in b, x, the matrix or the preconditioner";
}

}  // namespace easier
