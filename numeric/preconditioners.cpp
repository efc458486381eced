#include <cmath>
#include <memory>

#include <easier/numeric/operators.hpp>

#include "runtime/core/tape.hpp"
#include "support.hpp"

namespace easier {
namespace {

constexpr int most_steps = 32;

Tensor inverse_of(const Tensor& diagonal, const char* call, const char* user, Location where) {
  detail::require_not_recording(call, where);
  if (!detail::is_real(diagonal) || diagonal.is_replicated()) {
    detail::refuse(where, "the diagonal must be a float64 or float32 tensor on a set, but is {}",
                   detail::in_words(diagonal));
  }
  const Set rows = diagonal.set();
  Tensor inverse = 1 / diagonal;
  const auto first_row = [&](const Tensor& flagged) {
    const Tensor index = easier::where(flagged, element_index(rows), rows.size());
    return min_along(reshape(min(index), {-1})).item<std::int64_t>();
  };
  const std::int64_t row = first_row(!isfinite(inverse) || !isfinite(diagonal));
  if (row < rows.size()) {
    detail::refuse(
        where,
        "the {} preconditioner divides by the diagonal, which is {} in row {} of {} (index {})",
        user, first_row(diagonal == 0) == row ? "zero" : "too small or not finite", row + 1,
        rows.size(), row);
  }
  return inverse;
}

/// The spectral radius of the matrix divided by its diagonal, by power iteration. In the norm that
/// the diagonal weights, a symmetric matrix stays symmetric and the estimate rises steadily.
double spectral_radius(const LinearOperator& matrix, const Tensor& diagonal,
                       const Tensor& inverse) {
  const detail::Tape::Pause pause;
  constexpr int iterations = 20;
  Tensor v = detail::noise_like(diagonal);
  Tensor factor = detail::largest(diagonal);
  factor = detail::unit_factor(factor.item(), diagonal.dtype());
  const auto length = [&] { return sqrt(dot(v, factor * abs(diagonal) * v)); };
  const Program step = compile([&] { v = inverse * matrix(v / length()); });
  for (int i = 0; i < iterations; ++i) step();
  return length().item();
}

}  // namespace

LinearOperator jacobi(const Tensor& diagonal, Location where) {
  const detail::OnBehalfOf caller{where};
  const auto inverse =
      std::make_shared<const Tensor>(inverse_of(diagonal, "jacobi()", "Jacobi", where));
  return [inverse, where](const Tensor& r) {
    const detail::OnBehalfOf maker{where};
    return *inverse * r;
  };
}

LinearOperator chebyshev(LinearOperator matrix, const Tensor& diagonal, int steps, Location where) {
  const detail::OnBehalfOf caller{where};
  if (!matrix) detail::refuse(where, "chebyshev() needs a matrix, but got an empty function");
  if (steps < 1 || steps > most_steps) {
    detail::refuse(where, "steps must be from 1 to {}, but is {}", most_steps, steps);
  }
  const Tensor inverse = inverse_of(diagonal, "chebyshev()", "Chebyshev", where);
  // Power iteration approaches from below. A unit diagonal has an eigenvalue of at least 1.
  const double top = 1.1 * std::max(1.0, spectral_radius(matrix, diagonal, inverse));
  // With the eigenvalues scaled into (0, 1], a changed matrix needs no new code.
  const auto weight = std::make_shared<const Tensor>(inverse / top);

  // A polynomial of degree k can damp eigenvalues down to about 1 / k^2.
  const double bottom = 1.0 / (4 * steps * steps);
  const double centre = (1 + bottom) / 2;
  const double radius = (1 - bottom) / 2;
  return [matrix = std::move(matrix), weight, steps, centre, radius, where](const Tensor& r) {
    const detail::OnBehalfOf maker{where};
    Tensor change = *weight * r * (1 / centre);
    Tensor z = change;
    double rho = radius / centre;
    for (int step = 1; step < steps; ++step) {
      const double next = 1 / (2 * centre / radius - rho);
      change = next * rho * change + 2 * next / radius * (*weight * (r - matrix(z)));
      z += change;
      rho = next;
    }
    return z;
  };
}

}  // namespace easier
