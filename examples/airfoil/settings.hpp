// The command line. easier::main adds --backend, --partition and the runtime's other flags.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <easier/main.hpp>

#include "common/checks.hpp"

namespace airfoil {

struct Settings {
  std::optional<std::string> mesh;
  double mach = 0.8, alpha = 0;
  std::vector<std::string> walls{"airfoil"}, far;
  std::optional<double> chord;

  double tolerance = 1e-7;
  std::optional<std::int64_t> iterations;
  std::optional<double> cfl;
  std::optional<std::string> initial;
  std::optional<double> duration;
  std::optional<std::string> output;
  bool sensitivities = false, taylor_test = false;
};

inline easier::Flags flags_for(Settings& s) {
  return easier::Flags{
      "Finds the steady flow of an inviscid gas around an airfoil, its lift and its drag."}
      .add("MESH", s.mesh, "A mesh in the plane")
      .add("--mach", s.mach, "The free stream's Mach number")
      .add("--alpha", s.alpha, "The angle of attack, in degrees")
      .add("--airfoil", s.walls, "The boundaries that are solid")
      .add("--farfield", s.far, "The boundaries in the free stream (default: farfield)")
      .add("--chord", s.chord,
           "The length that cl and cd refer to (default: the airfoil's along x)")
      .add("--tolerance", s.tolerance, "The residual at which the flow counts as steady")
      .add("--iterations", s.iterations,
           "The most iterations (default: 10^4, or 10^7 with --duration)")
      .add("--cfl", s.cfl, "The largest CFL number (default: 1000, or 0.9 with --duration)")
      .add("--initial", s.initial, "HDF5 file with each cell's density, velocity and pressure")
      .add("--duration", s.duration, "Follow the flow for this time, and seek no steady state")
      .add("--output", s.output, "Folder for airfoil.xdmf, which ParaView opens, and surface.csv")
      .add("--sensitivities", s.sensitivities,
           "Find how cl and cd change with --alpha, --mach and the position of each node")
      .add("--taylor-test", s.taylor_test, "Find them, and check them against nearby flows")
      .config_file("--config");
}

inline void check(const Settings& s) {
  using namespace example;
  require(s.mesh.has_value(), "give a MESH file; --help lists the flags");
  require(s.mach >= 0.01 && s.mach <= 10, "--mach must be from 0.01 to 10, not {}", s.mach);
  require(std::abs(s.alpha) <= 180, "--alpha must be from -180 to 180 degrees, not {}", s.alpha);
  require_positive("--tolerance", s.tolerance);
  if (s.iterations)
    require(*s.iterations >= 1, "--iterations must be 1 or more, not {}", *s.iterations);
  if (s.chord) require_positive("--chord", *s.chord);
  if (s.cfl) require_positive("--cfl", *s.cfl);
  if (s.duration) require_positive("--duration", *s.duration);
  require(
      !s.duration || !(s.sensitivities || s.taylor_test),
      "--sensitivities and --taylor-test need a steady flow, so they cannot go with --duration");
}

}  // namespace airfoil
