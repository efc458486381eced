// What easier-mesh info prints.
#include <easier/easier.hpp>

#include "mesh/places.hpp"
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

/// Collective. The labels of this rank's slab of nodes.
std::vector<Labelled> node_labels(const Communicator& ranks, const Share& share) {
  std::vector<Index> nodes, labels;
  for (const GroupEdge& edge : share.group_edges) {
    nodes.insert(nodes.end(), edge.nodes.begin(), edge.nodes.end());
    labels.insert(labels.end(), 2, edge.label);
  }
  std::vector<Labelled> found;
  for (const auto& [node, label] : to_rows(ranks, share.header.node_count, nodes, labels)) {
    found.push_back({node, label});
  }
  return found;
}

/// Collective. All but the times are those of the last step.
std::string field_in_words(const Communicator& ranks, const Header& header,
                           std::span<const Field> steps) {
  const Field& last = steps.back();
  const Index rows = ranks.sum(std::ssize(last.rows));
  const Index all = last.is_on_nodes ? header.node_count : header.cell_count;
  std::string text = fmt::format("\"{}\" on {}{}: {} {}{}", printable(last.name),
                                 rows == all ? "" : fmt::format("{} of the ", rows),
                                 last.is_on_nodes ? "nodes" : "cells", last.width,
                                 last.is_integer ? "integer" : "real", last.width == 1 ? "" : "s");
  if (steps.size() == 1) return text;
  return fmt::format("{}, {} steps from time {} to {}", text, steps.size(), steps[0].time,
                     last.time);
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
  const auto groups =
      tally(ranks, header.groups, node_labels(ranks, share), [](Index) { return true; });
  for (std::size_t i = 0; i < groups.size(); ++i) {
    add("group", fmt::format("\"{}\": {} nodes", printable(header.groups.names[i]), groups[i]));
  }
  for (auto first = share.fields.begin(); first != share.fields.end();) {
    const auto end = std::find_if(first, share.fields.end(), [&](const Field& other) {
      return other.name != first->name || other.is_on_nodes != first->is_on_nodes;
    });
    add("field", field_in_words(ranks, header, {first, end}));
    first = end;
  }
  return text + fmt::format("dim={} points={} cells={} boundary_faces={} measure={:.15g}\n",
                            header.dimension, header.listed_points, header.cell_count,
                            faces[1] + faces[2], sum(cells().volume).item());
}

}  // namespace easier
