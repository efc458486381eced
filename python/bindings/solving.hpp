// What the linear and the nonlinear solvers have in common.
#pragma once

#include <array>

#include <easier/numeric.hpp>

#include "python/bindings/binding.hpp"
#include "python/bindings/interruption.hpp"

namespace easier::python {

inline constexpr std::array kKrylovs{"cg", "gmres", "bicgstab", "fgmres"};

struct Preconditioner {
  LinearOperator apply;
};

template <class Method>
struct Solving {
  Method solver;
  const Runtime& runtime;
};

/// The library's own operators stay themselves, since a Solver makes use of what they are.
inline LinearOperator operator_from(py::handle given) {
  if (py::isinstance<Linsys>(given)) return given.cast<Linsys>();
  if (py::isinstance<Multigrid>(given)) return given.cast<Multigrid>();
  if (py::isinstance<Preconditioner>(given)) return given.cast<const Preconditioner&>().apply;
  if (py::hasattr(given, "tocoo")) refuse("convert a SciPy matrix with easier.sparse_matrix first");
  return function_from<LinearOperator>(given);
}

/// The monitor of a solve that runs without Python's lock. It refers to both arguments.
inline auto watching(Interruption& interruption, py::handle monitor) {
  return [&interruption, monitor](std::int64_t iteration, double residual) {
    interruption.check();
    if (monitor.is_none()) return;
    const py::gil_scoped_acquire lock;
    monitor(iteration, residual);
  };
}

template <class Result>
Class<Result> result_class(Area& area, const char* name, std::span<const char* const> reasons) {
  Class<Result> type{area, name, "How an iteration ended. It is true if that converged."};
  type.property(
          "converged", [](const Result& self) { return self.converged(); },
          "Whether the tolerance was reached.")
      .property(
          "reason",
          [reasons](const Result& self) { return reasons[static_cast<int>(self.reason)]; },
          "Why it stopped, in a word.")
      .field("iterations", &Result::iterations, "How many it took.")
      .def("__bool__", &Result::converged)
      .def("__repr__", [name](const Result& self) {
        return fmt::format("<easier.{} after {} iterations: {}>", name, self.iterations,
                           to_string(self.reason));
      });
  return type;
}

}  // namespace easier::python
