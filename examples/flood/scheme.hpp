// The shallow-water equations for a depth h and velocity u over a bed z, with Manning's friction:
//
//     dh/dt + div(h u) = 0
//     d(h u)/dt + div(h u u) + g h grad(h + z) = -g n^2 |u| u / h^(1/3)
//
// by the MUSCL-Hancock method: second order in space and time, with one flux per face and step.
#pragma once

#include <cstdint>

#include "flood/basin.hpp"
#include "flood/flux.hpp"

namespace flood {

/// No speed is near the ends of a double's range, which norm_along takes time to allow for.
inline es::Tensor speed(const es::Tensor& u) { return es::sqrt(es::dot_along(u, u)); }

struct Water {
  es::Tensor h, u;                    // On cells.
  es::Tensor entered;                 // On the rim: the volume that has come in so far.
  es::Tensor time, steps, stable_dt;  // Replicated.
};

inline es::Tensor stable_time_step(const Basin& basin, const es::Tensor& h, const es::Tensor& u) {
  const es::Tensor rate = (speed(u) + es::sqrt(g * h)) * basin.per_length;
  return basin.cfl / es::max(es::max(rate), basin.sea_rate);
}

/// The water at time 0. Where the bed is above `level`, the ground is dry.
inline Water water_at(es::Runtime& runtime, const Basin& basin, const es::Operand& level,
                      const es::Tensor& velocity) {
  const es::Tensor h = es::max(level - basin.bed, 0), u = es::where(h > dry, velocity, 0);
  return {.h = h,
          .u = u,
          .entered = {basin.boundary, 0.0},
          .time = {runtime, 0.0},
          .steps = {runtime, std::int64_t{0}},
          .stable_dt = stable_time_step(basin, h, u)};
}

// 1. The slope of w in each cell. A neighbour on a bank or below a drop says nothing about it.
inline es::Tensor limited_slope(const Basin& basin, const es::Tensor& w) {
  const es::Tensor l = basin.left(w)[es::Range{1}], r = basin.right(w)[es::Range{1}];
  const es::Tensor is_joined =
      es::min(l[0], r[0]) > es::max(basin.left(basin.bed), basin.right(basin.bed)) + dry;
  const es::Tensor jump = es::where(is_joined, r - l, 0), gradient = basin.linear.gradient(jump);
  const es::Tensor kept = basin.linear.limit(jump, gradient, es::barth_jespersen);
  const es::Tensor s = es::reshape(kept, {-1, 1}) * gradient;
  return es::stack({s[0] - basin.bed_slope, s[0], s[1], s[2]});
}

// 2. dw/dt from a cell's own slope. Friction slows it by drag |u| u, implicitly over the time dt.
inline es::Tensor local_rate(const es::Tensor& w, const es::Tensor& slope, const es::Tensor& drag,
                             const es::Tensor& dt) {
  const es::Tensor u = velocity(w), advected = es::matmul(slope, u);
  const es::Tensor rise = -advected[0] - w[0] * (slope[{2, 0}] + slope[{3, 1}]);
  const es::Tensor braking = drag * speed(u);
  const es::Tensor acceleration = -velocity(advected) - g * slope[1] - braking * u;
  return state(rise, rise, acceleration * (1 / (1 + dt * braking)));
}

// 3. One step, as long as is stable but no further than the time `until`. Once there, it changes
//    nothing. Manning's n is a number, or a tensor on the cells.
inline void advance(const Basin& basin, const auto& manning, Water& water,
                    const es::Tensor& until) {
  const es::Faces& faces = basin.faces;
  const es::Boundary& rim = basin.boundary;
  const es::Tensor h = water.h, u = water.u, remaining = until - water.time;
  const es::Tensor dt = es::min(water.stable_dt, remaining);
  const es::Tensor wet = es::max(h, dry);
  const es::Tensor drag = g * manning * manning / (wet * es::cbrt(wet));

  // Each cell goes half a step ahead by itself. Near the shore its slopes shrink, and its bed's
  // with them, so that every side keeps half of the cell's depth.
  const es::Tensor now = state(es::where(h > dry, h, 0), h + basin.bed, u);
  const es::Tensor full = limited_slope(basin, now);
  const es::Tensor kept =
      basin.trust * es::barth_jespersen(now[0] / 2, -es::min_along(basin.linear.changes(full[0])));
  const es::Tensor slope = kept * full, w = now + dt / 2 * kept * local_rate(now, full, drag, dt);

  Flux inner = flux(faces.left(w), basin.left(w, slope), basin.right(w, slope), faces.right(w),
                    faces.normal, faces.area);
  const es::Tensor inside = basin.inside(w, slope);
  const es::Tensor beyond = outside(basin, inside, basin.tide.level(water.time + dt / 2));
  Flux outer = flux(rim.cell(w), inside, beyond, beyond, rim.normal, rim.area);
  outer.discharge = es::where(basin.is_open, outer.discharge, 0);

  // No cell gives more than it has, so no depth can become negative.
  const es::Tensor asked = faces.into_left(es::max(inner.discharge, 0)) -
                           faces.into_right(es::min(inner.discharge, 0)) +
                           rim.into_cell(es::max(outer.discharge, 0));
  const es::Tensor given = es::min(h / es::max(dt * basin.per_area * asked, 1e-100), 1);
  inner.discharge *= es::where(inner.discharge > 0, faces.left(given), faces.right(given));
  outer.discharge *= es::where(outer.discharge > 0, rim.cell(given), 1);

  const es::Tensor gain = dt * basin.per_area *
                          (faces.into_right(inner.total(inner.push_right, faces.normal)) -
                           faces.into_left(inner.total(inner.push_left, faces.normal)) -
                           rim.into_cell(outer.total(outer.push_left, rim.normal)));
  water.h = es::max(h + gain[0], 0);  // An emptied cell may be off by a rounding.

  // Momentum is conserved, except where a cell's last drops would inherit all of it. Friction is
  // implicit, by the root of its quadratic, so it never turns the flow around.
  const es::Tensor inertia = es::max(water.h, wet / 2);
  const es::Tensor pushed = u + (gain[es::Range{1}] - gain[0] * u) * (1 / inertia);
  const es::Tensor slowed = 2 / (1 + es::sqrt(1 + 4 * dt * drag * speed(pushed)));
  water.u = es::where(water.h > dry, slowed * pushed, 0);

  water.entered -= dt * outer.discharge;
  water.time = es::where(dt < remaining, water.time + dt, until);
  water.steps += dt > 0;
  water.stable_dt = stable_time_step(basin, water.h, water.u);
}

}  // namespace flood
