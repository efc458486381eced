// Newton's method, sparse Jacobians, and minimising.
#include <easier/numeric.hpp>

#include "python/bindings/lines.hpp"
#include "python/bindings/solving.hpp"

namespace easier::python {
namespace {

constexpr std::array kNewtonStops{"converged",  "rounding",     "iteration_limit",
                                  "no_descent", "linear_solve", "not_finite"};
constexpr std::array kMinimiseStops{"converged", "iteration_limit", "no_descent", "not_finite"};

Solving<Newton> new_newton(Runtime& runtime, const py::object& f, const Tensor& like,
                           const std::string& method, int restart, const Tensor* fixed,
                           bool multigrid, const Tensor* near_null, const py::object& simpler,
                           const py::object& preconditioner, const py::object& prepare,
                           const py::object& mass, const py::object& near_null_at) {
  NewtonOptions options{.method = choice<Krylov>(method, "method", kKrylovs),
                        .restart = restart,
                        .fixed = or_nothing(fixed),
                        .multigrid = multigrid,
                        .near_null = or_nothing(near_null),
                        .simpler = function_from<TensorFunction>(simpler),
                        .preconditioner = operator_from(preconditioner),
                        .mass = function_from<TensorFunction>(mass),
                        .near_null_at = function_from<TensorFunction>(near_null_at)};
  if (!prepare.is_none()) {
    options.prepare = [callback = Callback{prepare}](const Tensor& x, double shift) {
      callback.results([&](py::handle function) {
        function(Tensor{x}, shift);
        return std::vector<Operand>{};
      });
    };
  }
  return {{runtime, Callback{f}, like, options, here()}, runtime};
}

NewtonResult solve_newton(Solving<Newton>& self, const py::object& x, double rtol, double atol,
                          std::int64_t most, std::int64_t most_linear, double pseudo_time_step,
                          const py::object& monitor) {
  Interruption interruption{self.runtime, /*interval=*/1};
  const NewtonStopping stopping{
      rtol, atol, most, most_linear, pseudo_time_step, watching(interruption, monitor)};
  Tensor& unknown = variable_from(x);
  const Location line = here();
  const py::gil_scoped_release others_may_run;
  return self.solver.solve(unknown, stopping, line);
}

void bind_newton(Area& area) {
  Class<Jacobian>(area, "Jacobian", "The matrix of a function that gathers, computes and reduces.")
      .init(
          [](Runtime& runtime, const py::object& f, const Tensor& x, const Tensor* fixed,
             bool nearest) {
            return Jacobian{runtime, Callback{f}, x, {or_nothing(fixed), nearest}, here()};
          },
          "runtime"_a, "f"_a, "x"_a, py::kw_only(), "fixed"_a = py::none(),
          "nearest_only"_a = false,
          "Collective. Records f, and assembles at x. `nearest_only` leaves out what reaches "
          "beyond "
          "one face or cell.")
      .property(
          "matrix", [](const Jacobian& self) { return self.matrix(); }, "The Linsys.")
      .def(
          "update", [](Jacobian& self, const Tensor& x) { self.update(x, here()); }, "x"_a,
          "Collective. At another x, and with the present values of what f reads.");

  result_class<NewtonResult>(area, "NewtonResult", kNewtonStops)
      .field("linear_iterations", &NewtonResult::linear_iterations, "Of all its linear solves.")
      .field("residual", &NewtonResult::residual, "|f(x)|.")
      .field("relative_residual", &NewtonResult::relative_residual, "That over the first.");
  const NewtonOptions options;
  const NewtonStopping stopping;
  Class<Solving<Newton>>(area, "Newton", "Compiles once, and solves f(x) = 0 many times.")
      .init(new_newton, "runtime"_a, "f"_a, "like"_a, py::kw_only(), "method"_a = "gmres",
            "restart"_a = options.restart, "fixed"_a = py::none(), "multigrid"_a = false,
            "near_null"_a = py::none(), "simpler"_a = py::none(), "preconditioner"_a = py::none(),
            "prepare"_a = py::none(), "mass"_a = py::none(), "near_null_at"_a = py::none(),
            "Collective. Records f. `fixed` marks the unknowns that keep their values, and "
            "`multigrid` preconditions with the assembled Jacobian, or that of `simpler`.")
      .def("solve", solve_newton, "x"_a, py::kw_only(), "rtol"_a = stopping.rtol,
           "atol"_a = stopping.atol, "max_iterations"_a = stopping.max_iterations,
           "max_linear_iterations"_a = stopping.max_linear_iterations,
           "pseudo_time_step"_a = stopping.pseudo_time_step, "monitor"_a = py::none(),
           "Collective. Improves x in place. Look at the result's `converged`.");
}

MinimiseResult minimise_function(const py::object& f, const py::object& x, const Operand& lower,
                                 const Operand& upper, double rtol, double atol, double enough,
                                 std::int64_t most, int memory, double first_change,
                                 const py::object& monitor) {
  MinimiseOptions options{lower, upper, rtol, atol, enough, most, memory, first_change};
  if (!monitor.is_none()) options.monitor = [&](auto... progress) { monitor(progress...); };
  return minimise(Callback{f}, variable_from(x), options, here());
}

void bind_minimising(Area& area) {
  Class<TaylorTest>(area, "TaylorTest", "How well a gradient foretells its function.")
      .field("steps", &TaylorTest::steps, "Each is half of the one before.")
      .field("remainders", &TaylorTest::remainders, "What the gradient leaves of each change.")
      .field("orders", &TaylorTest::orders, "How fast each remainder falls to the next.")
      .def("order", &TaylorTest::order,
           "The lowest: 2 for a right gradient, and 1 for a wrong one.")
      .def("table", &TaylorTest::table, "For people to read.");
  def(
      area, "taylor_test",
      [](const py::object& f, const Tensor& x, const Operand& direction, double first_step,
         int steps) { return taylor_test(Callback{f}, x, direction, first_step, steps, here()); },
      "f"_a, "x"_a, "direction"_a, "first_step"_a = 1e-2, "steps"_a = 4,
      "Collective. Compares grad(f, x) with f's values in a direction.");

  result_class<MinimiseResult>(area, "MinimiseResult", kMinimiseStops)
      .field("evaluations", &MinimiseResult::evaluations, "Of f with its gradient.")
      .field("value", &MinimiseResult::value, "f(x).")
      .field("gradient", &MinimiseResult::gradient, "Its norm at x.");
  const MinimiseOptions options;
  constexpr double infinity = std::numeric_limits<double>::infinity();
  def(area, "minimise", minimise_function, "f"_a, "x"_a, py::kw_only(), "lower"_a = -infinity,
      "upper"_a = infinity, "rtol"_a = options.rtol, "atol"_a = options.atol,
      "enough"_a = options.enough, "max_iterations"_a = options.max_iterations,
      "memory"_a = options.memory, "first_change"_a = options.first_change,
      "monitor"_a = py::none(),
      "Collective. Improves x in place by bounded L-BFGS, and calls monitor(iteration, value, "
      "gradient) on the way.");
}

}  // namespace

void bind_nonlinear(Area area) {
  bind_newton(area);
  bind_minimising(area);
}

}  // namespace easier::python
