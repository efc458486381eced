// What finite elements need beyond corners: local sides, images of nodes, and curved cells.
#include <easier/easier.hpp>

#include "comm/shuffle.hpp"
#include "mesh/cell_map.hpp"
#include "mesh/periodic.hpp"
#include "mesh/state.hpp"

namespace easier {
namespace detail::mesh {
namespace {

/// Collective. For each of these interior sides, the right cell's side and its orientation.
std::array<std::vector<std::int32_t>, 2> right_sides(const Communicator& ranks, const Share& share,
                                                     const std::vector<Index>& sides) {
  struct Question {
    std::array<Index, 4> nodes{kNone, kNone, kNone, kNone};
  };
  std::vector<Index> cells;
  std::vector<Question> questions(sides.size());
  for (std::size_t i = 0; i < sides.size(); ++i) {
    cells.push_back(share.across[sides[i]]);
    const Seam* seam = share.seam(sides[i]);
    std::ranges::copy(
        seam != nullptr ? seam->images : share.numbers(share.corners_of_side(sides[i])),
        questions[i].nodes.begin());
  }
  const comm::Route to_cells{ranks, share.header.cell_count, cells};
  questions = to_cells.shuffle().forward(std::move(questions));

  std::vector<std::int32_t> numbers(questions.size()), orientations(questions.size());
  for (std::size_t i = 0; i < questions.size(); ++i) {
    const auto& face = questions[i].nodes;
    for (int s = 0; s < share.stride(); ++s) {
      const Index side = Index{to_cells.rows()[i]} * share.stride() + s;
      if (share.across[side] == Share::kNoSide) continue;
      const Few<Index> own = share.numbers(share.corners_of_side(side));
      if (!std::is_permutation(own.begin(), own.end(), face.begin(),
                               std::ranges::find(face, kNone))) {
        continue;
      }
      const int first = static_cast<int>(std::ranges::find(own, face[0]) - own.begin());
      numbers[i] = s;
      orientations[i] = own[(first + own.size() - 1) % own.size()] == face[1] ? first : first + 4;
    }
  }
  return {to_cells.shuffle().backward(std::move(numbers)),
          to_cells.shuffle().backward(std::move(orientations))};
}

}  // namespace
}  // namespace detail::mesh

namespace dm = detail::mesh;
using detail::MeshState;

std::vector<std::vector<int>> side_corners(CellShape shape) {
  std::vector<std::vector<int>> sides;
  for (const auto& side : dm::info(shape).sides) sides.emplace_back(side.begin(), side.end());
  return sides;
}

const Sides& Mesh::sides(const Set& set) const {
  MeshState::Part& part = state_->part_of(set);
  if (part.sides) return *part.sides;
  detail::enter_collective(state_->runtime, "sides()");
  if (!part.is_of_sides) {
    throw Error(fmt::format("sides() takes the faces or a boundary, not \"{}\"", set.name()));
  }
  const std::vector<dm::Index> members = state_->members(true, part.has);
  std::vector<std::int32_t> numbers;
  numbers.reserve(members.size());
  for (const dm::Index side : members) numbers.push_back(side % state_->share.stride());
  Sides sides{{set, slabs(numbers)}};
  if (state_->faces && *state_->faces == set) {
    const auto [right, orientation] = dm::right_sides(state_->ranks, state_->share, members);
    sides.right = Tensor{set, slabs(right)};
    sides.orientation = Tensor{set, slabs(orientation)};
  }
  return part.sides.emplace(std::move(sides));
}

const Selector& Mesh::lowest_image() const {
  if (state_->lowest_image) return *state_->lowest_image;
  detail::enter_collective(state_->runtime, "lowest_image()");
  return state_->lowest_image.emplace(state_->node_set, state_->node_set,
                                      slabs(dm::lowest_images(state_->ranks, state_->share)));
}

const Curved& Mesh::curved(const Block& block) const {
  MeshState::Part& part = state_->part_of(block);
  if (part.curved) return *part.curved;
  detail::enter_collective(state_->runtime, "curved()");
  const dm::Share& share = state_->share;
  const dm::ShapeInfo& shape = dm::info(block.shape);
  const std::vector<dm::Index> cells = state_->members(false, part.has);
  int order = 1;
  for (const dm::CurvedNode& node : share.curved) {
    if (node.order > order && part.has(node.cell)) order = node.order;
  }
  order = static_cast<int>(state_->ranks.max(order));

  std::vector<Point> reference;
  for (const dm::Steps& steps : dm::reference_corners(shape)) {
    reference.push_back(dm::in_reference(steps, 1));
  }
  for (const dm::Steps& steps : dm::inner_steps(shape, order)) {
    reference.push_back(dm::in_reference(steps, order));
  }
  std::vector<double> positions;
  positions.reserve(cells.size() * reference.size() * dimension());
  std::vector<dm::CurvedNode> nodes;
  for (const dm::Index cell : cells) {
    const dm::Few<Point> corners = share.points(share.corners_of_cell(cell));
    nodes.assign(share.curved_nodes(cell).begin(), share.curved_nodes(cell).end());
    for (dm::CurvedNode& node : nodes) node.position = share.position(node.position);
    for (int i = 0; i < std::ssize(reference); ++i) {
      const Point point =
          i < corners.size() ? corners[i] : dm::curved_map(shape, corners, nodes, reference[i]);
      positions.insert(positions.end(), point.begin(), point.begin() + dimension());
    }
  }
  const Tensor position{block, slabs(positions, {std::ssize(reference), dimension()})};
  return part.curved.emplace(Curved{order, std::move(reference), position});
}

}  // namespace easier
