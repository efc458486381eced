// Krylov solvers, preconditioners and time steppers.
#include "python/bindings/lines.hpp"
#include "python/bindings/solving.hpp"

namespace easier::python {
namespace {

constexpr std::array kRungeKuttas{"euler", "ssp2", "ssp3", "rk4"};
constexpr std::array kStopReasons{"converged",  "iteration_limit", "breakdown",   "stagnation",
                                  "divergence", "not_finite",      "inconsistent"};

SolverResult solve_one(Solving<Solver>& self, const Tensor& b, const py::object& x, double rtol,
                       double atol, std::int64_t most, const py::object& monitor) {
  Interruption interruption{self.runtime};
  const Stopping stopping{rtol, atol, most, watching(interruption, monitor)};
  Tensor& unknown = variable_from(x);
  const Location line = here();
  const py::gil_scoped_release others_may_run;
  return self.solver.solve(b, unknown, stopping, line);
}

SolverResult solve_coupled(Solving<CoupledSolver>& self, const py::object& b, const py::object& x,
                           double rtol, double atol, std::int64_t most, const py::object& monitor) {
  Interruption interruption{self.runtime};
  const Stopping stopping{rtol, atol, most, watching(interruption, monitor)};
  const py::tuple held{x};
  const auto unknown = variables_from(held);
  const std::vector<Tensor> right_side = tensors_from(b);
  const Location line = here();
  const py::gil_scoped_release others_may_run;
  return self.solver.solve(right_side, unknown, stopping, line);
}

template <class Method>
void bind_solver(Class<Solving<Method>> solver, auto make, auto solve) {
  const SolverOptions options;
  const Stopping stopping;
  solver
      .init(
          make, "runtime"_a, "matrix"_a, "like"_a, py::kw_only(), "method"_a = "cg",
          "preconditioner"_a = py::none(), "restart"_a = options.restart,
          "host_preconditioner"_a = py::none(),
          "Collective. Records the matrix and the preconditioner, which may be any linear "
          "functions. `like` gives the set, shape and dtype of b and x. `method` is cg, gmres, "
          "bicgstab or fgmres. For the last, a `host_preconditioner` is called in each iteration.")
      .def("solve", solve, "b"_a, "x"_a, py::kw_only(), "rtol"_a = stopping.rtol,
           "atol"_a = stopping.atol, "max_iterations"_a = stopping.max_iterations,
           "monitor"_a = py::none(),
           "Collective. Improves x in place until |b - A x| <= max(rtol |b|, atol), and calls "
           "monitor(iteration, residual) on the way. Look at the result's `converged`.");
}

void bind_krylov(Area& area) {
  result_class<SolverResult>(area, "SolverResult", kStopReasons)
      .field("residual", &SolverResult::residual, "|b - A x|, computed anew from x.")
      .field("relative_residual", &SolverResult::relative_residual, "That over |b|.");

  bind_solver<Solver>(
      {area, "Solver", "Compiles once, and solves A x = b many times."},
      [](Runtime& runtime, const py::object& matrix, const Tensor& like, const std::string& method,
         const py::object& preconditioner, int restart, const py::object& on_host) {
        const SolverOptions options{choice<Krylov>(method, "method", kKrylovs),
                                    operator_from(preconditioner), restart, operator_from(on_host)};
        return Solving<Solver>{{runtime, operator_from(matrix), like, options, here()}, runtime};
      },
      solve_one);
  bind_solver<CoupledSolver>(
      {area, "CoupledSolver", "A Solver whose unknown is a list of tensors of one dtype."},
      [](Runtime& runtime, const py::object& matrix, const py::object& like,
         const std::string& method, const py::object& preconditioner, int restart,
         const py::object& on_host) {
        const auto coupled = function_from<CoupledOperator>;
        const CoupledSolverOptions options{choice<Krylov>(method, "method", kKrylovs),
                                           coupled(preconditioner), restart, coupled(on_host)};
        return Solving<CoupledSolver>{
            {runtime, coupled(matrix), tensors_from(like), options, here()}, runtime};
      },
      solve_coupled);
}

void bind_preconditioners(Area& area) {
  Class<Preconditioner>(area, "Preconditioner", "An approximate inverse of a matrix.")
      .def(
          "__call__", [](const Preconditioner& self, const Tensor& x) { return self.apply(x); },
          "residual"_a);
  def(
      area, "jacobi",
      [](const Tensor& diagonal) { return Preconditioner{jacobi(diagonal, here())}; }, "diagonal"_a,
      "Collective. Division by the diagonal, as it is now.");
  def(
      area, "chebyshev",
      [](const py::object& matrix, const Tensor& diagonal, int steps) {
        return Preconditioner{chebyshev(operator_from(matrix), diagonal, steps, here())};
      },
      "matrix"_a, "diagonal"_a, "steps"_a = 3,
      "Collective. Jacobi steps with Chebyshev's weights, for a definite matrix.");

  Class<Multigrid>(area, "Multigrid", "One V-cycle of smoothed aggregation, as a preconditioner.")
      .def("__call__", &Multigrid::operator(), "residual"_a)
      .def(
          "update", [](Multigrid& self) { self.update(here()); },
          "Collective. Takes the matrix's present coefficients, and keeps the interpolation.")
      .property(
          "levels",
          [](const Multigrid& self) {
            py::list levels;
            for (const auto& level : self.levels()) {
              levels.append(to_python(Shape{level.rows, level.entries}));
            }
            return levels;
          },
          "The rows and the entries of each level, the finest first.")
      .property(
          "complexity", [](const Multigrid& self) { return self.complexity(); },
          "The entries of all levels over those of the finest.")
      .def("summary", &Multigrid::summary, "A table of the levels.")
      .def("__repr__", [](const Multigrid& self) {
        return fmt::format("<easier.Multigrid of {} levels and complexity {:.2f}>",
                           self.levels().size(), self.complexity());
      });
  def(
      area, "multigrid",
      [](const Linsys& matrix, const Tensor* near_null, const py::object& precision) {
        return multigrid(matrix, {or_nothing(near_null), dtype_from(precision)}, here());
      },
      "matrix"_a, py::kw_only(), "near_null"_a = py::none(), "precision"_a = "float32",
      "Collective. The hierarchy of a matrix as it is now. `near_null` is what that nearly maps to "
      "zero, such as rigid_body_modes(); by default a constant.");
  def(
      area, "rigid_body_modes",
      [](const Tensor& points) { return rigid_body_modes(points, here()); }, "points"_a,
      "The translations and rotations of points of shape (2,) or (3,).");
}

void advance_state(const std::string& name, const py::object& state, const Operand& dt,
                   const py::object& function, const py::object& first) {
  const Callback callback{function};
  const bool is_one = py::isinstance<Tensor>(state);
  const auto listed = [&](const py::object& x) {
    return is_one ? py::tuple{py::make_tuple(x)} : py::tuple{x};
  };
  const Rates rates = [&](const std::vector<Tensor>& q) {
    return is_one ? std::vector{callback(q[0])} : callback(q);
  };
  const auto scheme = choice<RungeKutta>(name, "scheme", kRungeKuttas);
  const py::tuple held = listed(state);
  if (first.is_none()) return advance(scheme, variables_from(held), dt, rates, here());
  advance(scheme, variables_from(held), dt, rates, tensors_from(listed(first)), here());
}

}  // namespace

void bind_solvers(Area area) {
  bind_preconditioners(area);
  bind_krylov(area);
  def(area, "advance", advance_state, "scheme"_a, "state"_a, "dt"_a, "rates"_a,
      "first"_a = py::none(),
      "Moves a tensor, or a list of them, one step of dq/dt = rates(q) on, in place. The scheme is "
      "euler, ssp2, ssp3 or rk4. `first` are the present rates, if they are known.");
}

}  // namespace easier::python
