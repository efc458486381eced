// From the settings to the domain and the flow at the start.
#pragma once

#include <fmt/ranges.h>

#include <cmath>
#include <cstdint>
#include <numbers>
#include <vector>

#include "airfoil/scheme.hpp"
#include "airfoil/settings.hpp"

namespace airfoil {

/// Which faces of the boundary have any of the names that a flag gives.
inline es::Tensor named_by(const char* flag, const es::Mesh& mesh, const es::Names& names) {
  try {
    return mesh.is_in(mesh.boundary(), names);
  } catch (const es::Error& error) {
    throw es::Error{fmt::format("{}; name the right ones with {}", error.what(), flag)};
  }
}

/// Each face of the boundary must be either a wall or in the free stream. Only a flow that is
/// followed in time may have walls all around.
inline void check_boundaries(const es::Mesh& mesh, const Domain& domain, const Settings& s) {
  if (s.far.empty() && es::all(domain.is_wall).item<bool>()) {
    example::require(s.duration.has_value(),
                     "all of the boundary of {} is in --airfoil, so no stream can enter", *s.mesh);
    return;
  }
  const es::Tensor& is_wall = domain.is_wall;
  const es::Tensor is_far =
      named_by("--farfield", mesh, s.far.empty() ? es::Names{"farfield"} : s.far);
  const std::vector<std::int64_t> counts =
      es::sum(es::stack({is_wall && is_far, !is_wall && !is_far, is_wall})).collect<std::int64_t>();
  example::require(counts[0] == 0, "{} boundary faces of {} are in both --airfoil and --farfield",
                   counts[0], *s.mesh);
  example::require(
      counts[1] == 0,
      "{} boundary faces of {} are in neither --airfoil nor --farfield; its names are {}",
      counts[1], *s.mesh, fmt::join(mesh.boundary_names(), ", "));
  example::require(counts[2] != 0, "no boundary face of {} is in --airfoil", *s.mesh);
}

/// The free stream has a density and a speed of sound of 1.
inline Domain make_domain(es::Runtime& runtime, const es::Mesh& mesh, const Settings& s) {
  example::require(mesh.dimension() == 2, "{} is a 3-D mesh; airfoil needs one in the plane",
                   *s.mesh);
  const double angle = s.alpha * std::numbers::pi / 180;
  const es::Tensor far{
      runtime, es::array({1.0, s.mach * std::cos(angle), s.mach * std::sin(angle), 1 / gamma})};
  Domain domain{es::FiniteVolumes{mesh}, named_by("--airfoil", mesh, s.walls), far};
  check_boundaries(mesh, domain, s);
  return domain;
}

inline es::Tensor first_state(const Domain& domain, const Settings& s) {
  if (!s.initial) return es::Tensor{domain.cells, 0.0} + domain.free_stream;
  const es::Tensor density = example::read_field(domain.cells, *s.initial, "density");
  const es::Tensor pressure = example::read_field(domain.cells, *s.initial, "pressure");
  example::require(es::min(es::min(density, pressure)).item() > 0,
                   "{} has a density or pressure that is not positive", *s.initial);
  return state(density, example::read_field(domain.cells, *s.initial, "velocity", /*components=*/2),
               pressure);
}

inline double chord_of(const Domain& domain, const Settings& s) {
  if (s.chord) return *s.chord;
  const es::Tensor x = domain.boundary.centroid[0],
                   half = es::abs(domain.boundary.normal[1]) * domain.boundary.area / 2;
  const es::Tensor ends =
      es::max(es::where(domain.is_wall, es::stack({x + half, half - x}), -HUGE_VAL));
  const double chord = es::sum_along(ends).item();
  example::require(chord > 0, "the airfoil of {} has no length along x; give its --chord", *s.mesh);
  return chord;
}

}  // namespace airfoil
