// From a file's pairs of periodic nodes to the links of a Description.
#pragma once

#include <optional>

#include "mesh/description.hpp"

namespace easier::detail::mesh {

struct ListedLink {
  std::string name;
  /// Of the entities that it joins. Only those of faces matter.
  Index dimension = 0;
  std::optional<Motion> motion;
  /// Of each end, by their positions among those listed.
  std::array<std::vector<Index>, 2> nodes;
  /// Whether each node of end 1 is the image of that of end 0.
  bool are_pairs = true;
  std::string fault;
};

/// The motion that takes the first point of each pair to the second, if any does.
Motion fit_motion(const std::vector<std::array<Point, 2>>& pairs, int dimension);

/// Lists each side whose corners all belong to one end of a link, with that end's label.
void list_linked_sides(const std::vector<ListedLink>& links, const Header& header,
                       Description& mesh);

}  // namespace easier::detail::mesh
