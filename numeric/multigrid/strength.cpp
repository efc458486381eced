#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <numeric>

#include "blocks.hpp"
#include "level.hpp"

namespace easier::detail::amg {
namespace {

/// A row whose other entries add up to less than this part of its diagonal needs no coarse level.
/// Dirichlet rows and penalties are such.
constexpr double kDominant = 0.2;

}  // namespace

Strength measure_strength(const Sparse& a, const NearNull& near_null) {
  const Halo halo{a.columns};
  const bool is_scalar = a.height == 1 && near_null.count == 1;
  Numbers smooth;
  if (is_scalar) halo.fill(smooth = near_null.values);

  Strength strength{LargeArray<float>(a.entry_count()), Numbers(a.row_count())};
  std::vector<double> couplings;
  for (LocalIndex row = 0; row < a.row_count(); ++row) {
    const std::int64_t first = a.starts[row], length = a.starts[row + 1] - first;
    if (length > std::ssize(couplings)) couplings.resize(length);
    double diagonal = 0, strongest = 0, total = 0;
    const auto measure = [&](auto coupling) {
      diagonal = std::abs(coupling(first));
      for (std::int64_t i = 1; i < length; ++i) {
        const double value = couplings[i] = coupling(first + i);
        strongest = std::max(strongest, value);
        total += std::abs(value);
      }
    };
    if (is_scalar) {
      // The energy that it takes to make the near-null vector jump between the two.
      const double factor = a.values[first] > 0 ? -smooth[row] : smooth[row];
      measure([&](std::int64_t e) { return factor * a.values[e] * smooth[a.indices[e]]; });
    } else {
      measure([&](std::int64_t e) { return norm_of(a.area(), a.block(e)); });
    }
    if (!(total > kDominant * diagonal)) strongest = 0;
    strength.strongest[row] = strongest;
    const double scale = strongest > 0 ? 1 / strongest : 0;
    strength.relative[first] = 0;
    for (std::int64_t i = 1; i < length; ++i) {
      strength.relative[first + i] = static_cast<float>(std::max(couplings[i] * scale, -1.0));
    }
  }
  halo.fill(strength.strongest);
  return strength;
}

bool is_symmetric(const Level& level) {
  // With random h from 0 to 1, the sum of a_ij h_i h_j (h_i - h_j) vanishes for a symmetric matrix.
  // It does so by chance for a few others in a thousand, so there are several such sums. Rows are
  // rounded to integers, which add exactly.
  constexpr int kSums = 4;
  constexpr float kUnit = 0x1p-34F, kMostAsymmetry = 1e-5F;
  constexpr float kCubedNoise = 0x1p-48F;  // Brings three factors of 16 bits below 1.
  struct End {
    double size;
    std::array<std::uint16_t, kSums> noise;
  };
  const Sparse& a = level.matrix;
  LargeArray<End> ends(a.row_count());
  // The sums see only the total of a block, so what couples its components is looked at here.
  bool has_skew_block = false;
  for (LocalIndex row = 0; row < a.row_count(); ++row) {
    double diagonal = norm_of(a.area(), a.block(a.starts[row])), others = 0;
    for (std::int64_t e = a.starts[row] + 1;
         e < a.starts[row + 1] && others <= kDominant * diagonal; ++e) {
      others += norm_of(a.area(), a.block(e));
    }
    const double* own = a.block(a.starts[row]);
    for (int i = 0; i < a.area(); ++i) {
      const double mirrored = own[i % a.height * a.height + i / a.height];
      has_skew_block |= std::abs(own[i] - mirrored) > kMostAsymmetry * diagonal;
    }
    const std::uint64_t bits = others > kDominant * diagonal ? scrambled(level.keys[row]) : 0;
    ends[row] = {diagonal, std::bit_cast<decltype(End::noise)>(bits)};
  }
  if (a.height > 1 && a.rows.ranks().any(has_skew_block)) return false;
  Halo{a.columns}.fill(ends);
  std::vector<std::int64_t> totals(kSums);
  with_size(a.height, [&](auto size) {
    for (LocalIndex row = 0; row < a.row_count(); ++row) {
      const End own = ends[row];
      std::array<float, kSums> sums{};
      for (std::int64_t e = a.starts[row] + 1; e < a.starts[row + 1]; ++e) {
        const End& other = ends[a.indices[e]];
        const double* block = &a.values[e * size * size];
        const double value = std::accumulate(block, block + size * size, 0.0);
        const auto part = static_cast<float>(std::clamp(value / (own.size + other.size), -1., 1.));
        for (int k = 0; k < kSums; ++k) {
          const float theirs = other.noise[k];
          sums[k] += part * theirs * (static_cast<float>(own.noise[k]) - theirs);
        }
      }
      for (int k = 0; k < kSums; ++k) {
        totals[k] += static_cast<std::int64_t>(sums[k] * own.noise[k] * (kCubedNoise / kUnit));
      }
    }
  });
  const double most = kMostAsymmetry / kUnit * std::sqrt(a.rows.total());
  return std::ranges::all_of(a.rows.ranks().sums(std::move(totals)),
                             [&](std::int64_t total) { return std::abs(total) <= most; });
}

}  // namespace easier::detail::amg
