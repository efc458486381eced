// Basis functions at given points of a reference cell.
#pragma once

#include <array>
#include <vector>

namespace easier::detail::fe {

/// A node's position in steps along the axes, were the nodes evenly spaced.
using Lattice = std::array<int, 3>;

struct Table {
  /// By point and then by function.
  std::vector<double> values;
  std::vector<std::array<double, 3>> gradients;
};

/// The polynomials of a simplex that are 1 at one of the `nodes`, and 0 at the others.
Table simplex_basis(int dimension, int degree, const std::vector<Lattice>& lattice,
                    const std::vector<std::array<double, 3>>& nodes,
                    const std::vector<std::array<double, 3>>& points);

}  // namespace easier::detail::fe
