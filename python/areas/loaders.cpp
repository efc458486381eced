// Where the first values of a tensor, or the indices of a map, come from.
#include <algorithm>

#include "graph/type.hpp"
#include "python/bindings/binding.hpp"

namespace easier::python {
namespace {

/// The function sees no element at first, which shows the dtype and shape of its rows.
Loader generated(const py::function& function) {
  const auto rows = [function](std::int64_t first, std::int64_t count) {
    Array values{function(py::module_::import("numpy").attr("arange")(first, first + count))};
    if (values.shape().empty() || values.shape()[0] != count) {
      refuse(
          "the function of generate() takes an array of elements, and must return a row for each");
    }
    return values;
  };
  const Array none = rows(0, 0);
  const Shape shape = none.shape();
  detail::Source source{
      "the generated values", none.dtype(), std::nullopt, {shape.begin() + 1, shape.end()}};
  source.read = [rows, dtype = source.dtype, shape](std::int64_t first, std::int64_t count,
                                                    std::int64_t /*total*/, void* out) {
    const Array values = rows(first, count);
    Shape wanted = shape;
    wanted[0] = count;
    if (values.dtype() != dtype || values.shape() != wanted) {
      refuse("the function of generate() must give rows of one dtype and shape for any elements");
    }
    std::ranges::copy(values.bytes(), static_cast<std::byte*>(out));
  };
  return Loader{[source] { return source; }};
}

}  // namespace

void bind_loaders(Area area) {
  const Class<Loader> loader(
      area, "Loader",
      "A recipe for values. Each rank reads only its own rows, once a tensor or map is "
      "made from it.");

  def(
      area, "hdf5",
      [](const Path& path, const std::string& dataset) { return hdf5(path, dataset); }, "path"_a,
      "dataset"_a, "A dataset of an HDF5 file.");
  def(
      area, "hdf5_shape",
      [](Runtime& runtime, const Path& path, const std::string& dataset) {
        return to_python(hdf5_shape(runtime, path, dataset));
      },
      "runtime"_a, "path"_a, "dataset"_a,
      "Collective. A dataset's dimensions; the first is the size of the set that it fits.");

  def(
      area, "full",
      [](const py::object& value, const py::object& shape) {
        return full(number_from(value), shape_from(shape));
      },
      "value"_a, "shape"_a = py::tuple{}, "The same number throughout, in each element's `shape`.");
  for (const auto& [name, make] : {std::pair{"zeros", &zeros}, {"ones", &ones}}) {
    def(
        area, name,
        [make](const py::object& shape, const py::object& dtype) {
          return make(shape_from(shape), dtype_from(dtype));
        },
        "shape"_a = py::tuple{}, "dtype"_a = "float64",
        "That number throughout, in each element's `shape`.");
  }
  def(
      area, "arange",
      [](const py::object& start, const py::object& step) {
        return arange(number_from(start), number_from(step));
      },
      py::kw_only(), "start"_a = 0, "step"_a = 1, "Element i gets start + i * step.");
  def(area, "linspace", linspace, "first"_a, "last"_a,
      "Evenly spaced values, from the first element to the last.");
  def(area, "generate", generated, "function"_a,
      "The rows `function(elements)`, where `elements` is a NumPy array of this rank's numbers. "
      "It may be empty.");

  def(area, "array", array_loader, "values"_a, "A copy of an array that every rank holds whole.");
  def(
      area, "slabs",
      [](const py::object& values) { return detail::as_piece(array_loader(values), std::nullopt); },
      "values"_a, "A copy of this rank's consecutive rows. Those of rank 0 come first.");
  def(
      area, "scattered",
      [](const py::object& elements, const py::object& values) {
        return detail::as_piece(array_loader(values), integers_from(elements));
      },
      "elements"_a, "values"_a,
      "A copy of the rows of the `elements` that this rank holds. Each element is on one rank.");
}

}  // namespace easier::python
