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

/// Every rank has the header, and rank 0 writes it.
void add_header(const MeshState& state, Index version, Datasets& datasets) {
  const Header& header = state.share.header;
  const auto add_numbers = [&](const std::string& name, std::vector<Index> values,
                               const Shape& row = {}) {
    if (state.ranks.rank() != 0) values.clear();
    datasets.push_back(dataset_of_slabs(state.ranks, name, values, row));
  };
  add_numbers(kConvertedMark, {version});
  add_numbers("listed_points", {header.listed_points});
  datasets.push_back(dataset_of_texts(state.ranks, "warnings", header.warnings));
  for (const auto& [kind, naming] :
       {std::pair<std::string, const Naming&>{"boundary", header.boundaries},
        {"region", header.regions}}) {
    std::vector<Index> pairs;
    for (const auto& pair : naming.labels) pairs.insert(pairs.end(), pair.begin(), pair.end());
    datasets.push_back(dataset_of_texts(state.ranks, kind + "_names", naming.names));
    add_numbers(kind + "_labels", pairs, {2});
  }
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
  if (state.ranks.rank() != 0) rows.clear();
  datasets.push_back(dataset_of_slabs(state.ranks, "links", rows, {kLinkColumns}));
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
                        share.header.link_fault.empty();
  add_header(*state_, is_plain ? 2 : kConvertedVersion, datasets);
  add_nodes(*state_, datasets);
  add_elements(*state_, datasets);
  if (!is_plain) {
    add_links(*state_, datasets);
    add_curved_nodes(*state_, datasets);
  }
  detail::replace_hdf5(ranks, path, std::move(datasets), {});
}

}  // namespace easier
