// The command line. easier::main adds --backend, --partition and the runtime's other flags.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include <easier/main.hpp>

#include "common/checks.hpp"
#include "flood/basin.hpp"

namespace flood {

/// The basin, its tide and its water at the start.
struct Site : Parameters {
  std::optional<std::string> mesh;
  std::string coordinates = "guess";
  std::optional<double> depth;
  std::vector<std::string> open;
  std::optional<std::string> initial;
};

struct Settings : Site {
  std::optional<std::string> friction;
  double duration = 86400;

  std::optional<std::string> output;
  double output_every = 1800;
  std::vector<std::string> gauges;
  double gauge_every = 60;

  std::optional<std::string> checkpoint;
  double checkpoint_every = 3600;
  bool resume = false;
};

inline es::Flags flags_for(Site& s, const std::string& purpose) {
  return es::Flags{purpose + " Units are metres and seconds."}
      .add("MESH", s.mesh, "A fort.14 or gr3 grid, or with --depth any mesh in the plane")
      .add("--coordinates", s.coordinates, "What the mesh's x and y are",
           {"guess", "degrees", "metres"})
      .add("--depth", s.depth, "A flat bed this far below the datum, in place of the grid's depths")
      .add("--open", s.open, "Boundaries with the tide; the rest are walls (default: open)")
      .add("--level", s.tide.mean, "The sea's mean level, and the water's level at the start")
      .add("--tide-amplitude", s.tide.amplitude, "The tide's height above its mean")
      .add("--tide-period", s.tide.period, "The time from one high tide to the next")
      .add("--manning", s.manning, "Manning's n of the bed")
      .add("--initial", s.initial, "HDF5 file with each cell's level and velocity at the start")
      .add("--cfl", s.cfl, "The part of a cell's inradius that a wave may cross in a step")
      .add("--thinnest", s.thinnest, "Widen slivers to this part of their neighbours; 0 for never");
}

inline es::Flags flags_for(Settings& s) {
  return flags_for(s, "Simulates tides and floods over real terrain.")
      .add("--friction", s.friction, "HDF5 file with each cell's manning, in place of --manning")
      .add("--duration", s.duration, "The time at which the run ends")
      .add("--output", s.output, "Folder for flood.xdmf, which ParaView opens, and gauges.csv")
      .add("--output-every", s.output_every, "Time from one frame to the next")
      .add("--gauge", s.gauges, "NAME=X,Y in the mesh's coordinates; may be repeated")
      .add("--gauge-every", s.gauge_every, "Time from one row of gauges.csv to the next")
      .add("--checkpoint", s.checkpoint, "File that holds all that the run needs to go on")
      .add("--checkpoint-every", s.checkpoint_every, "Simulated time between checkpoints")
      .add("--resume", s.resume, "Go on from the checkpoint, if there is one")
      .config_file("--config");
}

inline void check_site(const Site& s) {
  using namespace example;
  if (s.depth) require_finite("--depth", *s.depth);
  require_finite("--level", s.tide.mean);
  require_not_negative("--tide-amplitude", s.tide.amplitude);
  require_positive("--tide-period", s.tide.period);
  require(s.manning >= 0 && s.manning <= 1,
          "--manning must be from 0 to 1, not {}; it is n, not Strickler's 1/n", s.manning);
  require(s.cfl > 0 && s.cfl <= 1, "--cfl must be above 0 and at most 1, not {}", s.cfl);
  require(s.thinnest >= 0 && s.thinnest <= 0.5, "--thinnest must be from 0 to 0.5, not {}",
          s.thinnest);
}

inline void check(const Settings& s) {
  using namespace example;
  require(s.mesh.has_value(), "give a MESH file; --help lists the flags");
  check_site(s);
  require_not_negative("--duration", s.duration);

  const auto require_interval = [&](const char* flag, double every, bool is_used) {
    require_positive(flag, every);
    require(!is_used || s.duration / every <= 1e8, "{} {} asks for over 10^8 outputs in {} s", flag,
            every, s.duration);
  };
  require_interval("--output-every", s.output_every, s.output.has_value());
  require_interval("--gauge-every", s.gauge_every, !s.gauges.empty());
  require_interval("--checkpoint-every", s.checkpoint_every, s.checkpoint.has_value());
  require(s.gauges.empty() || s.output, "--gauge needs an --output folder for gauges.csv");
  require(!s.resume || s.checkpoint, "--resume needs the --checkpoint file to go on from");
}

}  // namespace flood
