// The size and centre of one cell or face. Each depends only on its corners and their order, so it
// has the same bits on whichever rank it is computed.
#pragma once

#include <cmath>

#include <easier/mesh/mesh.hpp>

#include "mesh/shapes.hpp"

namespace easier::detail::mesh {

inline Point operator+(Point a, Point b) { return {a[0] + b[0], a[1] + b[1], a[2] + b[2]}; }
inline Point operator-(Point a, Point b) { return {a[0] - b[0], a[1] - b[1], a[2] - b[2]}; }
inline Point operator*(double s, Point a) { return {s * a[0], s * a[1], s * a[2]}; }
inline Point operator/(Point a, double s) { return {a[0] / s, a[1] / s, a[2] / s}; }
inline double dot(Point a, Point b) { return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]; }
inline double length(Point a) { return std::sqrt(dot(a, a)); }
inline Point cross(Point a, Point b) {
  return {a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]};
}

/// A face's centroid takes the fifth power of a length, which must not overflow.
inline bool is_measurable(Point a) { return length(a) <= 1e50; }

struct Bounds {
  Point lower{HUGE_VAL, HUGE_VAL, HUGE_VAL};
  Point upper{-HUGE_VAL, -HUGE_VAL, -HUGE_VAL};

  void add(const Point& point) {
    for (int axis = 0; axis < 3; ++axis) {
      lower[axis] = std::min(lower[axis], point[axis]);
      upper[axis] = std::max(upper[axis], point[axis]);
    }
  }
};

Point middle_of(const Few<Point>& points);

/// Normal to the face by the right hand, and as long as the face is large.
Point face_vector(const Few<Point>& corners);
Point face_centroid(const Few<Point>& corners);

struct CellMeasure {
  /// Negative if the cell is inside out.
  double volume = 0;
  Point centroid{};
};
CellMeasure measure(const ShapeInfo& shape, const Few<Point>& corners);

/// Whether the cell is no thicker than the rounding of its coordinates.
bool is_flat(const ShapeInfo& shape, const Few<Point>& corners, double volume);

/// Whether two sides of an anticlockwise quadrilateral cross.
bool is_bow_tie(const Few<Point>& corners);

/// Whether the point lies in a cell of positive volume, or on its surface to within rounding.
bool contains(const ShapeInfo& shape, const Few<Point>& corners, const Point& point);

/// With a margin for the rounding that contains() allows.
Bounds box_around(const Few<Point>& corners);

/// The point of a cell's surface that is nearest to `point`.
Point nearest_on_surface(const ShapeInfo& shape, const Few<Point>& corners, const Point& point);

}  // namespace easier::detail::mesh
