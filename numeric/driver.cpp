#include "driver.hpp"

#include <algorithm>
#include <cmath>

namespace easier::detail {
namespace {

/// The cycles in a row that may fail to lower the true residual.
constexpr int patience = 3;
/// CG's residual can grow by the root of the condition number, 1e8 at most, and still converge.
constexpr double hopeless_growth = 1e12;
/// The iterations between two questions whether a recurrence's residual can still get small enough.
constexpr int consistency_interval = 16;
/// In rounding units of b and of the residual: an inconsistency that rounding alone may have made.
constexpr double rounding_inconsistency = 64;

/// Refers to `apply`.
FieldsOperator checked(const CoupledOperator& apply, const char* role, Location where) {
  if (!apply) return nullptr;
  return [&apply, role, where](const Fields& x) {
    const Fields y{apply(x.parts())};
    if (y.size() != x.size()) {
      refuse(where, "the {} must return as many tensors as it takes, but turns {} into {}", role,
             x.size(), y.size());
    }
    std::vector<Tensor> parts;
    parts.reserve(x.size());
    for (std::size_t i = 0; i < x.size(); ++i) {
      parts.push_back(like_argument(
          y[i], x[i], role, where,
          x.size() == 1 ? "its argument" : fmt::format("tensor {} of its argument", i)));
    }
    return Fields{std::move(parts)};
  };
}

/// Calls an operator, and keeps it for derivatives.
Fields recorded(const FieldsOperator& apply, const Fields& x, RecordedFunction& kept,
                Location where) {
  const auto on_parts = [&](const Tensors& parts) { return apply(Fields{parts}).parts(); };
  return Fields{kept.record(on_parts, x.parts(), where)};
}

/// Refers to `linear`.
CoupledOperator transpose_of(const RecordedFunction& linear) {
  if (!linear) return nullptr;
  return [&linear](const Tensors& x) { return vjp(linear, x, x).derivative; };
}

/// A divisor that brings the largest entry of x to 1.
Tensor scale_of(const Fields& x) {
  const Tensor size = largest(x);
  return where(size > 0, size, 1);
}

/// Holds a flag up for as long as it lives.
class Raised {
 public:
  explicit Raised(bool& flag) : flag_{flag} { flag_ = true; }
  Raised(const Raised&) = delete;
  Raised& operator=(const Raised&) = delete;
  ~Raised() { flag_ = false; }

