// VTK's numbers for the types of cells. Whatever the order, the corners come first.
#pragma once

#include "mesh/cell_map.hpp"

namespace easier::detail::mesh {

struct VtkCellType {
  int dimension = 0;
  /// 0 for a type that is not read.
  int corners = 0;
  /// 0 if the cell tells, by its order.
  int nodes = 0;
  /// For a quadratic cell, the two corners that each further node lies between.
  std::string_view between{};
};

inline VtkCellType vtk_cell_type(Index number) {
  // Bezier cells are numbered as Lagrange cells are.
  switch (number >= 75 && number <= 81 ? number - 7 : number) {
    case 1: return {0, 1, 1};
    case 3: return {1, 2, 2};
    case 5: return {2, 3, 3};
    case 9: return {2, 4, 4};
    case 10: return {3, 4, 4};
    case 12: return {3, 8, 8};
    case 13: return {3, 6, 6};
    case 14: return {3, 5, 5};
    case 21: return {1, 2, 3};
    case 22: return {2, 3, 6, "01 12 20"};
    case 23: return {2, 4, 8, "01 12 23 30"};
    case 24: return {3, 4, 10, "01 12 20 03 13 23"};
    case 25: return {3, 8, 20, "01 12 23 30 45 56 67 74 04 15 26 37"};
    case 26: return {3, 6, 15};
    case 27: return {3, 5, 13};
    case 28: return {2, 4, 9, "01 12 23 30 02"};
    case 29: return {3, 8, 27, "01 12 23 30 45 56 67 74 04 15 26 37 07 16 05 36 02 46 06"};
    case 30: return {2, 4, 6};
    case 31: return {3, 6, 12};
    case 32: return {3, 6, 18};
    case 33: return {3, 8, 24, "01 12 23 30 45 56 67 74 04 15 26 37"};
    case 34: return {2, 3, 7, "01 12 20"};
    case 35: return {1, 2, 4};
    case 37: return {3, 5, 19};
    case 68: return {1, 2};
    case 69: return {2, 3};
    case 70: return {2, 4};
    case 71: return {3, 4};
    case 72: return {3, 8};
    case 73: return {3, 6};
    case 74: return {3, 5};
    default: return {};
  }
}

/// Where the nodes of `between` lie in the reference cell.
inline std::vector<Steps> quadratic_steps(const VtkCellType& type) {
  const Few<Steps> corners = reference_corners(*find_shape(type.dimension, type.corners));
  std::vector<Steps> all;
  for (std::size_t at = 0; at < type.between.size(); at += 3) {
    Steps& steps = all.emplace_back(corners[type.between[at] - '0']);
    for (int axis = 0; axis < 3; ++axis) steps[axis] += corners[type.between[at + 1] - '0'][axis];
  }
  return all;
}

}  // namespace easier::detail::mesh
