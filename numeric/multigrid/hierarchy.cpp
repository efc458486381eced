#include "hierarchy.hpp"

#include <algorithm>

#include "numeric/support.hpp"

namespace easier::detail::amg {
namespace {

/// A coarse level of so few rows of numbers is inverted.
constexpr std::int64_t kMostDense = 160;
/// Coarsening that keeps more than this part of the rows has stalled.
constexpr double kMostKept = 0.8;
/// The weight of the step that smooths the interpolation. It is above the textbook's 4/3 because
/// the l1 bound is above the largest eigenvalue, and lower again where convection could overshoot.
constexpr double kOmegaScalar = 1.65;
constexpr double kOmegaOtherwise = 1.5;

NearNull near_null_of(const MultigridOptions& options, const Linsys& matrix, const FineRows& rows) {
  const int size = matrix.has_blocks() ? static_cast<int>(matrix.diagonal().shape()[0]) : 1;
  if (options.near_null.has_value()) {
    const Shape shape = options.near_null.shape();
    const bool is_one = shape.size() == (matrix.has_blocks() ? 1 : 0);
    NearNull given{is_one ? 1 : static_cast<int>(shape.back()), rows.read(options.near_null)};
    // One scalar vector goes into the interpolation as it is.
    const double factor = unit_factor(largest(options.near_null).item(), DType::float64);
    for (double& value : given.values) value *= factor;
    return given;
  }
  NearNull constants{size, Numbers(rows.keys().size() * size * size, 0.0)};
  for (std::size_t block = 0; block < constants.values.size(); block += size * size) {
    for (int i = 0; i < size; ++i) constants.values[block + i * (size + 1)] = 1;
  }
  return constants;
}

Numbers each_transposed(Numbers blocks, int size) {
  for (std::size_t block = 0; block < blocks.size(); block += size * size) {
    for (int i = 0; i < size; ++i) {
      for (int j = 0; j < i; ++j)
        std::swap(blocks[block + i * size + j], blocks[block + j * size + i]);
    }
  }
  return blocks;
}

}  // namespace

Multigrid Hierarchy::make(const Linsys& matrix, const MultigridOptions& options,
                          const Location& where) {
  return {std::make_shared<Hierarchy>(matrix, options, where), where};
}

Hierarchy::Hierarchy(const Linsys& matrix, const MultigridOptions& options, const Location& where)
    : options_{options},
      grids_{matrix, options.precision},
      may_balance_{!options.near_null.has_value() &&
                   (!matrix.has_blocks() || matrix.diagonal().shape()[0] == 1)} {
  build(near_null_of(options, matrix, grids_.fine_rows()), where);
}

void Hierarchy::build(std::optional<NearNull> near_null, const Location& where) {
  std::optional<FineLevel> fine{std::in_place, matrix(), grids_.fine_rows(), where};
  sizes_.clear();
  ++version_;
  if (near_null) {
    grids_.cycle().is_symmetric = is_symmetric(fine->level);
    if (may_balance_) balance_ = find_balance(fine->level, cycle().is_symmetric);
  }
  if (balance_) apply(*balance_, fine->level);
  Scaling scaling = prepare(0, fine->level);
  grids_.set_fine_matrix(*fine, scaling, balance_);
  Level level = std::move(fine->level);
  fine.reset();
  const Numbering& none = grids_.fine_rows().numbering();

  for (std::size_t depth = 0; !cycle().grids[depth].inverse; ++depth) {
    if (near_null) coarsen(level, scaling, *near_null);
    std::optional<Sparse> half;
    if (depth < coarsenings_.size())
      half = multiply(level.matrix, coarsenings_[depth].interpolation);
    if (depth > 0) grids_.set_matrix(depth, std::move(level.matrix), scaling);
    level.matrix = {none, none};  // Its memory is needed.
    if (!half) return;

    const Coarsening& step = coarsenings_[depth];
    auto [coarse, restriction] =
        galerkin_product(*half, step.adjoint ? *step.adjoint : step.interpolation, level.keys,
                         std::move(level.magnitudes), step.coarse_keys);
    half.reset();
    level = std::move(coarse);
    Numbers inverses = std::move(scaling.inverses);
    scaling = prepare(depth + 1, level);
    Halo{restriction.columns}.fill(inverses, restriction.width * restriction.width);
    scale(restriction, scaling.weights, &inverses);
    grids_.set_restriction(depth, restriction);
    if (near_null) grids_.set_interpolation(depth, step.interpolation);
  }
}

Scaling Hierarchy::prepare(std::size_t depth, const Level& level) {
  const Sparse& a = level.matrix;
  sizes_.push_back({a.rows.total() * a.height, a.rows.ranks().sum(a.entry_count()) * a.area()});
  Scaling scaling;
  if (depth > 0 && sizes_.back().rows <= kMostDense) {
    DenseSolver solver = invert_level(level);
    grids_.set_inverse(depth, solver.inverse);
    scaling = std::move(solver.scaling);
  } else {
    scaling = scaling_for_smoother(level);
  }
  grids_.set_null_space(depth, scaling.null_space);
  return scaling;
}

void Hierarchy::coarsen(const Level& level, const Scaling& scaling, NearNull& near_null) {
  const Sparse& a = level.matrix;
  const Strength strength = measure_strength(a, near_null);

  // With convection the restriction is smoothed by the transpose (Sala and Tuminaro 2008), and the
  // aggregates follow the flow both ways.
  std::optional<Sparse> turned;
  if (!cycle().is_symmetric) put_diagonal_first(turned.emplace(transpose(a, level.keys)));
  const AggregationRules rules{.fills_gaps = !coarsenings_.empty(),
                               .most_on_one_rank = kMostDense / near_null.count};
  Aggregates aggregates = [&] {
    if (!turned) return aggregate(a, level.keys, strength, rules);
    const Sparse both = add(a, *turned);
    return aggregate(both, level.keys, measure_strength(both, near_null), rules);
  }();
  const std::int64_t kept = aggregates.coarse.total();
  if (kept == 0 || (kept > rules.most_on_one_rank && kept > kMostKept * a.rows.total())) return;

  CoarseBasis basis = choose_basis(level, near_null, aggregates);
  const double omega = !turned && a.height == 1 ? kOmegaScalar : kOmegaOtherwise;
  std::optional<Sparse> adjoint;
  if (turned) {
    adjoint = interpolation(*turned, measure_strength(*turned, near_null),
                            each_transposed(scaling.weights, a.height), near_null, aggregates,
                            basis, omega);
    turned.reset();
  }
  coarsenings_.push_back(
      {interpolation(a, strength, scaling.weights, std::move(near_null), aggregates, basis, omega),
       std::move(adjoint), std::move(aggregates.coarse_keys)});
  grids_.add_level(aggregates.coarse);
  near_null = std::move(basis.near_null);
}

}  // namespace easier::detail::amg
