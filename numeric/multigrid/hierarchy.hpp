// Makes the levels on the host, one after another, and lets each go once the cycle has it.
#pragma once

#include <deque>

#include <easier/numeric/multigrid.hpp>

#include "grids.hpp"

namespace easier::detail::amg {

/// Every call but the accessors is collective.
class Hierarchy {
 public:
  static Multigrid make(const Linsys& matrix, const MultigridOptions& options,
                        const Location& where);
  static Hierarchy& of(const Multigrid& multigrid) { return *multigrid.hierarchy_; }

  Hierarchy(const Linsys& matrix, const MultigridOptions& options, const Location& where);

  /// Makes all numbers but those of the interpolation again.
  void update(const Location& where) { build(std::nullopt, where); }

  const Linsys& matrix() const { return grids_.matrix(); }
  const MultigridOptions& options() const { return options_; }
  const Cycle& cycle() const { return grids_.cycle(); }
  const std::vector<Multigrid::Level>& sizes() const { return sizes_; }
  /// Counts the updates.
  int version() const { return version_; }

 private:
  /// What an update keeps of the step from a level to the next.
  struct Coarsening {
    Sparse interpolation;
    /// The transposed restriction, if it is not the same.
    std::optional<Sparse> adjoint;
    std::vector<GlobalIndex> coarse_keys;
  };

  /// Without `near_null` it keeps the coarsenings that there are.
  void build(std::optional<NearNull> near_null, const Location& where);
  /// Chooses how a level is smoothed or solved.
  Scaling prepare(std::size_t depth, const Level& level);
  /// Adds a coarsening, unless that would gain nothing. `near_null` becomes the next level's.
  void coarsen(const Level& level, const Scaling& scaling, NearNull& near_null);

  MultigridOptions options_;
  Grids grids_;
  bool may_balance_;
  std::optional<Balance> balance_;
  std::deque<Coarsening> coarsenings_;
  std::vector<Multigrid::Level> sizes_;
  int version_ = 0;
};

}  // namespace easier::detail::amg
