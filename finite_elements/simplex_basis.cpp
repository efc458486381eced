// Lagrange's polynomials as sums of Bernstein's, whose Vandermonde matrix loses about one bit for
// each degree. Extended precision has those to spare.
#include <Eigen/LU>

#include "finite_elements/table.hpp"

namespace easier::detail::fe {
namespace {

using Real = long double;
using Matrix = Eigen::Matrix<Real, Eigen::Dynamic, Eigen::Dynamic>;
using Vector = Eigen::Matrix<Real, Eigen::Dynamic, 1>;

/// The product of x^n / n! over the barycentric coordinates, with 0 for a negative n.
Real bernstein(const std::array<int, 4>& powers, const std::array<double, 3>& point) {
  const std::array<Real, 4> x{point[0], point[1], point[2],
                              Real{1} - point[0] - point[1] - point[2]};
  Real product = 1;
  for (int i = 0; i < 4; ++i) {
    if (powers[i] < 0) return 0;
    for (int n = 1; n <= powers[i]; ++n) product *= x[i] / n;
  }
  return product;
}

/// All polynomials at a point, or with an `axis` that is not negative their derivatives along it.
Vector bernstein_at(int degree, const std::vector<Lattice>& lattice,
                    const std::array<double, 3>& point, int axis = -1) {
  Vector values(lattice.size());
  for (Eigen::Index i = 0; i < values.size(); ++i) {
    const auto [a, b, c] = lattice[i];
    std::array powers{a, b, c, degree - a - b - c}, others = powers;
    if (axis >= 0) --powers[axis], --others[3];
    values[i] = bernstein(powers, point) - (axis >= 0 ? bernstein(others, point) : 0);
  }
  return values;
}

}  // namespace

Table simplex_basis(int dimension, int degree, const std::vector<Lattice>& lattice,
                    const std::vector<std::array<double, 3>>& nodes,
                    const std::vector<std::array<double, 3>>& points) {
  const Eigen::Index count = std::ssize(nodes);
  Matrix vandermonde(count, count);
  for (Eigen::Index i = 0; i < count; ++i) {
    vandermonde.col(i) = bernstein_at(degree, lattice, nodes[i]);
  }
  // With one vector at a time this does not work in blocks, whose size would depend on the caches.
  const Eigen::FullPivLU<Matrix> factors{vandermonde};
  Table table;
  table.gradients.resize(points.size() * count);
  for (std::size_t q = 0; q < points.size(); ++q) {
    for (int axis = -1; axis < dimension; ++axis) {
      const Vector column = factors.solve(bernstein_at(degree, lattice, points[q], axis));
      for (Eigen::Index i = 0; i < count; ++i) {
        (axis < 0 ? table.values.emplace_back() : table.gradients[q * count + i][axis]) =
            static_cast<double>(column[i]);
      }
    }
  }
  return table;
}

}  // namespace easier::detail::fe
