#pragma once

#include "mesh/share.hpp"

namespace easier::detail::mesh {

struct Nearest {
  /// 0 if the cell holds the point.
  double distance = HUGE_VAL;
  Index cell = kNone;
  auto operator<=>(const Nearest&) const = default;
};

/// Collective. For each of this rank's points the lowest cell that holds it, or else the nearest.
std::vector<Nearest> nearest_cells(const Communicator& ranks, const Share& share,
                                   const std::vector<Point>& points);

}  // namespace easier::detail::mesh
