#include <optional>
#include <utility>

#include <easier/numeric/multigrid.hpp>
#include <easier/numeric/newton.hpp>

#include "driver.hpp"
#include "runtime/derivatives/equation.hpp"

namespace easier {
namespace {

using detail::RecordedFunction;
using detail::refuse;

constexpr double loosest_linear_rtol = 1e-2;
/// A beam that turns has a far larger residual after a good first step. So many full steps may
/// bring neither the lowest residual nor a change of half the shortest length, before the search
/// goes back to the best iterate and insists on descent.
constexpr int most_steps_uphill = 6;
constexpr double shortest_step = 1e-5;
/// A step of pseudo-time is taken back if the residual grows by more than this.
constexpr double most_growth = 10;
/// The iterations in a row that may each bring less than a thousandth.
constexpr int most_creeping = 5;

}  // namespace

class Newton::Method {
 public:
  Method(Runtime& runtime, const TensorFunction& f, const Tensor& like,
         const NewtonOptions& options, Location where)
      : runtime_{runtime},
        options_{.method = options.method,
                 .restart = options.restart,
                 .fixed = options.fixed,
                 .multigrid = options.multigrid,
                 .near_null = options.near_null,
                 .prepare = options.prepare,
                 .near_null_at = options.near_null_at},
        made_at_{where},
        x_{detail::zeros_like(like)},
        residual_{x_},
        given_{x_},
        mass_{ones_like(x_)},
        shift_{runtime, zeros({}, like.dtype())},
        norm_{shift_} {
    evaluate_ = compile([&] {
      residual_ = record(f_, f, "function");
      norm_ = norm(residual_);
      if (options.simpler) record(simpler_, options.simpler, "simpler function");
    });
    if (options.mass) weigh_ = compile([&] { mass_ = options.mass(x_); });
    if (!options.multigrid) make_solver(options.preconditioner);
  }

  const Tensor& like() const { return x_; }

  static NewtonResult solve(const std::shared_ptr<Method>& self, Tensor& x,
                            const NewtonStopping& stopping, Location where) {
    if (self->options_.fixed.has_value()) self->given_ = x;
    detail::Root root{self->f_, {}, where};
    Iteration iteration{*self, stopping, x};
    const NewtonResult result = iteration.run();
    const auto inverse = [self, at = iteration.best, result, stopping, where](
                             const detail::Tensors& b, bool is_transposed) {
      if (!result.converged()) {
        refuse(where, "this solve has no derivative, since it did not converge: {}",
               to_string(result.reason));
      }
      return detail::Tensors{self->solve_at_root(at, b[0], is_transposed, stopping, where)};
    };
    x = std::move(root).found({iteration.best}, inverse)[0];
    // What the function assigns to belongs to the root, and varies with it.
    self->x_ = x;
    self->evaluate_();
    return result;
  }

 private:
  /// One solve.
  struct Iteration {
    Method& method;
    const NewtonStopping& stopping;
    Tensor best;
    Tensor x = best;
    NewtonResult result{};
    double now = 0, tolerance = 0, forcing = loosest_linear_rtol;
    double time_step = stopping.pseudo_time_step;
    double shortest_change = INFINITY;
    int uphill = 0, creeping = 0;

    NewtonResult run() {
      const double first = now = result.residual = method.evaluate(x);
      tolerance = std::max(stopping.rtol * first, stopping.atol);
      result.reason = iterate();
      result.relative_residual = result.residual == 0 ? 0 : result.residual / first;
      return result;
    }

    NewtonStop iterate() {
      for (;; ++result.iterations) {
        if (stopping.monitor) stopping.monitor(result.iterations, now);
        if (!std::isfinite(now)) return NewtonStop::not_finite;
        if (now <= tolerance) return NewtonStop::converged;
        if (creeping == most_creeping) return NewtonStop::no_descent;
        if (result.iterations >= stopping.max_iterations) return NewtonStop::iteration_limit;
        const double before = now;
        if (const std::optional<NewtonStop> end = step()) return *end;
        if (now < result.residual) {
          best = x;
          result.residual = now;
        }
        // Eisenstat and Walker's second choice, which keeps the convergence quadratic.
        forcing = std::min(loosest_linear_rtol, 0.9 * (now / before) * (now / before));
      }
    }

