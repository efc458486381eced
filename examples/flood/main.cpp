// Tides and floods over real terrain. The physics is in scheme.hpp and flux.hpp; this file runs it.
//
//     flood hgrid.gr3 --tide-amplitude 1.5 --output res --gauge faxafloi=-22.8,64.4
//     flood --config harbour.conf --checkpoint harbour.h5 --resume
#include <algorithm>
#include <cmath>
#include <filesystem>
#include <limits>
#include <optional>

#include <easier/stop_signal.hpp>

#include "flood/health.hpp"
#include "flood/setup.hpp"
#include "flood/warnings.hpp"

namespace flood {
namespace {

void add_outputs(es::Runtime& runtime, es::TimeLoop& loop, const Settings& s, const Basin& basin,
                 const Water& water) {
  const std::filesystem::path folder = *s.output;
  std::optional<es::Probes> gauges;
  if (!s.gauges.empty()) gauges = es::Probes::parse(runtime, basin.mesh, s.gauges, "--gauge");
  loop.frames(basin.mesh, folder / "flood.xdmf", s.output_every, [&] {
    return es::TimeLoop::Fields{{"level", water.h + basin.bed},
                                {"depth", water.h},
                                {"velocity", water.u},
                                {"bed", basin.bed}};
  });
  if (!gauges) return;
  loop.history(folder / "gauges.csv", gauges->columns({"level", "depth", "u", "v"}), s.gauge_every,
               [&] {
                 const es::Tensor h = (*gauges)(water.h), u = (*gauges)(water.u);
                 return std::vector{es::stack({h + (*gauges)(basin.bed), h, u[0], u[1]})};
               });
}

/// Returns false if a signal has stopped the run before its end.
bool simulate(es::Runtime& runtime, const Settings& s) {
  check(s);
  es::TimeLoop loop{
      runtime,
      {.end = s.duration,
       .checkpoint = s.checkpoint,
       .checkpoint_every = s.checkpoint ? std::optional{s.checkpoint_every} : std::nullopt,
       .resume = s.resume,
       .unit = "s"}};
  const Basin basin = make_basin(read_grid(runtime, s), s);
  Water water = first_water(runtime, basin, s);
  const es::Tensor friction = s.friction ? read_friction(basin, *s.friction) : es::Tensor{};
  const auto volume = [&] { return es::sum(water.h * basin.area).item(); };
  double first_volume = volume();
  warn_of_degrees(runtime, basin.mesh, s);
  warn_of_dry_sea(runtime, basin, water, s);
  mention_slivers(runtime, basin);

  loop.checkpoint()
      .keep("depth", water.h)
      .keep("velocity", water.u)
      .keep("entered", water.entered)
      .keep("steps", water.steps)
      .keep("first_volume", first_volume)
      .require("area", basin.area)
      .require("bed", basin.bed)
      .require("open", basin.is_open)
      .require("level", basin.tide.mean)
      .require("tide-amplitude", basin.tide.amplitude)
      .require("tide-period", basin.tide.period);
  if (s.friction) loop.checkpoint().require("manning", friction);
  if (!s.friction) loop.checkpoint().require("manning", basin.manning);
  if (loop.start(water.time)) water.stable_dt = stable_time_step(basin, water.h, water.u);
  check_health(basin, water, s.duration);
  if (s.output) add_outputs(runtime, loop, s, basin, water);
  loop.report([&] { return fmt::format("in steps of {:.3g} s", water.stable_dt.item()); });

  // Steps choose their own length, and land on the next output. So they run in batches, with no
  // word from the host, and a checkpoint between two batches changes nothing.
  es::Tensor until{runtime, 0.0};
  const es::Program step = es::compile([&] {
    if (s.friction) return advance(basin, friction, water, until);
    advance(basin, basin.manning, water, until);
  });
  const bool is_complete = loop.run([&](double output_time) {
    until = output_time;
    const double steps = (output_time - water.time.item()) / water.stable_dt.item();
    for (int i = 0; i < std::clamp(steps, 1.0, 20.0); ++i) step();
    check_health(basin, water, s.duration);
  });

  const double last_volume = volume(), entered = es::sum(water.entered).item();
  const double scale = std::max({first_volume, last_volume, std::numeric_limits<double>::min()});
  example::say(runtime, stdout,
               "cells={} steps={} time={} min_depth={:.3g} max_speed={:.3g} mass_drift={:.2e}",
               basin.cells.size(), water.steps.item<std::int64_t>(), water.time.item(),
               es::min(water.h).item(), es::max(es::norm_along(water.u)).item(),
               std::abs(last_volume - first_volume - entered) / scale);
  return is_complete;
}

}  // namespace
}  // namespace flood

int main(int argc, char** argv) {
  flood::Settings settings;
  bool is_complete = true;
  const int status = easier::main(argc, argv, flags_for(settings), [&](easier::Runtime& runtime) {
    is_complete = flood::simulate(runtime, settings);
  });
  return status == 0 && !is_complete ? easier::StopSignal::exit_status : status;
}
