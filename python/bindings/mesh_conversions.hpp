// The arguments that meshes and what is built on them have in common.
#pragma once

#include <array>

#include <easier/mesh.hpp>

#include "python/bindings/conversions.hpp"

namespace easier::python {

inline constexpr std::array kCellShapes{"triangle", "quadrilateral", "tetrahedron",
                                        "pyramid",  "prism",         "hexahedron"};

/// From one name, or a sequence of them.
Names names_from(py::handle names);
/// From rows of 2 or 3 coordinates.
std::vector<Point> points_from(py::handle points);
Point point_from(py::handle point);

}  // namespace easier::python
