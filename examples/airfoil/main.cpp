// Inviscid flow around an airfoil. The physics is in roe.hpp, scheme.hpp and steady.hpp; this file
// runs it.
//
//     airfoil mesh_NACA0012_inv.su2 --mach 0.8 --alpha 1.25 --output res
//     airfoil wing.msh --mach 0.3 --alpha 4 --airfoil slat main flap --farfield inlet outlet
#include <cerrno>
#include <cmath>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <utility>

#include "airfoil/setup.hpp"
#include "airfoil/steady.hpp"

namespace airfoil {
namespace {

using example::require;
using example::say;

/// The coefficients of pressure on the boundary, and of lift and drag; and the residual, which is
/// the root mean square of the cells' outflow, over the mass that the stream would carry through
/// their sides.
struct Measures {
  es::Tensor cp, cl, cd, residual;

  void take(const Domain& domain, const Balance& now, double mach, double chord) {
    const es::Tensor push = es::dot_along(motion(now.boundary_flux), domain.boundary.normal);
    cp = es::where(domain.is_wall, (push - domain.free_stream[3]) * (2 / (mach * mach)), 0);
    const es::Tensor force = es::sum(cp * domain.boundary.area * domain.boundary.normal) / chord;
    const es::Tensor wind = motion(domain.free_stream) / mach, one = es::ones_like(wind[0]);
    const es::Tensor perimeter = domain.around({one, one});
    cl = es::cross(wind, force);
    cd = es::dot_along(wind, force);
    residual =
        es::sqrt(es::mean(es::dot_along(now.outflow, now.outflow) / (perimeter * perimeter))) /
        mach;
  }

  std::string line(std::int64_t iterations) const {
    return fmt::format("iterations={} residual={:.3e} cl={:.6f} cd={:.6f}", iterations,
                       residual.item(), cl.item(), cd.item());
  }
};

void write_surface(const es::Runtime& runtime, const std::filesystem::path& path,
                   const Domain& domain, const es::Tensor& cp) {
  const es::Tensor& at = domain.boundary.centroid;
  const std::vector<double> rows = es::stack({domain.is_wall, at[0], at[1], cp}).collect_on(0);
  if (runtime.rank() != 0) return;
  const std::filesystem::path draft = path.string() + ".part";
  std::ofstream file{draft};
  file << "x,y,cp\n";
  for (std::size_t i = 0; i < rows.size(); i += 4) {
    if (rows[i] == 0) continue;
    file << fmt::format("{:.9g},{:.9g},{:.9g}\n", rows[i + 1], rows[i + 2], rows[i + 3]);
  }
  file.close();
  require(file.good(), "cannot write {}: {}", path.string(), std::strerror(errno));
  std::filesystem::rename(draft, path);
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
}

}  // namespace
}  // namespace airfoil

int main(int argc, char** argv) {
  airfoil::Settings settings;
  return easier::main(argc, argv, flags_for(settings),
                      [&](easier::Runtime& runtime) { airfoil::simulate(runtime, settings); });
}
