#include "python/bindings/mesh_conversions.hpp"

#include <algorithm>

namespace easier::python {

Names names_from(py::handle names) {
  if (py::isinstance<py::str>(names)) return names.cast<std::string>();
  std::vector<std::string> all;
  for (const py::handle name : names) {
    if (!py::isinstance<py::str>(name)) refuse_type("a name", name);
    all.push_back(name.cast<std::string>());
  }
  return all;
}

std::vector<Point> points_from(py::handle points) {
  const Array array{points, to_python(DType::float64)};
  const Shape shape = array.shape();
  if (shape == Shape{0}) return {};
  if (shape.size() != 2 || shape[1] < 2 || shape[1] > 3) refuse("a point has 2 or 3 coordinates");
  std::vector<Point> all(shape[0]);
  for (std::int64_t i = 0; i < shape[0]; ++i) {
    std::copy_n(&array.as<double>()[i * shape[1]], shape[1], all[i].begin());
  }
  return all;
}

Point point_from(py::handle point) { return points_from(py::make_tuple(point)).at(0); }

}  // namespace easier::python
