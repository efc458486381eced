#include "mesh/state.hpp"

#include <fmt/ranges.h>

#include <cstdio>

#include "comm/shuffle.hpp"
#include "mesh/periodic.hpp"
#include "mesh/sorting.hpp"
#include "support/text.hpp"

namespace easier::detail {
namespace {

/// What stands between the commas or, if there are none, between the spaces.
std::vector<std::string_view> listed_in(std::string_view text) {
  const char* separators = text.find(',') == std::string_view::npos ? " \t" : ",";
  std::vector<std::string_view> parts;
  while (!text.empty()) {
    const std::string_view part = text.substr(0, text.find_first_of(separators));
    if (!trimmed(part).empty()) parts.push_back(trimmed(part));
    text.remove_prefix(std::min(part.size() + 1, text.size()));
  }
  return parts;
}

std::vector<mesh::Index> positions_of(const Names& names, const std::vector<std::string>& known,
                                      const std::string& source, std::string_view kind) {
  const auto find = [&](std::string_view name) {
    const auto found = std::ranges::find(known, name);
    if (found != known.end() || std::ranges::count(known, lower_case(name), lower_case) != 1) {
      return found;
    }
    return std::ranges::find(known, lower_case(name), lower_case);
  };
  const auto is_known = [&](std::string_view name) { return find(name) != known.end(); };
  std::vector<mesh::Index> positions;
  for (const std::string& name : names) {
    // Only the mesh can tell the name "sea wall" from the list "north south".
    std::vector<std::string_view> parts{name};
    if (!is_known(name)) parts = listed_in(name);
    if (parts.empty() || !std::ranges::all_of(parts, is_known)) {
      throw Error(fmt::format("{} has no {} named \"{}\"; it has {}", source, kind, name,
                              names_in_words(known)));
    }
    for (const std::string_view part : parts) positions.push_back(find(part) - known.begin());
  }
  mesh::sort_distinct(positions);
  return positions;
}

/// Ascending: those that have a name whose position is wanted.
std::vector<mesh::Index> labels_with(const mesh::Naming& naming, const auto& is_wanted) {
  std::vector<mesh::Index> labels;
  for (const auto& [label, name] : naming.labels) {
    if (is_wanted(name)) labels.push_back(label);
  }
  std::ranges::sort(labels);
  return labels;
}

std::string in_words(const MeshOptions& options) {
  std::string text = fmt::format("{} {}", static_cast<int>(options.projection), options.periodic);
  for (const PeriodicLink& link : options.links) {
    text += fmt::format(" {} {} {} {} {} {} {} {}", link.source, link.target,
                        link.shift.has_value(), link.shift.value_or(Point{}), link.degrees,
                        link.axis, link.centre, link.tolerance);
  }
  return text;
}

/// Collective. Joins the links that are asked for.
void make_periodic(MeshState& state, const MeshOptions& options) {
  mesh::Share& share = state.share;
  mesh::Header& header = share.header;
  if (options.periodic) {
    if (!header.link_fault.empty()) throw Error(header.link_fault);
    for (mesh::Link& link : header.links) link.is_joined = true;
    if (header.links.empty()) {
      share.warnings.push_back(
          fmt::format("there are no periodic links to join{}",
                      header.format.starts_with("Gmsh 2")
                          ? "; in format 2, Gmsh may save only those of entities in physical groups"
                          : ""));
    }
  } else if (options.links.empty() &&
             (!header.link_fault.empty() ||
              !std::ranges::all_of(header.links, &mesh::Link::is_joined))) {
    share.warnings.emplace_back(
        "periodic links are not honoured unless they are asked for, by MeshOptions::periodic or "
        "--periodic: the faces that they join stay boundaries");
  }
  for (const PeriodicLink& link : options.links) {
    mesh::add_link(state.ranks, share, link,
                   {state.marked(true, state.find_names(true, link.source)),
                    state.marked(true, state.find_names(true, link.target))});
  }
  mesh::join_links(state.ranks, share);
}

}  // namespace

std::string names_in_words(const std::vector<std::string>& names) {
  constexpr std::size_t most_shown = 20;
  std::string list = names.empty() ? "none" : "";
  for (std::size_t i = 0; i < std::min(names.size(), most_shown); ++i) {
    list += fmt::format("{}\"{}\"", i == 0 ? "" : ", ", names[i]);
  }
  return names.size() > most_shown ? list + " and more" : list;
}

Mesh MeshState::make(Runtime& runtime, mesh::Description description, const MeshOptions& options,
                     const mesh::Share* parent) {
  const comm::Communicator& ranks = detail::ranks_of(runtime);
  if (!ranks.all_equal(in_words(options))) throw Error("every rank must pass the same MeshOptions");
  mesh::Share share = mesh::connect(ranks, std::move(description), options.projection,
                                    parent != nullptr ? parent->projector : std::nullopt);
  const Set nodes{runtime, "nodes", share.header.node_count};
  const Set cells{runtime, "cells", share.header.cell_count};
  auto state =
      std::make_shared<MeshState>(MeshState{runtime, ranks, std::move(share), nodes, cells});
  make_periodic(*state, options);
  if (parent != nullptr) state->share.warnings = parent->warnings;
  for (const std::string& warning : state->share.warnings) {
    if (ranks.rank() != 0 || parent != nullptr) break;
    fmt::print(stderr, "{}: warning: {}\n", state->share.header.source, warning);
  }
  state->parts.push_back(std::make_unique<Part>(Part{cells, false, [](Index) { return true; }}));
  return Mesh{std::move(state)};
}

std::vector<double> MeshState::positions(int axes) const {
  std::vector<double> values;
  values.reserve(share.nodes.size() * axes);
  for (const mesh::Node& node : share.nodes) {
    std::copy_n(share.position(node.position).begin(), axes, std::back_inserter(values));
  }
  return values;
}

std::vector<mesh::Index> MeshState::members(bool is_of_sides,
                                            const std::function<bool(Index)>& has) const {
  std::vector<Index> found;
  const Index count = is_of_sides ? std::ssize(share.across) : share.cell_count();
  for (Index i = 0; i < count; ++i) {
    if (has(i)) found.push_back(i);
  }
  return found;
}

Set MeshState::add_part(std::string name, bool is_of_sides, std::function<bool(Index)> has) {
  Set set{runtime, std::move(name), ranks.sum(std::ssize(members(is_of_sides, has)))};
  parts.push_back(std::make_unique<Part>(Part{set, is_of_sides, std::move(has)}));
  return set;
}

MeshState::Part& MeshState::part_of(const Set& set) {
  for (const std::unique_ptr<Part>& part : parts) {
    if (part->set == set) return *part;
  }
  throw Error(fmt::format("the set \"{}\" is not this mesh's cells, faces, a boundary or a block",
                          set.name()));
}

std::vector<bool> MeshState::marked(bool is_of_sides, const std::vector<Index>& names) const {
  const std::vector<Index> labels =
      labels_with(is_of_sides ? share.header.boundaries : share.header.regions,
                  [&](Index name) { return std::ranges::binary_search(names, name); });
  std::vector<bool> marks(is_of_sides ? std::ssize(share.across) : share.cell_count());
  const auto mark = [&](const std::vector<mesh::Labelled>& elements) {
    for (const auto& [element, label] : elements) {
      if (std::ranges::binary_search(labels, label)) marks[element] = true;
    }
  };
  mark(is_of_sides ? share.side_labels : share.cell_labels);
  if (is_of_sides) mark(share.seam_labels);
  return marks;
}

std::vector<mesh::Index> MeshState::find_names(bool is_of_sides, const Names& names) const {
  const auto& known = (is_of_sides ? share.header.boundaries : share.header.regions).names;
  return positions_of(names, known, share.header.source, is_of_sides ? "boundary" : "region");
}

std::vector<bool> MeshState::marked_nodes(const Names& names) const {
  const mesh::Header& header = share.header;
  std::vector<std::string> known;
  for (const mesh::Naming* naming : {&header.groups, &header.boundaries, &header.regions}) {
    known.insert(known.end(), naming->names.begin(), naming->names.end());
  }
  mesh::sort_distinct(known);
  const std::vector<Index> wanted =
      positions_of(names, known, header.source, "group, boundary or region");
  const auto labels_in = [&](const mesh::Naming& naming) {
    return labels_with(naming, [&](Index name) {
      return std::ranges::binary_search(
          wanted, std::ranges::lower_bound(known, naming.names[name]) - known.begin());
    });
  };

  std::vector<Index> found, labels = labels_in(header.groups);
  const auto add = [&](Index label, const auto& members) {
    if (!std::ranges::binary_search(labels, label)) return;
    found.insert(found.end(), members.begin(), members.end());
  };
  for (const auto& [ends, label] : share.group_edges) add(label, ends);
  labels = labels_in(header.boundaries);
  for (const auto& [side, label] : share.side_labels) {
    add(label, share.numbers(share.corners_of_side(side)));
  }
  labels = labels_in(header.regions);
  for (const auto& [cell, label] : share.cell_labels) {
    add(label, share.numbers(share.corners_of_cell(cell)));
  }
  const comm::Route to_slabs{ranks, header.node_count, mesh::Numbering{found}.distinct()};
  std::vector<bool> marks(share.nodes.size());
  for (const Index row : to_slabs.rows()) marks[row] = true;
  return marks;
}

}  // namespace easier::detail
