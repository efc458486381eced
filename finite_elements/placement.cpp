#include "finite_elements/placement.hpp"

#include "comm/shuffle.hpp"
#include "runtime/in_slabs.hpp"

namespace easier::detail::fe {
namespace {

constexpr int kMostSides = 6, kOrientations = 8, kAsListed = 4;

/// As Sides::orientation defines it.
Few<int> turned_side(CellShape shape, int side, int orientation) {
  const Few<int> own = side_ring(shape, side);
  const int n = own.size();
  Few<int> ring;
  for (int i = 0; i < n; ++i) {
    ring.push_back(
        own[(orientation < kAsListed ? orientation + n - i : orientation - kAsListed + i) % n]);
  }
  return ring;
}

}  // namespace

Placed place_cells(const Mesh& mesh, const Geometry& geometry) {
  Placed placed{{}, std::vector<Index>(geometry.kinds.size()), geometry.kinds};
  for (int kind = 0; kind < std::ssize(geometry.elements); ++kind) {
    placed.placements.push_back({kind, {}});
  }
  std::iota(placed.cells.begin(), placed.cells.end(), MeshState::of(mesh).share.first_cell);
  return placed;
}

Placed place_faces(const Mesh& mesh, const Geometry& geometry, const Selector& cell,
                   bool is_right) {
  const comm::Communicator& ranks = ranks_of(cell.source());
  Placed placed{{}, targets_of(cell).widened(), {}};
  const std::vector<std::int32_t> kinds =
      comm::Route{ranks, cell.target().size(), placed.cells}.fetch(geometry.kinds);
  const Sides& local = mesh.sides(cell.source());
  const auto sides = (is_right ? local.right : local.left).collect_slab<int>(std::ssize(kinds));
  const auto orientations = is_right ? local.orientation.collect_slab<int>(std::ssize(kinds))
                                     : std::vector<int>(kinds.size(), kAsListed);

  std::vector<Index> counts(geometry.elements.size() * kMostSides * kOrientations);
  // Where there is no face, the tables still need a shape.
  if (cell.source().size() == 0) ++counts[kAsListed];
  for (std::size_t i = 0; i < kinds.size(); ++i) {
    placed.choices.push_back((kinds[i] * kMostSides + sides[i]) * kOrientations + orientations[i]);
    ++counts[placed.choices.back()];
  }
  counts = ranks.sums(std::move(counts));
  std::vector<std::int32_t> positions(counts.size());
  for (int code = 0; code < std::ssize(counts); ++code) {
    if (counts[code] == 0) continue;
    const int kind = code / kOrientations / kMostSides, side = code / kOrientations % kMostSides;
    positions[code] = static_cast<std::int32_t>(placed.placements.size());
    placed.placements.push_back(
        {kind, turned_side(geometry.elements[kind].shape(), side, code % kOrientations)});
  }
  for (std::int32_t& choice : placed.choices) choice = positions[choice];
  return placed;
}

}  // namespace easier::detail::fe
