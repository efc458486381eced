#include <easier/finite_elements/field_series.hpp>
#include <easier/mesh/arrays.hpp>

#include "finite_elements/space_state.hpp"
#include "finite_elements/support.hpp"
#include "runtime/in_slabs.hpp"

namespace easier {
namespace detail::fe {

struct CutMesh {
  Mesh mesh;
  /// From its nodes to the unknowns, and from its cells to the whole ones.
  Selector unknown, cell;
};

namespace {

/// The cells of the lattice, which have the element's shape, by their nodes.
std::vector<Few<int>> pieces_of(const Element& element) {
  std::vector<Few<int>> pieces;
  const auto add = [&](const Lattice& start, const Few<Lattice>& offsets) {
    Few<int> nodes;
    for (const auto& [x, y, z] : offsets) {
      nodes.push_back(element.node_at({start[0] + x, start[1] + y, start[2] + z}));
    }
    if (std::ranges::min(nodes) >= 0) pieces.push_back(nodes);
  };
  for (const Lattice& start : element.lattice()) {
    if (!is_simplex(element.shape())) {
      add(start, element.corners());
      continue;
    }
    // Freudenthal's: these steps in any order, which all meet face to face.
    std::vector<Lattice> steps{{-1, 1, 0}, {1, 0, 0}};
    if (element.dimension() == 3) steps.insert(steps.begin() + 1, {0, -1, 1});
    do {
      Few<Lattice> path{Lattice{}};
      for (const auto& [x, y, z] : steps) {
        const Lattice& last = path[path.size() - 1];
        path.push_back({last[0] + x, last[1] + y, last[2] + z});
      }
      add(start, path);
    } while (std::ranges::next_permutation(steps).found);
  }
  return pieces;
}

/// Collective.
CutMesh cut_along(const Space& space) {
  const SpaceState& state = SpaceState::of(space);
  const MeshState& whole = MeshState::of(state.mesh);
  std::vector<std::vector<Few<int>>> pieces(state.elements.size());
  std::ranges::transform(state.elements, pieces.begin(), pieces_of);
  const std::vector<Index> unknowns = targets_of(space.unknowns()).widened();
  const int width = widest(state.elements);
  MeshArrays arrays{state.mesh.dimension()};
  std::vector<Index> cells;
  for (Index cell = 0; cell < std::ssize(state.kinds); ++cell) {
    for (const Few<int>& piece : pieces[state.kinds[cell]]) {
      std::ranges::transform(piece, std::back_inserter(arrays.cells.emplace_back()),
                             [&](int node) { return unknowns[cell * width + node]; });
      cells.push_back(whole.share.first_cell + cell);
    }
  }
  arrays.points.resize(slabs_of(space).count());
  const std::vector<double> positions = space.position().collect_slab(std::ssize(arrays.points));
  for (Index i = 0; i < std::ssize(positions); ++i) {
    arrays.points[i / arrays.dimension][i % arrays.dimension] = positions[i];
  }
  const Mesh mesh = make_mesh(whole.runtime, arrays);
  const MeshState& cut = MeshState::of(mesh);
  return {mesh, {cut.node_set, space, arange()}, {cut.cell_set, whole.cell_set, slabs(cells)}};
}

}  // namespace
}  // namespace detail::fe

namespace fe = detail::fe;

struct FieldSeries::State {
  Space space;
  /// To the space along whose unknowns the cells are cut, if that is another.
  std::optional<Interpolation> to_shown;
  fe::CutMesh cut;
  Series series;
  bool shows_ranks;
};

FieldSeries::FieldSeries(const Space& space, const std::string& path, const SeriesOptions& options,
                         Location where) {
  const detail::OnBehalfOf caller{where};
  const detail::MeshState& mesh = detail::MeshState::of(space.mesh());
  fe::enter(mesh.runtime, "FieldSeries()", where);
  const int degree = std::max(space.degree(), fe::order_of(mesh));
  // The cells at a seam would reach across the whole mesh.
  const bool is_joined =
      space.continuity() == Continuity::continuous && mesh.ranks.any(!mesh.share.seams.empty());
  const Space shown =
      degree == space.degree() && !is_joined
          ? space
          : detail::SpaceState::make(space.mesh(), degree, space.continuity(), false, where);
  std::optional<Interpolation> to_shown;
  if (shown != space) to_shown.emplace(space, shown, where);
  const fe::CutMesh cut = fe::cut_along(shown);
  SeriesOptions of_pieces = options;
  of_pieces.ranks = false;
  state_ = std::make_shared<State>(
      State{space, to_shown, cut, Series{cut.mesh, path, of_pieces}, options.ranks});
}

void FieldSeries::write(double time, const std::vector<std::pair<std::string, Tensor>>& fields,
                        Location where) {
  const detail::OnBehalfOf caller{where};
  detail::require_not_recording("FieldSeries::write()", where);
  const fe::CutMesh& cut = state_->cut;
  std::vector<std::pair<std::string, Tensor>> shown;
  for (const auto& [name, field] : fields) {
    if (detail::is_on(field, cut.cell.target())) {
      shown.emplace_back(name, cut.cell(field));
    } else if (detail::is_on(field, state_->space)) {
      shown.emplace_back(name, cut.unknown(state_->to_shown ? (*state_->to_shown)(field) : field));
    } else {
      detail::refuse(where,
                     "the field \"{}\" must be a tensor on \"{}\" or on the mesh's cells, but is "
                     "{}; an Interpolation brings it from another space",
                     name, state_->space.name(), detail::in_words(field));
    }
  }
  if (state_->shows_ranks) shown.emplace_back("rank", cut.cell(owner_rank(cut.cell.target())));
  state_->series.write(time, shown);
}

}  // namespace easier
