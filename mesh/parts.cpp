// Makes the sets, maps and tensors of a mesh from the ranks' shares.
#include <fmt/ranges.h>

#include <easier/easier.hpp>

#include "mesh/state.hpp"

namespace easier {
namespace detail::mesh {
namespace {

/// The loader of one number for each item.
template <class Items, class Function>
Loader one_for_each(const Items& items, Function number) {
  std::vector<decltype(number(items[0]))> values;
  values.reserve(items.size());
  for (const auto& item : items) values.push_back(number(item));
  return slabs(values);
}

void append(std::vector<double>& values, const Point& point, int axes) {
  values.insert(values.end(), point.begin(), point.begin() + axes);
}

struct FaceGeometry {
  Tensor area, normal, centroid;
};

FaceGeometry face_geometry(const Share& share, const Set& set, const std::vector<Index>& sides) {
  const int axes = share.header.dimension;
  std::vector<double> areas, normals, centroids;
  areas.reserve(sides.size());
  normals.reserve(sides.size() * axes);
  centroids.reserve(sides.size() * axes);
  for (const Index side : sides) {
    const Few<Point> points = share.points(share.corners_of_side(side));
    const Point vector = face_vector(points);
    const double area = areas.emplace_back(length(vector));
    append(normals, area > 0 ? vector / area : Point{}, axes);
    append(centroids, face_centroid(points), axes);
  }
  return {{set, slabs(areas)}, {set, slabs(normals, {axes})}, {set, slabs(centroids, {axes})}};
}

Selector own_cell(const MeshState& state, const Set& set, const std::vector<Index>& sides) {
  const Share& share = state.share;
  return {set, state.cell_set, one_for_each(sides, [&](Index side) {
            return share.first_cell + side / share.stride();
          })};
}

/// Of the right cells as their left ones see them. Each holds nothing if no seam needs it.
struct FaceMotions {
  Tensor rotation, shift;
};

FaceMotions face_motions(const Share& share, const Set& set, const std::vector<Index>& sides) {
  const std::vector<Link>& links = share.header.links;
  if (std::ranges::none_of(links, &Link::is_joined)) return {};
  const bool rotates = std::ranges::any_of(
      links, [](const Link& link) { return link.is_joined && link.motion.rotates(); });
  const int axes = share.header.dimension;
  std::vector<double> rotations, shifts;
  shifts.reserve(sides.size() * axes);
  for (const Index side : sides) {
    Motion motion;
    if (const Seam* seam = share.seam(side)) {
      motion = seam->end == 0 ? links[seam->link].motion.inverse() : links[seam->link].motion;
    }
    append(shifts, motion.shift, axes);
    for (int i = 0; i < axes && rotates; ++i) append(rotations, motion.rows[i], axes);
  }
  return {rotates ? Tensor{set, slabs(rotations, {axes, axes})} : Tensor{},
          {set, slabs(shifts, {axes})}};
}

const Boundary& boundary_by(MeshState& state, const Names& names, bool has_any) {
  const std::pair key{state.find_names(true, names), has_any};
  if (!state.boundaries.contains(key)) {
    detail::enter_collective(state.runtime, "boundary()");
    const Share& share = state.share;
    const auto has = [&share, has_any, marks = state.marked(true, key.first)](Index side) {
      return share.is_boundary(side) && marks[side] == has_any;
    };
    const char* kind = has_any || names.empty() ? "boundary" : "boundary except";
    const Set set = state.add_part(
        fmt::format("{}{}{}", kind, names.empty() ? "" : " ", fmt::join(names, ", ")), true, has);
    const std::vector<Index> sides = state.members(true, has);
    const Selector cell = own_cell(state, set, sides);
    const auto [area, normal, centroid] = face_geometry(share, set, sides);
    state.boundaries.emplace(key, Boundary{set, cell, Reducer{cell}, area, normal, centroid});
  }
  return state.boundaries.at(key);
}

}  // namespace
}  // namespace detail::mesh

namespace dm = detail::mesh;
using detail::MeshState;

const Nodes& Mesh::nodes() const {
  if (state_->nodes) return *state_->nodes;
  detail::enter_collective(state_->runtime, "nodes()");
  const dm::Share& share = state_->share;
  const Set& set = state_->node_set;
  Nodes nodes{set,
              {set, slabs(state_->positions(dimension()), {dimension()})},
              {set, dm::one_for_each(share.nodes, [](const dm::Node& node) { return node.tag; })}};
  if (share.header.has_depth) {
    nodes.depth =
        Tensor{set, dm::one_for_each(share.nodes, [](const dm::Node& node) { return node.depth; })};
  }
  if (share.projector) {
    std::vector<double> degrees;
    for (const dm::Node& node : share.nodes) dm::append(degrees, node.position, 2);
    nodes.lonlat = Tensor{set, slabs(degrees, {2})};
  }
  return state_->nodes.emplace(std::move(nodes));
}

const Cells& Mesh::cells() const {
  if (state_->cells) return *state_->cells;
  detail::enter_collective(state_->runtime, "cells()");
  const dm::Share& share = state_->share;
  std::vector<double> volumes, centroids;
  volumes.reserve(share.cell_count());
  centroids.reserve(share.cell_count() * dimension());
  for (dm::Index cell = 0; cell < share.cell_count(); ++cell) {
    const dm::Few<int> places = share.corners_of_cell(cell);
    const auto [volume, centroid] = dm::measure(share.shape(places), share.points(places));
    volumes.push_back(volume);
    dm::append(centroids, centroid, dimension());
  }
  const Set& set = state_->cell_set;
  return state_->cells.emplace(
      Cells{set, {set, slabs(volumes)}, {set, slabs(centroids, {dimension()})}});
}

const Faces& Mesh::faces() const {
  if (state_->faces) return *state_->faces;
  detail::enter_collective(state_->runtime, "faces()");
  const dm::Share& share = state_->share;
  const auto has = [&share](dm::Index side) { return share.is_interior_face(side); };
  const Set set = state_->add_part("faces", true, has);
  const std::vector<dm::Index> sides = state_->members(true, has);
  const Selector left = dm::own_cell(*state_, set, sides);
  const Selector right{set, state_->cell_set,
                       dm::one_for_each(sides, [&](dm::Index side) { return share.across[side]; })};
  const auto [area, normal, centroid] = dm::face_geometry(share, set, sides);
  const auto [rotation, shift] = dm::face_motions(share, set, sides);
  // These operations wait until a program needs the offset, which takes no memory before.
  Tensor beyond = right(cells().centroid);
  if (rotation.has_value()) beyond = matmul(rotation, beyond);
  if (shift.has_value()) beyond += shift;
  return state_->faces.emplace(Faces{set, left, right, Reducer{left}, Reducer{right}, area, normal,
                                     centroid, beyond - left(cells().centroid), rotation});
}

const Boundary& Mesh::boundary() const { return boundary_except(std::vector<std::string>{}); }

const Boundary& Mesh::boundary(const Names& names) const {
  return dm::boundary_by(*state_, names, true);
}

const Boundary& Mesh::boundary_except(const Names& names) const {
  return dm::boundary_by(*state_, names, false);
}

const std::vector<Block>& Mesh::blocks() const {
  if (!state_->blocks.empty()) return state_->blocks;
  detail::enter_collective(state_->runtime, "blocks()");
  const dm::Share& share = state_->share;
  const Set& all = state_->cell_set;
  for (const dm::ShapeInfo& shape : dm::kShapes) {
    const auto has = [&share, &shape](dm::Index cell) {
      return &share.shape(share.corners_of_cell(cell)) == &shape;
    };
    const std::vector<dm::Index> cells = state_->members(false, has);
    const dm::Index count = state_->ranks.sum(std::ssize(cells));
    if (count == 0) continue;
    const Set set =
        count == all.size() ? all : state_->add_part(std::string{shape.plural}, false, has);
    const auto in_mesh = [&](dm::Index cell) { return share.first_cell + cell; };
    state_->blocks.push_back({set, shape.shape, {set, all, dm::one_for_each(cells, in_mesh)}});
  }
  return state_->blocks;
}

const Corners& Mesh::corners(const Set& set) const {
  MeshState::Part& part = state_->part_of(set);
  if (part.corners) return *part.corners;
  detail::enter_collective(state_->runtime, "corners()");
  const dm::Share& share = state_->share;
  const std::vector<dm::Index> members = state_->members(part.is_of_sides, part.has);
  const auto places_of = [&](dm::Index i) {
    return part.is_of_sides ? share.corners_of_side(i) : share.corners_of_cell(i);
  };
  std::vector<dm::Index> range{8, -dimension()};
  for (const dm::Index i : members) {
    const dm::Index count = places_of(i).size();
    range = {std::min(range[0], count), std::min(range[1], -count)};
  }
  range = state_->ranks.minima(range);
  const dm::Index width = -range[1];
  const bool is_mixed = range[0] < width;

  std::vector<dm::Index> nodes;
  std::vector<double> weights;
  nodes.reserve(members.size() * width);
  for (const dm::Index i : members) {
    const dm::Few<int> places = places_of(i);
    for (int k = 0; k < width; ++k) {
      nodes.push_back(share.near_nodes[places[std::min(k, places.size() - 1)]]);
      if (is_mixed) weights.push_back(k < places.size() ? 1.0 / places.size() : 0);
    }
  }
  const Selector gather{set, state_->node_set, slabs(nodes, {width})};
  const Tensor weight{
      set, is_mixed ? slabs(weights, {width}) : full(1 / static_cast<double>(width), {width})};
  return part.corners.emplace(Corners{gather, weight});
}

Tensor Corners::mean(const Operand& on_nodes) const {
  const Tensor values = (*this)(on_nodes);
  Shape shape(values.shape().size(), 1);
  shape[0] = values.shape()[0];
  // Relative to the first corner, so that the mean of equal values is that value.
  const Tensor first = cast(values[0], DType::float64);
  const Tensor result = first + sum_along(reshape(weight, shape) * (values - first), 0);
  return values.dtype() == DType::float32 ? cast(result, DType::float32) : result;
}

Tensor Mesh::is_in(const Set& set, const Names& names) const {
  if (set == state_->node_set) {
    detail::enter_collective(state_->runtime, "is_in()");
    return {set, slabs(state_->marked_nodes(names))};
  }
  const MeshState::Part& part = state_->part_of(set);
  const std::vector<bool> marks =
      state_->marked(part.is_of_sides, state_->find_names(part.is_of_sides, names));
  return {set, dm::one_for_each(state_->members(part.is_of_sides, part.has),
                                [&](dm::Index i) -> bool { return marks[i]; })};
}

}  // namespace easier
