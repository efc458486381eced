// SU2's numbers for the types of elements. They are VTK's, plus 100 for each order of the geometry
// above the first, plus perhaps a multiple of 10000 for the order of the solution.
#pragma once

#include "mesh/formats/vtk_cells.hpp"

namespace easier::detail::mesh {

struct Su2Type {
  /// 0 for a type that is not read.
  int dimension = 0;
  int nodes = 0;
  /// Their places among the nodes.
  Few<int> corners;
};

/// VTK's cells of a fixed order.
inline Su2Type vtk_type(Index number) {
  const VtkCellType type = vtk_cell_type(number);
  if (type.nodes == 0) return {};
  Su2Type made{type.dimension, type.nodes, {}};
  for (int i = 0; i < type.corners; ++i) made.corners.push_back(i);
  return made;
}

/// Above the first order, the nodes run row by row and layer by layer.
inline Su2Type su2_type(Index number) {
  const int order = static_cast<int>(number % 10000 / 100) + 1;
  if (order == 1) return vtk_type(number % 100);
  const int row = order + 1, triangle = row * (row + 1) / 2, square = row * row;
  const Few<int> three{0, order, triangle - 1}, four{0, order, square - 1, square - row};
  const auto pointed = [](Few<int> base, int nodes) {
    base.push_back(nodes - 1);
    return Su2Type{3, nodes, base};
  };
  const auto extruded = [&](const Few<int>& base, int layer) {
    Su2Type type{3, layer * row, base};
    for (const int place : base) type.corners.push_back(place + layer * order);
    return type;
  };
  switch (number % 100) {
    case 3: return {1, row, {0, order}};
    case 5: return {2, triangle, three};
    case 9: return {2, square, four};
    case 10: return pointed(three, triangle * (row + 2) / 3);
    case 12: return extruded(four, square);
    case 13: return extruded(three, triangle);
    case 14: return pointed(four, triangle * (2 * row + 1) / 3);
    default: return {};
  }
}

}  // namespace easier::detail::mesh
