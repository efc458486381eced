#include "finite_elements/functions.hpp"

#include "finite_elements/rules.hpp"
#include "finite_elements/tables.hpp"

namespace easier::detail::fe {
namespace {

constexpr int kNoSlope = -1;

}  // namespace

Functions::Functions(const SpaceState& space, const QuadratureState& quadrature,
                     const QuadratureState::Side& side, Location where)
    : dimension_{space.mesh.dimension()},
      choice_{side.choice},
      inverse_jacobians_{side.inverse_jacobians} {
  const int width = widest(space.elements);
  constexpr Index most = Index{1} << 24;
  const Index points = std::ssize(side.kinds) * quadrature.count;
  if (points * width * dimension_ > most) {
    refuse(where,
           "the gradients of {} basis functions at {} points need a table of more than {} numbers; "
           "lower the degree of the space or of the quadrature",
           width, points, most);
  }
  Table all;
  for (std::size_t i = 0; i < side.kinds.size(); ++i) {
    const Element& element = space.elements[side.kinds[i]];
    const Table table = element.tabulate(side.points[i]);
    append_rows(all.values, table.values, element.size(), width);
    append_rows(all.gradients, table.gradients, element.size(), width);
  }
  Runtime& runtime = MeshState::of(space.mesh).runtime;
  values_ = Tensor{runtime, array(all.values, {quadrature.count, width})};
  gradients_ = Tensor{
      runtime, array(flattened(all.gradients, dimension_), {quadrature.count, width, dimension_})};

  const Element& element = space.elements[0];
  if (side.cell || space.elements.size() > 1 || is_simplex(element.shape())) return;
  const Table line = line_basis(lobatto_points(element.degree()),
                                quadrature_rule(1, false, quadrature.degree).points);
  line_values_ = Tensor{runtime, array(line.values, {element.degree() + 1})};
  line_slopes_ = Tensor{runtime, array(flattened(line.gradients, 1), {element.degree() + 1})};
}

Tensor Functions::values() const { return chosen(values_, choice_); }
Tensor Functions::reference_gradients() const { return chosen(gradients_, choice_); }
Tensor Functions::gradients() const { return matmul(reference_gradients(), inverse_jacobians_); }

Tensor Functions::value(const Tensor& local) const {
  return is_product() ? along_lines(local, kNoSlope, false) : matmul(values(), local);
}

Tensor Functions::test(const Tensor& integrand) const {
  if (is_product()) return along_lines(integrand, kNoSlope, true);
  return einsum("qk,qc->kc", {values(), integrand});
}

Tensor Functions::gradient(const Tensor& local) const {
  if (!is_product()) {
    return matmul(einsum("qke,kc->qce", {reference_gradients(), local}), inverse_jacobians_);
  }
  std::vector<Tensor> slopes(dimension_);
  for (int axis = 0; axis < dimension_; ++axis) slopes[axis] = along_lines(local, axis, false);
  return matmul(stack(slopes, -1), inverse_jacobians_);
}

Tensor Functions::test_gradient(const Tensor& flux) const {
  const Tensor pulled = matmul(flux, transpose(inverse_jacobians_));
  if (!is_product()) return einsum("qke,qce->kc", {reference_gradients(), pulled});
  Tensor total = along_lines(pulled[{each, each, 0}], 0, true);
  for (int axis = 1; axis < dimension_; ++axis) {
    total += along_lines(pulled[{each, each, axis}], axis, true);
  }
  return total;
}

Tensor Functions::along_lines(const Tensor& x, int slope_axis, bool is_transposed) const {
  const std::int64_t components = x.shape()[1];
  const Shape grid(dimension_, line_values_.shape()[is_transposed ? 0 : 1]);
  std::vector<Tensor> steps{reshape(x, joined(grid, {components}))};
  const std::string before = dimension_ == 3 ? "zyxc" : "yxc";
  for (int axis = 0; axis < dimension_; ++axis) {
    std::string after = before;
    const char letter = std::exchange(after[dimension_ - 1 - axis], 'n');
    const std::string line = is_transposed ? std::string{letter, 'n'} : std::string{'n', letter};
    steps.push_back(einsum(fmt::format("{},{}->{}", line, before, after),
                           {axis == slope_axis ? line_slopes_ : line_values_, steps.back()}));
  }
  return reshape(steps.back(), {-1, components});
}

}  // namespace easier::detail::fe
