#include "finite_elements/placement.hpp"

#include "comm/shuffle.hpp"
#include "runtime/in_slabs.hpp"

namespace easier::detail::fe {

Placed place_cells(const Mesh& mesh, const Geometry& geometry) {
  Placed placed{{}, std::vector<Index>(geometry.kinds.size()), geometry.kinds};
  for (int kind = 0; kind < std::ssize(geometry.elements); ++kind) {
    placed.placements.push_back({kind, {}});
  }
  std::iota(placed.cells.begin(), placed.cells.end(), MeshState::of(mesh).share.first_cell);
  return placed;
}

Placed place_faces(const Mesh& mesh, const Geometry& geometry, const Selector& cell,
                   bool /*is_right*/) {
  const comm::Communicator& ranks = ranks_of(cell.source());
  Placed placed{{}, targets_of(cell).widened(), {}};
  const comm::Route to_cells{ranks, cell.target().size(), placed.cells};
  const std::vector<std::int32_t> kinds = to_cells.fetch(geometry.kinds);
  const Corners &of_cell = mesh.corners(cell.target()), &of_face = mesh.corners(cell.source());
  const Index width = shape_of(of_cell)[0], face_width = shape_of(of_face)[0];
  const std::vector<Index> corners = to_cells.fetch(targets_of(of_cell).widened(), width),
                           nodes = targets_of(of_face).widened();
  const auto code_of = [](int kind, const Few<int>& ring) {
    return ((kind * 8 + ring[0]) * 8 + ring[1]) * 8 + ring[ring.size() - 1];
  };
  std::vector<Index> counts(geometry.elements.size() * 512);
  for (std::size_t i = 0; i < kinds.size(); ++i) {
    Few<int> ring;
    const Index* own = &corners[i * width];
    for (Index j = 0; j < face_width; ++j) {
      ring.push_back(std::find(own, own + width, nodes[i * face_width + j]) - own);
    }
    ++counts[placed.choices.emplace_back(code_of(kinds[i], ring))];
  }
  counts = ranks.sums(std::move(counts));
  std::vector<std::int32_t> positions(counts.size());
  for (int code = 0; code < std::ssize(counts); ++code) {
    if (counts[code] == 0) continue;
    positions[code] = static_cast<std::int32_t>(placed.placements.size());
    placed.placements.push_back({code / 512, {code / 64 % 8, code / 8 % 8, code % 8}});
  }
  if (placed.placements.empty()) placed.placements.push_back({0, {0, 1, 2}});
  for (std::int32_t& choice : placed.choices) choice = positions[choice];
  return placed;
}

}  // namespace easier::detail::fe
