#include "finite_elements/rules.hpp"

#include <cmath>
#include <utility>

namespace easier::detail::fe {
namespace {

using Real = long double;

/// Jacobi's polynomial for the weight (1 - x)^a (1 + x)^b.
Real jacobi_polynomial(int n, int a, int b, Real x) {
  Real before = 1, now = n == 0 ? 1 : ((a + b + 2) * x + a - b) / 2;
  for (int k = 2; k <= n; ++k) {
    const Real s = 2 * k + a + b;
    const Real next = (s - 1) * (s * (s - 2) * x + a * a - b * b) * now -
                      2 * (k + a - 1) * (k + b - 1) * s * before;
    before = std::exchange(now, next / (2 * k * (k + a + b) * (s - 2)));
  }
  return now;
}

/// By bisection, since each polynomial has one root between each two of the one before.
std::vector<Real> jacobi_roots(int n, int a, int b) {
  constexpr int halvings = 70;
  std::vector<Real> roots;
  for (int k = 1; k <= n; ++k) {
    roots.push_back(1);
    Real start = -1;
    for (Real& root : roots) {
      Real low = std::exchange(start, root);
      const bool rises = jacobi_polynomial(k, a, b, low) < 0;
      for (int i = 0; i < halvings; ++i) {
        const Real middle = (low + root) / 2;
        ((jacobi_polynomial(k, a, b, middle) < 0) == rises ? low : root) = middle;
      }
    }
  }
  return roots;
}

/// The n points and weights on [0, 1] for the weight (1 - x)^a.
std::vector<std::pair<Real, Real>> gauss_jacobi(int n, int a) {
  std::vector<std::pair<Real, Real>> rule;
  for (const Real x : jacobi_roots(n, a, 0)) {
    const Real slope = (n + a + 1) * jacobi_polynomial(n - 1, a + 1, 1, x) / 2;
    rule.emplace_back((1 + x) / 2, 1 / ((1 - x * x) * slope * slope));
  }
  return rule;
}

/// One point towards each corner, which halves the work of the commonest matrices.
Rule quadratic_simplex_rule(int dimension) {
  const double far = (1 - 1 / std::sqrt(dimension + 2.0)) / (dimension + 1);
  Rule rule;
  for (int corner = 0; corner <= dimension; ++corner) {
    Point& point = rule.points.emplace_back(Point{far, far, dimension == 3 ? far : 0});
    if (corner > 0) point[corner - 1] = 1 - dimension * far;
    rule.weights.push_back(dimension == 3 ? 1.0 / 24 : 1.0 / 6);
  }
  return rule;
}

}  // namespace

Rule quadrature_rule(int dimension, bool is_simplex, int degree) {
  if (is_simplex && dimension > 1 && degree == 2) return quadratic_simplex_rule(dimension);
  // A simplex is a cube that shrinks along each new axis, as in Stroud's conical product.
  Rule rule{{Point{}}, {1}};
  for (int axis = 0; axis < dimension; ++axis) {
    Rule wider;
    for (const auto& [x, weight] : gauss_jacobi(degree / 2 + 1, is_simplex ? axis : 0)) {
      for (std::size_t i = 0; i < rule.points.size(); ++i) {
        Point& point = wider.points.emplace_back(rule.points[i]);
        for (int j = 0; is_simplex && j < axis; ++j) point[j] *= static_cast<double>(1 - x);
        point[axis] = static_cast<double>(x);
        wider.weights.push_back(static_cast<double>(weight * rule.weights[i]));
      }
    }
    rule = std::move(wider);
  }
  return rule;
}

std::vector<double> lobatto_points(int degree) {
  if (degree == 0) return {0.5};
  std::vector<double> points{0};
  for (const Real x : jacobi_roots(degree - 1, 1, 1)) {
    points.push_back(static_cast<double>((1 + x) / 2));
  }
  points.push_back(1);
  return points;
}

}  // namespace easier::detail::fe
