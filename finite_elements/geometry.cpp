#include "finite_elements/geometry.hpp"

#include "finite_elements/support.hpp"
#include "mesh/cell_map.hpp"

namespace easier::detail::fe {
namespace {

/// Collective. Those that occur.
std::vector<CellShape> shapes_of(const MeshState& state, Location where) {
  const mesh::Share& share = state.share;
  std::vector<Index> counts(mesh::kShapes.size() + 1);
  for (Index cell = 0; cell < share.cell_count(); ++cell) {
    const Few<int> places = share.corners_of_cell(cell);
    ++counts[static_cast<int>(share.shape(places).shape)];
    if (mesh::has_repeats(places)) ++counts.back();
  }
  counts = state.ranks.sums(std::move(counts));
  const auto refuse_any = [&](Index count, std::string_view what) {
    if (count == 0) return;
    refuse(where,
           "finite elements need triangles, quadrilaterals, tetrahedra or hexahedra, but {} has {} "
           "{}",
           share.header.source, count, what);
  };
  refuse_any(counts.back(), "cells with a repeated node");
  std::vector<CellShape> shapes;
  for (const mesh::ShapeInfo& info : mesh::kShapes) {
    const Index count = counts[static_cast<int>(info.shape)];
    if (info.shape == CellShape::prism || info.shape == CellShape::pyramid) {
      refuse_any(count, info.plural);
    }
    if (count > 0) shapes.push_back(info.shape);
  }
  return shapes;
}

/// Where the file has no such node, as in a cell of lower order, the mesh's own map gives it.
void place_nodes(const mesh::Share& share, Index cell, const Element& element, Point* nodes) {
  const Few<Point> corners = share.points(share.corners_of_cell(cell));
  std::vector curved(share.curved_nodes(cell).begin(), share.curved_nodes(cell).end());
  std::fill_n(nodes, element.size(), Point{HUGE_VAL});
  for (int i = 0; i < corners.size(); ++i) nodes[element.node_at_corner(i)] = corners[i];
  for (mesh::CurvedNode& node : curved) {
    node.position = share.position(node.position);
    const auto [x, y, z] = node.steps;
    if (node.order == element.degree()) nodes[element.node_at({x, y, z})] = node.position;
  }
  for (int i = 0; i < element.size(); ++i) {
    if (nodes[i][0] != HUGE_VAL) continue;
    nodes[i] = mesh::curved_map(mesh::info(element.shape()), corners, curved, element.points()[i]);
  }
}

}  // namespace

int order_of(const MeshState& state) {
  int order = 1;
  for (const mesh::CurvedNode& node : state.share.curved) order = std::max<int>(order, node.order);
  return static_cast<int>(state.ranks.max(order));
}

Geometry geometry_of(const Mesh& mesh, Location where) {
  const MeshState& state = MeshState::of(mesh);
  const mesh::Share& share = state.share;
  const std::vector<CellShape> shapes = shapes_of(state, where);
  const int order = order_of(state);
  Geometry geometry;
  for (const CellShape shape : shapes) geometry.elements.emplace_back(shape, order, Spacing::even);
  geometry.width = widest(geometry.elements);
  geometry.nodes.resize(share.cell_count() * geometry.width);
  for (Index cell = 0; cell < share.cell_count(); ++cell) {
    const Few<int> places = share.corners_of_cell(cell);
    const auto kind = std::ranges::find(shapes, share.shape(places).shape) - shapes.begin();
    geometry.kinds.push_back(static_cast<std::int32_t>(kind));
    place_nodes(share, cell, geometry.elements[kind], &geometry.nodes[cell * geometry.width]);
  }
  return geometry;
}

Point map_point(const Point* nodes, std::span<const double> values) {
  constexpr double rounding = 1e-14;
  const Point& nearest = nodes[std::ranges::max_element(values) - values.begin()];
  Point offset{};
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (std::abs(values[i]) > rounding) offset = offset + values[i] * (nodes[i] - nearest);
  }
  return nearest + offset;
}

std::array<Point, 3> map_tangents(int dimension, const Point* nodes,
                                  std::span<const Point> gradients) {
  std::array<Point, 3> tangents{};
  if (dimension == 2) tangents[2][2] = 1;
  // From the first node, so that a cell far from the origin loses no digits.
  for (std::size_t i = 1; i < gradients.size(); ++i) {
    const Point offset = nodes[i] - nodes[0];
    for (int axis = 0; axis < dimension; ++axis) {
      tangents[axis] = tangents[axis] + gradients[i][axis] * offset;
    }
  }
  return tangents;
}

}  // namespace easier::detail::fe