    /// Leaves the method at the new x.
    std::optional<NewtonStop> step() {
      const double epsilon = detail::epsilon(x.dtype());
      Tensor change = detail::zeros_like(x);
      // Uphill, an error that is small beside the residual could still undo all that was gained.
      const double aim =
          std::max(forcing * (time_step > 0 ? now : result.residual), 0.1 * tolerance);
      const SolverResult linear =
          method.solve_linear(change, time_step > 0 ? 1 / time_step : 0,
                              {.rtol = std::max(aim / now, 100 * epsilon),
                               .max_iterations = stopping.max_linear_iterations});
      result.linear_iterations += linear.iterations;
      change = method.without_fixed(change);
      const double full = method.evaluate(x - change);
      const double length = norm(change).item();
      if (time_step > 0) return step_in_time(change, full, linear);
      if (!(full < now / 2) && linear.relative_residual < 0.5 && now == result.residual &&
          length < std::sqrt(epsilon) * norm(method.without_fixed(x)).item()) {
        const double before = now;
        if (search(change, full) && now < 0.99 * before) return std::nullopt;
        return NewtonStop::rounding;
      }
      const bool has_gained = full < result.residual || length < shortest_change / 2;
      if (has_gained && uphill < most_steps_uphill) uphill = -1;
      if (has_gained) shortest_change = std::min(shortest_change, length);
      const bool is_solved = linear.converged() || linear.relative_residual <= forcing;
      if (std::isfinite(full) && is_solved && uphill < most_steps_uphill) {
        ++uphill;
        return go_to(x - change, full);
      }
      if (now > result.residual) {
        uphill = most_steps_uphill;
        return go_to(best, method.evaluate(best));
      }
      if (search(change, full)) return std::nullopt;
      return linear.relative_residual < 0.5 ? NewtonStop::no_descent : NewtonStop::linear_solve;
    }

    std::nullopt_t go_to(const Tensor& next, double residual) {
      x = next;
      now = residual;
      return std::nullopt;
    }

    bool search(const Tensor& change, double there) {
      double length = 1;
      while (!(there <= (1 - 1e-4 * length) * now)) {
        // To the lowest point of the parabola through the squares of the residuals.
        const double part = length / (there * there / (now * now) - 1 + 2 * length);
        length *= std::isfinite(part) ? std::clamp(part, 0.1, 0.5) : 0.25;
        if (length < shortest_step) return false;
        there = method.evaluate(x - length * change);
      }
      creeping = there > 0.999 * now ? creeping + 1 : 0;
      go_to(x - length * change, there);
      return true;
    }

    /// Switched evolution relaxation (Mulder and van Leer, 1985).
    std::nullopt_t step_in_time(const Tensor& change, double there, const SolverResult& linear) {
      if (!(there <= most_growth * now) || !(linear.relative_residual < 0.5)) {
        time_step /= 4;
        return go_to(x, method.evaluate(x));
      }
      const double gain = now / there;
      time_step *= !linear.converged() ? 0.5 : gain > 0.9 ? std::clamp(gain, 1.5, 1e3) : gain;
      return go_to(x - change, there);
    }
  };

  /// A fixed unknown has the equation x = given, and the others see only `given`.
  Tensor record(RecordedFunction& recorded, const TensorFunction& f, const char* role) const {
    const Tensor& fixed = options_.fixed;
    const auto constrained = [&](const detail::Tensors& x) {
      const Tensor y = f(fixed.has_value() ? where(fixed, given_, x[0]) : x[0]);
      const Tensor r = detail::like_argument(y, x[0], role, made_at_);
      return detail::Tensors{fixed.has_value() ? where(fixed, x[0] - given_, r) : r};
    };
    return recorded.record(constrained, {x_}, made_at_)[0];
  }

  Tensor without_fixed(const Tensor& x) const {
    return options_.fixed.has_value() ? where(options_.fixed, 0, x) : x;
  }

  TensorFunction shifted(const RecordedFunction& f) const {
    return [this, &f](const Tensor& x) { return f({x})[0] + shift_ * mass_ * x; };
  }

  void make_solver(const LinearOperator& preconditioner) {
    const LinearOperator product = [&](const Tensor& v) {
      return jvp(shifted(f_), x_, v).derivative;
    };
    solver_.emplace(runtime_, product, x_,
                    SolverOptions{options_.method, preconditioner, options_.restart}, made_at_);
  }

  double evaluate(const Tensor& x) {
    x_ = x;
    evaluate_();
    return norm_.item();
  }

  void make_multigrid() {
    const Tensor near_null =
        options_.near_null_at ? options_.near_null_at(Tensor{x_}) : options_.near_null;
    multigrid_ = multigrid(jacobian_->matrix(), {near_null}, made_at_);
    make_solver(*multigrid_);
  }

  /// For the present x. Returns whether multigrid kept the aggregates of an earlier matrix.
  bool prepare(double shift) {
    shift_ = shift;
    if (shift != 0) weigh_();
    if (options_.prepare) options_.prepare(Tensor{x_}, shift);
    if (!options_.multigrid) return false;
    if (multigrid_) {
      jacobian_->update(x_, made_at_);
      multigrid_->update(made_at_);
      return true;
    }
    jacobian_.emplace(runtime_, shifted(simpler_ ? simpler_ : f_), x_,
                      JacobianOptions{options_.fixed, /*nearest_only=*/true}, made_at_);
    make_multigrid();
    return false;
  }

