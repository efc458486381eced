// One unknown for the nodes that meet across periodic faces.
#pragma once

#include "finite_elements/numbering.hpp"

namespace easier::detail::fe {

/// Collective. Of the unknowns that meet, the lowest stays. They are matched face by face, since in
/// a mesh of one or two cells to the period different edges have the same images of nodes.
void close_seams(const MeshState& state, const std::vector<Element>& elements,
                 const std::vector<std::int32_t>& kinds, Numbering& numbering);

}  // namespace easier::detail::fe
