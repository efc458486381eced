// The tutorial: waves in a tub. The physics is in scheme.hpp; this file runs it.
//
//     shallow_water --size 50 --steps 200
//     easierrun --nproc_per_node=4 shallow_water --output res
//     easierrun --nproc_per_node=3 shallow_water triangular_20.hdf5 SW_20.hdf5 --save final.hdf5
//     shallow_water --size 50 --checkpoint run.h5 --checkpoint-every 100 --resume
#include <cmath>
#include <cstdint>
#include <optional>

#include <easier/easier.hpp>

#include <easier/stop_signal.hpp>

#include "common/checks.hpp"
#include "common/progress.hpp"
#include "common/saving.hpp"
#include "shallow_water/frames.hpp"
#include "shallow_water/input.hpp"
#include "shallow_water/scheme.hpp"
#include "shallow_water/settings.hpp"
#include "shallow_water/watchdog.hpp"

namespace shallow_water {
namespace {

Problem load_problem(es::Runtime& runtime, const Settings& settings) {
  if (settings.any_mesh) return mesh_problem(runtime, *settings.any_mesh);
  if (settings.mesh) return read_problem(runtime, *settings.mesh, *settings.fields);
  return tub_problem(runtime, settings.tub_size());
}

double default_time_step(const Settings& settings, const Problem& problem) {
  if (settings.any_mesh) return safe_time_step(problem.mesh);
  return settings.mesh ? 0.005 : 0.5 / static_cast<double>(settings.tub_size());
}

es::Program compile_step(Problem& problem, const Settings& settings) {
  const auto rate = [&](const es::Tensor& q) { return rate_of_change(problem.mesh, q); };
  // EASIER's tutorial negates the rate, which is the same as negating dt, and gives all four
  // stages a weight of 1/6.
  if (settings.match_easier) return runge_kutta(rate, problem.q, -*settings.dt, 1);
  return runge_kutta(rate, problem.q, *settings.dt);
}

/// What a run has done, over all its restarts.
struct History {
  std::int64_t steps = 0;
  double first_mass = 0;
};

es::Checkpoint open_checkpoint(es::Runtime& runtime, const Settings& settings, Problem& problem,
                               History& history) {
  const Mesh& mesh = problem.mesh;
  es::Checkpoint checkpoint{runtime, *settings.checkpoint};
  checkpoint.keep("q", problem.q)
      .keep("steps", history.steps)
      .keep("first_mass", history.first_mass)
      .require("dt", *settings.dt)
      .require("match_easier", settings.match_easier)
      .require("area", mesh.area)
      .require("neighbours", mesh.into_cell(mesh.from(es::element_index(problem.q.set()))));

  if (settings.resume && checkpoint.restore()) {
    example::require(history.steps <= settings.steps, "{} is at step {}, which is past --steps {}",
                     *settings.checkpoint, history.steps, settings.steps);
    example::say(runtime, stderr, "resuming after step {}", history.steps);
  }
  checkpoint.check_can_save();
  return checkpoint;
}

/// Returns false if a signal has stopped the run before its end.
bool simulate(es::Runtime& runtime, Settings settings) {
  const example::Stopwatch setup;
  check(settings);
  std::optional<easier::StopSignal> stop;
  if (settings.checkpoint) stop.emplace(runtime);
  Problem problem = load_problem(runtime, settings);
  if (!settings.dt) settings.dt = default_time_step(settings, problem);
  const es::Tensor& q = problem.q;
  const auto mass = [&] { return es::sum(q[0] * problem.mesh.area).item(); };
  History history{.first_mass = mass()};

  // An output that cannot be written stops the run now, not hours later.
  std::optional<es::Checkpoint> checkpoint;
  if (settings.checkpoint) checkpoint = open_checkpoint(runtime, settings, problem, history);
  std::optional<Frames> frames;
  if (settings.output) frames.emplace(runtime, *settings.output, problem);
  const auto saving = example::lock_for_saving(runtime, settings.save);

  std::int64_t& done = history.steps;
  const std::int64_t resumed = done;
  const auto is_due = [&](std::int64_t interval) { return done % interval == 0; };
  const auto write_frame = [&] { frames->write(done / settings.output_every, q[0]); };
  if (frames && is_due(settings.output_every)) write_frame();

  const es::Program step = compile_step(problem, settings);
  Watchdog watchdog{runtime, problem, step, *settings.dt, done};
  watchdog.check(done);
  const double setup_seconds = setup.seconds();

  example::Progress progress{runtime, settings.steps, resumed};
  const example::Stopwatch run;
  double writing_seconds = 0;
  while (done < settings.steps && !(stop && stop->requested())) {
    step();
    ++done;
    const bool frame_due = frames && is_due(settings.output_every);
    const bool checkpoint_due = settings.checkpoint_every && is_due(*settings.checkpoint_every);
    if (frame_due || checkpoint_due || is_due(Watchdog::interval)) watchdog.check(done);

    const example::Stopwatch writing;
    if (frame_due) write_frame();
    if (checkpoint_due && done < settings.steps) checkpoint->save();
    writing_seconds += writing.seconds();
    progress.show(done);
  }
  watchdog.check(done);
  const double stepping_ms = 1e3 * (run.seconds() - writing_seconds);

  watchdog.check_final_depth();
  if (checkpoint) checkpoint->save();
  const bool is_complete = done == settings.steps;
  if (is_complete && settings.save)
    es::save(*settings.save, {{"h", q[0]}, {"uh", q[1]}, {"vh", q[2]}});
  if (is_complete && frames) frames->warn_of_leftovers(done / settings.output_every);

  const double mass_drift = std::abs(mass() - history.first_mass) / history.first_mass;
  if (!is_complete) {
    example::say(runtime, stderr, "stopped by a signal after step {}; --resume goes on", done);
  }
  example::say(runtime, stdout,
               "cells={} ranks={} steps={} setup_s={:.3f} ms_per_step={:.4f} mass_drift={:.2e}",
               q.set().size(), runtime.rank_count(), done, setup_seconds,
               done > resumed ? stepping_ms / static_cast<double>(done - resumed) : 0.0,
               mass_drift);
  return is_complete;
}

}  // namespace
}  // namespace shallow_water

int main(int argc, char** argv) {
  shallow_water::Settings settings;
  bool is_complete = true;
  const int status = easier::main(argc, argv, flags_for(settings), [&](easier::Runtime& runtime) {
    is_complete = shallow_water::simulate(runtime, settings);
  });
  return status == 0 && !is_complete ? easier::StopSignal::exit_status : status;
}
