// The command line. The basin, the tide and the first water have flood's flags.
#pragma once

#include "flood/settings.hpp"

namespace calibrate {

namespace es = easier;

struct Settings : flood::Site {
  std::vector<std::string> gauges;
  std::optional<std::string> records;
  double spin_up = 0;

  std::int64_t cells = 12;
  double duration = 45000, gauge_every = 600, noise = 0;

  double lowest = 0.01, highest = 0.1, smoothing = 1e-6;
  std::int64_t iterations = 30, states = 100;
  std::optional<double> taylor_test;
  std::optional<std::string> output;
};

inline es::Flags flags_for(Settings& s) {
  return flags_for(s, "Finds the bed's friction from gauge records, starting from --manning.")
      .add("--gauge", s.gauges, "NAME=X,Y in the mesh's coordinates; may be repeated")
      .add("--records", s.records,
           "CSV file with time and NAME_level; without it, a twin makes them")
      .add("--spin-up", s.spin_up, "Records before this time do not count")
      .add("--cells", s.cells, "Without a MESH: the cells across the estuary that is generated")
      .add("--duration", s.duration, "Of the twin's records")
      .add("--gauge-every", s.gauge_every, "Time from one of the twin's records to the next")
      .add("--noise", s.noise, "The standard deviation of the errors in the twin's records")
      .add("--lowest", s.lowest, "The least that Manning's n may be")
      .add("--highest", s.highest, "The most that Manning's n may be")
      .add("--smoothing", s.smoothing, "The weight of the field's roughness, in square metres")
      .add("--iterations", s.iterations, "The most iterations of L-BFGS")
      .add("--states", s.states, "How many states of the water a gradient may keep")
      .add("--taylor-test", s.taylor_test,
           "Check and time the gradient, changing n by up to this part")
      .add("--output", s.output, "Folder for calibrate.xdmf, which ParaView opens, and fit.csv")
      .config_file("--config");
}

inline void check(const Settings& s) {
  using namespace example;
  check_site(s);
  require(s.mesh || !(s.records || s.depth || !s.open.empty()),
          "--records, --depth and --open need a MESH");
  require(!s.mesh || !s.gauges.empty(), "a MESH needs at least one --gauge NAME=X,Y");
  require_not_negative("--spin-up", s.spin_up);
  require(s.cells >= 2 && s.cells <= 10000, "--cells must be from 2 to 10000, not {}", s.cells);
  require_positive("--duration", s.duration);
  require_positive("--gauge-every", s.gauge_every);
  require(s.duration >= s.gauge_every && s.duration <= 1e6 * s.gauge_every,
          "--duration must be from 1 to 10^6 times --gauge-every");
  require_not_negative("--noise", s.noise);
  require(!s.records || s.noise == 0, "--noise is for a twin, which has no --records");
  require(0 < s.lowest && s.lowest <= s.manning && s.manning <= s.highest && s.highest <= 1,
          "--lowest, --manning and --highest must ascend from above 0 to at most 1, not {}, {}, {}",
          s.lowest, s.manning, s.highest);
  require_not_negative("--smoothing", s.smoothing);
  require(s.iterations >= 0, "--iterations must be 0 or more, not {}", s.iterations);
  require(s.states >= 1, "--states must be at least 1, not {}", s.states);
  if (s.taylor_test) require_positive("--taylor-test", *s.taylor_test);
}

}  // namespace calibrate
