// Python's functions as the library's.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "python/bindings/conversions.hpp"

namespace easier::python {

/// A function of the user's, which may be copied, called and dropped without Python's lock. In a
/// recording, the tensors that it makes are temporaries, and it may not bind a tensor's name anew.
class Callback {
 public:
  explicit Callback(py::handle function);

  /// `call` gets the function to call, and returns the tensors that are to outlive the call.
  using Call = std::function<std::vector<Operand>(py::handle function)>;
  std::vector<Tensor> results(const Call& call) const;

  /// What it returns for copies of the arguments: one tensor, or a list.
  template <class... Arguments>
  Tensor tensor(const Arguments&... x) const {
    return results([&](py::handle f) { return std::vector{operand_from(f(Arguments{x}...))}; })[0];
  }
  template <class... Arguments>
  std::vector<Tensor> tensors(const Arguments&... x) const {
    return results([&](py::handle f) { return listed_in(f(Arguments{x}...)); });
  }

  Tensor operator()(const Tensor& x, const auto&... more) const { return tensor(x, more...); }
  std::vector<Tensor> operator()(const std::vector<Tensor>& x, const auto&... more) const {
    return tensors(x, more...);
  }

 private:
  static std::vector<Operand> listed_in(py::handle result);

  std::shared_ptr<const py::object> function_;
};

/// Empty for None.
template <class Function>
Function function_from(py::handle function) {
  return function.is_none() ? Function{} : Function{Callback{function}};
}

}  // namespace easier::python
