// What crosses one face, given the water on its two sides.
#pragma once

#include "flood/basin.hpp"

namespace flood {

// 1. A state is w = (h, level, u, v): the depth, the surface's height and the velocity.
inline es::Tensor depth(const es::Tensor& w) { return es::max(w[0], 0); }
inline es::Tensor level(const es::Tensor& w) { return w[1]; }
inline es::Tensor bed(const es::Tensor& w) { return level(w) - depth(w); }
inline es::Tensor velocity(const es::Tensor& w) { return w[es::Range{2}]; }
inline es::Tensor state(const es::Tensor& h, const es::Tensor& level, const es::Tensor& u) {
  return es::stack({h, level, u[0], u[1]});
}

// 2. A discharge carries the velocity of the side that it comes from. The rest of the momentum's
//    flux is a shear along the face and a push across it, to which the bed adds on each side.
struct Flux {
  es::Tensor discharge, carried, shear, push_left, push_right;

  /// Of volume and momentum, for the side that feels this push.
  es::Tensor total(const es::Tensor& push, const es::Tensor& n) const {
    const es::Tensor momentum = discharge * carried + push * n + shear * es::stack({-n[1], n[0]});
    return es::stack({discharge, momentum[0], momentum[1]});
  }
};

/// `l` and `r` are the states at the face, and `left` and `right` those at the cells' centroids.
inline Flux flux(const es::Tensor& left, const es::Tensor& l, const es::Tensor& r,
                 const es::Tensor& right, const es::Tensor& n, const es::Tensor& length) {
  // Hydrostatic reconstruction, in Chen and Noelle's form: only water above the sill takes part.
  const es::Tensor sill = es::min(es::max(bed(l), bed(r)), es::min(level(l), level(r)));
  const es::Tensor hl = es::min(level(l) - sill, depth(l)), ul = es::dot_along(velocity(l), n);
  const es::Tensor hr = es::min(level(r) - sill, depth(r)), ur = es::dot_along(velocity(r), n);

  // The Riemann solver of Harten, Lax and van Leer, for q = (h, h u) and its flux f.
  const es::Tensor c = es::sqrt(g * es::max(hl, hr));
  const es::Tensor slow = es::min(es::min(ul, ur) - c, 0), fast = es::max(es::max(ul, ur) + c, 0);
  const es::Tensor ql = es::stack({hl, hl * ul}), qr = es::stack({hr, hr * ur});
  const es::Tensor fl = es::stack({ql[1], ql[1] * ul + g / 2 * hl * hl});
  const es::Tensor fr = es::stack({qr[1], qr[1] * ur + g / 2 * hr * hr});
  const es::Tensor f =
      (fast * fl - slow * fr + slow * fast * (qr - ql)) * (length / es::max(fast - slow, 1e-100));
  const es::Tensor push = f[1] - f[0] * es::where(f[0] > 0, ul, ur);

  // The integral of g h dz from the centroid to the face, and on to the sill. In still water it
  // makes the push the same on all sides of a cell, so the water stays still.
  const auto bed_push = [&](const es::Tensor& centre, const es::Tensor& w, const es::Tensor& h) {
    return g / 2 * length *
           ((depth(centre) + depth(w)) * (bed(w) - bed(centre)) + (depth(w) + h) * (sill - bed(w)));
  };
  // All of the solver's shear would choke a narrow channel; with none, eddies grow from round-off
  // over a rough bed. This is a tenth.
  const es::Tensor slip = es::cross(n, velocity(l) - velocity(r));
  return {.discharge = f[0],
          .carried = es::where(f[0] > 0, velocity(l), velocity(r)),
          .shear = 0.05 * length * c * es::min(hl, hr) * slip,
          .push_left = push + bed_push(left, l, hl),
          .push_right = push + bed_push(right, r, hr)};
}

// 3. Beyond a wall lies the mirror image. Beyond an open boundary lies the tide, less the head that
//    inflow has spent on its speed, and the wave that leaves sets the velocity.
inline es::Tensor outside(const Basin& basin, const es::Tensor& w, const es::Tensor& tide) {
  const es::Tensor& n = basin.boundary.normal;
  const es::Tensor un = es::dot_along(velocity(w), n), inflow = es::min(un, 0);
  const es::Tensor mirror = state(depth(w), level(w), velocity(w) - 2 * un * n);

  // Inflow is at most critical, which takes a third of the head.
  const es::Tensor head = es::max(tide - bed(w), 0);
  const es::Tensor h = head - es::min(0.5 / g * inflow * inflow, head / 3), c = es::sqrt(g * h);
  const es::Tensor outflow = es::max(un + 2 * (es::sqrt(g * depth(w)) - c), -c);
  return es::where(basin.is_open, state(h, bed(w) + h, outflow * n), mirror);
}

}  // namespace flood
