// Inviscid flow around an airfoil. The physics is in roe.hpp, scheme.hpp and steady.hpp, and its
// derivatives in sensitivities.hpp; this file runs it.
//
//     airfoil mesh_NACA0012_inv.su2 --mach 0.8 --alpha 1.25 --output res
//     airfoil mesh_NACA0012_inv.su2 --mach 0.8 --alpha 1.25 --output res --sensitivities
//     airfoil wing.msh --mach 0.3 --alpha 4 --airfoil slat main flap --farfield inlet outlet
#include <cmath>
#include <filesystem>
#include <utility>

#include "airfoil/output.hpp"
#include "airfoil/sensitivities.hpp"
#include "airfoil/setup.hpp"
#include "airfoil/taylor_test.hpp"

namespace airfoil {
namespace {

using example::require;
using example::say;

/// The derivatives of lift and drag at the steady state `w`, and if asked for, their test.
void differentiate(es::Runtime& runtime, const Settings& s, const Domain& domain,
                   const es::Tensor& w, double chord) {
  const Design design{es::Tensor{runtime, s.alpha}, es::Tensor{runtime, s.mach},
                      domain.mesh.nodes().position};
  SteadyFlow flow{runtime, domain, design, w, chord};
  const Sensitivities found = sensitivities(flow, design);
  const auto& [cl, cd] = found;
  say(runtime, stdout, "dcl_dalpha={:.7g} dcd_dalpha={:.7g} dcl_dmach={:.7g} dcd_dmach={:.7g}",
      cl[by_alpha].item(), cd[by_alpha].item(), cl[by_mach].item(), cd[by_mach].item());
  if (s.output) write_sensitivities(runtime, *s.output, domain, cl[by_position], cd[by_position]);
  if (s.taylor_test) print_taylor_test(runtime, flow, design, found, bump(domain, chord));
}

void simulate(es::Runtime& runtime, const Settings& s) {
  check(s);
  const es::Mesh mesh = es::read_mesh(runtime, *s.mesh);
  const Domain domain = make_domain(runtime, mesh, s);
  const double chord = chord_of(domain, s), cfl = s.cfl.value_or(s.duration ? 0.9 : 1000);
  es::Tensor w = first_state(domain, s), time{runtime, 0.0}, residuals{runtime, 0.0};

  // An output that cannot be written stops the run now, not at its end.
  const std::filesystem::path folder = s.output.value_or("");
  std::optional<es::Series> series;
  if (s.output) series.emplace(mesh, folder / "airfoil.xdmf");

  Search search{runtime, domain, cfl};
  Measures measures;
  const es::Program step = es::compile([&] {
    const Balance now =
        s.duration ? advance(domain, w, time, *s.duration, cfl) : search.relax(domain, w);
    measures.take(domain, now, s.mach, chord);
    residuals += measures.residual;
  });

  // The host looks only at every tenth step, and compares each fifty with the fifty before.
  const std::int64_t most = s.iterations.value_or(s.duration ? 10'000'000 : 10'000);
  std::int64_t done = 0;
  bool has_arrived = false;
  for (double earlier_residuals = HUGE_VAL; !has_arrived && done < most;) {
    for (const std::int64_t look = std::min(done + 10, most); done < look; ++done) step();
    require(measures.residual.item() < 1e10,
            "the flow blew up by iteration {}; try a --cfl below {}", done, cfl);
    has_arrived = s.duration ? time.item() == *s.duration : measures.residual.item() <= s.tolerance;
    if (done % 50 == 0) {
      const double latest = residuals.item();
      if (latest > 0.95 * std::exchange(earlier_residuals, latest)) search.calm();
      residuals = 0;
    }
    if (done % 100 == 0 && done < most && !has_arrived)
      say(runtime, stderr, "{}", measures.line(done));
  }
  if (s.duration && has_arrived) step();  // It takes no time, and measures the last state.
  require(es::min(es::min(w[0], w[3])).item() > 0,
          "the flow blew up at its last step; try a --cfl below {}", cfl);

  if (series) {
    series->write(time.item(),
                  {{"density", w[0]},
                   {"velocity", motion(w)},
                   {"pressure", w[3]},
                   {"mach", es::norm_along(motion(w)) / es::sqrt(gamma * w[3] / w[0])}});
    write_surface(runtime, folder / "surface.csv", domain, measures.cp);
  }
  say(runtime, stdout, "{}", measures.line(done));
  require(has_arrived || !s.duration, "{} --iterations reached only t = {:.6g}", done, time.item());
  require(has_arrived,
          "the residual is still above --tolerance {} after {} --iterations; allow more, or lower "
          "--cfl, unless the flow has no steady state",
          s.tolerance, done);
  if (s.sensitivities || s.taylor_test) differentiate(runtime, s, domain, w, chord);
}

}  // namespace
}  // namespace airfoil

int main(int argc, char** argv) {
  airfoil::Settings settings;
  return easier::main(argc, argv, flags_for(settings),
                      [&](easier::Runtime& runtime) { airfoil::simulate(runtime, settings); });
}