  /// Multigrid keeps its aggregates and its interpolation until it takes twice the iterations that
  /// it took when those were new.
  SolverResult solve_linear(Tensor& change, double shift, const Stopping& stopping) {
    SolverResult old{.relative_residual = 1};
    if (prepare(shift)) {
      const double expected = iterations_per_digit_ * -std::log10(stopping.rtol);
      const double patience = std::min<double>(stopping.max_iterations, 2 * expected + 20);
      old = solver_->solve(residual_, change,
                           {.rtol = stopping.rtol, .max_iterations = std::int64_t(patience)},
                           made_at_);
      if (old.reason != StopReason::iteration_limit && old.reason != StopReason::stagnation)
        return old;
      make_multigrid();
    }
    SolverResult result = solver_->solve(residual_, change, stopping, made_at_);
    const double digits = std::log10(old.relative_residual / result.relative_residual);
    iterations_per_digit_ = result.iterations / (digits > 1 ? digits : 1);
    result.iterations += old.iterations;
    return result;
  }

  Tensor solve_at_root(const Tensor& root, const Tensor& b, bool is_transposed,
                       const NewtonStopping& stopping, Location line) {
    x_ = root;
    // The hierarchy may be that of another root.
    if (prepare(0) && options_.near_null_at) make_multigrid();
    const Tensor& fixed = options_.fixed;
    const Tensor x = detail::SolverDriver::of(*solver_).solve_for_derivative(
        {without_fixed(b)}, is_transposed, stopping.rtol, 10 * stopping.max_linear_iterations,
        line)[0];
    return fixed.has_value() ? where(fixed, b, x) : x;
  }

  Runtime& runtime_;
  /// Without the functions that are recorded.
  NewtonOptions options_;
  Location made_at_;
  Tensor x_, residual_, given_, mass_, shift_, norm_;
  RecordedFunction f_, simpler_;
  Program evaluate_, weigh_;
  std::optional<Jacobian> jacobian_;
  std::optional<Multigrid> multigrid_;
  std::optional<Solver> solver_;
  double iterations_per_digit_ = 0;
};

Newton::Newton(Runtime& runtime, const TensorFunction& f, const Tensor& like,
               const NewtonOptions& options, Location where) {
  const detail::OnBehalfOf caller{where};
  detail::require_not_recording("Newton()", where);
  if (!f) refuse(where, "a Newton needs a function, but got an empty one");
  if (!detail::is_real(like) || like.is_replicated()) {
    refuse(where, "a Newton works on float64 or float32 tensors on a set, but got {}",
           detail::in_words(like));
  }
  if (const Tensor& fixed = options.fixed;
      fixed.has_value() && (!detail::is_on(fixed, like.set()) || fixed.dtype() != DType::boolean ||
                            !(fixed.shape().empty() || fixed.shape() == like.shape()))) {
    refuse(where, "fixed must be a boolean for each element or number of {}, but is {}",
           detail::in_words(like), detail::in_words(fixed));
  }
  if (options.multigrid && options.preconditioner) {
    refuse(where, "give either multigrid or a preconditioner, not both");
  }
  if (!options.multigrid &&
      (options.simpler || options.near_null.has_value() || options.near_null_at)) {
    refuse(where, "simpler and near_null are for multigrid; set .multigrid = true");
  }
  if (options.near_null.has_value() && options.near_null_at) {
    refuse(where, "give either near_null or near_null_at, not both");
  }
  method_ = std::make_shared<Method>(runtime, f, like, options, where);
}

NewtonResult Newton::solve(Tensor& x, const NewtonStopping& stopping, Location where) {
  const detail::OnBehalfOf caller{where};
  detail::require_not_recording("solve()", where);
  if (method_ == nullptr) refuse(where, "this Newton has been moved to another");
  if (!detail::same_place(x, method_->like()) || x.dtype() != method_->like().dtype()) {
    refuse(where, "x is {}, but the Newton was made for {}", detail::in_words(x),
           detail::in_words(method_->like()));
  }
  detail::require_limit("rtol", stopping.rtol, where);
  detail::require_limit("atol", stopping.atol, where);
  detail::require_limit("pseudo_time_step", stopping.pseudo_time_step, where);
  return Method::solve(method_, x, stopping, where);
}

std::string to_string(NewtonStop reason) {
  switch (reason) {
    case NewtonStop::converged: return "the tolerance was reached";
    case NewtonStop::rounding: return "the residual has fallen to its rounding error";
    case NewtonStop::iteration_limit: return "the limit on iterations was reached";
    case NewtonStop::no_descent:
      return "the residual no longer falls along Newton's direction; there may be no solution, as "
             "beyond a turning point where the Jacobian is singular, or it needs a better start or "
             "pseudo-time steps";
    case NewtonStop::linear_solve:
      return "a linear solve failed, so the Jacobian is singular or needs a better preconditioner "
             "or method";
    case NewtonStop::not_finite: break;
  }
  return "the function is NaN or infinite at the start";
}

}  // namespace easier
