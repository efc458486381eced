// What easier-mesh info prints.
#include <easier/easier.hpp>

#include "mesh/state.hpp"

namespace easier {
namespace detail::mesh {
namespace {

/// Collective. How many of the elements that `counts` accepts have each name. An element counts
/// once, through however many labels it has the name.
std::vector<Index> tally(const Communicator& ranks, Naming naming,
                         const std::vector<Labelled>& labels,
                         const std::function<bool(Index)>& counts) {
  std::ranges::sort(naming.labels);

  std::vector<Index> totals(naming.names.size()), last(naming.names.size(), kNone);
  for (const auto& [element, label] : labels) {
    if (!counts(element)) continue;
    for (const auto& pair :
         std::ranges::equal_range(naming.labels, label, {}, [](auto pair) { return pair[0]; })) {
      if (std::exchange(last[pair[1]], element) != element) ++totals[pair[1]];
    }
  }
  return ranks.sums(std::move(totals));
}

/// Without the characters that a terminal would obey.
std::string printable(std::string name) {
  std::ranges::replace_if(name, [](unsigned char c) { return c < ' ' || c == 127; }, '?');
  return name;
}

std::string cells_in_words(const Communicator& ranks, const Share& share) {
  std::vector<Index> counts(kShapes.size());
  for (Index cell = 0; cell < share.cell_count(); ++cell) {
    ++counts[static_cast<int>(share.shape(share.corners_of_cell(cell)).shape)];
  }
  counts = ranks.sums(std::move(counts));
  std::string text;
  for (std::size_t i = 0; i < counts.size(); ++i) {
    if (counts[i] == 0) continue;
    text += fmt::format("{}{} {}", text.empty() ? "" : ", ", counts[i],
                        counts[i] == 1 ? kShapes[i].name : kShapes[i].plural);
  }
  return text;
}

}  // namespace
}  // namespace detail::mesh

std::string Mesh::describe() const {
  using namespace detail::mesh;
  using detail::mesh::Index;
  detail::enter_collective(state_->runtime, "describe()");
  const Communicator& ranks = state_->ranks;
  const Share& share = state_->share;
  const Header& header = share.header;
  std::string text;
  const auto add = [&](std::string_view title, const std::string& value) {
    text += fmt::format("{:<10}{}\n", title, value);
  };

  add("format", header.format);
  add("nodes", fmt::format("{}{}", header.node_count,
                           header.listed_points == header.node_count
                               ? ""
                               : fmt::format(" corners among {} points", header.listed_points)));
  add("cells", cells_in_words(ranks, share));

  std::vector<bool> is_named(share.across.size());
  for (const Labelled& side : share.side_labels) {
    if (!is_link_label(side.label)) is_named[side.element] = true;
  }
  std::vector<Index> faces(3);
  for (Index side = 0; side < std::ssize(share.across); ++side) {
    if (share.is_interior_face(side)) ++faces[0];
    if (share.is_boundary(side)) ++faces[is_named[side] ? 1 : 2];
  }
  faces = ranks.sums(std::move(faces));
  add("faces", fmt::format("{} interior, {} on the boundary, of which {} without a name", faces[0],
                           faces[1] + faces[2], faces[2]));
  if (const Index seams = ranks.sum(std::ssize(share.seams)); seams > 0) {
    add("periodic", fmt::format("{} of the interior faces", seams / 2));
  }

  Bounds box, depths;
  for (const Node& node : share.nodes) {
    box.add(share.position(node.position));
    depths.add({node.depth});
  }
  box = overall(ranks, box);
  depths = overall(ranks, depths);
  for (int axis = 0; axis < header.dimension; ++axis) {
    add(std::array{"x", "y", "z"}[axis],
        fmt::format("{:.10g} to {:.10g}", box.lower[axis], box.upper[axis]));
  }
  if (header.has_depth) add("depth", fmt::format("{} to {}", depths.lower[0], depths.upper[0]));
  if (share.projector) {
    const Point middle = share.projector->middle();
    add("origin", fmt::format("longitude {:.10g}, latitude {:.10g}", middle[0], middle[1]));
  }

  const auto outer = tally(ranks, header.boundaries, share.side_labels,
                           [&](Index side) { return share.is_boundary(side); });
  const auto inner = tally(ranks, header.boundaries, share.side_labels,
                           [&](Index side) { return !share.is_boundary(side); });
  for (std::size_t i = 0; i < outer.size(); ++i) {
    add("boundary",
        fmt::format("\"{}\": {} faces{}", printable(header.boundaries.names[i]), outer[i],
                    inner[i] == 0 ? "" : fmt::format(", and {} interior", inner[i])));
  }
  const auto regions = tally(ranks, header.regions, share.cell_labels, [](Index) { return true; });
  for (std::size_t i = 0; i < regions.size(); ++i) {
    add("region", fmt::format("\"{}\": {} cells", printable(header.regions.names[i]), regions[i]));
  }
  return text + fmt::format("dim={} points={} cells={} boundary_faces={} measure={:.15g}\n",
                            header.dimension, header.listed_points, header.cell_count,
                            faces[1] + faces[2], sum(cells().volume).item());
}

}  // namespace easier
