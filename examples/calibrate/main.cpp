// Finds a field of bed friction from tide gauges. hindcast.hpp states the problem; this solves it.
//
//     calibrate --output res --taylor-test 5e-6
//     calibrate hgrid.gr3 --tide-amplitude 1.5 --gauge pier=500,250 --records gauges.csv
#include <cmath>
#include <filesystem>

#include "calibrate/hindcast.hpp"
#include "calibrate/settings.hpp"
#include "calibrate/twin.hpp"
#include "common/progress.hpp"
#include "flood/health.hpp"
#include "flood/setup.hpp"
#include "flood/warnings.hpp"

namespace calibrate {
namespace {

using example::require;
using example::say;

/// The twin's have only their times so far.
es::History::Records first_records(es::Runtime& runtime, const Settings& s,
                                   const es::Probes& gauges) {
  if (s.records) return es::read_history(runtime, *s.records, gauges.columns({"level"}));
  es::History::Records records;
  for (int i = 1; i * s.gauge_every <= s.duration; ++i) records.times.push_back(i * s.gauge_every);
  records.values.resize(gauges.set().size() * records.times.size());
  return records;
}

void check_records(const es::Tensor& levels, double first_time, const Settings& s) {
  const std::string source = s.records.value_or("the twin");
  require(first_time >= 0, "{} starts at time {}, but the run starts at 0", source, first_time);
  require(es::any(es::any_along(!es::isnan(levels))).item<bool>(),
          "{} has no level at or after the --spin-up of {} s", source, s.spin_up);
  const double furthest =
      es::max(es::max_along(es::where(es::isnan(levels), 0, es::abs(levels - s.tide.mean)))).item();
  require(!s.records || furthest < 50,
          "{} has a level {} from --level; levels are in metres, and a gap is empty or NaN", source,
          furthest);
}

void check_gradient(es::Runtime& runtime, const es::TensorFunction& cost, const es::Tensor& n,
                    double first_step) {
  const es::TaylorTest test =
      es::taylor_test(cost, n, n * es::random_uniform(n.set(), 1), first_step);
  const auto seconds = [&](const auto& work) {
    const example::Stopwatch clock;
    std::ignore = work().item();
    return clock.seconds();
  };
  const double forward = seconds([&] { return cost(n); });
  const double gradient = seconds([&] { return es::norm(es::grad(cost, n)); });
  say(runtime, stdout, "{}taylor_order={:.3f}", test.table(), test.order());
  say(runtime, stderr, "a run takes {:.3g} s, and one with its gradient {:.2f} times as long",
      forward, gradient / forward);
}

void simulate(es::Runtime& runtime, const Settings& s) {
  check(s);
  const flood::Basin basin =
      s.mesh ? make_basin(read_grid(runtime, s), s) : twin::estuary(runtime, s.cells, s);
  const es::Probes gauges = s.gauges.empty()
                                ? es::Probes{runtime, basin.mesh, twin::gauges()}
                                : es::Probes::parse(runtime, basin.mesh, s.gauges, "--gauge");
  const es::History::Records given = first_records(runtime, s, gauges);
  const flood::Water start = first_water(runtime, basin, s);
  if (s.mesh) warn_of_degrees(runtime, basin.mesh, s);
  if (s.mesh) warn_of_dry_sea(runtime, basin, start, s);
  check_health(basin, start, given.times.back());
  std::optional<es::Series> series;
  std::optional<es::History> fit;
  if (s.output) {
    const std::filesystem::path folder = *s.output;
    series.emplace(basin.mesh, folder / "calibrate.xdmf");
    fit.emplace(runtime, folder / "fit.csv", gauges.columns({"level", "record"}));
  }

  // 1. The records, from a file or from the twin.
  Hindcast hindcast{runtime, basin, start, gauges, given.times};
  es::Tensor levels{gauges.set(), es::array(given.values, {std::ssize(given.times)})}, truth;
  if (!s.records) {
    truth = twin::friction(basin);
    hindcast.replay(truth, [&](std::int64_t row, const flood::Water& water) {
      levels[row] = hindcast.level(water) + s.noise * es::random_normal(gauges.set(), 2, row);
    });
  }
  hindcast.records =
      es::where(es::Tensor{runtime, es::array(given.times)} >= s.spin_up, levels, NAN);
  check_records(hindcast.records, given.times.front(), s);

  // 2. The search.
  const auto misfit = [&](const es::Tensor& n) { return hindcast.misfit(n, {.states = s.states}); };
  const auto cost = [&](const es::Tensor& n) {
    return misfit(n) + s.smoothing * roughness(basin, n);
  };
  es::Tensor manning{basin.cells, s.manning};
  const double first_misfit = misfit(manning).item();
  if (s.taylor_test) check_gradient(runtime, cost, manning, *s.taylor_test);
  const auto report = [&](std::int64_t iteration, double value, double gradient) {
    say(runtime, stderr, "iteration {}: cost {:.4e}, gradient {:.2e}", iteration, value, gradient);
  };
  const es::MinimiseResult result = es::minimise(
      cost, manning,
      {.lower = s.lowest, .upper = s.highest, .max_iterations = s.iterations, .monitor = report});
  require(result.reason != es::MinimiseStop::not_finite, "{}", to_string(result.reason));
  say(runtime, stderr, "stopped: {}", to_string(result.reason));

  // 3. What was found. A cell counts as dry below 1 cm of water, and as wet above 10 cm.
  const double last_misfit = misfit(manning).item();
  es::Tensor least{basin.cells, HUGE_VAL}, most{basin.cells, 0.0};
  hindcast.replay(manning, [&](std::int64_t row, const flood::Water& water) {
    least = es::min(least, water.h);
    most = es::max(most, water.h);
    if (fit)
      fit->write(given.times[row], es::stack({hindcast.level(water), levels[row]}).collect());
  });
  const es::Tensor is_tidal_flat = least < 0.01 && most > 0.1;
  std::string line =
      fmt::format("cells={} wet_and_dry={} steps={} gradients={} first_misfit={:.6e} misfit={:.6e}",
                  basin.cells.size(), es::sum(is_tidal_flat).item(), hindcast.steps,
                  result.evaluations, first_misfit, last_misfit);
  es::TimeLoop::Fields fields{
      {"manning", manning}, {"bed", basin.bed}, {"least_depth", least}, {"most_depth", most}};
  if (truth.has_value()) {
    const auto error = [&](const es::Operand& n) {
      return es::sqrt(es::sum(basin.area * es::pow(n - truth, 2)) / es::sum(basin.area)).item();
    };
    line += fmt::format(" first_error={:.4e} error={:.4e}", error(s.manning), error(manning));
    fields.emplace_back("truth", truth);
  }
  if (series) series->write(0, fields);
  say(runtime, stdout, "{}", line);
}

}  // namespace
}  // namespace calibrate

int main(int argc, char** argv) {
  calibrate::Settings settings;
  return easier::main(argc, argv, flags_for(settings),
                      [&](easier::Runtime& runtime) { calibrate::simulate(runtime, settings); });
}
