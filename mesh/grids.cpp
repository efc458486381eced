// Rectangles and boxes. Each rank generates only its own slab.
#include "comm/limits.hpp"
#include "mesh/state.hpp"

namespace easier {
namespace detail::mesh {
namespace {

using Place = std::array<Index, 3>;

/// The cells of one box. Bit a of a corner is its offset along axis a, and 8 is the centre. All
/// boxes are cut alike, and opposite sides of a box too, so that neighbours fit.
Few<Few<int>> pieces_of(CellShape shape) {
  switch (shape) {
    case CellShape::triangle: return {{0, 1, 3}, {0, 3, 2}};
    case CellShape::quadrilateral: return {Few<int>{0, 1, 3, 2}};
    case CellShape::tetrahedron:
      return {{0, 1, 3, 7}, {0, 3, 2, 7}, {0, 2, 6, 7}, {0, 6, 4, 7}, {0, 4, 5, 7}, {0, 5, 1, 7}};
    case CellShape::pyramid:
      return {{0, 1, 3, 2, 8}, {4, 6, 7, 5, 8}, {0, 4, 5, 1, 8},
              {2, 3, 7, 6, 8}, {0, 2, 6, 4, 8}, {1, 5, 7, 3, 8}};
    case CellShape::prism: return {{0, 1, 3, 4, 5, 7}, {0, 3, 2, 4, 7, 6}};
    default: return {Few<int>{0, 1, 3, 2, 4, 5, 7, 6}};
  }
}

/// x runs fastest. The centres of the boxes, if they are needed, follow all corners.
struct Lattice {
  int dimension;
  Place counts;
  Point lower, upper;

  Index boxes() const { return counts[0] * counts[1] * counts[2]; }
  Index corners() const {
    return (counts[0] + 1) * (counts[1] + 1) * (dimension == 3 ? counts[2] + 1 : 1);
  }
  Place place(Index i, Index extra) const {
    const Index nx = counts[0] + extra, ny = counts[1] + extra;
    return {i % nx, i / nx % ny, i / nx / ny};
  }
  Index node(Index box, int corner) const {
    if (corner == 8) return corners() + box;
    const auto [i, j, k] = place(box, 0);
    return i + (corner & 1) +
           (counts[0] + 1) * (j + (corner >> 1 & 1) + (counts[1] + 1) * (k + (corner >> 2)));
  }
  Point position(Index node) const {
    const bool is_centre = node >= corners();
    const Place at = is_centre ? place(node - corners(), 0) : place(node, 1);
    Point point{};
    for (int a = 0; a < dimension; ++a) {
      const double steps = static_cast<double>(at[a]) + (is_centre ? 0.5 : 0);
      point[a] = at[a] == counts[a]
                     ? upper[a]
                     : lower[a] + (upper[a] - lower[a]) * steps / static_cast<double>(counts[a]);
    }
    return point;
  }
};

/// Lists those sides of a cell that lie in a wall, with the label 2 * axis + end.
void list_walls(const Lattice& grid, Index box, const ShapeInfo& shape, const Few<int>& piece,
                std::vector<ListedFace>& faces) {
  const Place at = grid.place(box, 0);
  for (int wall = 0; wall < 2 * grid.dimension; ++wall) {
    const int axis = wall / 2, end = wall % 2;
    if (at[axis] != end * (grid.counts[axis] - 1)) continue;
    for (const Few<int, 4>& side : shape.sides) {
      const Few<int> ends = pick(piece, side);
      if (std::ranges::any_of(ends, [&](int c) { return c == 8 || (c >> axis & 1) != end; })) {
        continue;
      }
      ListedFace& face = faces.emplace_back(ListedFace{.label = wall});
      for (int i = 0; i < ends.size(); ++i) face.nodes[i] = grid.node(box, ends[i]);
    }
  }
}

Mesh grid_mesh(Runtime& runtime, const std::string& call, const Lattice& grid, CellShape cells,
               std::vector<std::string> walls, MeshOptions options) {
  detail::enter_collective(runtime, call);
  const comm::Communicator& ranks = detail::ranks_of(runtime);
  const ShapeInfo& shape = info(cells);
  const Few<Few<int>> pieces = pieces_of(cells);
  if (shape.dimension != grid.dimension)
    throw Error(fmt::format("{} cannot make {}", call, shape.plural));
  double cell_count = pieces.size();
  for (int a = 0; a < grid.dimension; ++a) {
    if (grid.counts[a] < 1) throw Error(call + " needs at least one cell along each axis");
    if (!(grid.lower[a] < grid.upper[a]) || !std::isfinite(grid.upper[a] - grid.lower[a])) {
      throw Error(call + " needs finite corners, with `upper` above `lower` along each axis");
    }
    cell_count *= static_cast<double>(grid.counts[a]);
  }
  if (const Index most = comm::limits().mesh_cells; cell_count / ranks.size() > most) {
    throw Error(fmt::format("{} would make {:.3g} cells, but a rank can hold {}; use more ranks",
                            call, cell_count, most));
  }

  Description mesh{{.source = call,
                    .format = "generated",
                    .origin_unit = "cell",
                    .dimension = grid.dimension,
                    .width = shape.corners(),
                    .node_count = grid.corners() + (cells == CellShape::pyramid ? grid.boxes() : 0),
                    .cell_count = grid.boxes() * pieces.size()}};
  Header& header = mesh.header;
  header.listed_points = header.node_count;
  for (Index wall = 0; wall < std::ssize(walls); ++wall)
    header.boundaries.labels.push_back({wall, wall});
  for (int a = grid.dimension - 1; a >= 0 && options.periodic; --a) {
    options.links.insert(options.links.begin(), {walls[2 * a], walls[2 * a + 1]});
  }
  options.periodic = false;
  header.boundaries.names = std::move(walls);

  const Slab nodes = Slabs{ranks, header.node_count}.own(),
             own = Slabs{ranks, header.cell_count}.own();
  mesh.nodes.reserve(nodes.size());
  for (Index i = nodes.first; i < nodes.end; ++i) mesh.nodes.push_back({grid.position(i), 0, i});
  mesh.corners.reserve(own.size() * header.width);
  for (Index cell = own.first; cell < own.end; ++cell) {
    const Index box = cell / pieces.size();
    const Few<int>& piece = pieces[static_cast<int>(cell % pieces.size())];
    for (const int corner : piece) mesh.corners.push_back(grid.node(box, corner));
    list_walls(grid, box, shape, piece, mesh.faces);
  }
  return MeshState::make(runtime, std::move(mesh), options);
}

}  // namespace
}  // namespace detail::mesh

Mesh rectangle_mesh(Runtime& runtime, std::array<std::int64_t, 2> counts, CellShape shape,
                    Point lower, Point upper, const MeshOptions& options) {
  return detail::mesh::grid_mesh(runtime, "rectangle_mesh()",
                                 {2, {counts[0], counts[1], 1}, lower, upper}, shape,
                                 {"left", "right", "bottom", "top"}, options);
}

Mesh box_mesh(Runtime& runtime, std::array<std::int64_t, 3> counts, CellShape shape, Point lower,
              Point upper, const MeshOptions& options) {
  return detail::mesh::grid_mesh(runtime, "box_mesh()", {3, counts, lower, upper}, shape,
                                 {"left", "right", "front", "back", "bottom", "top"}, options);
}

}  // namespace easier
