// What a user should hear about the time step.
#pragma once

#include <cmath>
#include <vector>

#include "common/checks.hpp"
#include "flood/scheme.hpp"

namespace flood {

/// Collective.
inline void mention_slivers(const es::Runtime& runtime, const Basin& basin) {
  const std::vector<double> sums =
      es::sum(es::stack({basin.trust < 1, basin.area - basin.cells.volume})).collect();
  if (sums[0] == 0) return;
  example::say(runtime, stderr,
               "widened {} thin cells by {:.3g} m^2 in all, for a longer time step; --thinnest=0 "
               "leaves them alone",
               sums[0], sums[1]);
}

/// Collective. Throws if the time step is not a number, or so short that the run would never end.
inline void check_health(const Basin& basin, const Water& water, double duration) {
  const double dt = water.stable_dt.item(), time = water.time.item();
  if (dt * 1e10 >= duration - time) return;
  example::require(!std::isnan(dt),
                   "the run blew up to NaN at step {}; check the depths and levels, or lower --cfl",
                   water.steps.item());

  const es::Tensor speed = es::norm_along(water.u), index = es::element_index(basin.cells);
  const es::Tensor rate = (speed + es::sqrt(g * water.h)) * basin.per_length;
  example::require(
      es::max(rate).item() >= basin.sea_rate.item(),
      "waves from the open boundary need a time step of {:.3g} s, so the run would take "
      "over 10^10 steps; check --tide-amplitude, --level and --duration",
      dt);
  const es::Mesh& mesh = basin.mesh;
  const es::Tensor at = mesh.is_projected() ? mesh.corners(basin.cells).mean(mesh.nodes().lonlat)
                                            : basin.cells.centroid;
  const es::Tensor is_worst = index == es::max(es::where(rate == es::max(rate), index, 0));
  const es::Tensor facts = es::stack({at[0], at[1], 1 / basin.per_length, water.h, speed});
  const std::vector<double> worst = es::sum(es::where(is_worst, facts, 0)).collect();
  throw es::Error{
      fmt::format("at t = {:.6g} s the time step is {:.3g} s, so --duration {} would take over "
                  "10^10 steps: near "
                  "({:.8g}, {:.8g}) a cell of inradius {:.3g} m has water {:.3g} m deep that moves "
                  "at {:.3g} m/s",
                  time, dt, duration, worst[0], worst[1], worst[2], worst[3], worst[4])};
}

}  // namespace flood
