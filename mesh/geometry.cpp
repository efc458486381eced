// Everything is computed relative to a corner, so that small cells far from the origin keep their
// digits. A face of four corners need not be flat: it is the four triangles around their mean,
// which both of its cells agree on.
#include "mesh/geometry.hpp"

#include <limits>

namespace easier::detail::mesh {
namespace {

constexpr double kEpsilon = std::numeric_limits<double>::epsilon();

Few<Point> relative_to(const Point& origin, const Few<Point>& points) {
  Few<Point> moved;
  for (const Point& point : points) moved.push_back(point - origin);
  return moved;
}

double largest_coordinate(const Few<Point>& points) {
  double largest = 0;
  for (const Point& point : points) {
    for (const double x : point) largest = std::max(largest, std::abs(x));
  }
  return largest;
}

/// Positive if the way from a through b to c turns left.
double turn(const Point& a, const Point& b, const Point& c) { return cross(b - a, c - a)[2]; }

template <class Visit>
void for_triangles(const Few<Point>& face, Visit visit) {
  if (face.size() == 3) return visit(face[0], face[1], face[2]);
  const Point middle = middle_of(face);
  for (int i = 0; i < 4; ++i) visit(face[i], face[(i + 1) % 4], middle);
}

/// For a triangle or a tetrahedron of positive volume.
bool simplex_contains(const Few<Point>& corners, const Point& point, double slack) {
  const ShapeInfo& shape = info(corners.size() == 3 ? CellShape::triangle : CellShape::tetrahedron);
  return std::ranges::all_of(shape.sides, [&](const Few<int, 4>& side) {
    const Point outward = face_vector(pick(corners, side));
    return dot(point - corners[side[0]], outward) <= slack * length(outward);
  });
}

}  // namespace

Point middle_of(const Few<Point>& points) {
  Point total{};
  for (const Point& point : points) total = total + point;
  return total / points.size();
}

Point face_vector(const Few<Point>& p) {
  if (p.size() == 2) return {p[1][1] - p[0][1], p[0][0] - p[1][0], 0};
  if (p.size() == 3) return 0.5 * cross(p[1] - p[0], p[2] - p[0]);
  return 0.5 * cross(p[2] - p[0], p[3] - p[1]);
}

Point face_centroid(const Few<Point>& corners) {
  const Few<Point> p = relative_to(corners[0], corners);
  if (p.size() < 4) return corners[0] + middle_of(p);
  const Point normal = face_vector(p);
  Point moment{};
  double total = 0;
  for_triangles(p, [&](const Point& a, const Point& b, const Point& c) {
    const double weight = dot(cross(b - a, c - a), normal);
    moment = moment + weight * (a + b + c);
    total += weight;
  });
  return corners[0] + (total > 0 ? moment / (3 * total) : middle_of(p));
}

CellMeasure measure(const ShapeInfo& shape, const Few<Point>& corners) {
  const Few<Point> p = relative_to(corners[0], corners);
  if (shape.shape == CellShape::triangle) {
    return {cross(p[1], p[2])[2] / 2, corners[0] + middle_of(p)};
  }
  if (shape.shape == CellShape::tetrahedron) {
    return {dot(cross(p[1], p[2]), p[3]) / 6, corners[0] + middle_of(p)};
  }
  if (shape.shape == CellShape::quadrilateral) {
    const double first = cross(p[1], p[2])[2], second = cross(p[2], p[3])[2];
    const Point moment = first * (p[1] + p[2]) + second * (p[2] + p[3]);
    return {(first + second) / 2, corners[0] + moment / (3 * (first + second))};
  }
  Point moment{};
  double total = 0;
  for (const Few<int, 4>& side : shape.sides) {
    for_triangles(pick(p, side), [&](const Point& a, const Point& b, const Point& c) {
      const double weight = dot(cross(a, b), c);
      moment = moment + weight * (a + b + c);
      total += weight;
    });
  }
  return {total / 6, corners[0] + moment / (4 * total)};
}

bool is_flat(const ShapeInfo& shape, const Few<Point>& corners, double volume) {
  Bounds bounds;
  for (const Point& corner : corners) bounds.add(corner);
  // What the volume can change by when each coordinate changes by its own rounding, so that a thin
  // layer of cells along y = 0 is not judged by how large x is.
  const Point extent = bounds.upper - bounds.lower;
  const Point section = shape.dimension == 2 ? Point{extent[1], extent[0], 0}
                                             : Point{extent[1] * extent[2], extent[0] * extent[2],
                                                     extent[0] * extent[1]};
  double doubt = 0;
  for (int axis = 0; axis < 3; ++axis) {
    doubt += section[axis] * std::max(-bounds.lower[axis], bounds.upper[axis]);
  }
  // Below the second bound, the squares of areas underflow.
  return std::abs(volume) <= std::max(kEpsilon * doubt, 1e-150);
}

bool is_bow_tie(const Few<Point>& p) {
  int right_turns = 0;
  for (int i = 0; i < 4; ++i) right_turns += turn(p[i], p[(i + 1) % 4], p[(i + 2) % 4]) < 0 ? 1 : 0;
  return right_turns > 1;
}

bool contains(const ShapeInfo& shape, const Few<Point>& p, const Point& point) {
  const double slack = 16 * kEpsilon * largest_coordinate(p);
  if (p.size() == shape.dimension + 1) return simplex_contains(p, point, slack);
  if (shape.dimension == 2) {
    // Cut along a diagonal that lies inside.
    const int i = turn(p[0], p[1], p[2]) > 0 && turn(p[2], p[3], p[0]) > 0 ? 0 : 1;
    return simplex_contains({p[i], p[i + 1], p[i + 2]}, point, slack) ||
           simplex_contains({p[i + 2], p[(i + 3) % 4], p[i]}, point, slack);
  }
  const Point middle = middle_of(p);
  bool is_inside = false;
  for (const Few<int, 4>& side : shape.sides) {
    const Few<Point> face = without_repeats(pick(p, side));
    if (face.size() < 3) continue;
    for_triangles(face, [&](const Point& a, const Point& b, const Point& c) {
      is_inside = is_inside || simplex_contains({middle, a, b, c}, point, slack);
    });
  }
  return is_inside;
}

Bounds box_around(const Few<Point>& corners) {
  Bounds box;
  for (const Point& corner : corners) box.add(corner);
  const double margin = 1e-14 * (length(box.lower) + length(box.upper));
  return {box.lower - Point{margin, margin, margin}, box.upper + Point{margin, margin, margin}};
}

Point nearest_on_surface(const ShapeInfo& shape, const Few<Point>& p, const Point& point) {
  Point best = p[0];
  const auto offer = [&](const Point& other) {
    if (length(other - point) < length(best - point)) best = other;
  };
  const auto offer_segment = [&](const Point& a, const Point& b) {
    offer(a + std::clamp(dot(point - a, b - a) / dot(b - a, b - a), 0.0, 1.0) * (b - a));
  };
  for (const Few<int, 4>& side : shape.sides) {
    const Few<Point> face = without_repeats(pick(p, side));
    if (face.size() == 2) offer_segment(face[0], face[1]);
    if (face.size() < 3) continue;
    for_triangles(face, [&](const Point& a, const Point& b, const Point& c) {
      const Point normal = cross(b - a, c - a);
      bool is_above = true;
      for (const auto& [from, to] : {std::pair{a, b}, {b, c}, {c, a}}) {
        if (dot(cross(to - from, point - from), normal) > 0) continue;
        is_above = false;
        offer_segment(from, to);
      }
      if (is_above) offer(point - dot(point - a, normal) / dot(normal, normal) * normal);
    });
  }
  return best;
}

}  // namespace easier::detail::mesh
