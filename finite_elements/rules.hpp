// Points and weights on the reference cells: the unit simplices, square and cube. Only the four
// basic operations make them, so they have the same bits on every rank.
#pragma once

#include <vector>

#include <easier/mesh/mesh.hpp>

namespace easier::detail::fe {

struct Rule {
  std::vector<Point> points;
  std::vector<double> weights;
};

/// On a square or a cube it is the product of the rules of a line, with x running fastest.
Rule quadrature_rule(int dimension, bool is_simplex, int degree);

/// The degree + 1 Gauss-Lobatto points of [0, 1], or for degree 0 its middle.
std::vector<double> lobatto_points(int degree);

}  // namespace easier::detail::fe
