#include "mesh/formats/listing.hpp"

#include <utility>

#include "mesh/collapse.hpp"
#include "mesh/geometry.hpp"
#include "support/text.hpp"

namespace easier::detail::mesh {

void Listing::add_node(const Node& node, Index origin) {
  nodes_.push_back(node);
  node_origins_.push_back(origin);
}

void Listing::index_tags() {
  std::vector<Index> tags(nodes_.size());
  std::ranges::transform(nodes_, tags.begin(), &Node::tag);
  tags_ = Numbering{tags};
  if (tags == tags_.distinct()) return;
  tagged_.assign(tags_.distinct().size(), kNone);
  for (Index i = 0; i < node_count(); ++i) {
    Index& first = tagged_[tags_.place(tags[i])];
    if (first == kNone) first = i;
    if (nodes_[first].position == nodes_[i].position && nodes_[first].depth == nodes_[i].depth)
      continue;
    if (header.origin_unit != "line") {
      throw Error(fmt::format("{}: node {} is given twice, at two places", header.source, tags[i]));
    }
    header.fail(node_origins_[i], "node {} was given before, on line {}, at another place", tags[i],
                node_origins_[first]);
  }
}

Index Listing::find_tagged(Index tag) const {
  const Index place = tags_.place(tag);
  return place == kNone || tagged_.empty() ? place : tagged_[place];
}

Index Listing::node_tagged(Index tag, Index origin) const {
  const Index node = find_tagged(tag);
  if (node == kNone) header.fail(origin, "unknown node {}: the file does not list it", tag);
  return node;
}

void Listing::add_element(int dimension, std::span<const Index> corners, Index label,
                          Index origin) {
  Elements& all = elements_[dimension];
  Few<Index> nodes;
  for (const Index node : corners) nodes.push_back(node);
  if (dimension > 1 && has_repeats(nodes)) {
    nodes = as_simpler_shape(*find_shape(dimension, nodes.size()), nodes).value_or(nodes);
  }
  all.corners.insert(all.corners.end(), nodes.begin(), nodes.end());
  all.ends.push_back(std::ssize(all.corners));
  all.labels.push_back(label);
  all.origins.push_back(origin);
}

void Listing::curve_last(const ShapeInfo& shape, int order, std::span<const Index> nodes,
                         std::span<const Steps> steps) {
  Elements& all = elements_[shape.dimension];
  const Index last = all.size() - 1;
  Few<Index> corners;
  for (const Index node : all[last]) corners.push_back(node);
  if (distinct(corners).size() < shape.corners()) return;
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    all.curved.push_back({last, steps[i], std::uint8_t(order), nodes_[nodes[i]].position});
  }
}

void Listing::add_implied_edge(Index from, Index to, Index label) {
  implied_.push_back({{from, to, kNone, kNone}, label, 0, true});
}

void Listing::name(int dimension, Index label, const std::string& name) {
  Elements& all = elements_[dimension];
  const auto [entry, is_new] = all.name_places.try_emplace(name, std::ssize(all.naming.names));
  if (is_new) all.naming.names.push_back(name);
  all.naming.labels.push_back({label, entry->second});
}

Field& Listing::field(Field kind, Index step) {
  Field& field =
      fields_.try_emplace({!kind.is_on_nodes, kind.name, step, kind.time, kind.width}, kind)
          .first->second;
  field.is_integer = field.is_integer && kind.is_integer;
  return field;
}

void Listing::warn_of_high_order() {
  if (std::exchange(has_high_order_, true)) return;
  warn(
      "cells of higher order are taken as straight between their corners, except by "
      "finite elements and Mesh::curved(), which follow their curves");
}

void Listing::warn_of_ghosts() {
  warn(
      "the file is one part of a split mesh; its ghost cells, which other parts own, are left out");
}

void Listing::warn(std::string warning) {
  if (std::ranges::count(header.warnings, warning) == 0)
    header.warnings.push_back(std::move(warning));
}

/// A cell that is listed again, in any order of its corners, only adds its label to the first.
void Listing::take_cells(Elements cells, Description& mesh) {
  const int width = header.width;
  std::vector<Index> rows(cells.size() * width, kNone), number(cells.size());
  for (Index i = 0; i < cells.size(); ++i) {
    std::ranges::copy(cells[i], &rows[i * width]);
    sort_nodes({&rows[i * width], cells[i].size()});
  }
  for_equal_rows(rows, width, width, 0, node_count(), [&](std::span<const Index> same) {
    for (const Index i : same) number[i] = same[0];
  });

  std::erase_if(cells.curved,
                [&](const CurvedNode& node) { return number[node.cell] != node.cell; });

  std::ranges::fill(rows, kNone);
  mesh.origins.reserve(cells.size());
  for (Index i = 0; i < cells.size(); ++i) {
    if (number[i] == i) {
      number[i] = std::ssize(mesh.origins);
      std::ranges::copy(cells[i], &rows[number[i] * width]);
      mesh.origins.push_back(cells.origins[i]);
    } else {
      number[i] = number[number[i]];
    }
    if (cells.labels[i] != kNone) mesh.cell_labels.push_back({number[i], cells.labels[i]});
  }
  rows.resize(mesh.origins.size() * width);
  mesh.corners = std::move(rows);
  mesh.curved = std::move(cells.curved);
  for (CurvedNode& node : mesh.curved) node.cell = number[node.cell];
  for (auto& [key, field] : fields_) {
    if (field.is_on_nodes) continue;
    for (Index& row : field.rows) row = row % 4 == header.dimension ? number[row / 4] : kNone;
  }
}

