#include <easier/easier.hpp>
#include <easier/mesh/transfer.hpp>

#include "comm/shuffle.hpp"
#include "mesh/cell_map.hpp"
#include "mesh/nearest_cells.hpp"
#include "mesh/state.hpp"

namespace easier {
namespace detail::mesh {
namespace {

/// This rank's nodes or centroids of `to`, in the coordinates of `from`.
std::vector<Point> points_to_find(const Share& from, const Share& to, bool of_nodes) {
  std::vector<Point> points;
  for (std::size_t i = 0; i < to.nodes.size() && of_nodes; ++i) {
    points.push_back(from.position(to.nodes[i].position));
  }
  for (Index cell = 0; cell < to.cell_count() && !of_nodes; ++cell) {
    const Few<int> places = to.corners_of_cell(cell);
    const Point centroid = measure(to.shape(places), to.points(places)).centroid;
    points.push_back(to.projector ? from.position(to.projector->to_degrees(centroid)) : centroid);
  }
  return points;
}

/// Collective. The corners of each point's cell and their weights, in rows of the mesh's width.
std::pair<std::vector<Index>, std::vector<double>> interpolation(
    const Communicator& ranks, const Share& share, const std::vector<Point>& points,
    const std::vector<Index>& cells, const std::vector<double>& distances) {
  const comm::Route to_cells{ranks, share.header.cell_count, cells};
  const comm::Shuffle& shuffle = to_cells.shuffle();
  const std::vector<Point> asked = shuffle.forward(points);
  const std::vector<double> gaps = shuffle.forward(distances);
  const int width = share.header.width;
  std::vector<Index> nodes, own_nodes(points.size() * width);
  std::vector<double> weights, own_weights(points.size() * width);
  for (std::size_t i = 0; i < asked.size(); ++i) {
    const Few<int> places = share.corners_of_cell(to_cells.rows()[i]);
    const ShapeInfo& shape = share.shape(places);
    const Few<Point> corners = share.points(places);
    const Point point = gaps[i] > 0 ? nearest_on_surface(shape, corners, asked[i]) : asked[i];
    const Few<double> shares = corner_weights(shape, inverse_map(shape, corners, point));
    for (int k = 0; k < width; ++k) {
      nodes.push_back(share.near_nodes[places[std::min(k, places.size() - 1)]]);
      weights.push_back(k < places.size() ? shares[k] : 0);
    }
  }
  shuffle.backward(nodes.data(), width * sizeof(Index), own_nodes.data());
  shuffle.backward(weights.data(), width * sizeof(double), own_weights.data());
  return {std::move(own_nodes), std::move(own_weights)};
}

}  // namespace
}  // namespace detail::mesh

Transfer::Transfer(const Mesh& from, const Mesh& to, Of fields) {
  namespace dm = detail::mesh;
  const detail::MeshState &source = detail::MeshState::of(from),
                          &target = detail::MeshState::of(to);
  detail::enter_collective(source.runtime, "Transfer()");
  const auto require = [&](bool holds, std::string_view cause) {
    if (holds) return;
    throw Error(fmt::format("cannot carry fields from {} to {}: {}", source.share.header.source,
                            target.share.header.source, cause));
  };
  require(&source.ranks == &target.ranks, "they belong to different runtimes");
  require(from.dimension() == to.dimension(), "one is in 2-D and one in 3-D");
  require(from.is_projected() == to.is_projected(), "only one of them is projected");

  const std::vector<Point> points =
      dm::points_to_find(source.share, target.share, fields == Of::nodes);
  require(!source.ranks.any(!std::ranges::all_of(points, dm::is_measurable)),
          "they lie on opposite sides of the Earth");
  std::vector<dm::Index> cells;
  std::vector<double> distances;
  for (const auto& [distance, cell] : dm::nearest_cells(source.ranks, source.share, points)) {
    cells.push_back(cell);
    distances.push_back(distance);
  }
  const Set& set = fields == Of::nodes ? target.node_set : target.cell_set;
  cell_.emplace(set, source.cell_set, slabs(cells));
  distance_ = Tensor{set, slabs(distances)};
  if (fields == Of::cells) return;
  const auto [nodes, weights] =
      dm::interpolation(source.ranks, source.share, points, cells, distances);
  const Shape row{source.share.header.width};
  corners_.emplace(Corners{{set, source.node_set, slabs(nodes, row)}, {set, slabs(weights, row)}});
}

Tensor Transfer::operator()(const Operand& field) const {
  return corners_ ? corners_->mean(field) : (*cell_)(field);
}

}  // namespace easier
