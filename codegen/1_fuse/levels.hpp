// Which kernel each value would be in, for one choice of what to materialise.
#pragma once

#include <optional>
#include <vector>

#include "codegen/ir/plan.hpp"

namespace easier::codegen {

struct Place {
  int level = 0;
  Domain domain;
  /// If the value reads another from the same kernel: the loops that must run before that is known.
  std::optional<int> loops_before;
  /// Whether one that it reads there would otherwise stay in registers.
  bool is_beside_transient = false;
};

struct Levels {
  /// Per node, if it is materialised.
  std::vector<std::optional<Place>> places;
  /// Those that were given, and the values that join the kernel of their operands.
  std::vector<Materialise> materialised;
  /// Per node, materialised or not, a number for the earliest kernel that can compute it.
  std::vector<int> kernels;
  /// Per node, the level of that kernel.
  std::vector<int> earliest;
};

/// Places each materialised value as early as it can be, and a reducer where it is wanted.
Levels find_levels(const Graph& graph, const std::vector<Materialise>& materialised);

/// Materialises all arithmetic, each operation at a level of its own.
Levels unfused_levels(const Graph& graph, std::vector<Materialise> materialised);

}  // namespace easier::codegen
