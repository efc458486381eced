// One cell's basis functions at the points of a quadrature. A field's value is flattened to one
// axis, c. The axis e runs over the reference cell's coordinates, and d over the mesh's.
#pragma once

#include "finite_elements/quadrature_state.hpp"
#include "finite_elements/space_state.hpp"

namespace easier::detail::fe {

class Functions {
 public:
  /// Collective.
  Functions(const SpaceState& space, const QuadratureState& quadrature,
            const QuadratureState::Side& side, Location where);

  /// {q, k} and {q, k, d}.
  Tensor values() const;
  Tensor gradients() const;

  /// From {k, c} to {q, c}, and its transpose.
  Tensor value(const Tensor& local) const;
  Tensor test(const Tensor& integrand) const;

  /// From {k, c} to {q, c, d}, and its transpose.
  Tensor gradient(const Tensor& local) const;
  Tensor test_gradient(const Tensor& flux) const;

 private:
  Tensor reference_gradients() const;
  bool is_product() const { return line_values_.has_value(); }
  /// Sum factorisation: applies the line's values along each axis, but its slopes along one.
  Tensor along_lines(const Tensor& x, int slope_axis, bool is_transposed) const;

  int dimension_;
  Tensor choice_, inverse_jacobians_;
  /// For each placement.
  Tensor values_, gradients_;
  /// Only for whole quadrilaterals or hexahedra.
  Tensor line_values_, line_slopes_;
};

}  // namespace easier::detail::fe
