#include <easier/finite_volumes/reconstruction.hpp>

#include "fields.hpp"

namespace easier {

using namespace detail::fv;
using detail::OnBehalfOf;

namespace {

/// A number for each side of each face.
struct SideNumbers {
  explicit SideNumbers(const FiniteVolumes& fv)
      : left{3 * element_index(fv.faces)},
        right{left + 1},
        outer{3 * element_index(fv.boundary) + 2} {}
  Tensor left, right, outer;
};

/// The numbers of each cell's sides, ascending. With them a cell holds the ways to all its faces,
/// and the limiter needs no second pass over those.
Tensor sides_of_cells(const FiniteVolumes& fv) {
  const std::int64_t corners = fv.mesh.corners(fv.cells).weight.shape()[0];
  const std::int64_t most = fv.mesh.dimension() == 2 || corners < 6 ? corners : corners / 2 + 2;
  const SideNumbers numbers{fv};
  const auto first_after = [](const Tensor& last, const Selector& cell, const Tensor& number) {
    return Reducer{cell, Reduce::min}(where(number > cell(last), number, INT64_MAX));
  };
  std::vector<Tensor> sides;
  Tensor last{fv.cells, std::int64_t{-1}};
  for (std::int64_t i = 0; i < most; ++i) {
    last = min(min(first_after(last, fv.faces.left, numbers.left),
                   first_after(last, fv.faces.right, numbers.right)),
               first_after(last, fv.boundary.cell, numbers.outer));
    sides.push_back(last);
  }
  return stack(sides);
}

Tensor smoothly_limited(const Tensor& room, const Tensor& change, const Operand& small2) {
  const Tensor shared = room * (room + change) + small2;
  return min((shared + room * change) / (shared + 2 * change * change), 1);
}

}  // namespace

Tensor barth_jespersen(const Tensor& room, const Tensor& change) {
  return min(room / max(change, change.dtype() == DType::float32 ? 1e-30 : 1e-100), 1);
}

Limiter venkatakrishnan(const Tensor& small2) {
  return [small2](const Tensor& room, const Tensor& change) {
    return smoothly_limited(room, change, small2);
  };
}

Limiter venkatakrishnan(double small2, Location at) {
  if (!(small2 > 0))
    detail::refuse(at, "venkatakrishnan() needs a positive number, not {}", small2);
  return [small2](const Tensor& room, const Tensor& change) {
    return smoothly_limited(room, change, small2);
  };
}

Reconstruction::Reconstruction(const FiniteVolumes& volumes)
    : Reconstruction{volumes, sides_of_cells(volumes), Reducer{volumes.faces.left, Reduce::max},
                     Reducer{volumes.faces.right, Reduce::max},
                     Reducer{volumes.boundary.cell, Reduce::max}} {}

Reconstruction Reconstruction::moved(const FiniteVolumes& volumes, Location at) const {
  if (!detail::is_on(sides_, volumes.cells)) detail::refuse(at, "the volumes are of another mesh");
  return {volumes, sides_, most_left_, most_right_, most_inside_};
}

Reconstruction::Reconstruction(const FiniteVolumes& volumes, const Tensor& sides, Reducer most_left,
                               Reducer most_right, Reducer most_inside)
    : volumes_{volumes},
      most_left_{std::move(most_left)},
      most_right_{std::move(most_right)},
      most_inside_{std::move(most_inside)},
      sides_{sides},
      weight_{fit_weight(volumes.faces.offset)} {
  const Faces& faces = volumes.faces;
  const Boundary& boundary = volumes.boundary;
  const SideNumbers numbers{volumes};
  const auto placed = [&](const Reducer& into, const Tensor& number, const Tensor& way) {
    return into(where(into.selector()(sides) == number, column(way), 0));
  };
  to_sides_ = placed(faces.into_left, numbers.left, volumes.from_left()) +
              placed(faces.into_right, numbers.right, volumes.from_right()) +
              placed(boundary.into_cell, numbers.outer, volumes.to_boundary());

  // A boundary face counts, since a triangle's exact fit to only two neighbours is unstable. The
  // small last term is for a sliver whose neighbours lie in one line.
  Tensor moments = into_both(faces, column(weight_) * faces.offset) +
                   boundary.into_cell(column(boundary.normal) * boundary.normal);
  for (int axis = 0; axis < volumes.mesh.dimension(); ++axis) moments[{axis, axis}] += 1e-6;
  inverse_moments_ = inverse(moments);
}

Tensor Reconstruction::slope(const Tensor& u, const Limiter& limiter, Location at) const {
  const OnBehalfOf caller{at};
  const Tensor difference = volumes_.difference(u), full = gradient(difference);
  return column(limit(difference, full, limiter)) * full;
}

Tensor Reconstruction::slope(const Tensor& u, const BoundaryConditions& conditions,
                             const Limiter& limiter, Location at) const {
  const OnBehalfOf caller{at};
  const Tensor full = volumes_.gradient(u, conditions);
  const Tensor beyond = volumes_.interpolate(u, conditions).boundary - volumes_.inside(u);
  const auto [rise, fall] = room(volumes_.difference(u));
  const Room with_boundary{max(rise, most_inside_(beyond)), max(fall, most_inside_(-beyond))};
  return column(kept(with_boundary, full, limiter)) * full;
}

Tensor Reconstruction::gradient(const Tensor& difference, Location at) const {
  const OnBehalfOf caller{at};
  require_on(volumes_.faces, difference, "the difference", at);
  return matmul(into_both(volumes_.faces, column(difference) * weight_), inverse_moments_);
}

Tensor Reconstruction::limit(const Tensor& difference, const Tensor& gradient,
                             const Limiter& limiter, Location at) const {
  const OnBehalfOf caller{at};
  require_on(volumes_.faces, difference, "the difference", at);
  const Room nearby = room(difference);
  require_field(volumes_.cells, nearby.rise, gradient, at);
  return kept(nearby, gradient, limiter);
}

Reconstruction::Room Reconstruction::room(const Tensor& difference) const {
  const Tensor for_right = seen_from_right(volumes_.faces, difference);
  return {max(max(most_left_(difference), most_right_(-for_right)), 0),
          max(max(most_left_(-difference), most_right_(for_right)), 0)};
}

Tensor Reconstruction::kept(const Room& room, const Tensor& gradient,
                            const Limiter& limiter) const {
  if (!limiter) detail::refuse(Location::current(), "the limiter is an empty function");
  const Tensor change = changes(gradient);
  return min(limiter(room.rise, max_along(change)), limiter(room.fall, -min_along(change)));
}

Tensor Reconstruction::changes(const Tensor& slope, Location at) const {
  const OnBehalfOf caller{at};
  require_on(volumes_.cells, slope, "the slope", at);
  return matmul(slope, to_sides_);
}

Tensor Reconstruction::most_nearby(const Tensor& u, Location at) const {
  const OnBehalfOf caller{at};
  const Tensor for_left = volumes_.right(u);
  const Tensor for_right = seen_from_right(volumes_.faces, volumes_.left(u));
  return max(u, max(most_left_(for_left), most_right_(for_right)));
}

}  // namespace easier
