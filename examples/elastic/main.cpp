// Bends a neo-Hookean beam. The physics is in beam.hpp; this file solves for it.
//
//     elastic --output res --taylor-test
//     elastic bracket.msh --clamped bolts --loaded hook --force -200 --axis z
#include <fmt/ranges.h>

#include <cmath>
#include <filesystem>
#include <numbers>

#include "elastic/beam.hpp"
#include "elastic/settings.hpp"

namespace elastic {
namespace {

using example::require;
using example::say;

constexpr double rtol = 1e-8;

/// Takes the force to `target`, and returns the residual there. An increment that is too large for
/// Newton's method is halved.
double load(const es::Runtime& runtime, es::Newton& newton, es::Tensor& u, Beam& beam, int axis,
            double target) {
  std::vector<double> residuals;
  const auto note = [&](std::int64_t, double residual) { residuals.push_back(residual); };
  const double start = beam.force[axis].item();
  for (double done = 0, increment = 1;; residuals.clear()) {
    const double force = std::lerp(start, target, done + increment);
    beam.force[axis] = force;
    es::Tensor trial = u;
    const es::NewtonResult result =
        newton.solve(trial, {.rtol = rtol, .max_iterations = 20, .monitor = note});
    if (result.converged()) {
      say(runtime, stdout, "to {:.6g} in {} linear iterations, with residuals {:.2e}", force,
          result.linear_iterations, fmt::join(residuals, " "));
      u = trial;
      done += increment;
      if (done == 1) return result.residual;
    } else {
      require(increment > 1e-3, "no equilibrium was found at a force of {:.6g}: {}", force,
              to_string(result.reason));
      increment /= 2;
    }
  }
}

void simulate(es::Runtime& runtime, const Settings& s) {
  check(s);
  const es::Mesh mesh = make_mesh(runtime, s);
  const int axis = s.axis[0] - 'x';
  require(axis < mesh.dimension(), "--axis z needs a mesh in 3-D");
  Beam beam{runtime, mesh, s.degree, s.loaded, s.young, s.poisson};
  const es::Tensor is_clamped = beam.space.on_boundary(s.clamped), young = beam.young;
  std::optional<es::FieldSeries> series;
  if (s.output) series.emplace(beam.space, std::filesystem::path{*s.output} / "elastic.xdmf");

  // The motions that cost no energy turn with the beam, and multigrid must know them.
  const auto residual = [&](const es::Tensor& v) { return beam.residual(v); };
  const auto modes = [&](const es::Tensor& v) {
    return es::rigid_body_modes(beam.space.position() + v);
  };
  es::Tensor u{beam.space, es::zeros({mesh.dimension()})};
  es::Newton newton{
      runtime, residual, u, {.fixed = is_clamped, .multigrid = true, .near_null_at = modes}};

  // Its gradient takes one linear solve, however many iterations Newton's method needs.
  double reached = 0;
  const auto deflection = [&](const es::Tensor& field) {
    beam.young = field;
    const es::NewtonResult result = newton.solve(u, {.rtol = rtol, .atol = reached});
    require(result.converged(), "the equilibrium was lost: {}", to_string(result.reason));
    return beam.tip_displacement(u)[axis];
  };

  for (int step = 1; step <= s.steps; ++step) {
    const double part = static_cast<double>(step) / s.steps, force = part * full_force(s);
    reached = load(runtime, newton, u, beam, axis, force);
    const es::Tensor sensitivity = es::grad(deflection, young);
    say(runtime, stdout, "force={:.9g} tip={:.9g} degrees={:.6g} stiffening={:.9g}", force,
        fmt::join(beam.tip_displacement(u).collect(), ","),
        beam.tip_rotation(u).item() * 180 / std::numbers::pi, es::dot(sensitivity, young).item());
    if (!series) continue;
    series->write(part, {{"displacement", u},
                         {"stress", beam.stress(u)},
                         {"sensitivity", sensitivity / beam.dx.integrate_each(1)}});
  }

  if (!s.taylor_test) return;
  const es::TaylorTest test =
      es::taylor_test(deflection, young, young * es::random_uniform(mesh.cells(), 1));
  say(runtime, stdout, "{}taylor_order={:.3f}", test.table(), test.order());
}

}  // namespace
}  // namespace elastic

int main(int argc, char** argv) {
  elastic::Settings settings;
  return easier::main(argc, argv, flags_for(settings),
                      [&](easier::Runtime& runtime) { elastic::simulate(runtime, settings); });
}
