// Numbers for the nodes of all cells, which do not depend on the ranks.
#pragma once

#include "finite_elements/geometry.hpp"

namespace easier::detail::fe {

struct Numbering {
  /// Of the unknowns of all ranks.
  Index count = 0;
  /// For each cell of this rank's slab, `width` unknowns. A smaller element repeats its last.
  std::vector<Index> unknowns;
  int width = 0;
  /// Marks one place among all ranks' for each unknown: that in the lowest cell.
  std::vector<bool> is_first;
};

/// Collective. Cell after cell. `kinds` has each cell's position among the `elements`.
Numbering number_apart(const MeshState& state, const std::vector<Element>& elements,
                       const std::vector<std::int32_t>& kinds);

/// Collective. Cells share the unknowns of their corners, edges and faces. Each node of the mesh is
/// followed by the unknowns of the edges, faces and cells of which it is the lowest corner.
Numbering number_together(const MeshState& state, const std::vector<Element>& elements,
                          const std::vector<std::int32_t>& kinds);

}  // namespace easier::detail::fe
