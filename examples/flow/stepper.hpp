// Takes the scheme's steps: compiles their parts, and solves the two systems in between.
#pragma once

#include <algorithm>
#include <cmath>

#include <easier/numeric.hpp>

#include "common/checks.hpp"
#include "flow/scheme.hpp"

namespace flow {

class Stepper {
 public:
  /// `tolerance` is the share of their volume that the cells may gain or lose in a step.
  Stepper(es::Runtime& runtime, Scheme& scheme, double tolerance)
      : time{runtime, 0.0},
        s_{scheme},
        // The sum of n magnitudes is at most the root of n times their Euclidean norm.
        most_leak_{tolerance * es::sum(s_.fv.cells.volume).item() / std::sqrt(s_.fv.cells.size())},
        dt_{runtime, 0.0},
        ratio_{runtime, 0.0},
        momentum_{runtime,
                  [&](const Tensor& v) { return s_.momentum(v); },
                  s_.u,
                  {.method = es::Krylov::bicgstab}},
        pressure_{pressure_solver(runtime, s_)} {
    const es::FiniteVolumes& fv = s_.fv;
    const bool is_closed = !es::any(s_.is_outlet()).item<bool>();
    begin_ = es::compile([&] {
      lack_ = s_.begin(dt_, ratio_);
      change_ = 0;
      time += dt_;
    });
    predict_ = es::compile([&] {
      excess_ = s_.predict(change_);
      if (is_closed) excess_ = es::Laplacian{fv}.solvable(excess_, s_.pressure);
      excess_norm_ = es::sqrt(es::dot(excess_, excess_));
    });
    finish_ = es::compile([&] {
      if (is_closed) s_.potential -= fv.mean(s_.potential);
      s_.project();
      s_.correct_pressure(excess_);
      const Tensor change = s_.u - s_.u_before;
      measures_ = es::stack({es::max(fv.around(abs(s_.speed)) / fv.cells.volume) / 2,
                             es::sqrt(es::max(es::dot_along(change, change))) / dt_,
                             dt_ * fv.mean(es::abs(fv.divergence(s_.speed)))});
    });
  }

  void keep_in(es::Checkpoint& checkpoint) {
    checkpoint.keep("velocity", s_.u).keep("velocity_before", s_.u_before).keep("pressure", s_.p);
    checkpoint.keep("speed", s_.speed.interior).keep("speed_before", s_.speed_before.interior);
    checkpoint.keep("boundary_speed", s_.speed.boundary);
    checkpoint.keep("boundary_speed_before", s_.speed_before.boundary);
    checkpoint.keep("potential", s_.potential).keep("dt", dt).keep("steps", steps);
    checkpoint.keep("turnover", turnover).keep("unsteadiness", unsteadiness).keep("leak", leak);
    checkpoint.keep("momentum_iterations", momentum_iterations);
    checkpoint.keep("pressure_iterations", pressure_iterations);
  }

  /// Starts from the part of this velocity that conserves mass, with a pressure of 0.
  void start(const Tensor& velocity) {
    s_.u = velocity;
    predict_();
    check("pressure",
          pressure_.solve(excess_, s_.potential, {.rtol = 1e-8, .max_iterations = 500}));
    dt_ = 1, s_.span = 1;
    finish_();
    s_.p = 0, s_.potential = 0;

    // Moving walls and the body force have yet to stir the fluid.
    const es::FiniteVolumes& fv = s_.fv;
    const Tensor& given = s_.velocity.given;
    const FaceField stir{es::zeros_like(fv.faces.area), es::norm_along(given)};
    const Tensor per_width = fv.around(fv.interpolate(1 / fv.cells.volume));
    const Tensor rate = fv.around(stir) / fv.cells.volume / 2 +
                        es::sqrt(es::norm_along(s_.acceleration) * per_width);
    turnover = std::max(measures_[0].item(), es::max(rate).item());
  }

  void step(double length) {
    dt_ = length;
    ratio_ = steps == 0 ? 0 : length / dt;
    begin_();
    // Both solves are for small changes, so a few digits of each are many of the flow.
    momentum_iterations +=
        check("momentum", momentum_.solve(lack_, change_, {.rtol = 1e-3, .max_iterations = 2000}));
    predict_();
    const double allowed = std::min(most_leak_ / length, 0.01 * excess_norm_.item());
    pressure_iterations +=
        check("pressure", pressure_.solve(excess_, s_.potential,
                                          {.rtol = 0, .atol = allowed, .max_iterations = 500}));
    finish_();
    const std::vector<double> measures = measures_.collect();
    turnover = measures[0], unsteadiness = measures[1], leak = std::max(leak, measures[2]);
    dt = length;
    ++steps;
  }

  Tensor time;
  double dt = 0;                   // Of the last step.
  double turnover = 0;             // The largest Courant number of a step of 1.
  double unsteadiness = HUGE_VAL;  // The largest |du/dt|.
  double leak = 0;                 // The largest share of volume that a step has gained or lost.
  std::int64_t steps = 0, momentum_iterations = 0, pressure_iterations = 0;

 private:
  /// The matrix leaves out the correction for cells that are askew, and is then only a guide.
  static es::Solver pressure_solver(es::Runtime& runtime, const Scheme& s) {
    const es::Linsys matrix = es::Assembly{runtime, es::Laplacian{s.fv}.terms(s.pressure)}.matrix();
    const es::Multigrid cycle = es::multigrid(matrix);
    if (s.is_orthogonal) return {runtime, matrix, s.p, {.preconditioner = cycle}};
    return {runtime,
            [&](const Tensor& x) { return s.fv.outflow(s.seepage(x)); },
            s.p,
            {.method = es::Krylov::gmres, .preconditioner = cycle}};
  }

  std::int64_t check(const char* equation, const es::SolverResult& result) const {
    example::require(
        result.converged(),
        "the {} equation has no solution at t = {:.6g}: {}; try a lower --cfl or --dt, "
        "more --upwind, or better cells",
        equation, time.item(), to_string(result.reason));
    return result.iterations;
  }

  Scheme& s_;
  double most_leak_;
  Tensor dt_, ratio_, lack_ = s_.u, change_ = s_.u, excess_ = s_.p, excess_norm_, measures_;
  es::Solver momentum_, pressure_;
  es::Program begin_, predict_, finish_;
};

}  // namespace flow
