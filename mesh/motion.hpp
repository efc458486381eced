// The rigid motion that takes one periodic boundary to the other.
#pragma once

#include "mesh/geometry.hpp"

namespace easier::detail::mesh {

/// A rotation about the origin, and then a shift.
struct Motion {
  using Matrix = std::array<Point, 3>;
  static constexpr Matrix kIdentity{{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};

  Matrix rows = kIdentity;
  Point shift{};

  bool rotates() const { return rows != kIdentity; }
  Point turn(const Point& v) const { return {dot(rows[0], v), dot(rows[1], v), dot(rows[2], v)}; }
  Point operator()(const Point& point) const { return turn(point) + shift; }

  Motion inverse() const {
    Motion back;
    for (int i = 0; i < 3; ++i) back.rows[i] = {rows[0][i], rows[1][i], rows[2][i]};
    back.shift = Point{} - back.turn(shift);
    return back;
  }

  /// Whether it neither stretches nor mirrors, and in 2-D stays in the plane.
  bool is_rigid(int dimension) const {
    const auto is_small = [](const Point& error) { return length(error) < 1e-6; };
    return is_measurable(shift) && is_small(cross(rows[0], rows[1]) - rows[2]) &&
           is_small({length(rows[0]) - 1, length(rows[1]) - 1, dot(rows[0], rows[1])}) &&
           (dimension == 3 || (rows[2] == kIdentity[2] && shift[2] == 0));
  }
};

}  // namespace easier::detail::mesh