 private:
  bool& flag_;
};

}  // namespace

SolverDriver::SolverDriver(Runtime& runtime, const CoupledOperator& user_matrix, const Fields& like,
                           const CoupledSolverOptions& options, PreconditionerTraits traits,
                           Location where)
    : runtime_{runtime},
      b_{zeros_like(runtime, like)},
      x_{zeros_like(runtime, like)},
      residual_{zeros_like(runtime, like)},
      correction_{zeros_like(runtime, like)},
      scale_{runtime, zeros({}, like.dtype())},
      matrix_factor_{runtime, ones({}, like.dtype())},
      preconditioner_factor_{runtime, ones({}, like.dtype())},
      status_{runtime, zeros({5})},
      options_{options.method, nullptr, options.restart, options.host_preconditioner},
      traits_{std::move(traits)} {
  const FieldsOperator matrix = checked(user_matrix, "matrix", where);
  const FieldsOperator precondition = checked(options.preconditioner, "preconditioner", where);
  const FieldsOperator on_host =
      checked(options_.host_preconditioner, "host_preconditioner", where);
  const FieldsOperator scaled_matrix = [&](const Fields& v) { return matrix_factor_ * matrix(v); };
  const FieldsOperator scaled_precondition = [&](const Fields& r) {
    if (precondition) {
      return preconditioner_factor_ * (preconditioner_
                                           ? precondition(r)
                                           : recorded(precondition, r, preconditioner_, where));
    }
    return on_host ? preconditioner_factor_ * r : r;
  };
  correct_ = compile([&] { x_ += scale_ * (matrix_factor_ * correction_); });
  measure_ = compile([&] {
    const Fields r = b_ - recorded(matrix, x_, matrix_, where);
    const Tensor b_scale = scale_of(b_);
    scale_ = scale_of(r);
    residual_ = r / scale_;
    correction_.set_to_zero();
    status_ =
        stack({scale_, plain_norm(residual_), b_scale, plain_norm(b_ / b_scale), largest(x_)});
  });
  const Problem problem{runtime,           scaled_matrix, scaled_precondition, on_host,
                        traits_.is_costly, residual_,     correction_};
  switch (options.method) {
    case Krylov::cg: method_ = make_cg(problem); break;
    case Krylov::gmres: method_ = make_gmres(problem, options.restart, false); break;
    case Krylov::bicgstab: method_ = make_bicgstab(problem); break;
    case Krylov::fgmres:
      method_ = make_gmres(problem, options.restart, precondition || on_host);
      break;
  }
}

SolverResult SolverDriver::solve(const Fields& b, Fields& x, const Stopping& stopping) {
  const Raised solving{is_solving_};
  b_ = b;
  x_ = x;
  Measurement now = measure();
  const double tolerance = std::max(stopping.rtol * now.b_norm, stopping.atol);
  // No iteration reaches a tolerance of 0, but x = 0 does.
  if (now.b_norm == 0 && now.residual > tolerance) {
    x_.set_to_zero();
    now = measure();
  }
  if (stopping.monitor) stopping.monitor(0, now.residual);

  SolverResult result{.reason = StopReason::not_finite, .residual = now.residual};
  if (std::isfinite(now.residual) && std::isfinite(now.b_norm)) {
    Fields best = x_;
    result.reason = iterate(now, tolerance, stopping, best, result);
    x = best;
  }
  result.relative_residual = result.residual == 0 ? 0 : result.residual / now.b_norm;
  return result;
}

SolverDriver::Measurement SolverDriver::measure() {
  measure_();
  const std::vector<double> s = status_.collect();
  return {s[0], std::isfinite(s[4]) ? s[0] * s[1] : std::nan(""), s[2] * s[3]};
}

/// Whether the products of a few such gains with a small residual stay within the dtype's range.
bool SolverDriver::are_moderate(const std::array<double, 2>& gains) const {
  const double most = std::ldexp(1.0, largest_exponent(x_.dtype()) / 6);
  return std::ranges::all_of(
      gains, [&](double gain) { return std::abs(gain) < most && std::abs(gain) > 1 / most; });
}

/// Scales the preconditioner, and then the matrix, so that each keeps the residual's size. This
/// is rare, so it has no program of its own: the matrix times z is the residual of z for b = 0.
void SolverDriver::rescale_operators(double norm) {
  matrix_factor_ = 1;
  preconditioner_factor_ = 1;
  measure_();
  const Fields z = method_->probe(norm);
  preconditioner_factor_ = unit_factor(largest(z).item(), x_.dtype());
  const Fields b = b_, x = x_;
  b_.set_to_zero();
  x_ = preconditioner_factor_ * z;
  matrix_factor_ = unit_factor(measure().scale, x_.dtype());
  b_ = b;
  x_ = x;
  measure_();
}

/// Whether residual_, as it was measured at `start` or has been updated since, shows that no x
/// meets the tolerance. `peak` is the largest norm that it has had in that time.
bool SolverDriver::is_inconsistent(const Measurement& start, double peak, double tolerance) const {
  if (!traits_.least_residual) return false;
  const double noise = rounding_inconsistency * epsilon(x_.dtype()) * (start.b_norm + peak);
  return traits_.least_residual(residual_[0]) * start.scale > std::max(tolerance, noise);
}

/// The first iteration shows at no cost whether the operators need rescaling, and is then made
/// again. The factors stay for later solves.
Progress SolverDriver::first_step(const Measurement& start) {
  const auto attempt = [&] {
    method_->start(start.residual / start.scale);
    return method_->step();
  };
  const Progress progress = attempt();
  if (are_moderate(progress.gains)) return progress;
  rescale_operators(start.residual / start.scale);
  return attempt();
}

/// Keeps `best` and the residual in `result` in step with each other.
StopReason SolverDriver::iterate(Measurement now, double tolerance, const Stopping& stopping,
                                 Fields& best, SolverResult& result) {
  double aim = tolerance;
  int fruitless = 0;
  if (result.residual > tolerance && is_inconsistent(now, now.residual, tolerance)) {
    return StopReason::inconsistent;
  }
  while (result.residual > tolerance) {
    if (result.iterations >= stopping.max_iterations) return StopReason::iteration_limit;
    StopReason end = cycle(now, aim, tolerance, stopping, result.iterations);
    now = measure();

    const bool finite = std::isfinite(now.residual);
    if (finite && now.residual > tolerance && is_inconsistent(now, now.residual, tolerance)) {
      end = StopReason::inconsistent;
    }
    const bool better = now.residual < result.residual;
    // CG lowers the error even while its residual grows, so the last iterate is the one to keep.
    if (better || (finite && end == StopReason::iteration_limit)) {
      best = x_;
      result.residual = now.residual;
    }
    fruitless = better ? 0 : fruitless + 1;
    if (result.residual <= tolerance) break;
    if (end == StopReason::inconsistent) return end;
    if (!finite) return StopReason::not_finite;
    if (end == StopReason::converged) {
      // The estimate was too hopeful, so the next one must do better.
      aim /= 2;
      if (fruitless == patience) return StopReason::stagnation;
    } else if (fruitless == patience || end == StopReason::divergence ||
               end == StopReason::not_finite) {
      return end;
    }
  }
  return StopReason::converged;
}

/// Runs the method until it reaches `aim` or cannot go on, and corrects x. The result is what to
/// report if that turns out not to have helped.
StopReason SolverDriver::cycle(const Measurement& start, double aim, double tolerance,
                               const Stopping& stopping, std::int64_t& iterations) {
  // Below the rounding error of its first residual, a recurrence says nothing about the true one.
  aim = std::max(aim, epsilon(x_.dtype()) * start.residual);
  const StopReason end = [&] {
    double peak = start.residual, last = start.residual;
    for (Progress progress = first_step(start);; progress = method_->step()) {
      const double estimate = progress.estimate * start.scale;
      ++iterations;
      if (stopping.monitor) stopping.monitor(iterations, estimate);
      if (!std::isfinite(estimate)) return StopReason::not_finite;
      if (estimate <= aim) return StopReason::converged;
      peak = std::max(peak, estimate);
      // What cannot be removed shows best just as the residual stops falling.
      const bool has_risen = estimate > std::exchange(last, estimate);
      if ((has_risen || iterations % consistency_interval == 0) && method_->updates_residual() &&
          is_inconsistent(start, peak, tolerance)) {
        return StopReason::inconsistent;
      }
      if (estimate > hopeless_growth * start.residual) return StopReason::divergence;
      if (iterations >= stopping.max_iterations) return StopReason::iteration_limit;
      if (progress.broke_down) return StopReason::breakdown;
      if (progress.full) return StopReason::stagnation;
    }
  }();
  method_->finish();
  correct_();
  return end;
}

/// CG also converges on some matrices that are not, such as those with rows of the identity.
bool SolverDriver::is_symmetric() const {
  const Fields v = x_.map([](const Tensor& x) {
    return x.is_replicated() ? ones_like(x)
                             : cast(random_uniform(x.set(), 0, 0, x.shape()) - 0.5, x.dtype());
  });
  const auto [product, transposed] = vjp(matrix_, v.parts(), v.parts());
  const Tensor error = largest(Fields{product} - Fields{transposed});
  return (error <= 1000 * epsilon(x_.dtype()) * largest(Fields{product})).item<bool>();
}

SolverDriver& SolverDriver::transposed(Location where) {
  const LinearOperator given = traits_.transposed ? traits_.transposed() : nullptr;
  if (transposed_ == nullptr) {
    CoupledSolverOptions options = options_;
    if (options.method == Krylov::cg) options.method = Krylov::fgmres;
    options.preconditioner = transpose_of(preconditioner_);
    if (given) options.preconditioner = [&](const Tensors& r) { return Tensors{given(r[0])}; };
    transposed_ = std::make_unique<SolverDriver>(runtime_, transpose_of(matrix_), x_, options,
                                                 PreconditionerTraits{traits_.is_costly}, where);
  }
  return *transposed_;
}

Tensors SolverDriver::solve_for_derivative(const Tensors& b, bool is_transposed, double rtol,
                                           std::int64_t max_iterations, Location where) {
  const OnBehalfOf caller{where};
  const double rough = std::sqrt(epsilon(x_.dtype()));
  Fields x = zeros_like(runtime_, x_);
  const Stopping stopping{.rtol = rtol > 0 ? rtol : rough / 10, .max_iterations = max_iterations};
  const bool is_own = !is_transposed || (options_.method == Krylov::cg && is_symmetric());
  SolverDriver& solver = is_own ? *this : transposed(where);
  const SolverResult result = solver.solve(Fields{b}, x, stopping);
  // With a large condition number, the rounding error of one product is far above that of b.
  const auto is_at_rounding = [&] {
    if (result.reason != StopReason::stagnation) return false;
    if (result.relative_residual < rough) return true;
    const auto product = [&](const Fields& v) { return Fields{solver.matrix_(v.parts())}; };
    const Tensor factor = 3 * Tensor{runtime_, ones({}, x.dtype())};
    const double noise = plain_norm(product(factor * x) / factor - product(x)).item();
    return result.relative_residual < std::sqrt(rough) && result.residual < 10 * noise;
  };
  if (!result.converged() && !is_at_rounding()) {
    refuse(where, "the {} system of this solve got only to a relative residual of {:.1e}: {}",
           is_transposed ? "adjoint" : "tangent", result.relative_residual,
           to_string(result.reason));
  }
  return x.parts();
}

}  // namespace easier::detail
