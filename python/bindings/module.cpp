#include "python/bindings/binding.hpp"

namespace easier::python {
namespace {

PyObject* error_type = nullptr;

void translate_error(std::exception_ptr thrown) {
  try {
    std::rethrow_exception(std::move(thrown));
  } catch (const Error& error) {
    // A path or a file's text in it need not be UTF-8.
    const py::object text =
        py::bytes{located(error.what())}.attr("decode")("utf-8", "backslashreplace");
    PyErr_SetObject(error_type, text.ptr());
  }
}

void bind_all(py::module_& core) {
  error_type = PyErr_NewExceptionWithDoc("easier.Error",
                                         "Misuse or bad input. It is raised on all ranks together.",
                                         PyExc_RuntimeError, nullptr);
  core.attr("Error") = py::handle{error_type};
  py::register_local_exception_translator(translate_error);
  core.def("refuse", refuse, "Raises an Error that names the caller's line.");

  // In the order in which they use each other's classes.
  bind_runtimes(core.def_submodule("runtimes"));
  bind_loaders(core.def_submodule("loaders"));
  bind_tensors(core.def_submodule("tensors"));
  bind_operations(core.def_submodule("operations"));
  bind_maps(core.def_submodule("maps"));
  bind_programs(core.def_submodule("programs"));
  bind_files(core.def_submodule("files"));
  bind_matrices(core.def_submodule("matrices"));
  bind_solvers(core.def_submodule("solvers"));
  bind_derivatives(core.def_submodule("derivatives"));
  bind_nonlinear(core.def_submodule("nonlinear"));
  bind_parts(core.def_submodule("parts"));
  bind_meshes(core.def_submodule("meshes"));
  bind_remeshing(core.def_submodule("remeshing"));
  bind_elements(core.def_submodule("elements"));
  bind_volumes(core.def_submodule("volumes"));
  bind_runs(core.def_submodule("runs"));
}

}  // namespace

void finish_class(py::handle type, const std::type_info& held) {
  type.attr("__module__") = "easier";
  const auto reduce = [](py::handle self, int /*protocol*/) {
    throw py::type_error(fmt::format("cannot pickle {}, which lives in a running job",
                                     Py_TYPE(self.ptr())->tp_name));
  };
  type.attr("__reduce_ex__") = py::cpp_function{reduce, py::is_method{type}};
  // pybind11 would hand out raw memory for an object whose __init__ has not run.
  py::detail::get_type_info(held)->operator_new = [](std::size_t) -> void* {
    throw py::type_error("this object has not been initialised");
  };
}

}  // namespace easier::python

PYBIND11_MODULE(_core, core) { easier::python::bind_all(core); }
