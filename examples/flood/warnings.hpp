// Input that can be run, but that its user is unlikely to mean.
#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "flood/scheme.hpp"
#include "flood/settings.hpp"

namespace flood {

/// Collective. The library judges a coastal grid by its depths, but no other mesh has any.
inline void warn_of_degrees(const es::Runtime& runtime, const es::Mesh& mesh, const Site& s) {
  if (s.coordinates != "guess" || mesh.nodes().depth.has_value()) return;
  const std::vector<double> lower = es::min(mesh.nodes().position).collect(),
                            upper = es::max(mesh.nodes().position).collect();
  if (lower[0] < -360 || upper[0] > 360 || lower[1] < -90 || upper[1] > 90) return;
  // A tank in metres has a corner at the origin, or lies by it and is wider than deep.
  if (lower[0] == 0 && lower[1] == 0) return;
  const double diagonal = std::hypot(upper[0] - lower[0], upper[1] - lower[1]);
  const double distance =
      std::hypot(std::clamp(0.0, lower[0], upper[0]), std::clamp(0.0, lower[1], upper[1]));
  if (*s.depth + s.tide.mean <= diagonal && distance <= diagonal / 4) return;
  example::say(runtime, stderr,
               "{}: warning: x and y could be degrees of longitude and latitude, but are taken for "
               "metres, which makes the mesh {:.3g} m across; say which with --coordinates degrees "
               "or --coordinates metres",
               *s.mesh, diagonal);
}

/// Collective. With elevations in place of depths, the sea is dry and only the land is flooded.
inline void warn_of_dry_sea(const es::Runtime& runtime, const Basin& basin, const Water& water,
                            const Site& s) {
  const es::Tensor coast = es::where(basin.is_open, basin.boundary.area, 0);
  const es::Tensor is_reached = basin.boundary.cell(basin.bed) < s.tide.mean + s.tide.amplitude;
  const double open = es::sum(coast).item(), reached = es::sum(coast * is_reached).item();
  const double wet = (es::sum(basin.area * (water.h > 0)) / es::sum(basin.area)).item();
  const bool is_sea_dry = reached < open / 2 && (reached == 0 || wet < 0.5);
  const bool is_doubtful =
      s.initial ? wet == 0 && reached == 0 : wet == 0 || is_sea_dry || (open == 0 && wet < 0.25);
  if (!is_doubtful) return;
  example::say(runtime, stderr,
               "{}: warning: {:.3g}% of the area starts dry{}, since the bed lies from {:.6g} to "
               "{:.6g} m and --level is {}. Depths are positive downward: if {}, change {}",
               *s.mesh, 100 * (1 - wet),
               is_sea_dry ? " and the open boundary is mostly above the tide" : "",
               es::min(basin.bed).item() + 0.0, es::max(basin.bed).item() + 0.0, s.tide.mean,
               s.depth ? "--depth is an elevation" : "the grid has elevations",
               s.depth ? "its sign" : "their sign");
}

}  // namespace flood
