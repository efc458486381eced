// What a Quadrature names.
#pragma once

#include <optional>

#include <easier/elementwise.hpp>
#include <easier/finite_elements/quadrature.hpp>

#include "finite_elements/placement.hpp"

namespace easier::detail {

struct QuadratureState {
  /// The points as they lie in the cells, or in the cells on one side of the faces.
  struct Side {
    /// Absent for the cells themselves.
    std::optional<Selector> cell;
    /// For each placement, the kind of its cell and the points in the reference cell.
    std::vector<int> kinds;
    std::vector<std::vector<Point>> points;
    Tensor choice;
    /// {q, d, d}, or {d, d} if the cells are affine.
    Tensor inverse_jacobians;
  };

  static const QuadratureState& of(const Quadrature& quadrature) { return *quadrature.state_; }

  /// The integrand times the weights, in the shape {q, ...}.
  Tensor weighted(const Operand& integrand) const;
  Tensor all_weights() const { return is_affine ? weights * rule_weights : weights; }

  Mesh mesh;
  Set set;
  int degree = 0;
  std::int64_t count = 0;
  std::vector<Side> sides;

  /// Affine cells store each of these once and not for each point, and `points` has their origin.
  bool is_affine = false;
  Tensor points, weights, normals;
  /// For those, the images of the rule's axes, and the rule.
  Tensor edges, rule_points, rule_weights;
};

}  // namespace easier::detail
