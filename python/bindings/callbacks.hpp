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

  Tensor operator()(const Tensor& x) const;
  std::vector<Tensor> operator()(const std::vector<Tensor>& x) const;

 private:
  std::shared_ptr<const py::object> function_;
};

/// Empty for None.
template <class Function>
Function function_from(py::handle function) {
  return function.is_none() ? Function{} : Function{Callback{function}};
}

}  // namespace easier::python
