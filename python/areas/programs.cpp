// Compiled functions. easier/_compile.py has the decorator.
#include "python/bindings/compiled.hpp"

namespace easier::python {
namespace {

std::unique_ptr<Compiled, DeleteInTurn<Compiled>> compile_function(const py::object& function) {
  std::unique_ptr<Compiled, DeleteInTurn<Compiled>> compiled{new Compiled};
  const auto call = [&](py::handle statements) -> std::vector<Operand> {
    const py::object result = statements();
    if (result.is_none()) return {};
    const bool is_one = py::isinstance<Tensor>(result);
    compiled->returns = is_one ? Compiled::Returns::tensor : Compiled::Returns::tuple;
    if (is_one) return {operand_from(result)};
    if (!py::isinstance<py::tuple>(result) && !py::isinstance<py::list>(result)) {
      refuse_type("a compiled function to return None, a tensor or a tuple of tensors", result);
    }
    tensors_from(result);
    return operands_from(result);
  };
  const Callback callback{function};
  compiled->program = compile([&] { compiled->results = callback.results(call); }, here());
  return compiled;
}

/// The results are copies, which the next call leaves as they are.
py::object call_program(const Compiled& self) {
  const Location line = here();
  {
    const py::gil_scoped_release others_may_run;
    self.program(line);
  }
  if (self.returns == Compiled::Returns::nothing) return py::none();
  if (self.returns == Compiled::Returns::tensor) return py::cast(Tensor{self.results[0]});
  return py::tuple{py::cast(std::vector{self.results})};
}

}  // namespace

void bind_programs(Area area) {
  Class<Compiled>(area, "Program", "What easier.compile makes of a function.", py::dynamic_attr())
      .def("__call__", call_program,
           "Collective. Runs on the tensors' present values, and returns what the function does. "
           "In another compiled function, it adds its statements to that.")
      .def(
          "plan", [](const Compiled& self) { return self.program.plan(); },
          "The kernels, halo exchanges and global reductions of one call, for people to read.");
  def(area, "_compile", compile_function);
}

}  // namespace easier::python
