// Joins pairs of boundaries. A link marks its sides with labels that have no name, so whatever
// carries labels, such as saving and refining, carries the link too.
#pragma once

#include "mesh/share.hpp"

namespace easier::detail::mesh {

/// Collective. Adds a link, to be joined, between the boundary sides that `marks` has for each end.
void add_link(const Communicator& ranks, Share& share, const PeriodicLink& link,
              const std::array<std::vector<bool>, 2>& marks);

/// Collective. Makes faces of the sides of all links that are to be joined.
void join_links(const Communicator& ranks, Share& share);

/// Collective. For each node of this rank's slab, the lowest that seams identify it with.
std::vector<Index> lowest_images(const Communicator& ranks, const Share& share);

}  // namespace easier::detail::mesh
