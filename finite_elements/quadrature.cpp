// The geometry at the points is computed on the host, as the mesh's own is, so that declaring a
// quadrature runs no program and places no set.
#include "comm/shuffle.hpp"
#include "finite_elements/quadrature_state.hpp"
#include "finite_elements/rules.hpp"
#include "finite_elements/tables.hpp"

namespace easier {
namespace detail::fe {
namespace {

/// A rule's cell or face, laid into the reference cell.
struct Chart {
  Point origin{};
  Few<Point> axes;
  /// Out of the cell, and as long as the axes' parallelogram is large. A cell has none.
  Point normal{};
  Rule rule;

  Point operator()(const Point& x) const {
    Point image = origin;
    for (int i = 0; i < axes.size(); ++i) image = image + x[i] * axes[i];
    return image;
  }
};

Chart chart_of(const Element& element, const Few<int>& ring, int degree) {
  const int dimension = element.dimension();
  const auto corner = [&](int i) { return element.points()[element.node_at_corner(ring[i])]; };
  Chart chart;
  if (ring.size() == 0) {
    chart.axes = {{1, 0, 0}, {0, 1, 0}};
    if (dimension == 3) chart.axes.push_back({0, 0, 1});
  } else {
    chart.origin = corner(0);
    chart.axes.push_back(corner(1) - chart.origin);
    if (dimension == 3) chart.axes.push_back(corner(ring.size() - 1) - chart.origin);
    chart.normal = mesh::cross(chart.axes[0], dimension == 3 ? chart.axes[1] : Point{0, 0, 1});
    const Point inside{0.25, 0.25, 0.25};
    if (mesh::dot(chart.normal, inside - chart.origin) > 0) chart.normal = -1.0 * chart.normal;
  }
  chart.rule = quadrature_rule(chart.axes.size(), is_simplex(element.shape()), degree);
  return chart;
}

/// All have the same number of points: a shorter rule repeats its last, with a weight of 0.
std::vector<Chart> charts_of(const Geometry& geometry, const Placed& placed, int degree) {
  std::vector<Chart> charts;
  std::size_t count = 0;
  for (const auto& [kind, ring] : placed.placements) {
    charts.push_back(chart_of(geometry.elements[kind], ring, degree));
    count = std::max(count, charts.back().rule.points.size());
  }
  for (Chart& chart : charts) {
    chart.rule.points.resize(count, Point{chart.rule.points.back()});
    chart.rule.weights.resize(count);
  }
  return charts;
}

/// The slabs of QuadratureState's tensors, as one side sees them.
struct Measures {
  std::vector<double> points, weights, normals, edges, inverse_jacobians;
  /// The lowest cell whose Jacobian is not positive.
  Index tangled = INT64_MAX;
};

Measures measure_side(const Geometry& geometry, const Placed& placed, const Point* nodes,
                      const std::vector<Chart>& charts, const QuadratureState::Side& side) {
  const bool is_affine = geometry.is_affine();
  const int dimension = geometry.elements[0].dimension();
  std::vector<Table> tables(charts.size());
  for (std::size_t i = 0; i < charts.size(); ++i) {
    tables[i] = geometry.elements[side.kinds[i]].tabulate(is_affine ? std::vector{charts[i].origin}
                                                                    : side.points[i]);
  }
  Measures found;
  for (std::size_t i = 0; i < placed.cells.size(); ++i, nodes += geometry.width) {
    const Chart& chart = charts[placed.choices[i]];
    const Table& table = tables[placed.choices[i]];
    const std::size_t k = geometry.elements[side.kinds[placed.choices[i]]].size();
    for (std::size_t q = 0; q < table.values.size() / k; ++q) {
      append(found.points, map_point(nodes, {&table.values[q * k], k}), dimension);
      const auto [a, b, c] = map_tangents(dimension, nodes, {&table.gradients[q * k], k});
      const std::array cofactors{mesh::cross(b, c), mesh::cross(c, a), mesh::cross(a, b)};
      double size = mesh::dot(a, cofactors[0]);
      if (!(size > 0)) found.tangled = std::min(found.tangled, placed.cells[i]);
      Point normal{};
      for (int axis = 0; axis < dimension; ++axis) {
        append(found.inverse_jacobians, cofactors[axis] / size, dimension);
        normal = normal + chart.normal[axis] * cofactors[axis];
      }
      if (side.cell) {
        size = mesh::length(normal);
        append(found.normals, normal / size, dimension);
      }
      found.weights.push_back(is_affine ? size : size * chart.rule.weights[q]);
      if (!is_affine) continue;
      for (const auto& [x, y, z] : chart.axes)
        append(found.edges, x * a + y * b + z * c, dimension);
    }
  }
  return found;
}

/// Makes the right cells' gradients those that the left cells see across a seam that rotates.
void rotate_rows(const Tensor& rotations, Index faces, std::vector<double>& inverse_jacobians) {
  const Index dimension = rotations.shape()[0];
  const std::vector<double> matrices = rotations.collect_slab(faces);
  const Index rows = std::ssize(inverse_jacobians) / dimension;
  for (Index i = 0; i < rows; ++i) {
    double* row = &inverse_jacobians[i * dimension];
    const double* matrix = &matrices[i / (rows / faces) * dimension * dimension];
    Point turned{};
    for (Index j = 0; j < dimension; ++j) {
      turned[j] = std::inner_product(row, row + dimension, matrix + j * dimension, 0.0);
    }
    std::copy_n(turned.begin(), dimension, row);
  }
}

/// Collective. The first side also gives the points, weights and normals.
void add_side(QuadratureState& state, const Geometry& geometry, const std::optional<Selector>& cell,
              Location where) {
  const MeshState& mesh = MeshState::of(state.mesh);
  const bool is_right = !state.sides.empty();
  const Placed placed =
      cell ? place_faces(state.mesh, geometry, *cell, is_right) : place_cells(state.mesh, geometry);
  const std::vector<Chart> charts = charts_of(geometry, placed, state.degree);
  QuadratureState::Side& side = state.sides.emplace_back(QuadratureState::Side{cell});
  for (std::size_t i = 0; i < charts.size(); ++i) {
    side.kinds.push_back(placed.placements[i].kind);
    std::ranges::transform(charts[i].rule.points, std::back_inserter(side.points.emplace_back()),
                           std::cref(charts[i]));
  }
  std::vector<Point> fetched;
  if (cell) {
    fetched = comm::Route{mesh.ranks, mesh.cell_set.size(), placed.cells}.fetch(geometry.nodes,
                                                                                geometry.width);
  }
  Measures found =
      measure_side(geometry, placed, (cell ? fetched : geometry.nodes).data(), charts, side);
  if (const Index tangled = -mesh.ranks.max(-found.tangled); tangled != INT64_MAX) {
    refuse(where,
           "cell {} of {}, counted from 0, folds over itself: its Jacobian is not positive at a "
           "point of the quadrature",
           tangled, mesh.share.header.source);
  }
  if (is_right && state.mesh.faces().rotation.has_value()) {
    rotate_rows(state.mesh.faces().rotation, std::ssize(placed.cells), found.inverse_jacobians);
  }

  const Rule& rule = charts[0].rule;
  const int dimension = state.mesh.dimension(), axes = charts[0].axes.size();
  state.count = std::ssize(rule.points);
  const auto at_points = [&](const std::vector<double>& values, const Shape& shape) {
    return Tensor{state.set, slabs(values, state.is_affine ? shape : joined({state.count}, shape))};
  };
  side.choice = choice_tensor(state.set, placed.choices, charts.size());
  side.inverse_jacobians = at_points(found.inverse_jacobians, {dimension, dimension});
  if (is_right) return;
  state.points = at_points(found.points, {dimension});
  state.weights = at_points(found.weights, {});
  if (cell) state.normals = at_points(found.normals, {dimension});
  if (!state.is_affine) return;
  state.edges = at_points(found.edges, {axes, dimension});
  state.rule_points = Tensor{mesh.runtime, array(flattened(rule.points, axes), {axes})};
  state.rule_weights = Tensor{mesh.runtime, array(rule.weights)};
}

/// Collective. `cells` has a Selector for each side of some faces, or none for the mesh's cells.
std::shared_ptr<const QuadratureState> make_quadrature(const Mesh& mesh,
                                                       const std::vector<Selector>& cells,
                                                       int degree, Location where) {
  const OnBehalfOf caller{where};
  const MeshState& owner = MeshState::of(mesh);
  enter(owner.runtime, "Quadrature()", where);
  if (!owner.ranks.all_equal(degree)) {
    refuse(where, "every rank must pass the same degree to Quadrature()");
  }
  if (degree < 0 || degree > Quadrature::max_degree) {
    refuse(where, "the degree of a quadrature must be from 0 to {}, not {}", Quadrature::max_degree,
           degree);
  }
  if (!cells.empty() && cells[0].target() != owner.cell_set) {
    refuse(where, "the faces of \"{}\" belong to another mesh", cells[0].source().name());
  }
  const Geometry geometry = geometry_of(mesh, where);
  auto state = std::make_shared<QuadratureState>(
      QuadratureState{mesh, cells.empty() ? owner.cell_set : cells[0].source(), degree});
  state->is_affine = geometry.is_affine();
  if (cells.empty()) add_side(*state, geometry, std::nullopt, where);
  for (const Selector& cell : cells) add_side(*state, geometry, cell, where);
  return state;
}

}  // namespace
}  // namespace detail::fe

Tensor detail::QuadratureState::weighted(const Operand& integrand) const {
  const Location& where = line_of(integrand);
  const Tensor all = all_weights(), values = ones_like(all[0]) * integrand;
  Shape shape = values.shape();
  if (shape.empty()) return all * values;
  if (shape[0] != count) {
    refuse(where,
           "the integrand's first axis must run over the {} points of the quadrature, but it is "
           "{}; broadcast_to() repeats a value that is the same at all of them",
           count, in_words(values));
  }
  std::fill(shape.begin() + 1, shape.end(), 1);
  return reshape(all, shape) * values;
}

Quadrature::Quadrature(const Mesh& mesh, int degree, Location where)
    : state_{detail::fe::make_quadrature(mesh, {}, degree, where)} {}

Quadrature::Quadrature(const Mesh& mesh, const Boundary& faces, int degree, Location where)
    : state_{detail::fe::make_quadrature(mesh, {faces.cell}, degree, where)} {}

Quadrature::Quadrature(const Mesh& mesh, const Faces& faces, int degree, Location where)
    : state_{detail::fe::make_quadrature(mesh, {faces.left, faces.right}, degree, where)} {}

const Set& Quadrature::set() const { return state_->set; }
std::int64_t Quadrature::point_count() const { return state_->count; }
Tensor Quadrature::weights() const { return state_->all_weights(); }

Tensor Quadrature::points() const {
  if (!state_->is_affine) return state_->points;
  return state_->points + matmul(state_->rule_points, state_->edges);
}

Tensor Quadrature::normals(Location where) const {
  if (!state_->normals.has_value()) {
    detail::refuse(where, "a quadrature over cells has no normals; make one over faces");
  }
  return broadcast_to(state_->normals, {state_->count, state_->mesh.dimension()});
}

Tensor Quadrature::jacobians() const {
  const int dimension = state_->mesh.dimension();
  const Tensor inverses = reshape(state_->sides[0].inverse_jacobians, {-1, dimension, dimension});
  const auto row = [&](int i) { return inverses[{each, i % dimension}]; };
  const auto column = [&](int i) {
    if (dimension == 3) return cross(row(i + 1), row(i + 2));
    const Tensor other = row(i + 1);
    return stack({other[{each, 1}], -other[{each, 0}]}, -1);
  };
  std::vector<Tensor> columns;
  columns.reserve(dimension);
  for (int i = 0; i < dimension; ++i) {
    columns.push_back(column(i) / reshape(dot_along(row(i), column(i)), {-1, 1}));
  }
  return broadcast_to(stack(columns, -1), {state_->count, dimension, dimension});
}

Tensor Quadrature::integrate_each(const Operand& integrand) const {
  const detail::OnBehalfOf caller{detail::line_of(integrand)};
  return sum_along(state_->weighted(integrand), 0);
}

Tensor Quadrature::integrate(const Operand& integrand) const {
  return sum(integrate_each(integrand));
}

}  // namespace easier
