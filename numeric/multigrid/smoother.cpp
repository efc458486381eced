// l1-Jacobi (Baker, Falgout, Kolev and Yang 2011): each row is divided by the sum of its
// magnitudes. That bounds the eigenvalues without an estimate, and one bad cell slows only its own
// rows.
#include <algorithm>
#include <cmath>

#include "blocks.hpp"
#include "level.hpp"

namespace easier::detail::amg {
namespace {

constexpr double kMargin = 1.1;

/// By power iteration. The largest entry's growth is the same in any order, and soon shows an
/// eigenvector that lives on a few rows.
double largest_eigenvalue(const Level& level, const Numbers& weights) {
  constexpr int kIterations = 8;
  const Sparse& a = level.matrix;
  const comm::Communicator& ranks = a.rows.ranks();
  const Halo halo{a.columns};
  const std::int64_t length = std::int64_t{a.row_count()} * a.height;
  Numbers v(length), next(length);
  for (std::int64_t i = 0; i < length; ++i) {
    const std::uint64_t bits = scrambled(level.keys[i / a.height] * a.height + i % a.height);
    v[i] = static_cast<double>(bits) * 0x1p-63 - 1;
  }
  double estimate = 0;
  for (int iteration = 0; iteration < kIterations; ++iteration) {
    halo.fill(v, a.height);
    double largest = 0;
    with_size(a.height, [&](auto size) {
      std::vector<double> sum(size);
      for (std::int64_t row = 0; row < a.row_count(); ++row) {
        std::fill_n(sum.begin(), +size, 0);
        for (std::int64_t e = a.starts[row]; e < a.starts[row + 1]; ++e) {
          add_product(size, size, Fixed<1>{}, &a.values[e * size * size],
                      &v[std::int64_t{a.indices[e]} * size], sum.data());
        }
        set_product(size, size, Fixed<1>{}, &weights[row * size * size], sum.data(),
                    &next[row * size]);
      }
    });
    for (const double value : next) largest = std::max(largest, std::abs(value));
    largest = ranks.maximum(largest);
    if (!(largest > 0 && std::isfinite(largest))) break;
    for (std::int64_t i = 0; i < length; ++i) v[i] = next[i] / largest;
    estimate = largest;
  }
  return estimate;
}

}  // namespace

Scaling scaling_for_smoother(const Level& level) {
  const Sparse& a = level.matrix;
  const int area = a.area();
  Scaling scaling{Numbers(std::size_t{1} * a.row_count() * area)};
  scaling.inverses.resize(scaling.weights.size());
  Sparse null_space{a.rows, a.rows, a.height, a.width};
  std::vector<std::int64_t> null_rows;
  with_size(a.height, [&](auto size) {
    std::vector<double> projection(area), product(area);
    for (std::int64_t row = 0; row < a.row_count(); ++row) {
      const double* diagonal = &a.values[a.starts[row] * size * size];
      const double* magnitudes = &level.magnitudes[row * size];
      double* weight = &scaling.weights[row * size * size];
      double* inverse = &scaling.inverses[row * size * size];
      std::copy_n(diagonal, size * size, inverse);
      if (!invert_block(size, diagonal, magnitudes, weight, projection.data())) {
        null_rows.push_back(row);
        null_space.values.insert(null_space.values.end(), projection.begin(), projection.end());
        for (int k = 0; k < area; ++k) inverse[k] += magnitudes[k / size] * projection[k];
      }
      double bound = 1;
      for (std::int64_t e = a.starts[row] + 1; e < a.starts[row + 1]; ++e) {
        set_product(size, size, size, weight, &a.values[e * size * size], product.data());
        bound += norm_of(size * size, product.data()) * (size == 1 ? 1 : 1 / std::sqrt(+size));
      }
      for (int k = 0; k < size * size; ++k) weight[k] /= bound, inverse[k] *= bound;
    }
  });

  // The norms of blocks give neither a sure bound nor a close one.
  if (a.height > 1) {
    const double largest = kMargin * largest_eigenvalue(level, scaling.weights);
    for (std::size_t i = 0; largest > 0 && i < scaling.weights.size(); ++i) {
      scaling.weights[i] /= largest;
      scaling.inverses[i] *= largest;
    }
  }

  if (a.rows.ranks().any(!null_rows.empty())) {
    null_space.indices.assign(null_rows.begin(), null_rows.end());
    null_space.starts.assign(a.row_count() + 1, 0);
    for (const std::int64_t row : null_rows) null_space.starts[row + 1] = 1;
    std::partial_sum(null_space.starts.begin(), null_space.starts.end(), null_space.starts.begin());
    scaling.null_space = std::move(null_space);
  }
  return scaling;
}

}  // namespace easier::detail::amg
