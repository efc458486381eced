// Mesh::save. docs/formats.md describes the file.
#include <filesystem>

#include "mesh/formats/converted.hpp"
#include "mesh/formats/formats.hpp"
#include "mesh/state.hpp"
#include "runtime/io/hdf5.hpp"

namespace easier {
namespace detail::mesh {
namespace {

namespace fs = std::filesystem;

void require_replaceable(const std::string& path) {
  if (!fs::exists(path) || (fs::is_regular_file(path) && fs::is_empty(path))) return;
  if (!is_converted(path)) {
    throw Error(fmt::format("cannot write {}: it exists, and is not a converted mesh", path));
  }
}

using Datasets = std::vector<SavedDataset>;

/// Every rank has the values, and rank 0 writes them.
template <class T>
void add_once(const MeshState& state, const std::string& name, std::vector<T> values,
              const Shape& row, Datasets& datasets) {
  if (state.ranks.rank() != 0) values.clear();
  datasets.push_back(dataset_of_slabs(state.ranks, name, values, row));
}

void add_naming(const MeshState& state, const std::string& kind, const Naming& naming,
                Datasets& datasets) {
  std::vector<Index> pairs;
  for (const auto& pair : naming.labels) pairs.insert(pairs.end(), pair.begin(), pair.end());
  datasets.push_back(dataset_of_texts(state.ranks, kind + "_names", naming.names));
  add_once(state, kind + "_labels", pairs, {2}, datasets);
}

void add_header(const MeshState& state, Index version, Datasets& datasets) {
  const Header& header = state.share.header;
  add_once(state, kConvertedMark, std::vector{version}, {}, datasets);
  add_once(state, "listed_points", std::vector{header.listed_points}, {}, datasets);
  datasets.push_back(dataset_of_texts(state.ranks, "warnings", header.warnings));
  add_naming(state, "boundary", header.boundaries, datasets);
  add_naming(state, "region", header.regions, datasets);
}

void add_nodes(const MeshState& state, Datasets& datasets) {
  const Header& header = state.share.header;
  std::vector<double> points, depths;
  std::vector<Index> tags;
  for (const Node& node : state.share.nodes) {
    std::copy_n(node.position.begin(), header.dimension, std::back_inserter(points));
    tags.push_back(node.tag);
    if (header.has_depth) depths.push_back(node.depth);
  }
  datasets.push_back(dataset_of_slabs(state.ranks, "points", points, {header.dimension}));
  datasets.push_back(dataset_of_slabs(state.ranks, "tags", tags));
  if (header.has_depth) datasets.push_back(dataset_of_slabs(state.ranks, "depth", depths));
}

void add_elements(const MeshState& state, Datasets& datasets) {
  const Share& share = state.share;
  std::vector<Index> rows;
  rows.reserve(share.corners.size());
  for (const int place : share.corners) rows.push_back(place < 0 ? kNone : share.near_nodes[place]);
  datasets.push_back(dataset_of_slabs(state.ranks, "cells", rows, {share.header.width}));

  rows.clear();
  for (const auto& [cell, label] : share.cell_labels)
    rows.insert(rows.end(), {share.first_cell + cell, label});
  datasets.push_back(dataset_of_slabs(state.ranks, "labelled_cells", rows, {2}));

  rows.clear();
  for (const auto& [side, label] : share.side_labels) {
    const Few<int> places = share.corners_of_side(side);
    for (int i = 0; i < 4; ++i)
      rows.push_back(i < places.size() ? share.near_nodes[places[i]] : kNone);
    rows.push_back(label);
  }
  datasets.push_back(dataset_of_slabs(state.ranks, "labelled_faces", rows, {5}));
}

void add_links(const MeshState& state, Datasets& datasets) {
  const Header& header = state.share.header;
  std::vector<double> rows;
  for (const Link& link : header.links) {
    for (const Point& row : link.motion.rows) rows.insert(rows.end(), row.begin(), row.end());
    rows.insert(rows.end(), link.motion.shift.begin(), link.motion.shift.end());
    rows.push_back(link.tolerance);
  }
  add_once(state, "links", rows, {kLinkColumns}, datasets);
  datasets.push_back(dataset_of_texts(state.ranks, "link_names", header.link_names));
  datasets.push_back(dataset_of_texts(state.ranks, "link_fault", {header.link_fault}));
}

void add_curved_nodes(const MeshState& state, Datasets& datasets) {
  const Share& share = state.share;
  const int axes = share.header.dimension;
  std::vector<Index> rows;
  std::vector<double> points;
  for (const auto& [cell, steps, order, position] : share.curved) {
    rows.insert(rows.end(), {share.first_cell + cell, order});
    rows.insert(rows.end(), steps.begin(), steps.begin() + axes);
    points.insert(points.end(), position.begin(), position.begin() + axes);
  }
  datasets.push_back(dataset_of_slabs(state.ranks, "curved_nodes", rows, {2 + axes}));
  datasets.push_back(dataset_of_slabs(state.ranks, "curved_points", points, {axes}));
}

void add_groups(const MeshState& state, Datasets& datasets) {
  add_naming(state, "group", state.share.header.groups, datasets);
  std::vector<Index> rows;
  for (const auto& [ends, label] : state.share.group_edges) {
    rows.insert(rows.end(), {ends[0], ends[1], label});
  }
  datasets.push_back(dataset_of_slabs(state.ranks, "labelled_edges", rows, {3}));
}

void add_field_steps(const MeshState& state, Datasets& datasets) {
  std::vector<std::string> names;
  std::vector<Index> kinds;
  std::vector<double> times;
  for (const Field& field : state.share.fields) {
    const std::string stem = fmt::format("field_{}_", names.size());
    datasets.push_back(dataset_of_slabs(state.ranks, stem + "rows", field.rows));
    datasets.push_back(dataset_of_slabs(state.ranks, stem + "values", field.values, {field.width}));
    names.push_back(field.name);
    kinds.insert(kinds.end(), {Index{field.is_on_nodes}, Index{field.is_integer}});
    times.push_back(field.time);
  }
  datasets.push_back(dataset_of_texts(state.ranks, "field_names", names));
  add_once(state, "field_kinds", kinds, {2}, datasets);
  add_once(state, "field_times", times, {}, datasets);
}

}  // namespace
}  // namespace detail::mesh

void Mesh::save(const std::string& path) const {
  using namespace detail::mesh;
  detail::enter_collective(state_->runtime, "save()");
  const Communicator& ranks = state_->ranks;
  agree(ranks, [&] {
    if (ranks.rank() == 0) require_replaceable(path);
  });
  check_can_save(state_->runtime, path);

  Datasets datasets;
  const Share& share = state_->share;
  const bool is_plain = !ranks.any(!share.curved.empty()) && share.header.links.empty() &&
                        share.header.link_fault.empty() && share.header.groups.names.empty() &&
                        share.fields.empty();
  add_header(*state_, is_plain ? 2 : kConvertedVersion, datasets);
  add_nodes(*state_, datasets);
  add_elements(*state_, datasets);
  if (!is_plain) {
    add_links(*state_, datasets);
    add_curved_nodes(*state_, datasets);
    add_groups(*state_, datasets);
    add_field_steps(*state_, datasets);
  }
  detail::replace_hdf5(ranks, path, std::move(datasets), {});
}

}  // namespace easier
