#include "finite_elements/element.hpp"

#include <numeric>

#include "finite_elements/rules.hpp"
#include "mesh/cell_map.hpp"

namespace easier::detail::fe {
namespace {

std::vector<double> line_nodes(int degree, Spacing spacing) {
  if (spacing == Spacing::lobatto || degree == 0) return lobatto_points(degree);
  std::vector<double> nodes(degree + 1);
  for (int i = 0; i <= degree; ++i) nodes[i] = static_cast<double>(i) / degree;
  return nodes;
}

/// The barycentric coordinates of a node of a simplex, from its steps towards each corner: a mean
/// of nodes of the facets (Isaac, SIAM J. Sci. Comput. 42, 2020). `lines` has each degree's nodes.
std::vector<double> recursive_node(const std::vector<int>& steps,
                                   const std::vector<std::vector<double>>& lines) {
  if (steps.size() == 1) return {1};
  const int degree = std::reduce(steps.begin(), steps.end());
  std::vector<double> node(steps.size());
  double total = 0;
  for (int i = 0; i < std::ssize(steps); ++i) {
    std::vector<int> others = steps;
    others.erase(others.begin() + i);
    const double weight = lines[degree][degree - steps[i]];
    const std::vector<double> on_facet = recursive_node(others, lines);
    for (int j = 0; j < std::ssize(others); ++j) node[j < i ? j : j + 1] += weight * on_facet[j];
    total += weight;
  }
  for (double& x : node) x /= total;
  return node;
}

}  // namespace

Element::Element(CellShape shape, int degree, Spacing spacing)
    : shape_{shape}, degree_{degree}, line_{line_nodes(degree, spacing)} {
  for (const auto& [x, y, z] : mesh::reference_corners(mesh::info(shape))) {
    corners_.push_back({x, y, z});
  }
  std::vector<std::vector<double>> lines(degree + 1);
  for (int n = 0; n <= degree; ++n) lines[n] = line_nodes(n, spacing);
  const bool is_solid = dimension() == 3;
  for (int k = 0; k <= (is_solid ? degree : 0); ++k) {
    for (int j = 0; j <= degree; ++j) {
      for (int i = 0; i <= degree; ++i) {
        const bool is_inside = !is_simplex(shape) || i + j + k <= degree;
        node_at_.push_back(is_inside ? size() : -1);
        if (!is_inside) continue;
        lattice_.push_back({i, j, k});
        Point& point = points_.emplace_back(Point{line_[i], line_[j], is_solid ? line_[k] : 0});
        if (!is_simplex(shape)) continue;
        std::vector<int> steps{degree - i - j - k, i, j, k};
        steps.resize(dimension() + 1);
        std::copy_n(recursive_node(steps, lines).begin() + 1, dimension(), point.begin());
      }
    }
  }
}

int Element::node_at(const Lattice& place) const {
  if (std::ranges::min(place) < 0 || std::ranges::max(place) > degree_) return -1;
  const int index = place[0] + (degree_ + 1) * (place[1] + (degree_ + 1) * place[2]);
  return index < std::ssize(node_at_) ? node_at_[index] : -1;
}

int Element::node_at_corner(int corner) const {
  const auto [x, y, z] = corners_[corner];
  return node_at({degree_ * x, degree_ * y, degree_ * z});
}

void Element::nodes_of(const Few<int>& ring, bool with_rim, std::vector<int>& nodes) const {
  nodes.clear();
  if (ring.size() == 1) return nodes.push_back(node_at_corner(ring[0]));
  const Lattice first = corners_[ring[0]], next = corners_[ring[1]],
                last = corners_[ring[ring.size() - 1]];
  const int margin = with_rim ? 0 : 1;
  const bool is_edge = ring.size() == 2;
  for (int b = is_edge ? 0 : margin; b <= (is_edge ? 0 : degree_ - margin); ++b) {
    for (int a = margin; a <= degree_ - margin - (ring.size() == 3 ? b : 0); ++a) {
      Lattice place{};
      for (int i = 0; i < 3; ++i)
        place[i] = (degree_ - a - b) * first[i] + a * next[i] + b * last[i];
      nodes.push_back(node_at(place));
    }
  }
}

Table Element::tabulate(const std::vector<Point>& points) const {
  if (is_simplex(shape_)) return simplex_basis(dimension(), degree_, lattice_, points_, points);
  Table table;
  for (const Point& point : points) {
    const Table lines = line_basis(line_, {{point[0]}, {point[1]}, {point[2]}});
    for (const Lattice& place : lattice_) {
      double value = 1;
      Point gradient{};
      for (int axis = 0; axis < dimension(); ++axis) {
        const int entry = axis * (degree_ + 1) + place[axis];
        gradient = lines.values[entry] * gradient;
        gradient[axis] = value * lines.gradients[entry][0];
        value *= lines.values[entry];
      }
      table.values.push_back(value);
      table.gradients.push_back(gradient);
    }
  }
  return table;
}

Table line_basis(const std::vector<double>& nodes, const std::vector<Point>& points) {
  Table table;
  for (const Point& point : points) {
    for (const double own : nodes) {
      double value = 1, slope = 0;
      for (const double other : nodes) {
        if (other == own) continue;
        slope = (slope * (point[0] - other) + value) / (own - other);
        value = value * (point[0] - other) / (own - other);
      }
      table.values.push_back(value);
      table.gradients.push_back({slope});
    }
  }
  return table;
}

}  // namespace easier::detail::fe
