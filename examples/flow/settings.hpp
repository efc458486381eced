// The command line. easier::main adds --backend, --partition and the runtime's other flags.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include <easier/main.hpp>

#include "common/checks.hpp"

namespace flow {

struct Settings {
  using Texts = std::vector<std::string>;

  std::optional<std::string> mesh, box, size, shape;
  bool periodic = false;
  Texts links;

  std::optional<double> viscosity;
  std::optional<std::string> acceleration, initial;
  Texts moving_walls, inflows, parabolic_inflows, outflows, slip_walls;

  std::optional<double> duration, steady, dt, cfl;
  double upwind = 0.5, tolerance = 1e-10;

  Texts forces, probes;
  std::optional<double> reference_speed, reference_area;
  std::optional<std::string> output;
  std::optional<double> output_every, history_every;
  std::optional<std::string> checkpoint;
  std::optional<double> checkpoint_every;
  bool resume = false;
};

inline easier::Flags flags_for(Settings& s) {
  return easier::Flags{
      "Simulates an incompressible fluid of unit density, in 2-D or 3-D. A boundary that no flag "
      "names is a wall at rest."}
      .add("MESH", s.mesh, "A mesh file")
      .add("--box", s.box, "In its place, a grid of NX,NY or NX,NY,NZ boxes")
      .add("--size", s.size, "The grid's extent along each axis (default: 1)")
      .add("--shape", s.shape, "What its boxes are cut into (default: they stay whole)",
           {"triangle", "quadrilateral", "tetrahedron", "pyramid", "prism", "hexahedron"})
      .add("--periodic", s.periodic, "Join the sides that the file links, or all of the grid's")
      .add("--link", s.links, "NAME=NAME: join two boundaries, one a shifted copy of the other")
      .add("--viscosity", s.viscosity, "The kinematic viscosity")
      .add("--acceleration", s.acceleration, "A body force per unit of mass, as X,Y or X,Y,Z")
      .add("--initial", s.initial, "HDF5 file with each cell's velocity (default: at rest)")
      .add("--moving-wall", s.moving_walls, "NAME=U,V or NAME=U,V,W: a wall that slides")
      .add("--inflow", s.inflows, "NAME=VELOCITY: a uniform stream")
      .add("--parabolic-inflow", s.parabolic_inflows, "NAME=VELOCITY at the middle of the inlet")
      .add("--outflow", s.outflows, "Boundaries that are open, at a pressure of 0")
      .add("--slip", s.slip_walls, "Walls without friction, and planes of symmetry")
      .add("--duration", s.duration, "The time at which the run ends")
      .add("--steady", s.steady, "End earlier, once |du/dt| is below this in every cell")
      .add("--cfl", s.cfl, "The Courant number of the steps (default: 1, or 10 with --steady)")
      .add("--dt", s.dt, "In its place, a fixed step")
      .add("--upwind", s.upwind, "The share of linear upwinding in convection; 0 is central")
      .add("--tolerance", s.tolerance, "The share of their volume that cells may leak in a step")
      .add("--force", s.forces, "Boundaries whose force is wanted, each by itself")
      .add("--reference-speed", s.reference_speed, "For the forces' coefficients")
      .add("--reference-area", s.reference_area, "Likewise; in 2-D it is a length")
      .add("--probe", s.probes, "NAME=X,Y or NAME=X,Y,Z: a point whose flow is wanted")
      .add("--output", s.output, "Folder for flow.xdmf, which ParaView opens, and history.csv")
      .add("--output-every", s.output_every, "Time between frames (default: the whole run)")
      .add("--history-every", s.history_every, "Time between rows (default: a 1000th of the run)")
      .add("--checkpoint", s.checkpoint, "File that holds all that the run needs to go on")
      .add("--checkpoint-every", s.checkpoint_every, "Simulated time between checkpoints")
      .add("--resume", s.resume, "Go on from the checkpoint, if there is one")
      .config_file("--config");
}

inline void check(const Settings& s) {
  using namespace example;
  require(s.mesh || s.box, "give a MESH file or a --box; --help lists the flags");
  require(!s.mesh || !(s.box || s.size || s.shape),
          "a MESH file goes with none of --box, --size and --shape");
  require(s.viscosity.has_value(), "give the fluid's --viscosity");
  require(s.duration.has_value(), "give the run's --duration, which with --steady is its limit");
  for (const auto& [flag, value] : {std::pair{"--viscosity", s.viscosity},
                                    {"--duration", s.duration},
                                    {"--steady", s.steady},
                                    {"--cfl", s.cfl},
                                    {"--tolerance", s.tolerance},
                                    {"--reference-speed", s.reference_speed},
                                    {"--reference-area", s.reference_area}}) {
    if (value) require_positive(flag, *value);
  }
  for (const auto& [flag, interval] : {std::pair{"--dt", s.dt},
                                       {"--output-every", s.output_every},
                                       {"--history-every", s.history_every},
                                       {"--checkpoint-every", s.checkpoint_every}}) {
    if (!interval) continue;
    require_positive(flag, *interval);
    require(*s.duration / *interval <= 1e8, "{} {} fits over 10^8 times into the run", flag,
            *interval);
  }
  require(!(s.dt && s.cfl), "give either --dt or --cfl, not both");
  require(s.upwind >= 0 && s.upwind <= 1, "--upwind must be from 0 to 1, not {}", s.upwind);
  require(s.reference_speed.has_value() == s.reference_area.has_value(),
          "coefficients need both --reference-speed and --reference-area");
  require(!s.reference_speed || !s.forces.empty(), "--reference-speed needs a --force to refer to");
  require(s.output || !(s.output_every || s.history_every),
          "--output-every and --history-every need an --output folder");
  require(s.checkpoint || !(s.resume || s.checkpoint_every),
          "--resume and --checkpoint-every need a --checkpoint file");
}

}  // namespace flow
