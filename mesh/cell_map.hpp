// The map from a reference cell to a cell of the mesh, straight or curved.
#pragma once

#include "mesh/description.hpp"
#include "mesh/geometry.hpp"

namespace easier::detail::mesh {

/// Gmsh's highest.
inline constexpr int kHighestOrder = 10;

/// The corners of the reference cell, whose coordinates are 0 or 1.
Few<Steps> reference_corners(const ShapeInfo& shape);

inline Point in_reference(const Steps& steps, int order) {
  return Point{double(steps[0]), double(steps[1]), double(steps[2])} / order;
}

/// What each corner counts at a reference point. A pyramid is a cube whose top has shrunk.
Few<double> corner_weights(const ShapeInfo& shape, const Point& at);
Point straight_map(const ShapeInfo& shape, const Few<Point>& corners, const Point& at);

/// The reference point that straight_map() takes to a point of the cell.
Point inverse_map(const ShapeInfo& shape, const Few<Point>& corners, const Point& point);

inline bool can_curve(const ShapeInfo& shape) {
  return shape.shape != CellShape::pyramid && shape.shape != CellShape::prism;
}

/// The nodes of a complete cell that are no corners, with x running fastest.
std::vector<Steps> inner_steps(const ShapeInfo& shape, int order);

/// Whether these sorted nodes are all of one order, or all those on the edges.
bool is_whole(const ShapeInfo& shape, std::span<const CurvedNode> nodes);

/// Lagrange's interpolation of all nodes, or the blend of the edges' where there are no others.
Point curved_map(const ShapeInfo& shape, const Few<Point>& corners,
                 std::span<const CurvedNode> nodes, const Point& at);

}  // namespace easier::detail::mesh
