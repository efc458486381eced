// Any bytes give a sound mesh, or an Error that names the file.
#include <sanitizer/lsan_interface.h>

#include <cassert>

#include "mesh/formats/formats.hpp"
#include "mesh/share.hpp"

namespace easier::detail::mesh {
namespace {

const Communicator& alone() {
  static const Communicator ranks = [] {
    const __lsan::ScopedDisabler leaks_of_mpi;
    MPI_Init(nullptr, nullptr);
    return Communicator{MPI_COMM_SELF};
  }();
  return ranks;
}

void check(const Share& share) {
  for (Index cell = 0; cell < share.cell_count(); ++cell) {
    const Few<int> places = share.corners_of_cell(cell);
    const auto [volume, centroid] = measure(share.shape(places), share.points(places));
    assert(volume > 0 && std::isfinite(volume) && std::isfinite(length(centroid)));
  }
  for (Index side = 0; side < std::ssize(share.across); ++side) {
    if (share.across[side] == Share::kNoSide) continue;
    const Few<Point> points = share.points(share.corners_of_side(side));
    assert(std::isfinite(length(face_vector(points))) &&
           std::isfinite(length(face_centroid(points))));
    if (share.is_boundary(side)) continue;
    const auto beyond =
        std::span{share.across}.subspan(share.across[side] * share.stride(), share.stride());
    assert(std::ranges::count(beyond, side / share.stride()) > 0);
  }
  for (const auto& [side, label] : share.side_labels) {
    assert(share.is_boundary(side) || share.is_interior_face(side));
  }
  for (const auto& [cell, label] : share.cell_labels) assert(cell < share.cell_count());
  for (const auto& [ends, label] : share.group_edges) {
    assert(std::ranges::min(ends) >= 0 && std::ranges::max(ends) < share.header.node_count);
  }
  for (const Field& field : share.fields) {
    assert(field.values.size() == field.rows.size() * field.width && field.rows[0] >= 0 &&
           field.rows.back() < (field.is_on_nodes ? share.header.node_count : share.cell_count()));
  }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  try {
    const Projection projection = size % 4 == 0 ? Projection::lonlat : Projection::none;
    const Share share = connect(alone(), parse("input", {data, size}), projection);
    check(share);
    locate(alone(), share, {share.nodes[0].position, {1, 1, 1}});
  } catch (const Error& error) {
    assert(std::string_view{error.what()}.starts_with("input"));
  }
  return 0;
}

}  // namespace easier::detail::mesh
