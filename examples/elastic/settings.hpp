// The command line, and the mesh and the force that follow from it.
#pragma once

#include <cmath>
#include <cstdint>
#include <optional>
#include <string>

#include <easier/main.hpp>
#include <easier/mesh.hpp>

#include "common/checks.hpp"

namespace elastic {

namespace es = easier;

struct Settings {
  std::optional<std::string> mesh;
  int dimension = 2;
  double length = 1, thickness = 0.05;
  std::int64_t cells = 2;
  int degree = 2;
  std::string clamped = "left", loaded = "right";
  double young = 1e7, poisson = 0.3;
  std::optional<double> force;
  std::string axis = "y";
  int steps = 5;
  bool taylor_test = false;
  std::optional<std::string> output;
};

inline es::Flags flags_for(Settings& s) {
  return es::Flags{
      "Bends a neo-Hookean beam, and finds how its deflection depends on its stiffness."}
      .add("MESH", s.mesh, "A mesh file, in place of a box along x")
      .add("--dimension", s.dimension, "Of the box: 2 for plane strain, or 3 for a square section")
      .add("--length", s.length, "Of the box")
      .add("--thickness", s.thickness, "Of the box")
      .add("--cells", s.cells, "Through the box's thickness")
      .add("--degree", s.degree, "Of the elements")
      .add("--clamped", s.clamped, "The boundaries that cannot move")
      .add("--loaded", s.loaded, "The boundaries that the force is spread over")
      .add("--young", s.young, "Young's modulus")
      .add("--poisson", s.poisson, "Poisson's ratio")
      .add("--force", s.force, "The whole force, with its sign (for the box: -5 E I / L^2)")
      .add("--axis", s.axis, "Of the force, and of the deflection", {"x", "y", "z"})
      .add("--steps", s.steps, "Report at so many equal steps of the force")
      .add("--taylor-test", s.taylor_test, "Check the sensitivity at the full load")
      .add("--output", s.output, "Folder for elastic.xdmf, which ParaView opens")
      .config_file("--config");
}

inline void check(const Settings& s) {
  using namespace example;
  require(s.dimension == 2 || s.dimension == 3, "--dimension must be 2 or 3, not {}", s.dimension);
  require_positive("--length", s.length);
  require_positive("--thickness", s.thickness);
  require(s.cells >= 1, "--cells must be at least 1, not {}", s.cells);
  require(s.length / s.thickness * std::pow(s.cells, s.dimension) <= 1e10,
          "--length, --thickness and --cells ask for over 10^10 cells");
  require_positive("--young", s.young);
  require(s.poisson > -1 && s.poisson < 0.5, "--poisson must be above -1 and below 0.5, not {}",
          s.poisson);
  if (s.force) require_finite("--force", *s.force);
  require(s.force || !s.mesh, "a MESH needs a --force");
  require(s.steps >= 1, "--steps must be at least 1, not {}", s.steps);
}

inline es::Mesh make_mesh(es::Runtime& runtime, const Settings& s) {
  if (s.mesh) return es::read_mesh(runtime, *s.mesh);
  const double t = s.thickness;
  const auto along = static_cast<std::int64_t>(std::ceil(s.length / t * s.cells - 1e-6));
  if (s.dimension == 2) {
    return es::rectangle_mesh(runtime, {along, s.cells}, es::CellShape::quadrilateral, {0, 0},
                              {s.length, t});
  }
  return es::box_mesh(runtime, {along, s.cells, s.cells}, es::CellShape::hexahedron, {0, 0, 0},
                      {s.length, t, t});
}

/// The default turns the box's tip by 70 degrees.
inline double full_force(const Settings& s) {
  const double modulus = s.dimension == 2 ? s.young / (1 - s.poisson * s.poisson) : s.young;
  const double moment_of_area = std::pow(s.thickness, s.dimension + 1) / 12;
  return s.force.value_or(-5 * modulus * moment_of_area / (s.length * s.length));
}

}  // namespace elastic
