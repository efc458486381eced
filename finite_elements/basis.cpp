#include <easier/finite_elements/basis.hpp>

#include "comm/shuffle.hpp"
#include "finite_elements/functions.hpp"
#include "finite_elements/support.hpp"
#include "runtime/in_slabs.hpp"

namespace easier {
namespace detail::fe {
namespace {

/// Collective.
Reducer reducer_of(const Space& space, const QuadratureState& quadrature) {
  if (!quadrature.sides[0].cell) return space.into_unknowns();
  const std::size_t sides = quadrature.sides.size();
  std::vector<Index> cells;
  for (std::size_t side = 0; side < sides; ++side) {
    const std::vector<Index> own = targets_of(*quadrature.sides[side].cell).widened();
    cells.resize(own.size() * sides);
    for (std::size_t i = 0; i < own.size(); ++i) cells[i * sides + side] = own[i];
  }
  const Selector& of_cell = space.unknowns();
  const Index width = shape_of(of_cell)[0];
  const comm::Route route{ranks_of(space), of_cell.source().size(), cells};
  return Reducer{{quadrature.set, space,
                  slabs(route.fetch(targets_of(of_cell).widened(), width),
                        {std::ssize(quadrature.sides) * width})}};
}

}  // namespace
}  // namespace detail::fe

namespace fe = detail::fe;
using detail::QuadratureState;

struct Basis::State {
  using Factors = std::array<double, 2>;

  /// What `part` gives for each side, times its factor, side by side along the axis of the
  /// unknowns.
  template <class Part>
  Tensor side_by_side(const Factors& factors, int axis, Part part) const {
    if (sides.size() == 1) return part(sides[0]);
    const auto scaled = [&](int i) {
      return factors[i] == 0 ? zeros_like(part(sides[1 - i])) : factors[i] * part(sides[i]);
    };
    return concat({scaled(0), scaled(1)}, axis);
  }

  /// The sum over the sides of `part` of a field's {k, c} values, times the factors.
  template <class Part>
  Tensor of_field(const Factors& factors, const Tensor& field, Location where, Part part) const {
    fe::require_field(into_unknowns.selector().target(), field, where);
    const Tensor local = into_unknowns.selector()(reshape(field, {-1}));
    if (sides.size() == 1) return std::invoke(part, sides[0], local);
    const Tensor halves = reshape(local, {2, -1, local.shape()[1]});
    const auto scaled = [&](int i) { return factors[i] * std::invoke(part, sides[i], halves[i]); };
    return factors[0] == 0 ? scaled(1) : factors[1] == 0 ? scaled(0) : scaled(0) + scaled(1);
  }

  Quadrature quadrature;
  std::vector<fe::Functions> sides;
  Reducer into_unknowns;
};

Basis::Basis(const Space& space, const Quadrature& quadrature, Location where) {
  const detail::OnBehalfOf caller{where};
  const QuadratureState& points = QuadratureState::of(quadrature);
  const detail::MeshState& mesh = detail::MeshState::of(space.mesh());
  fe::enter(mesh.runtime, "Basis()", where);
  if (&mesh != &detail::MeshState::of(points.mesh)) {
    detail::refuse(where, "a Basis needs a space and a quadrature of the same mesh");
  }
  std::vector<fe::Functions> sides;
  sides.reserve(points.sides.size());
  for (const QuadratureState::Side& side : points.sides) {
    sides.emplace_back(detail::SpaceState::of(space), points, side, where);
  }
  if (sides.size() == 1) factors_ = {1, 0};
  state_ = std::make_shared<const State>(
      State{quadrature, std::move(sides), fe::reducer_of(space, points)});
}

const Selector& Basis::unknowns() const { return state_->into_unknowns.selector(); }
const Reducer& Basis::into_unknowns() const { return state_->into_unknowns; }

Basis Basis::mixed(double of_left, double of_right, Location where) const {
  if (state_->sides.size() == 1) {
    detail::refuse(where, "this Basis is on \"{}\"; only one on interior faces has two sides",
                   state_->quadrature.set().name());
  }
  Basis basis = *this;
  basis.factors_ = {of_left, of_right};
  return basis;
}

Basis Basis::left(Location where) const { return mixed(1, 0, where); }
Basis Basis::right(Location where) const { return mixed(0, 1, where); }
Basis Basis::jump(Location where) const { return mixed(1, -1, where); }
Basis Basis::mean(Location where) const { return mixed(0.5, 0.5, where); }

const std::array<double, 2>& Basis::factors(Location where) const {
  if (factors_ != State::Factors{}) return factors_;
  detail::refuse(where,
                 "an interior face has two sides; take this Basis's left(), right(), jump() or "
                 "mean() first");
}

Tensor Basis::values(Location where) const {
  return state_->side_by_side(factors(where), 1, std::mem_fn(&fe::Functions::values));
}

Tensor Basis::gradients(Location where) const {
  return state_->side_by_side(factors(where), 1, std::mem_fn(&fe::Functions::gradients));
}

Tensor Basis::value(const Tensor& field, Location where) const {
  const detail::OnBehalfOf caller{where};
  const Tensor flat = state_->of_field(factors(where), field, where, &fe::Functions::value);
  return reshape(flat, fe::joined({-1}, field.shape()));
}

Tensor Basis::gradient(const Tensor& field, Location where) const {
  const detail::OnBehalfOf caller{where};
  const Tensor flat = state_->of_field(factors(where), field, where, &fe::Functions::gradient);
  return reshape(flat, fe::joined(fe::joined({-1}, field.shape()), flat.shape(), 2));
}

Tensor Basis::integrate(const Operand& integrand) const {
  const Location& where = detail::line_of(integrand);
  const detail::OnBehalfOf caller{where};
  const QuadratureState& points = QuadratureState::of(state_->quadrature);
  const Tensor weighted = points.weighted(integrand), flat = reshape(weighted, {points.count, -1});
  const Tensor local = state_->side_by_side(
      factors(where), 0, [&](const fe::Functions& side) { return side.test(flat); });
  return reshape(into_unknowns()(local), fe::joined({}, weighted.shape(), 1));
}

Tensor Basis::integrate_gradient(const Tensor& flux, Location where) const {
  const detail::OnBehalfOf caller{where};
  const QuadratureState& points = QuadratureState::of(state_->quadrature);
  const int dimension = points.mesh.dimension();
  const Shape shape = flux.has_value() ? flux.shape() : Shape{};
  if (shape.size() < 2 || shape[0] != points.count || shape.back() != dimension) {
    detail::refuse(where, "the flux must have the shape ({}, ..., {}), but is {}", points.count,
                   dimension, detail::in_words(flux));
  }
  const Tensor flat = reshape(points.weighted(flux), {points.count, -1, dimension});
  const Tensor local = state_->side_by_side(
      factors(where), 0, [&](const fe::Functions& side) { return side.test_gradient(flat); });
  return reshape(into_unknowns()(local), fe::joined({}, shape, 1, 1));
}

}  // namespace easier
