// Python's values as the library's, and back. Arrays pass through the buffer protocol, which unlike
// NumPy's own interface is the same in all of its versions.
#pragma once

#include <pybind11/pybind11.h>
#include <pybind11/stl.h>
#include <pybind11/stl/filesystem.h>

#include <span>
#include <string>
#include <vector>

#include <easier/easier.hpp>

#include "python/bindings/location.hpp"

namespace easier::python {

namespace py = pybind11;
using Path = std::filesystem::path;

/// A tensor that Python's users would expect to be a view, such as `velocity[0]`. It is a copy, so
/// what is meant to write through it is refused.
struct Copy : Tensor {};

/// Raises a TypeError that says what was expected, and names the type of what came.
[[noreturn]] void refuse_type(const char* expected, py::handle given);

/// The position of a name among those of an enumeration's values.
int position_of(const std::string& name, const char* what, std::span<const char* const> names);

template <class Enum>
Enum choice(const std::string& name, const char* what, std::span<const char* const> names) {
  return static_cast<Enum>(position_of(name, what, names));
}

DType dtype_from(py::handle dtype);
py::object to_python(DType dtype);
/// From a sequence, or from one number.
Shape shape_from(py::handle shape);
py::tuple to_python(const Shape& shape);

Number number_from(py::handle number);
bool is_operand(py::handle value);
/// A tensor, a number, a small array, or a list of operands, which is stacked.
Operand operand_from(py::handle value);
std::vector<Operand> operands_from(py::handle values);
Tensor tensor_of(const Operand& operand);
/// In the dtype that they promote to together.
std::vector<Tensor> promoted(const std::vector<Operand>& operands);

const Tensor& tensor_from(py::handle tensor);
std::vector<Tensor> tensors_from(py::handle tensors);
/// A tensor that the library is going to change.
Tensor& variable_from(py::handle tensor);
std::vector<std::reference_wrapper<Tensor>> variables_from(const py::tuple& tensors);
std::vector<std::pair<std::string, Tensor>> named_tensors_from(const py::dict& tensors);

/// Anything that NumPy makes an array of, in the nearest dtype that a tensor has.
class Array {
 public:
  explicit Array(py::handle values, py::handle dtype = py::none());

  DType dtype() const { return dtype_; }
  Shape shape() const { return {view_.shape.begin(), view_.shape.end()}; }
  std::span<const std::byte> bytes() const;
  /// T is what the dtype is stored as.
  template <class T>
  std::span<const T> as() const {
    return {static_cast<const T*>(view_.ptr), static_cast<std::size_t>(view_.size)};
  }

 private:
  DType dtype_;
  py::buffer_info view_;
};

/// Of one dimension, and of integers.
std::vector<std::int64_t> integers_from(py::handle values);
py::object new_array(const void* values, const Shape& shape, DType dtype);

/// A copy of an array, whose first axis counts the rows.
Loader array_loader(py::handle values);
/// A Loader, a number or an array.
Loader loader_from(py::handle values);

/// Calls `use` with the items as a std::initializer_list, for the calls that take nothing else.
template <class T, class Use, class... Items>
auto as_list(std::span<const T> rest, const Use& use, const Items&... items) {
  constexpr std::size_t most = 12;
  if (rest.empty()) return use(std::initializer_list<T>{items...});
  if constexpr (sizeof...(Items) < most) {
    return as_list(rest.subspan(1), use, items..., rest.front());
  } else {
    refuse("at most " + std::to_string(most) + " indices or operands can be given at once");
  }
}

}  // namespace easier::python

/// It converts only once the call has its turn.
template <>
struct pybind11::detail::type_caster<easier::Operand> {
  static constexpr auto name = const_name("Operand");
  template <class>
  using cast_op_type = easier::Operand;

  bool load(handle given, bool /*convert*/) {
    source = given;
    return easier::python::is_operand(given);
  }
  operator easier::Operand() const { return easier::python::operand_from(source); }

  handle source;
};
