#include "python/bindings/conversions.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <variant>

#include "runtime/language/build.hpp"

namespace easier::python {
namespace {

constexpr std::array kDTypes{"bool", "int32", "int64", "float32", "float64"};
/// An operand's numbers become part of the program.
constexpr std::size_t kMostConstants = 256;
constexpr int kDeepestList = 32;

using Scalar = std::variant<bool, std::int32_t, std::int64_t, float, double>;

bool is_list(py::handle value) { return PyList_Check(value.ptr()) || PyTuple_Check(value.ptr()); }
bool is_plain_number(py::handle value) {
  return PyLong_Check(value.ptr()) || PyFloat_Check(value.ptr());
}

Scalar scalar_at(const Array& array, std::size_t i) {
  switch (array.dtype()) {
    case DType::boolean: return array.as<std::uint8_t>()[i] != 0;
    case DType::int32: return array.as<std::int32_t>()[i];
    case DType::int64: return array.as<std::int64_t>()[i];
    case DType::float32: return array.as<float>()[i];
    case DType::float64: break;
  }
  return array.as<double>()[i];
}

Scalar scalar_from(py::handle number) {
  if (PyBool_Check(number.ptr())) return number.ptr() == Py_True;
  if (PyFloat_Check(number.ptr())) return PyFloat_AsDouble(number.ptr());
  if (PyLong_Check(number.ptr())) {
    int overflow = 0;
    const std::int64_t value = PyLong_AsLongLongAndOverflow(number.ptr(), &overflow);
    if (overflow != 0) refuse("this integer is too large for int64; convert it with float()");
    return value;
  }
  if (!py::hasattr(number, "__array_interface__")) refuse_type("a number", number);
  const Array array{number};
  if (!array.shape().empty()) refuse_type("a number", number);
  return scalar_at(array, 0);
}

Operand operand_of(const Scalar& scalar) {
  return std::visit([](auto number) { return Operand{number, here()}; }, scalar);
}

void require_few(std::size_t count) {
  if (count <= kMostConstants) return;
  refuse(
      fmt::format("an array or list in a formula is one value of at most {} numbers, not {}; "
                  "make a Tensor of it, on a set or replicated",
                  kMostConstants, count));
}

Operand nested_operand(py::handle value, int depth) {
  const Location line = here();
  if (py::isinstance<Tensor>(value)) return {value.cast<const Tensor&>(), line};
  if (is_plain_number(value)) return operand_of(scalar_from(value));
  if (!is_operand(value)) refuse_type("a tensor, a number or a small array", value);
  std::vector<Operand> parts;
  if (is_list(value)) {
    if (depth == kDeepestList) refuse("this list is nested too deeply");
    require_few(py::len(value));
    for (const py::handle part : py::tuple{py::reinterpret_borrow<py::object>(value)}) {
      parts.push_back(nested_operand(part, depth + 1));
    }
    return {stack(promoted(parts), 0, line), line};
  }
  const Array array{value};
  if (array.shape().empty()) return operand_of(scalar_at(array, 0));
  const std::size_t count = graph::product(array.shape());
  require_few(count);
  for (std::size_t i = 0; i < count; ++i) parts.push_back(operand_of(scalar_at(array, i)));
  const Tensor flat = cast({stack(promoted(parts), 0, line), line}, array.dtype());
  return {reshape({flat, line}, array.shape()), line};
}

}  // namespace

void refuse_type(const char* expected, py::handle given) {
  throw py::type_error(
      located(fmt::format("expected {}, but got {}", expected, Py_TYPE(given.ptr())->tp_name)));
}

int position_of(const std::string& name, const char* what, std::span<const char* const> names) {
  const auto found = std::ranges::find_if(names, [&](const char* one) { return name == one; });
  if (found != names.end()) return static_cast<int>(found - names.begin());
  refuse(fmt::format("\"{}\" is no {}; choose from {}", name, what, fmt::join(names, ", ")));
}

DType dtype_from(py::handle dtype) {
  const py::str name = py::module_::import("numpy").attr("dtype")(dtype).attr("name");
  return choice<DType>(name, "dtype of a tensor", kDTypes);
}

py::object to_python(DType dtype) {
  return py::module_::import("numpy").attr("dtype")(kDTypes[static_cast<int>(dtype)]);
}

Shape shape_from(py::handle shape) {
  return integers_from(py::module_::import("numpy").attr("atleast_1d")(shape));
}

py::tuple to_python(const Shape& shape) { return py::cast(shape); }

Number number_from(py::handle number) {
  return std::visit([](auto value) { return Number{value}; }, scalar_from(number));
}

bool is_operand(py::handle value) {
  return py::isinstance<Tensor>(value) || is_plain_number(value) || is_list(value) ||
         py::hasattr(value, "__array_interface__");
}

Operand operand_from(py::handle value) { return nested_operand(value, 0); }

std::vector<Operand> operands_from(py::handle values) {
  std::vector<Operand> operands;
  for (const py::handle value : values) operands.push_back(operand_from(value));
  return operands;
}

Tensor tensor_of(const Operand& operand) {
  Tensor tensor;
  tensor = operand;
  return tensor;
}

std::vector<Tensor> promoted(const std::vector<Operand>& operands) {
  std::vector<Tensor> tensors;
  for (const detail::Value& value : detail::Build{here(), "join"}.promoted(operands)) {
    tensors.push_back(detail::tensor(value));
  }
  return tensors;
}

const Tensor& tensor_from(py::handle tensor) {
  if (!py::isinstance<Tensor>(tensor)) refuse_type("a Tensor", tensor);
  return tensor.cast<const Tensor&>();
}

std::vector<Tensor> tensors_from(py::handle tensors) {
  if (!is_list(tensors)) refuse_type("a list or tuple of tensors", tensors);
  std::vector<Tensor> copies;
  for (const py::handle tensor : tensors)
    copies.push_back(tensor_of({tensor_from(tensor), here()}));
  return copies;
}

Tensor& variable_from(py::handle tensor) {
  if (py::isinstance<Copy>(tensor)) {
    refuse(
        "this tensor is a copy, as a slice or a mesh's geometry is, so its original would not "
        "change; index the original once, as in m[0, 1] = value, or go on with a .copy()");
  }
  tensor_from(tensor);
  return tensor.cast<Tensor&>();
}

std::vector<std::reference_wrapper<Tensor>> variables_from(const py::tuple& tensors) {
  std::vector<std::reference_wrapper<Tensor>> variables;
  for (const py::handle tensor : tensors) variables.emplace_back(variable_from(tensor));
  return variables;
}

std::vector<std::pair<std::string, Tensor>> named_tensors_from(const py::dict& tensors) {
  std::vector<std::pair<std::string, Tensor>> named;
  for (const auto& [name, tensor] : tensors) {
    if (!py::isinstance<py::str>(name)) refuse_type("a name", name);
    named.emplace_back(py::str(name), tensor_of({tensor_from(tensor), here()}));
  }
  return named;
}

Array::Array(py::handle values, py::handle dtype) {
  const py::buffer array = py::module_::import("easier._arrays").attr("plain")(values, dtype);
  dtype_ = dtype_from(array.attr("dtype"));
  view_ = array.request();
}

std::span<const std::byte> Array::bytes() const {
  return {static_cast<const std::byte*>(view_.ptr),
          static_cast<std::size_t>(view_.size * view_.itemsize)};
}

std::vector<std::int64_t> integers_from(py::handle values) {
  const Array array{values, to_python(DType::int64)};
  if (array.shape().size() != 1) refuse_type("a list of integers", values);
  const std::span integers = array.as<std::int64_t>();
  return {integers.begin(), integers.end()};
}

py::object new_array(const void* values, const Shape& shape, DType dtype) {
  py::object array = py::module_::import("numpy").attr("empty")(shape, to_python(dtype));
  const py::buffer_info view = py::buffer{array}.request(/*writable=*/true);
  if (view.size > 0) std::memcpy(view.ptr, values, view.size * view.itemsize);
  return array;
}

Loader array_loader(py::handle values) {
  const Array array{values};
  const Shape shape = array.shape();
  if (shape.empty()) refuse_type("an array with at least one axis", values);
  const std::shared_ptr<std::byte[]> copy{new std::byte[array.bytes().size()]};
  std::ranges::copy(array.bytes(), copy.get());
  return Loader{[copy, shape, dtype = array.dtype()] {
    return detail::array_source(dtype, {copy, copy.get()}, graph::product(shape),
                                {shape.begin() + 1, shape.end()});
  }};
}

Loader loader_from(py::handle values) {
  if (py::isinstance<Loader>(values)) return values.cast<Loader>();
  if (py::isinstance<Tensor>(values)) refuse_type("a Loader, an array or a number", values);
  const bool is_number =
      is_plain_number(values) || py::getattr(values, "ndim", py::none()).equal(py::int_{0});
  return is_number ? full(number_from(values)) : array_loader(values);
}

}  // namespace easier::python