/// Keeps the nodes that are corners of cells.
void Listing::take_nodes(Description& mesh) {
  const Numbering used{mesh.corners};
  for (Index& node : mesh.corners) node = used.place(node);
  for (ListedFace& face : mesh.faces) {
    const auto is_lost = [&](Index node) { return node != kNone && used.place(node) == kNone; };
    // No side has one node twice, so such a face is found to be none.
    const bool is_stray = std::ranges::any_of(face.nodes, is_lost);
    for (Index& node : face.nodes) node = is_stray ? 0 : used.place(node);
  }
  mesh.nodes.reserve(used.distinct().size());
  for (const Index node : used.distinct()) mesh.nodes.push_back(nodes_[node]);
  take_groups(used, mesh);
  for (auto& [key, field] : fields_) {
    if (!field.is_on_nodes) continue;
    for (Index& row : field.rows) row = used.place(row);
  }
}

void Listing::take_groups(const Numbering& used, Description& mesh) {
  Index strays = 0, first_stray = 0;
  std::map<std::string, Index> places;
  for (int dimension = 0; dimension < header.dimension - 1; ++dimension) {
    const Elements& all = elements_[dimension];
    for (const auto& [label, position] : all.naming.labels) {
      const auto [entry, is_new] =
          places.try_emplace(all.naming.names[position], std::ssize(places));
      if (is_new) header.groups.names.push_back(entry->first);
      header.groups.labels.push_back({label, entry->second});
    }
    for (Index i = 0; i < all.size(); ++i) {
      if (all.labels[i] == kNone) continue;
      const std::array ends{used.place(all[i].front()), used.place(all[i].back())};
      if (std::ranges::min(ends) != kNone) {
        mesh.group_edges.push_back({ends, all.labels[i]});
      } else if (strays++ == 0) {
        first_stray = all.origins[i];
      }
    }
  }
  if (strays == 0) return;
  warn(fmt::format(
      "points and curves of groups that are not on the corners of cells are left out ({} in all, "
      "the first at {} {}); embed them in the mesh",
      strays, header.origin_unit, first_stray));
}

/// Once their rows are numbers of the mesh.
void Listing::take_fields(Description& mesh) {
  std::vector<std::string> lost;
  for (auto& [key, field] : fields_) {
    const std::vector<Index> rows = std::exchange(field.rows, {});
    const std::vector<double> values = std::exchange(field.values, {});
    const Numbering kept{rows};
    if (kept.distinct().empty()) {
      lost.push_back(field.name);
      continue;
    }
    field.rows = kept.distinct();
    field.values.resize(field.rows.size() * field.width);
    for (std::size_t i = 0; i < rows.size(); ++i) {
      if (rows[i] == kNone) continue;
      std::copy_n(&values[i * field.width], field.width,
                  &field.values[kept.place(rows[i]) * field.width]);
    }
    mesh.fields.push_back(std::move(field));
  }
  if (lost.empty()) return;
  warn(fmt::format(
      "fields with no value on a cell or a corner are left out ({} in all, the first is {})",
      lost.size(), in_quotes(lost[0])));
}

