// Incompressible flow of unit density:
//
//     du/dt + div(u u) = -grad p + nu div(grad u) + f,    div u = 0.
//
// A step is one of BDF2, split by a pressure correction in rotational form (Timmermans, Minev and
// van de Vosse 1996). Velocity and pressure live in the cells, and mass crosses the faces at a
// speed of its own.
#pragma once

#include "flow/problem.hpp"

namespace flow {

struct Scheme : Problem {
  // The state.
  Tensor u{fv.cells, es::zeros({dimension()})}, u_before = u, p{fv.cells, 0.0};
  FaceField speed{{fv.faces, 0.0}, {fv.boundary, 0.0}}, speed_before = speed;
  Tensor potential = p;  // Whose gradient the last projection took off.

  // What the parts of a step hand on.
  Tensor span = es::zeros_like(viscosity), diagonal = p;
  FaceField carrier = speed, coupling = speed;

  /// Corrects for cells that are askew.
  Tensor slope(const Tensor& x, const BoundaryConditions& c) const {
    return is_orthogonal ? Tensor{} : smooth_gradient(x, c);
  }
  Tensor gradient(const Tensor& x, const BoundaryConditions& c) const {
    return fv.gauss_gradient(fv.interpolate(x, c, slope(x, c)));
  }
  FaceField through_faces(const Tensor& v) const {
    return fv.normal_part(fv.interpolate(v, velocity, slope(v, velocity)));
  }

  /// div(carrier v - nu grad v). What flows back in through an outlet brings no momentum.
  Tensor transport(const Tensor& v, const BoundaryConditions& c) const {
    const Tensor g = slope(v, c);
    FaceField carried = fv.interpolate(v, c, g);
    if (upwind > 0) {
      const FaceField upstream = fv.upwind(carrier, v, c, is_orthogonal ? fv.gradient(v, c) : g);
      carried = carried + upwind * (upstream - carried);
    }
    carried.boundary = es::where(is_outlet() && carrier.boundary < 0, 0, carried.boundary);
    return fv.divergence(carrier * carried - viscosity * fv.normal_gradient(v, c, g));
  }

  /// Begins a step of dt, which is `ratio` times the last; a ratio of 0 gives backward Euler. It
  /// extrapolates u, and returns what the momentum equation lacks for that guess.
  Tensor begin(const Tensor& dt, const Tensor& ratio) {
    span = dt * (1 + ratio) / (1 + 2 * ratio);
    const Tensor memory = ratio * ratio / (1 + 2 * ratio), past = u + memory * (u - u_before);
    const FaceField past_speed = speed + memory * (speed - speed_before);
    const Tensor guess = u + ratio * (u - u_before), push = gradient(p, pressure);
    carrier = speed + ratio * (speed - speed_before);
    u_before = u, speed_before = speed, u = guess;

    // Rhie and Chow: a face feels the pressure across itself, not the mean of its cells. What that
    // adds to its speed fades at the cells' own rate, so no steady state depends on dt.
    const Tensor rate =
        fv.around(abs(carrier) + 2 * viscosity * fv.per_distance()) / fv.cells.volume;
    const FaceField unfelt =
        fv.normal_part(fv.interpolate(push)) - fv.normal_gradient(p, pressure, slope(p, pressure));
    coupling = (past_speed - through_faces(past) + span * unfelt) / fv.interpolate(1 + span * rate);
    coupling.boundary = es::where(is_outlet(), coupling.boundary, 0);

    diagonal = 1 + span * rate / 2;
    return (past - u - span * (transport(u, velocity) + push - acceleration)) / diagonal;
  }
  /// The operator of that equation, for a change of u.
  Tensor momentum(const Tensor& change) const {
    return (change + span * transport(change, velocity.homogeneous())) / diagonal;
  }

  /// Takes that change, and returns the volume that would then pile up in each cell.
  Tensor predict(const Tensor& change) {
    u += change;
    speed = through_faces(u) + coupling;
    return -fv.outflow(speed);
  }
  /// The speed that a potential drives. The projection seeks one whose outflow is that excess.
  FaceField seepage(const Tensor& x) const {
    const BoundaryConditions c = pressure.homogeneous();
    return -1 * fv.normal_gradient(x, c, slope(x, c));
  }
  void project() {
    speed = speed + seepage(potential);
    u -= gradient(potential, pressure.homogeneous());
  }
  void correct_pressure(const Tensor& excess) {
    p += potential / span + viscosity * excess / fv.cells.volume;
  }

  /// On the named boundaries: the momentum that the scheme itself hands to them.
  Tensor force(const es::Names& names) const {
    const Tensor normal_stress = fv.interpolate(p, pressure, slope(p, pressure)).boundary;
    const Tensor shear = fv.normal_gradient(u, velocity, slope(u, velocity)).boundary;
    return fv.integrate(names, normal_stress * fv.boundary.normal - viscosity * shear);
  }
};

}  // namespace flow
