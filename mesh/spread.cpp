#include "mesh/spread.hpp"

#include "comm/shuffle.hpp"

namespace easier::detail::mesh {

void spread(const Communicator& ranks, Description& mesh) {
  Header& header = mesh.header;
  const auto broadcast = [&](auto&... values) { (ranks.broadcast(values), ...); };
  broadcast(header.dimension, header.width, header.has_depth, header.node_count, header.cell_count,
            header.listed_points, header.source, header.format, header.origin_unit,
            header.boundaries.names, header.boundaries.labels, header.regions.names,
            header.regions.labels, header.warnings, header.links, header.link_names,
            header.link_fault, header.groups.names, header.groups.labels);

  const auto evenly = [&](auto& rows, int width) {
    const Index count = std::ssize(rows) / width;
    const Slabs slabs{ranks, count};
    const comm::Shuffle to_slabs{ranks, count, [&](Index row) { return slabs.owner(row); }};
    rows = to_slabs.forward(std::move(rows), width);
  };
  evenly(mesh.nodes, 1);
  evenly(mesh.corners, header.width);
  evenly(mesh.origins, 1);
  evenly(mesh.cell_labels, 1);
  evenly(mesh.faces, 1);
  evenly(mesh.curved, 1);
  evenly(mesh.group_edges, 1);
  mesh.fields.resize(ranks.max(std::ssize(mesh.fields)));
  for (Field& field : mesh.fields) {
    broadcast(field.name, field.is_on_nodes, field.is_integer, field.width, field.time);
    evenly(field.rows, 1);
    evenly(field.values, field.width);
  }
}

}  // namespace easier::detail::mesh
