#include "python/bindings/callbacks.hpp"

#include "runtime/core/variable.hpp"

namespace easier::python {

Callback::Callback(py::handle function) {
  if (PyCallable_Check(function.ptr()) == 0) refuse_type("a function", function);
  const auto drop = [](const py::object* held) {
    const py::gil_scoped_acquire lock;
    delete held;
  };
  function_.reset(new py::object{py::reinterpret_borrow<py::object>(function)}, drop);
}

std::vector<Tensor> Callback::results(const Call& call) const {
  const py::gil_scoped_acquire lock;
  std::vector<Operand> values;
  {
    const detail::Recording::Script script;
    values = call(detail::is_recording()
                      ? py::module_::import("easier._rebinding").attr("watched")(*function_)
                      : *function_);
  }
  std::vector<Tensor> tensors;
  tensors.reserve(values.size());
  for (const Operand& value : values) tensors.push_back(tensor_of(value));
  return tensors;
}

std::vector<Operand> Callback::listed_in(py::handle result) {
  if (py::isinstance<Tensor>(result)) refuse_type("a list of tensors from this function", result);
  return operands_from(result);
}

}  // namespace easier::python
