// How each shape is cut when its edges are halved.
#pragma once

#include <vector>

#include "mesh/geometry.hpp"

namespace easier::detail::mesh {

/// A node of a child is the middle of some of the parent's corners. Bit i stands for corner i.
using Middle = unsigned;

struct Cut {
  /// Those that are not corners of the parent.
  std::vector<Middle> new_nodes;
  /// With their corners in Gmsh's order.
  std::vector<Few<Middle>> children;
};

/// A tetrahedron's inside is cut along its shortest diagonal, so that shapes do not degrade.
const Cut& cut_of(const ShapeInfo& shape, const Few<Point>& corners);

}  // namespace easier::detail::mesh
