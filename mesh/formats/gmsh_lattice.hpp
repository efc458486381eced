// Where Gmsh puts the nodes of a cell of higher order: on the corners, along the edges, inside the
// faces and inside the cell. Each inside is a smaller cell of its shape, in the same order.
#pragma once

#include "mesh/cell_map.hpp"

namespace easier::detail::mesh {

/// In Gmsh's order. A cell without inner nodes has the first of them.
inline std::vector<Steps> gmsh_lattice(const ShapeInfo& shape, int order) {
  if (order <= 0) return std::vector<Steps>(order == 0 ? 1 : 0);
  const Few<Steps> corners = reference_corners(shape);
  std::vector<Steps> nodes;
  // The node so many steps from corner a towards corners b and c.
  const auto add = [&](int a, int b, int to_b, int c, int to_c) {
    Steps& node = nodes.emplace_back();
    for (int i = 0; i < 3; ++i) {
      node[i] = static_cast<std::uint8_t>((order - to_b - to_c) * corners[a][i] +
                                          to_b * corners[b][i] + to_c * corners[c][i]);
    }
  };
  for (int a = 0; a < corners.size(); ++a) add(a, a, 0, a, 0);

  using Rings = std::vector<std::vector<int>>;
  Rings edges, faces;
  const bool is_cube = corners.size() == 1 << shape.dimension;
  if (shape.dimension == 2) {
    for (const auto& side : shape.sides) edges.emplace_back(side.begin(), side.end());
    faces = is_cube ? Rings{{0, 1, 2, 3}} : Rings{{0, 1, 2}};
  } else if (is_cube) {
    edges = {{0, 1}, {0, 3}, {0, 4}, {1, 2}, {1, 5}, {2, 3},
             {2, 6}, {3, 7}, {4, 5}, {4, 7}, {5, 6}, {6, 7}};
    faces = {{0, 3, 2, 1}, {0, 1, 5, 4}, {0, 4, 7, 3}, {1, 2, 6, 5}, {2, 3, 7, 6}, {4, 5, 6, 7}};
  } else {
    edges = {{0, 1}, {1, 2}, {2, 0}, {3, 0}, {3, 2}, {3, 1}};
    faces = {{0, 2, 1}, {0, 1, 3}, {0, 3, 2}, {3, 1, 2}};
  }
  for (const std::vector<int>& edge : edges) {
    for (int i = 1; i < order; ++i) add(edge[0], edge[1], i, edge[1], 0);
  }
  const std::vector<Steps> in_face = is_cube
                                         ? gmsh_lattice(info(CellShape::quadrilateral), order - 2)
                                         : gmsh_lattice(info(CellShape::triangle), order - 3);
  for (const std::vector<int>& face : faces) {
    for (const Steps& at : in_face) add(face[0], face[1], at[0] + 1, face.back(), at[1] + 1);
  }
  if (shape.dimension == 2) return nodes;
  for (Steps at : gmsh_lattice(shape, order - (is_cube ? 2 : 4))) {
    for (std::uint8_t& step : at) ++step;
    nodes.push_back(at);
  }
  return nodes;
}

}  // namespace easier::detail::mesh
