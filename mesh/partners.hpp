// Pairs things that lie at the same place, wherever the ranks hold them.
#pragma once

#include "mesh/description.hpp"
#include "mesh/geometry.hpp"

namespace easier::detail::mesh {

/// A side or a node.
struct Placed {
  Point place{};
  /// In the mesh.
  Index number = kNone;
  Few<Index> nodes;
  Few<Point> points;
};

/// Collective. For each seeker the nearest of all ranks' `others` within `tolerance`, the lowest
/// among equals, or one whose number is kNone. `origin` is any point near them.
std::vector<Placed> find_partners(const Communicator& ranks, const std::vector<Placed>& seekers,
                                  const std::vector<Placed>& others, const Point& origin,
                                  double tolerance);

}  // namespace easier::detail::mesh