void Listing::find_plane(const std::vector<Node>& nodes) {
  for (const Node& node : nodes) {
    if (is_measurable(node.position)) continue;
    throw Error(
        fmt::format("{}: node {} lies more than 1e50 from the origin", header.source, node.tag));
  }
  // Files in single precision are flat to no more than this.
  constexpr double tolerance = 1e-6;
  const auto farthest = [&](auto distance) {
    return *std::ranges::max_element(nodes, {},
                                     [&](const Node& n) { return distance(n.position); });
  };
  const Point a = nodes[0].position;
  const Point along = farthest([&](Point p) { return length(p - a); }).position - a;
  const double slack = tolerance * length(along);
  const auto height = [&](Point p) { return std::abs(p[2] - a[2]); };
  if (height(farthest(height).position) <= slack) return;

  Point normal =
      cross(along, farthest([&](Point p) { return length(cross(along, p - a)); }).position - a);
  if (length(normal) == 0) throw Error(header.source + ": all nodes lie on one line");
  normal = normal / length(normal);
  const auto gap = [&](Point p) { return std::abs(dot(p - a, normal)); };
  if (const Node worst = farthest(gap); gap(worst.position) > slack) {
    throw Error(fmt::format(
        "{}: the mesh is a curved surface (node {} lies {:.3g} off the plane of others), and only "
        "planes and volumes can be read; if it is the skin of a volume, mesh and save the volume",
        header.source, worst.tag, gap(worst.position)));
  }
  const Point axis = std::abs(normal[0]) > 0.9 ? Point{0, 1, 0} : Point{1, 0, 0};
  Point u = axis - dot(axis, normal) * normal;
  u = u / length(u);
  Point v = cross(normal, u);
  v = (v[0] + v[1] + v[2] < 0 ? -1 : 1) * v + Point{};
  plane_ = {u, v};
  warn(fmt::format(
      "the mesh's plane is not level, so x runs along ({:.3g}, {:.3g}, {:.3g}) and y along "
      "({:.3g}, {:.3g}, {:.3g})",
      u[0], u[1], u[2], v[0], v[1], v[2]));
}

Point Listing::flattened(const Point& point) const {
  if (plane_) return {dot(point, (*plane_)[0]), dot(point, (*plane_)[1]), 0};
  return {point[0], point[1], header.dimension == 2 ? 0 : point[2]};
}

void Listing::keep_links_of_faces() {
  std::erase_if(links, [&](const ListedLink& link) {
    if (link.dimension != header.dimension - 1) return true;
    if (header.link_fault.empty()) header.link_fault = link.fault;
    return link.nodes[0].empty() || !link.fault.empty();
  });
}

void Listing::take_links() {
  for (const ListedLink& link : links) {
    std::vector<std::array<Point, 2>> pairs;
    for (std::size_t i = 0; i < link.nodes[0].size() && link.are_pairs; ++i) {
      pairs.push_back({flattened(nodes_[link.nodes[0][i]].position),
                       flattened(nodes_[link.nodes[1][i]].position)});
    }
    // The file's matrix does not act on the coordinates of a tilted plane.
    Motion motion = link.motion && (!plane_ || pairs.empty()) ? *link.motion
                                                              : fit_motion(pairs, header.dimension);
    // Gmsh's rotations about z have its rounding errors in that direction.
    if (header.dimension == 2 && motion.is_rigid(3) && motion.rows[2][2] > 1 - 1e-12) {
      motion.rows[0][2] = motion.rows[1][2] = motion.shift[2] = 0;
      motion.rows[2] = {0, 0, 1};
    }
    if (!motion.is_rigid(header.dimension)) {
      header.link_fault = fmt::format("{}: the periodic link of {} is no rotation and shift",
                                      header.source, link.name);
      motion = {};
    }
    header.links.push_back({motion});
    header.link_names.push_back(link.name);
  }
}

Description Listing::finish() && {
  const int dimension = header.dimension = elements_[3].size() > 0 ? 3 : 2;
  Elements &cells = elements_[dimension], &faces = elements_[dimension - 1];
  if (cells.size() == 0) {
    throw Error(fmt::format("{}: the file has no cells in 2-D or 3-D{}", header.source,
                            header.format.starts_with("Gmsh")
                                ? "; once there are physical groups, Gmsh saves only their "
                                  "elements, so add a Physical Surface or Volume"
                                : ""));
  }
  header.regions = std::move(cells.naming);
  header.boundaries = std::move(faces.naming);
  for (Index i = 0; i < cells.size(); ++i) {
    header.width = std::max(header.width, static_cast<int>(cells[i].size()));
  }

  Description mesh;
  node_origins_ = std::vector<Index>();
  take_cells(std::exchange(cells, {}), mesh);
  mesh.faces = std::move(implied_);
  for (Index i = 0; i < faces.size(); ++i) {
    // On an axis, a face shrinks to a line or a point.
    Few<Index> nodes;
    for (const Index node : faces[i]) nodes.push_back(node);
    if (distinct(nodes).size() < dimension) continue;
    ListedFace& face =
        mesh.faces.emplace_back(ListedFace{.label = faces.labels[i], .origin = faces.origins[i]});
    std::ranges::copy(nodes, face.nodes.begin());
  }
  keep_links_of_faces();
  list_linked_sides(links, header, mesh);
  take_nodes(mesh);
  take_fields(mesh);
  if (dimension == 2) find_plane(mesh.nodes);
  for (Node& node : mesh.nodes) node.position = flattened(node.position);
  for (CurvedNode& node : mesh.curved) node.position = flattened(node.position);
  take_links();

  header.listed_points = tagged_.empty() ? node_count() : std::ssize(tagged_);
  header.node_count = std::ssize(mesh.nodes);
  header.cell_count = std::ssize(mesh.origins);
  mesh.header = std::move(header);
  return mesh;
}

}  // namespace easier::detail::mesh
