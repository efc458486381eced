// One rank's share of a mesh that has been checked and connected. Every part is derived from it
// without a word to the other ranks.
#pragma once

#include <optional>
#include <vector>

#include "mesh/projection.hpp"

namespace easier::detail::mesh {

/// A side that a periodic link has joined to another.
struct Seam {
  Index side = 0;
  /// By its number in the mesh.
  Index other = 0;
  int link = 0;
  int end = 0;
  /// For each corner of this side, the node of the other that it meets.
  Few<Index> images;
};

/// The cells are an even slab of all, and are numbered from 0 within it. Side s of cell c is side
/// c * stride() + s. A face belongs to the lower of its cells, and faces are in the order of those
/// sides, so nothing depends on the number of ranks.
struct Share {
  /// In `across`, for the sides that a cell of fewer than stride() does not have.
  static constexpr Index kNoSide = -2;

  Header header;
  /// The header's, and those that came up since.
  std::vector<std::string> warnings;
  std::optional<Projector> projector;
  /// This rank's even slab, as the file has them.
  std::vector<Node> nodes;

  Index first_cell = 0;
  /// The nodes of these cells: their numbers in the mesh, and their positions once projected.
  std::vector<Index> near_nodes;
  std::vector<Point> near_points;
  /// Rows of `header.width` places in those two, filled up with -1. Volumes are positive.
  std::vector<std::int32_t> corners;
  /// The cell beyond each side, by its number in the mesh, or kNone.
  std::vector<Index> across;
  /// Both are sorted.
  std::vector<Labelled> cell_labels;
  std::vector<Labelled> side_labels;
  /// Sorted by side.
  std::vector<Seam> seams;
  /// The labels of their other sides.
  std::vector<Labelled> seam_labels;
  /// Sorted by cell, and then with x running fastest.
  std::vector<CurvedNode> curved;
  /// Any part of each, in the numbers of the mesh.
  std::vector<GroupEdge> group_edges;
  std::vector<Field> fields;

  Index cell_count() const { return std::ssize(corners) / header.width; }
  int stride() const { return std::min(header.width, 6); }
  Index first_side() const { return first_cell * stride(); }

  Few<int> corners_of_cell(Index cell) const {
    Few<int> places;
    for (int i = 0; i < header.width && corners[cell * header.width + i] >= 0; ++i) {
      places.push_back(corners[cell * header.width + i]);
    }
    return places;
  }
  const ShapeInfo& shape(const Few<int>& places) const {
    return *find_shape(header.dimension, places.size());
  }
  Few<int> corners_of_side(Index side) const {
    const Few<int> places = corners_of_cell(side / stride());
    return without_repeats(pick(places, shape(places).sides[static_cast<int>(side % stride())]));
  }
  Few<Point> points(const Few<int>& places) const {
    Few<Point> found;
    for (const int place : places) found.push_back(near_points[place]);
    return found;
  }
  Few<Index> numbers(const Few<int>& places) const {
    Few<Index> found;
    for (const int place : places) found.push_back(near_nodes[place]);
    return found;
  }
  std::span<const CurvedNode> curved_nodes(Index cell) const {
    return std::ranges::equal_range(curved, cell, {}, &CurvedNode::cell);
  }
  /// Null if the side is none.
  const Seam* seam(Index side) const {
    const auto found = std::ranges::lower_bound(seams, side, {}, &Seam::side);
    return found != seams.end() && found->side == side ? &*found : nullptr;
  }

  Point position(const Point& in_file) const { return projector ? (*projector)(in_file) : in_file; }
  bool is_boundary(Index side) const { return across[side] == kNone; }
  bool is_interior_face(Index side) const {
    // A periodic cell may be its own neighbour.
    const Index cell = first_cell + side / stride();
    return across[side] == cell ? seam(side)->other > first_side() + side : across[side] > cell;
  }
};

/// Collective. Checks the cells of a mesh that has been spread, turns them and finds their faces.
Share connect(const Communicator& ranks, Description mesh, Projection projection,
              const std::optional<Projector>& inherited = {});

/// Collective. Any nodes of the mesh, as the file has them.
std::vector<Node> fetch_nodes(const Communicator& ranks, const Share& share,
                              const std::vector<Index>& numbers);

/// Collective. Mesh::locate.
std::vector<Index> locate(const Communicator& ranks, const Share& share,
                          const std::vector<Point>& points);

}  // namespace easier::detail::mesh
