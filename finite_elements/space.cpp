#include "comm/shuffle.hpp"
#include "finite_elements/seams.hpp"
#include "finite_elements/space_state.hpp"
#include "finite_elements/tables.hpp"
#include "runtime/in_slabs.hpp"

namespace easier {
namespace detail::fe {
namespace {

/// Each comes from one cell, since the others may round it differently.
Loader positions_of(const Geometry& geometry, const std::vector<Element>& elements,
                    const Numbering& numbering) {
  const int dimension = elements[0].dimension();
  std::vector<Table> tables(elements.size());
  for (std::size_t kind = 0; kind < elements.size(); ++kind) {
    tables[kind] = geometry.elements[kind].tabulate(elements[kind].points());
  }
  std::vector<Index> unknowns;
  std::vector<double> positions;
  for (Index i = 0; i < std::ssize(numbering.unknowns); ++i) {
    if (!numbering.is_first[i]) continue;
    const Index cell = i / numbering.width, node = i % numbering.width;
    const int kind = geometry.kinds[cell], count = geometry.elements[kind].size();
    const auto values = std::span{tables[kind].values}.subspan(node * count, count);
    unknowns.push_back(numbering.unknowns[i]);
    append(positions, map_point(&geometry.nodes[cell * geometry.width], values), dimension);
  }
  return scattered(std::move(unknowns), positions, {dimension});
}

/// Collective. Marks the unknowns on those sides of this rank's cells that `has` accepts.
Tensor on_sides(const Space& space, const std::function<bool(Index)>& has, Location where) {
  if (space.degree() == 0) {
    refuse(where, "a space of degree 0 has no unknowns on faces; integrate over them instead");
  }
  const SpaceState& state = SpaceState::of(space);
  const MeshState& mesh = MeshState::of(state.mesh);
  const std::vector<Index> of_cells = targets_of(space.unknowns()).widened();
  const int width = widest(state.elements), stride = mesh.share.stride();
  std::vector<Index> unknowns;
  std::vector<int> nodes;
  for (const Index side : mesh.members(true, has)) {
    const Element& element = state.elements[state.kinds[side / stride]];
    element.nodes_of(side_ring(element.shape(), static_cast<int>(side % stride)), true, nodes);
    for (const int node : nodes) unknowns.push_back(of_cells[side / stride * width + node]);
  }
  const comm::Slabs even{mesh.ranks, space.size()};
  const comm::Route route{mesh.ranks, even, unknowns};
  std::vector<bool> marks(even.count());
  for (const comm::LocalIndex row : route.rows()) marks[row] = true;
  return {space, slabs(marks)};
}

}  // namespace
}  // namespace detail::fe

namespace fe = detail::fe;
using detail::MeshState;
using detail::SpaceState;

Space SpaceState::make(const Mesh& mesh, int degree, Continuity continuity, bool is_periodic,
                       Location where) {
  const OnBehalfOf caller{where};
  const MeshState& state = MeshState::of(mesh);
  fe::enter(state.runtime, "Space()", where);
  const bool is_continuous = continuity == Continuity::continuous;
  if (!state.ranks.all_equal(std::int64_t{2} * degree + is_continuous)) {
    refuse(where, "every rank must pass the same degree and continuity to Space()");
  }
  if (degree < is_continuous || degree > Space::max_degree) {
    refuse(where, "the degree of a {} space must be from {} to {}, not {}",
           is_continuous ? "continuous" : "discontinuous", is_continuous ? 1 : 0, Space::max_degree,
           degree);
  }
  const fe::Geometry geometry = fe::geometry_of(mesh, where);
  std::vector<fe::Element> elements;
  elements.reserve(geometry.elements.size());
  for (const fe::Element& element : geometry.elements) {
    elements.emplace_back(element.shape(), degree);
  }
  fe::Numbering numbering =
      (is_continuous ? fe::number_together : fe::number_apart)(state, elements, geometry.kinds);
  if (is_continuous && is_periodic) fe::close_seams(state, elements, geometry.kinds, numbering);

  const Set set{
      state.runtime,
      fmt::format("{}unknowns of degree {}", is_continuous ? "" : "discontinuous ", degree),
      numbering.count};
  const Tensor position{set, fe::positions_of(geometry, elements, numbering)};
  const Selector unknowns{state.cell_set, set, slabs(numbering.unknowns, {numbering.width})};
  return Space{std::make_shared<const SpaceState>(
      SpaceState{mesh, continuity, std::move(elements), geometry.kinds,
                 std::move(numbering.is_first), position, Reducer{unknowns}})};
}

Space::Space(const Mesh& mesh, int degree, Continuity continuity, Location where)
    : Space{SpaceState::make(mesh, degree, continuity, true, where)} {}

Space::Space(std::shared_ptr<const SpaceState> state)
    : Set{state->into_unknowns.selector().target()}, state_{std::move(state)} {}

const Mesh& Space::mesh() const { return state_->mesh; }
int Space::degree() const { return state_->elements[0].degree(); }
Continuity Space::continuity() const { return state_->continuity; }
const Tensor& Space::position() const { return state_->position; }
const Selector& Space::unknowns() const { return state_->into_unknowns.selector(); }
const Reducer& Space::into_unknowns() const { return state_->into_unknowns; }

Tensor Space::on_boundary(Location where) const {
  const MeshState& state = MeshState::of(mesh());
  fe::enter(state.runtime, "on_boundary()", where);
  return fe::on_sides(*this, [&](fe::Index side) { return state.share.is_boundary(side); }, where);
}

Tensor Space::on_boundary(const Names& names, Location where) const {
  const MeshState& state = MeshState::of(mesh());
  fe::enter(state.runtime, "on_boundary()", where);
  std::vector<fe::Index> found;
  if (const auto unknown = comm::failure_of([&] { found = state.find_names(true, names); })) {
    detail::fail(where, *unknown);
  }
  const std::vector<bool> marks = state.marked(true, found);
  return fe::on_sides(*this, [&](fe::Index side) { return marks[side]; }, where);
}

struct Interpolation::State {
  Space from, to;
  /// For each shape, the functions of `from` at the nodes of `to`.
  Tensor tables, choice;
  Tensor is_first;
};

Interpolation::Interpolation(const Space& from, const Space& to, Location where) {
  const detail::OnBehalfOf caller{where};
  const SpaceState &source = SpaceState::of(from), &target = SpaceState::of(to);
  const MeshState& mesh = MeshState::of(source.mesh);
  fe::enter(mesh.runtime, "Interpolation()", where);
  if (&mesh != &MeshState::of(target.mesh)) {
    detail::refuse(where, "an Interpolation needs two spaces of the same mesh");
  }
  const int rows = fe::widest(target.elements), columns = fe::widest(source.elements);
  std::vector<double> tables;
  for (std::size_t kind = 0; kind < source.elements.size(); ++kind) {
    const fe::Element& element = source.elements[kind];
    std::vector<Point> points = target.elements[kind].points();
    points.resize(rows);
    fe::append_rows(tables, element.tabulate(points).values, element.size(), columns);
  }
  state_ = std::make_shared<const State>(
      State{from,
            to,
            {mesh.runtime, array(tables, {rows, columns})},
            fe::choice_tensor(mesh.cell_set, source.kinds, source.elements.size()),
            {mesh.cell_set, slabs(target.is_first, {rows, 1})}});
}

Tensor Interpolation::operator()(const Tensor& field, Location where) const {
  const detail::OnBehalfOf caller{where};
  fe::require_field(state_->from, field, where);
  const Tensor values = matmul(fe::chosen(state_->tables, state_->choice),
                               state_->from.unknowns()(reshape(field, {-1})));
  return reshape(state_->to.into_unknowns()(easier::where(state_->is_first, values, 0)),
                 field.shape());
}

}  // namespace easier
