// Reading a mesh, and the questions that it answers on the host.
#include <easier/easier.hpp>

#include "mesh/formats/formats.hpp"
#include "mesh/spread.hpp"
#include "mesh/state.hpp"

namespace easier {

namespace dm = detail::mesh;
using detail::MeshState;

Mesh read_mesh(Runtime& runtime, const std::string& path, const MeshOptions& options) {
  detail::enter_collective(runtime, "read_mesh()");
  const comm::Communicator& ranks = detail::ranks_of(runtime);
  dm::Description mesh;
  bool is_converted = false;
  agree(ranks, [&] {
    if (ranks.rank() != 0) return;
    std::optional<dm::Description> whole;
    if (!dm::is_converted(path)) whole = dm::read_whole(path);
    is_converted = !whole;
    if (whole) mesh = std::move(*whole);
  });
  ranks.broadcast(is_converted);
  if (is_converted) {
    agree(ranks, [&] { mesh = dm::read_converted(ranks, path); });
  } else {
    dm::spread(ranks, mesh);
  }
  return MeshState::make(runtime, std::move(mesh), options);
}

int Mesh::dimension() const { return state_->share.header.dimension; }
bool Mesh::is_projected() const { return state_->share.projector.has_value(); }
const std::vector<std::string>& Mesh::warnings() const { return state_->share.warnings; }

const std::vector<std::string>& Mesh::boundary_names() const {
  return state_->share.header.boundaries.names;
}

const std::vector<std::string>& Mesh::region_names() const {
  return state_->share.header.regions.names;
}

const std::vector<std::string>& Mesh::group_names() const {
  return state_->share.header.groups.names;
}

std::vector<std::int64_t> Mesh::locate(const std::vector<Point>& points) const {
  detail::enter_collective(state_->runtime, "locate()");
  if (!state_->ranks.all_equal(std::string_view{reinterpret_cast<const char*>(points.data()),
                                                points.size() * sizeof(Point)})) {
    throw Error("every rank must pass the same points to locate()");
  }
  return dm::locate(state_->ranks, state_->share, points);
}

}  // namespace easier
