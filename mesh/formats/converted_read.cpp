// Any program may have written the file, so nothing in it is trusted.
#include "mesh/cell_map.hpp"
#include "mesh/formats/converted.hpp"
#include "mesh/formats/formats.hpp"
#include "mesh/formats/hdf5_file.hpp"
#include "mesh/shapes.hpp"
#include "runtime/io/handle.hpp"

namespace easier::detail::mesh {
namespace {

Index read_number(const Hdf5File& file, const std::string& name) {
  if (file.extent(name, 1, 1).rows != 1) file.fail(name, "must be one number");
  return file.integers(name, {0, 1})[0];
}

void require_below(const Hdf5File& file, const char* name, Index row, Index value, Index count,
                   const char* things) {
  if (value >= 0 && value < count) return;
  file.fail(fmt::format("{}[{}]", name, row),
            fmt::format("holds {}, but there are {} {}, numbered from 0", value, count, things));
}

/// Checks a row of nodes that is filled up with kNone, and returns how many it has.
int count_nodes(const Hdf5File& file, const char* name, Index row, std::span<const Index> nodes,
                const Header& header) {
  while (!nodes.empty() && nodes.back() == kNone) nodes = nodes.first(nodes.size() - 1);
  for (const Index node : nodes) require_below(file, name, row, node, header.node_count, "points");
  return static_cast<int>(nodes.size());
}

Naming read_naming(const Hdf5File& file, const std::string& kind) {
  Naming naming{file.strings(kind + "_names")};
  const std::string name = kind + "_labels";
  const std::vector<Index> pairs = file.integers(name, {0, file.extent(name, 2, 2).rows});
  for (Index i = 0; i < std::ssize(pairs); i += 2) {
    require_below(file, name.c_str(), i / 2, pairs[i + 1], std::ssize(naming.names), "names");
    naming.labels.push_back({pairs[i], pairs[i + 1]});
  }
  return naming;
}

void read_nodes(const Hdf5File& file, const Communicator& ranks, Description& mesh) {
  Header& header = mesh.header;
  const auto [count, axes] = file.extent("points", 2, 3);
  header.node_count = count;
  header.dimension = axes;
  header.has_depth = file.has("depth");
  for (const char* name : {"tags", header.has_depth ? "depth" : "tags"}) {
    if (file.extent(name, 1, 1).rows != count) file.fail(name, "must have a row for each point");
  }
  const Slab slab = Slabs{ranks, count}.own();
  const std::vector<double> points = file.reals("points", slab);
  const std::vector<double> depths =
      header.has_depth ? file.reals("depth", slab) : std::vector<double>();
  const std::vector<Index> tags = file.integers("tags", slab);
  mesh.nodes.resize(slab.size());
  for (Index i = 0; i < slab.size(); ++i) {
    mesh.nodes[i] = {{}, header.has_depth ? depths[i] : 0, tags[i]};
    std::copy_n(&points[i * axes], axes, mesh.nodes[i].position.begin());
  }
}

void read_cells(const Hdf5File& file, const Communicator& ranks, Description& mesh) {
  Header& header = mesh.header;
  const auto [count, width] = file.extent("cells", 3, header.dimension == 2 ? 4 : 8);
  if (count == 0) file.fail("cells", "is empty");
  header.cell_count = count;
  header.width = width;
  const Slab slab = Slabs{ranks, count}.own();
  mesh.corners = file.integers("cells", slab);
  for (Index i = 0; i < slab.size(); ++i) {
    const int corners = count_nodes(file, "cells", slab.first + i,
                                    std::span{mesh.corners}.subspan(i * width, width), header);
    if (find_shape(header.dimension, corners) != nullptr) continue;
    header.fail(slab.first + i, "no cell in {}-D has {} corners", header.dimension, corners);
  }

  const Slab labelled = Slabs{ranks, file.extent("labelled_cells", 2, 2).rows}.own();
  const std::vector<Index> pairs = file.integers("labelled_cells", labelled);
  mesh.cell_labels.reserve(labelled.size());
  for (Index i = 0; i < labelled.size(); ++i) {
    require_below(file, "labelled_cells", labelled.first + i, pairs[2 * i], count, "cells");
    mesh.cell_labels.push_back({pairs[2 * i], pairs[2 * i + 1]});
  }
}

void read_faces(const Hdf5File& file, const Communicator& ranks, Description& mesh) {
  const Slab slab = Slabs{ranks, file.extent("labelled_faces", 5, 5).rows}.own();
  const std::vector<Index> rows = file.integers("labelled_faces", slab);
  for (Index i = 0; i < slab.size(); ++i) {
    ListedFace& face =
        mesh.faces.emplace_back(ListedFace{.label = rows[5 * i + 4], .origin = slab.first + i});
    std::copy_n(&rows[5 * i], 4, face.nodes.begin());
    if (is_link_label(face.label)) {
      require_below(file, "labelled_faces", face.origin, link_of(face.label),
                    std::ssize(mesh.header.links), "links");
    }
    if (count_nodes(file, "labelled_faces", face.origin, face.nodes, mesh.header) >= 2) continue;
    file.fail(fmt::format("labelled_faces[{}]", face.origin), "has fewer than two nodes");
  }
}

void read_links(const Hdf5File& file, Header& header) {
  const Index count = file.extent("links", kLinkColumns, kLinkColumns).rows;
  header.link_names = file.strings("link_names");
  if (std::ssize(header.link_names) != count) file.fail("link_names", "must name each link");
  for (const std::string& fault : file.strings("link_fault")) header.link_fault += fault;
  const std::vector<double> rows = file.reals("links", {0, count});
  for (Index i = 0; i < count; ++i) {
    const double* row = &rows[i * kLinkColumns];
    const auto point = [&](int first) { return Point{row[first], row[first + 1], row[first + 2]}; };
    header.links.push_back({{{point(0), point(3), point(6)}, point(9)}, row[12]});
    if (header.links.back().motion.is_rigid(header.dimension)) continue;
    file.fail(fmt::format("links[{}]", i), "is no rotation and shift");
  }
}

void read_curved_nodes(const Hdf5File& file, const Communicator& ranks, Description& mesh) {
  const int axes = mesh.header.dimension, width = 2 + axes;
  const Index count = file.extent("curved_nodes", width, width).rows;
  if (file.extent("curved_points", axes, axes).rows != count) {
    file.fail("curved_points", "must have a row for each curved node");
  }
  const Slab slab = Slabs{ranks, count}.own();
  const std::vector<Index> rows = file.integers("curved_nodes", slab);
  const std::vector<double> points = file.reals("curved_points", slab);
  mesh.curved.reserve(slab.size());
  for (Index i = 0; i < slab.size(); ++i) {
    const Index* row = &rows[i * width];
    require_below(file, "curved_nodes", slab.first + i, row[0], mesh.header.cell_count, "cells");
    for (int k = 1; k < width; ++k) {
      require_below(file, "curved_nodes", slab.first + i, row[k], kHighestOrder + 1, "orders");
    }
    CurvedNode& node = mesh.curved.emplace_back(CurvedNode{row[0], {}, std::uint8_t(row[1])});
    std::copy_n(row + 2, axes, node.steps.begin());
    std::copy_n(&points[i * axes], axes, node.position.begin());
  }
}

void read_groups(const Hdf5File& file, const Communicator& ranks, Description& mesh) {
  mesh.header.groups = read_naming(file, "group");
  const Slab slab = Slabs{ranks, file.extent("labelled_edges", 3, 3).rows}.own();
  const std::vector<Index> rows = file.integers("labelled_edges", slab);
  for (Index i = 0; i < slab.size(); ++i) {
    mesh.group_edges.push_back({{rows[3 * i], rows[3 * i + 1]}, rows[3 * i + 2]});
    for (const Index node : mesh.group_edges.back().nodes) {
      require_below(file, "labelled_edges", slab.first + i, node, mesh.header.node_count, "points");
    }
  }
}

void read_fields(const Hdf5File& file, const Communicator& ranks, Description& mesh) {
  const std::vector<std::string> names = file.strings("field_names");
  const Index count = std::ssize(names);
  if (file.extent("field_kinds", 2, 2).rows != count ||
      file.extent("field_times", 1, 1).rows != count) {
    file.fail("field_names", "must have a row for each kind and time");
  }
  const std::vector<Index> kinds = file.integers("field_kinds", {0, count});
  const std::vector<double> times = file.reals("field_times", {0, count});
  for (Index i = 0; i < count; ++i) {
    const std::string rows = fmt::format("field_{}_rows", i),
                      values = fmt::format("field_{}_values", i);
    const auto [size, width] = file.extent(values, 1, kMostComponents);
    if (file.extent(rows, 1, 1).rows != size)
      file.fail(rows, "must have as many rows as its values");
    const Slab slab = Slabs{ranks, size}.own();
    const Field& field = mesh.fields.emplace_back(
        Field{names[i], kinds[2 * i] != 0, kinds[2 * i + 1] != 0, width, times[i],
              file.integers(rows, slab), file.any_reals(values, slab)});
    for (Index k = 0; k < slab.size(); ++k) {
      require_below(file, rows.c_str(), slab.first + k, field.rows[k],
                    field.is_on_nodes ? mesh.header.node_count : mesh.header.cell_count,
                    field.is_on_nodes ? "points" : "cells");
    }
  }
}

}  // namespace

bool is_converted(const std::string& path) {
  return looks_like_hdf5(path) && Hdf5File{path}.has(kConvertedMark);
}

Description read_converted(const Communicator& ranks, const std::string& path) {
  const Hdf5File file{path};
  const Index version = read_number(file, kConvertedMark);
  if (version < 1 || version > kConvertedVersion) {
    throw Error(fmt::format("{} is a mesh of format {}, but this version of easier reads up to {}",
                            path, version, kConvertedVersion));
  }
  Description mesh{{.source = path,
                    .format = fmt::format("converted, format {}", version),
                    .origin_unit = "row",
                    .listed_points = read_number(file, "listed_points"),
                    .boundaries = read_naming(file, "boundary"),
                    .regions = read_naming(file, "region"),
                    .warnings = file.strings("warnings")}};
  read_nodes(file, ranks, mesh);
  read_cells(file, ranks, mesh);
  if (version >= 3) {
    read_links(file, mesh.header);
    read_curved_nodes(file, ranks, mesh);
    read_groups(file, ranks, mesh);
    read_fields(file, ranks, mesh);
  }
  read_faces(file, ranks, mesh);
  return mesh;
}

}  // namespace easier::detail::mesh
