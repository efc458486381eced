// A matrix whose rows or unknowns have been scaled, as by the volumes of cells, does not map the
// constant to nearly zero. The vector that it does is close to a power of its diagonal.
#include <algorithm>
#include <cmath>

#include "level.hpp"

namespace easier::detail::amg {
namespace {

/// With a smaller defect, the constant will do.
constexpr double kLeastDefect = 0.01;
constexpr int kSweeps = 15;

/// Calls `visit(row, x)` with (A v)_i / (a_ii v_i).
void for_each_excess(const Sparse& a, const Halo& halo, Numbers& v, auto visit) {
  halo.fill(v);
  for (LocalIndex row = 0; row < a.row_count(); ++row) {
    double sum = 0;
    for (std::int64_t e = a.starts[row]; e < a.starts[row + 1]; ++e) {
      sum += a.values[e] * v[a.indices[e]];
    }
    visit(row, sum / (a.values[a.starts[row]] * v[row]));
  }
}

/// Boundaries and masses make an excess positive, so only the negative ones count. Their mean is
/// summed in integers.
double defect_of(const Sparse& a, const Halo& halo, Numbers& v) {
  constexpr double kUnit = 0x1p-20;
  std::int64_t total = 0;
  for_each_excess(a, halo, v, [&](LocalIndex /*row*/, double excess) {
    total += static_cast<std::int64_t>((excess >= -1 ? std::max(-excess, 0.0) : 1) / kUnit);
  });
  return kUnit * a.rows.ranks().sum(total) / std::max<std::int64_t>(a.rows.total(), 1);
}

/// A positive vector that the matrix maps to nearly zero, if it is clearly better than the
/// constant.
std::optional<Numbers> smooth_vector(const Sparse& a) {
  const Halo halo{a.columns};
  Numbers best(a.row_count(), 1.0);
  const double of_constant = defect_of(a, halo, best);
  if (of_constant < kLeastDefect) return std::nullopt;

  double least = of_constant;
  for (const bool is_root : {true, false}) {
    Numbers v(a.row_count());
    for (LocalIndex row = 0; row < a.row_count(); ++row) {
      const double diagonal = std::abs(a.values[a.starts[row]]);
      v[row] = 1 / (is_root ? std::sqrt(diagonal) : diagonal);
    }
    if (const double defect = defect_of(a, halo, v); defect < least) {
      least = defect;
      best = std::move(v);
    }
  }
  // Jacobi steps, which may not change a sign.
  for (int sweep = 0; sweep < kSweeps; ++sweep) {
    Numbers next(a.row_count());
    for_each_excess(a, halo, best, [&](LocalIndex row, double excess) {
      next[row] = best[row] * std::clamp(1 - 2.0 / 3 * excess, 1.0 / 3, 3.0);
    });
    best = std::move(next);
  }
  if (!(defect_of(a, halo, best) < of_constant / 4)) return std::nullopt;

  best.resize(a.row_count());
  const double own = best.empty() ? 0 : std::ranges::max(best);
  const double largest = a.rows.ranks().maximum(own);
  for (double& value : best) value /= largest;
  return best;
}

}  // namespace

std::optional<Balance> find_balance(const Level& level, bool is_symmetric) {
  std::optional<Numbers> right = smooth_vector(level.matrix), left = right;
  if (!is_symmetric) {
    Sparse turned = transpose(level.matrix, level.keys);
    put_diagonal_first(turned);
    left = smooth_vector(turned);
  }
  if (!left && !right) return std::nullopt;
  const Numbers ones(level.matrix.row_count(), 1.0);
  return Balance{left.value_or(ones), right.value_or(ones)};
}

void apply(const Balance& balance, Level& level) {
  Numbers right = balance.right;
  Halo{level.matrix.columns}.fill(right);
  scale(level.matrix, balance.left, &right);
  for (LocalIndex row = 0; row < level.matrix.row_count(); ++row) {
    level.magnitudes[row] *= balance.left[row] * right[row];
  }
}

}  // namespace easier::detail::amg
