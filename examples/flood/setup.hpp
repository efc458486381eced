// From the settings to the ground and the water at the start.
#pragma once

#include <fmt/ranges.h>

#include <algorithm>

#include "flood/scheme.hpp"
#include "flood/settings.hpp"

namespace flood {

inline es::Mesh read_grid(es::Runtime& runtime, const Site& s) {
  const es::Projection projection = s.coordinates == "degrees"  ? es::Projection::lonlat
                                    : s.coordinates == "metres" ? es::Projection::none
                                                                : es::Projection::guess;
  es::Mesh mesh = es::read_mesh(runtime, *s.mesh, {.projection = projection});
  example::require(mesh.dimension() == 2, "{} is a 3-D mesh; flood needs one in the plane",
                   *s.mesh);
  example::require(s.depth || mesh.nodes().depth.has_value(),
                   "{} has no depths; give a fort.14 or gr3 grid, or a flat bed by --depth",
                   *s.mesh);
  return mesh;
}

inline Basin make_basin(const es::Mesh& mesh, const Site& s) {
  const std::vector<std::string>& names = mesh.boundary_names();
  std::vector<std::string> open = s.open;
  if (open.empty() && std::ranges::count(names, "open") != 0) open = {"open"};
  example::require(!open.empty() || s.tide.amplitude == 0,
                   "{} has no open boundary for the tide; name one with --open (it has: {})",
                   *s.mesh, names.empty() ? "no names" : fmt::format("{}", fmt::join(names, ", ")));
  return {mesh, -(s.depth ? es::Tensor{mesh.nodes(), *s.depth} : mesh.nodes().depth), open, s};
}

inline Water first_water(es::Runtime& runtime, const Basin& basin, const Site& s) {
  if (!s.initial)
    return water_at(runtime, basin, s.tide.mean, es::Tensor{basin.cells, es::zeros({2})});
  return water_at(runtime, basin, example::read_field(basin.cells, *s.initial, "level"),
                  example::read_field(basin.cells, *s.initial, "velocity", /*components=*/2));
}

inline es::Tensor read_friction(const Basin& basin, const std::string& path) {
  const es::Tensor n = example::read_field(basin.cells, path, "manning");
  example::require(es::all(n >= 0 && n <= 1).item<bool>(),
                   "{}:/manning must be from 0 to 1; it is n, not Strickler's 1/n", path);
  return n;
}

}  // namespace flood
