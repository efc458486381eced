// Incompressible flow on any mesh. The physics is in scheme.hpp; this file runs it.
//
//     flow --box 64,64 --viscosity 0.01 --moving-wall top=1,0 --steady 1e-5 --duration 100
//     flow cylinder.msh --config cylinder.ini --output res
#include <chrono>
#include <filesystem>

#include <easier/stop_signal.hpp>

#include "flow/setup.hpp"
#include "flow/stepper.hpp"

namespace flow {
namespace {

/// The forces and the probes' values, for history.csv and the last line.
struct Readings {
  Readings(es::Runtime& runtime, const Scheme& of_scheme, const Settings& settings)
      : scheme{of_scheme},
        s{settings},
        probes{es::Probes::parse(runtime, scheme.fv.mesh, s.probes)} {
    const int dimension = scheme.dimension();
    for (const std::string& name : s.forces) {
      named_by("--force", scheme.fv.mesh, name);
      std::string label = name;
      std::ranges::replace_if(label, [](char c) { return c == ' ' || c == ',' || c == '"'; }, '_');
      for (const char kind : std::string{s.reference_speed ? "fc" : "f"}) {
        for (int axis = 0; axis < dimension; ++axis)
          columns.push_back(fmt::format("{}_{}{}", label, kind, "xyz"[axis]));
      }
    }
    std::vector<std::string> quantities{"u", "v", "w", "p"};
    if (dimension == 2) std::erase(quantities, "w");
    std::ranges::copy(probes.columns(quantities), std::back_inserter(columns));
  }

  std::vector<Tensor> row() const {
    std::vector<Tensor> values;
    for (const std::string& name : s.forces) {
      values.push_back(scheme.force(name));
      if (s.reference_speed)
        values.push_back(values.back() * 2 / (std::pow(*s.reference_speed, 2) * *s.reference_area));
    }
    if (s.probes.empty()) return values;
    const Tensor u = probes(scheme.u, scheme.fv.gradient(scheme.u, scheme.velocity));
    const Tensor p = probes(scheme.p, scheme.fv.gradient(scheme.p, scheme.pressure));
    values.push_back(es::concat({u, es::stack({p})}));
    return values;
  }

  std::string in_words() const {
    std::string text;
    auto column = columns.begin();
    for (const Tensor& values : row()) {
      for (const double value : values.collect())
        text += fmt::format(" {}={:.7g}", *column++, value);
    }
    return text;
  }

  const Scheme& scheme;
  const Settings& s;
  es::Probes probes;
  std::vector<std::string> columns;
};

es::TimeLoop::Fields fields_of(const Scheme& scheme) {
  const Tensor g = scheme.fv.gradient(scheme.u, scheme.velocity), spin = g - es::transpose(g);
  return {{"velocity", scheme.u},
          {"pressure", scheme.p},
          {"vorticity", scheme.dimension() == 2
                            ? Tensor{spin[{1, 0}]}
                            : es::stack({spin[{2, 1}], spin[{0, 2}], spin[{1, 0}]})}};
}

/// Steps lengthen slowly, as BDF2 needs, and the last two share what is left of the run. Outputs
/// have no say, so they change no result.
double next_step(const Stepper& stepper, const Settings& s) {
  double dt = s.dt.value_or(s.cfl.value_or(s.steady ? 10 : 1) / stepper.turnover);
  if (!s.dt) dt = std::min(dt, *s.duration / 10);
  if (stepper.steps > 0) dt = std::min(dt, (s.dt ? 2 : 1.2) * stepper.dt);
  require(dt >= *s.duration * 1e-9,
          "the steps have shrunk to {:.3g} at t = {:.6g}, so the run would never end; unless the "
          "flow is that fast, it has blown up, and needs more --upwind or better cells",
          dt, stepper.time.item());
  const double left = *s.duration - stepper.time.item(), rounding = 5e-11 * *s.duration;
  if (left > 2 * dt - rounding || std::abs(left - dt) < rounding) return dt;
  return left > dt ? left / 2 : left;
}

/// Returns false if a signal has stopped the run.
bool simulate(es::Runtime& runtime, const Settings& s) {
  check(s);
  es::TimeLoop loop{runtime,
                    {.end = *s.duration,
                     .checkpoint = s.checkpoint,
                     .checkpoint_every = s.checkpoint_every,
                     .resume = s.resume}};
  const es::Mesh mesh = make_mesh(runtime, s);
  Scheme scheme{make_problem(runtime, mesh, s)};
  const Readings readings{runtime, scheme, s};
  const Tensor initial =
      s.initial ? example::read_field(mesh.cells(), *s.initial, "velocity", mesh.dimension())
                : scheme.u;
  Stepper stepper{runtime, scheme, s.tolerance};

  stepper.keep_in(loop.checkpoint());
  if (s.checkpoint) loop.checkpoint().require("the cells' centroids", mesh.cells().centroid);
  if (!loop.start(stepper.time)) stepper.start(initial);
  if (s.output) {
    const std::filesystem::path folder = *s.output;
    loop.frames(mesh, folder / "flow.xdmf", s.output_every.value_or(*s.duration),
                [&] { return fields_of(scheme); });
    if (!readings.columns.empty()) {
      loop.history(folder / "history.csv", readings.columns,
                   s.history_every.value_or(*s.duration / 1000), [&] { return readings.row(); });
    }
  }
  loop.report([&] {
    return fmt::format("step {}, Courant number {:.3g}, |du/dt| {:.3g}", stepper.steps,
                       stepper.dt * stepper.turnover, stepper.unsteadiness);
  });

  const auto is_steady = [&] { return s.steady && stepper.unsteadiness <= *s.steady; };
  std::chrono::duration<double> stepping{};
  if (is_steady()) loop.finish();
  const bool is_complete = loop.run([&](double /*until*/) {
    const auto start = std::chrono::steady_clock::now();
    stepper.step(next_step(stepper, s));
    stepping += std::chrono::steady_clock::now() - start;
    if (is_steady()) loop.finish();
  });
  if (!is_complete) return false;
  example::say(runtime, stdout,
               "time={:.9g} steps={} momentum_iterations={} pressure_iterations={} steps_s={:.3f} "
               "leak={:.3e} unsteadiness={:.3e} energy={:.12g}{}",
               stepper.time.item(), stepper.steps, stepper.momentum_iterations,
               stepper.pressure_iterations, stepping.count(), stepper.leak, stepper.unsteadiness,
               scheme.fv.mean(es::dot_along(scheme.u, scheme.u)).item() / 2, readings.in_words());
  require(
      !s.steady || is_steady(),
      "|du/dt| is still above --steady {} at the end; allow a longer --duration or lower --cfl, "
      "unless the flow has no steady state",
      s.steady.value_or(0));
  return true;
}

}  // namespace
}  // namespace flow

int main(int argc, char** argv) {
  flow::Settings settings;
  bool is_complete = true;
  const int status = easier::main(argc, argv, flags_for(settings), [&](easier::Runtime& runtime) {
    is_complete = flow::simulate(runtime, settings);
  });
  return status == 0 && !is_complete ? easier::StopSignal::exit_status : status;
}
