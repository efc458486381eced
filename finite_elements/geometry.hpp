// The map from the reference cell to each cell of this rank's slab.
#pragma once

#include <span>

#include "finite_elements/element.hpp"
#include "mesh/state.hpp"

namespace easier::detail::fe {

struct Geometry {
  /// One for each shape that the mesh has, all of one degree.
  std::vector<Element> elements;
  /// For each cell, the position of its element among those.
  std::vector<std::int32_t> kinds;
  /// For each cell, `width` places for the nodes of its element.
  std::vector<Point> nodes;
  int width = 0;

  bool is_affine() const {
    return elements.size() == 1 && elements[0].degree() == 1 && is_simplex(elements[0].shape());
  }
};

/// Collective. The highest of any cell.
int order_of(const MeshState& state);

/// Collective. Refuses cells that have no element.
Geometry geometry_of(const Mesh& mesh, Location where);

/// The point at which a cell's functions have these values. A coordinate is exact if it is the same
/// for all nodes that take part, as on the side of a box.
Point map_point(const Point* nodes, std::span<const double> values);

/// The columns of the Jacobian where the functions have these gradients. In 2-D the last is along
/// z.
std::array<Point, 3> map_tangents(int dimension, const Point* nodes,
                                  std::span<const Point> gradients);

}  // namespace easier::detail::fe
