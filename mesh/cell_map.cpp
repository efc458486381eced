#include "mesh/cell_map.hpp"

namespace easier::detail::mesh {
namespace {

bool is_simplex(const ShapeInfo& shape) { return shape.corners() == shape.dimension + 1; }

/// The polynomial that is 1 at s = n, and 0 at the integers from 0 to n - 1. With `first` 1 it is
/// divided by s.
double falling(int n, double s, int first = 0) {
  double product = 1;
  for (int m = first; m < n; ++m) product *= (s - m) / (m + 1);
  return product;
}

/// The dimension of the corner, edge, face or inside that a node lies in.
int freedom(const ShapeInfo& shape, const Steps& steps, int order) {
  const auto count = std::ranges::count_if(steps, [&](int i) { return i > 0 && i < order; });
  const bool is_opposite_origin = is_simplex(shape) && steps[0] + steps[1] + steps[2] == order;
  return static_cast<int>(is_opposite_origin && count > 0 ? count - 1 : count);
}

Index complete_count(const ShapeInfo& shape, int order) {
  Index count = 1;
  for (int a = 1; a <= shape.dimension; ++a) {
    count = is_simplex(shape) ? count * (order + a) / a : count * (order + 1);
  }
  return count - shape.corners();
}

double cube_weight(int dimension, const CurvedNode& node, const Point& at, bool is_complete) {
  const int order = node.order;
  double weight = 1;
  for (int a = 0; a < dimension; ++a) {
    const int i = node.steps[a];
    if (is_complete || i % order != 0) {
      weight *= falling(i, order * at[a]) * falling(order - i, order * (1 - at[a]));
    } else {
      weight *= i == 0 ? 1 - at[a] : at[a];
    }
  }
  return weight;
}

double simplex_weight(const CurvedNode& node, const Point& at, bool is_complete) {
  const int order = node.order;
  const auto [i, j, k] = node.steps;
  const std::array<int, 4> steps{i, j, k, order - i - j - k};
  const std::array<double, 4> share{at[0], at[1], at[2], 1 - at[0] - at[1] - at[2]};
  double weight = 1, on_edge = 0;
  for (int a = 0; a < 4; ++a) on_edge += steps[a] > 0 ? share[a] : 0;
  for (int a = 0; a < 4; ++a) {
    if (steps[a] == 0) continue;
    // Szabo's blending takes the edge's polynomial where the point projects onto the edge.
    const double along = is_complete ? share[a] : share[a] + (1 - on_edge) / 2;
    weight *= order * share[a] * falling(steps[a], order * along, 1);
  }
  return weight;
}

}  // namespace

Few<Steps> reference_corners(const ShapeInfo& shape) {
  const bool has_square_base = shape.corners() > 3 && shape.shape != CellShape::tetrahedron &&
                               shape.shape != CellShape::prism;
  Few<Steps> corners{{0, 0, 0}, {1, 0, 0}};
  if (has_square_base) corners.push_back({1, 1, 0});
  corners.push_back({0, 1, 0});
  for (int i = 0; corners.size() < shape.corners(); ++i) {
    corners.push_back({corners[i][0], corners[i][1], 1});
  }
  return corners;
}

Few<double> corner_weights(const ShapeInfo& shape, const Point& at) {
  const auto [x, y, z] = at;
  const double a = (1 - x) * (1 - y), b = x * (1 - y), c = x * y, d = (1 - x) * y, low = 1 - z;
  switch (shape.shape) {
    case CellShape::triangle: return {1 - x - y, x, y};
    case CellShape::quadrilateral: return {a, b, c, d};
    case CellShape::tetrahedron: return {1 - x - y - z, x, y, z};
    case CellShape::pyramid: return {a * low, b * low, c * low, d * low, z};
    case CellShape::prism:
      return {(1 - x - y) * low, x * low, y * low, (1 - x - y) * z, x * z, y * z};
    case CellShape::hexahedron: break;
  }
  return {a * low, b * low, c * low, d * low, a * z, b * z, c * z, d * z};
}

Point straight_map(const ShapeInfo& shape, const Few<Point>& corners, const Point& at) {
  const Few<double> weights = corner_weights(shape, at);
  Point point{};
  for (int i = 0; i < corners.size(); ++i) point = point + weights[i] * corners[i];
  return point;
}

Point inverse_map(const ShapeInfo& shape, const Few<Point>& corners, const Point& point) {
  Few<Point> relative;
  for (const Point& corner : corners) relative.push_back(corner - point);
  const double start = is_simplex(shape) ? 0 : 0.4;
  Point at{start, start, shape.dimension == 3 ? start : 0}, best = at;
  double least = HUGE_VAL;
  // Newton's method, which may stray in a cell that is not convex or stall at a pyramid's apex.
  for (int step = 0; step < 30; ++step) {
    const Point miss = straight_map(shape, relative, at);
    if (length(miss) < least) std::tie(best, least) = std::pair{at, length(miss)};
    // The map is linear along each axis, so these differences are its derivatives.
    Motion::Matrix along = Motion::kIdentity;
    for (int a = 0; a < shape.dimension; ++a) {
      along[a] = straight_map(shape, relative, at + along[a]) - miss;
    }
    const Motion adjugate{
        {cross(along[1], along[2]), cross(along[2], along[0]), cross(along[0], along[1])}};
    const Point change = adjugate.turn(miss) / dot(along[0], adjugate.rows[0]);
    if (!(length(change) > 1e-15)) break;
    at = at - change;
  }
  return best;
}

std::vector<Steps> inner_steps(const ShapeInfo& shape, int order) {
  std::vector<Steps> all;
  for (int k = 0; k <= (shape.dimension == 3 ? order : 0); ++k) {
    for (int j = 0; j <= order; ++j) {
      for (int i = 0; i <= (is_simplex(shape) ? order - j - k : order); ++i) {
        const Steps steps{std::uint8_t(i), std::uint8_t(j), std::uint8_t(k)};
        if (freedom(shape, steps, order) > 0) all.push_back(steps);
      }
    }
  }
  return all;
}

bool is_whole(const ShapeInfo& shape, std::span<const CurvedNode> nodes) {
  const int order = nodes[0].order;
  if (!can_curve(shape) || std::ranges::count(nodes, order, &CurvedNode::order) != ssize(nodes)) {
    return false;
  }
  std::vector<Steps> wanted = inner_steps(shape, order);
  if (nodes.size() < wanted.size()) {
    std::erase_if(wanted, [&](const Steps& steps) { return freedom(shape, steps, order) > 1; });
  }
  return std::ranges::equal(nodes, wanted, {}, &CurvedNode::steps);
}

Point curved_map(const ShapeInfo& shape, const Few<Point>& corners,
                 std::span<const CurvedNode> nodes, const Point& at) {
  const bool is_complete = !nodes.empty() && ssize(nodes) == complete_count(shape, nodes[0].order);
  Point bulge{};
  for (const CurvedNode& node : nodes) {
    const Point place = in_reference(node.steps, node.order);
    if (place == at) return node.position;
    const double weight = is_simplex(shape) ? simplex_weight(node, at, is_complete)
                                            : cube_weight(shape.dimension, node, at, is_complete);
    bulge = bulge + weight * (node.position - straight_map(shape, corners, place));
  }
  return straight_map(shape, corners, at) + bulge;
}

}  // namespace easier::detail::mesh
