// Limited linear reconstruction, which makes an upwind scheme second order.
#pragma once

#include <functional>

#include <easier/finite_volumes/volumes.hpp>

namespace easier {

/// The part of a slope to keep, if it changes a value by `change` on the way to a face, and a
/// neighbour lies `room` further that way. Neither is negative.
using Limiter = std::function<Tensor(const Tensor& room, const Tensor& change)>;

/// Barth and Jespersen (1989): no new extremum.
Tensor barth_jespersen(const Tensor& room, const Tensor& change);

/// Venkatakrishnan (1993): smooth, so that a steady flow converges. It lets wiggles pass whose
/// square is below `small2`, which must be positive.
Limiter venkatakrishnan(const Tensor& small2);
Limiter venkatakrishnan(double small2, Location at = Location::current());

/// Slopes for FiniteVolumes::left(), right() and upwind(). Each component is limited by itself.
class Reconstruction {
 public:
  /// Collective. It asks the mesh for the corners of its cells.
  explicit Reconstruction(const FiniteVolumes& volumes);
  /// For another geometry of the same mesh. compile() can record it.
  Reconstruction moved(const FiniteVolumes& volumes, Location at = Location::current()) const;

  /// The limited gradient, as if a boundary face were a neighbour with the cell's own value.
  Tensor slope(const Tensor& u, const Limiter& limiter = barth_jespersen,
               Location at = Location::current()) const;
  /// The same with the boundary's values, in the gradient and among the neighbours.
  Tensor slope(const Tensor& u, const BoundaryConditions& conditions,
               const Limiter& limiter = barth_jespersen, Location at = Location::current()) const;

  // The steps of the first slope(), for a scheme that has a say in them. `difference` is on the
  // faces.

  Tensor gradient(const Tensor& difference, Location at = Location::current()) const;
  /// The part of each component's gradient that the limiter keeps.
  Tensor limit(const Tensor& difference, const Tensor& gradient, const Limiter& limiter,
               Location at = Location::current()) const;
  /// What a slope adds on the way to each of a cell's faces, along the last axis. It is 0 for those
  /// that a cell has fewer than others.
  Tensor changes(const Tensor& slope, Location at = Location::current()) const;

  /// The largest value of each cell and its neighbours.
  Tensor most_nearby(const Tensor& u, Location at = Location::current()) const;

 private:
  struct Room {
    Tensor rise, fall;
  };
  Reconstruction(const FiniteVolumes& volumes, const Tensor& sides, Reducer most_left,
                 Reducer most_right, Reducer most_inside);
  Room room(const Tensor& difference) const;
  Tensor kept(const Room& room, const Tensor& gradient, const Limiter& limiter) const;

  FiniteVolumes volumes_;
  Reducer most_left_, most_right_, most_inside_;
  Tensor sides_, to_sides_, inverse_moments_;  // On the cells.
  Tensor weight_;                              // On the faces.
};

}  // namespace easier
