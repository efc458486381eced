// Where the elements of a quadrature's set lie in the cells of the mesh.
#pragma once

#include "finite_elements/geometry.hpp"

namespace easier::detail::fe {

/// A face as one of its cells has it, or a whole cell.
struct Placement {
  /// The cell's, as in Geometry.
  int kind = 0;
  /// The cell's corner at each of the face's. A whole cell has none.
  Few<int> ring;
};

struct Placed {
  /// Those that occur on any rank.
  std::vector<Placement> placements;
  /// For each element of this rank's slab, its cell and the position of its placement.
  std::vector<Index> cells;
  std::vector<std::int32_t> choices;
};

Placed place_cells(const Mesh& mesh, const Geometry& geometry);

/// Collective. One side of some faces, whose cells the Selector names.
Placed place_faces(const Mesh& mesh, const Geometry& geometry, const Selector& cell, bool is_right);

}  // namespace easier::detail::fe
