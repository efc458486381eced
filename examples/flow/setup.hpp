// From the settings to the mesh and its conditions.
#pragma once

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <numbers>
#include <sstream>

#include "flow/problem.hpp"
#include "flow/settings.hpp"

namespace flow {

using example::require;

/// Empty unless the text is numbers between commas.
inline std::vector<double> numbers_in(const std::string& text) {
  std::istringstream in{text};
  std::vector<double> numbers;
  for (char comma = ','; comma == ',' && in >> numbers.emplace_back();) {
    if (!(in >> comma)) return numbers;
  }
  return {};
}

inline std::vector<double> vector_in(const std::string& text, const char* flag, int dimension) {
  std::vector<double> numbers = numbers_in(text);
  require(std::ssize(numbers) == dimension,
          "{} needs {} numbers between commas on this mesh, not \"{}\"", flag, dimension, text);
  return numbers;
}

/// The two sides of NAME=VALUE, without blanks around them.
inline std::pair<std::string, std::string> sides_of(const std::string& text, const char* flag) {
  const auto trimmed = [](std::string side) {
    side.erase(side.find_last_not_of(" \t") + 1);
    return side.erase(0, side.find_first_not_of(" \t"));
  };
  const std::size_t sign = text.rfind('=');
  require(sign != std::string::npos, "{} needs a boundary's NAME=, which \"{}\" lacks", flag, text);
  return {trimmed(text.substr(0, sign)), trimmed(text.substr(sign + 1))};
}

inline es::Mesh make_mesh(es::Runtime& runtime, const Settings& s) {
  es::MeshOptions options{.periodic = s.periodic};
  for (const std::string& link : s.links) {
    const auto [from, to] = sides_of(link, "--link");
    options.links.push_back({from, to});
  }
  if (s.mesh) return es::read_mesh(runtime, *s.mesh, options);

  const std::vector<double> n = numbers_in(*s.box);
  const auto is_count = [](double x) { return x >= 1 && x <= 1e9 && x == std::floor(x); };
  require((n.size() == 2 || n.size() == 3) && std::ranges::all_of(n, is_count),
          "--box must be 2 or 3 counts between commas, such as 64,64, not \"{}\"", *s.box);
  es::Point size{1, 1, 1};
  if (s.size) std::ranges::copy(vector_in(*s.size, "--size", std::ssize(n)), size.begin());
  require(std::ranges::min(size) > 0, "--size must be positive, not {}", s.size.value_or(""));

  using enum es::CellShape;
  using Shapes = std::map<std::string, es::CellShape>;
  const Shapes shapes = n.size() == 2
                            ? Shapes{{"triangle", triangle}, {"quadrilateral", quadrilateral}}
                            : Shapes{{"tetrahedron", tetrahedron},
                                     {"pyramid", pyramid},
                                     {"prism", prism},
                                     {"hexahedron", hexahedron}};
  const std::string name = s.shape.value_or(n.size() == 2 ? "quadrilateral" : "hexahedron");
  require(shapes.contains(name), "--shape {} does not fit a --box in {}-D", name, n.size());
  const std::int64_t nx = n[0], ny = n[1], nz = n.back();
  return n.size() == 2 ? es::rectangle_mesh(runtime, {nx, ny}, shapes.at(name), {}, size, options)
                       : es::box_mesh(runtime, {nx, ny, nz}, shapes.at(name), {}, size, options);
}

/// Which faces of the boundary a flag names.
inline Tensor named_by(const char* flag, const es::Mesh& mesh, const std::string& name) {
  Tensor is_named;
  try {
    is_named = mesh.is_in(mesh.boundary(), name);
  } catch (const es::Error& error) {
    throw es::Error{fmt::format("{}; correct {}", error.what(), flag)};
  }
  require(es::any(is_named).item<bool>(),
          "{} names \"{}\", which is periodic or lies inside the mesh", flag, name);
  return is_named;
}

/// Unit vectors at right angles to this one. In 3-D the first is level, or else has no y.
inline Tensor axes_across(const Tensor& n) {
  if (n.shape()[0] == 2) return es::stack({es::stack({-n[1], n[0]})});
  const Tensor zero = es::zeros_like(n[0]);
  Tensor first = es::where(es::abs(n[2]) < 0.99, es::stack({-n[1], n[0], zero}),
                           es::stack({n[2], zero, -n[0]}));
  first /= es::norm_along(first);
  return es::stack({first, es::cross(n, first)});
}

/// The mean over each face of a profile that is 1 in the middle of an inlet, and 0 on its rim.
inline Tensor parabola(const es::FiniteVolumes& fv, const std::string& name) {
  const es::Mesh& mesh = fv.mesh;
  const Tensor is_inlet = mesh.is_in(fv.boundary, name);
  const double area = fv.integrate(name, es::ones_like(fv.boundary.area)).item();
  const Tensor normal = fv.integrate(name, fv.boundary.normal) / area;
  require(es::norm_along(normal).item() > 1 - 1e-6,
          "--parabolic-inflow needs a flat inlet, which \"{}\" is not", name);

  const Tensor axes = axes_across(normal);
  const es::Corners& corners = mesh.corners(fv.boundary);
  const Tensor at_nodes = es::matmul(axes, mesh.nodes().position), at_corners = corners(at_nodes);
  const Tensor low = es::min(es::where(is_inlet, es::min_along(at_corners, 0), HUGE_VAL));
  const Tensor high = es::max(es::where(is_inlet, es::max_along(at_corners, 0), -HUGE_VAL));

  const double filled = area / es::prod_along(high - low).item();
  const bool is_round = mesh.dimension() == 3 && std::abs(filled - std::numbers::pi / 4) < 0.04;
  require(is_round || std::abs(filled - 1) < 1e-4,
          "--parabolic-inflow needs one line, upright rectangle or disc, which \"{}\" is not",
          name);
  const auto profile = [&](const Tensor& point) {
    const Tensor x = (2 * point - low - high) / (high - low);
    return is_round ? 1 - es::dot_along(x, x) : es::prod_along(1 - x * x);
  };
  // The rule is exact for a quadratic on a triangle, and on a line or a parallelogram.
  const Tensor share = es::where(es::sum_along(corners.weight > 0) == 3, 1.0 / 4, 1.0 / 3);
  return (1 - share) * profile(es::matmul(axes, fv.boundary.centroid)) +
         share * corners.mean(profile(at_nodes));
}

inline Problem make_problem(es::Runtime& runtime, const es::Mesh& mesh, const Settings& s) {
  const es::FiniteVolumes fv{mesh};
  if (!s.parabolic_inflows.empty()) mesh.corners(fv.boundary);  // It has a say in the partition.
  const int dimension = mesh.dimension();
  const auto vector_of = [&](const std::string& text, const char* flag) {
    return Tensor{runtime, es::array(vector_in(text, flag, dimension))};
  };
  const Tensor& normal = fv.boundary.normal;
  const Tensor acceleration = s.acceleration ? vector_of(*s.acceleration, "--acceleration")
                                             : Tensor{runtime, es::zeros({dimension})};

  // A wall holds the fluid, and bears its weight.
  BoundaryConditions velocity{mesh, {dimension}}, pressure{mesh};
  velocity.is_fixed = true;
  pressure.given = es::dot_along(acceleration, normal);

  Tensor is_taken{fv.boundary, false};
  const auto take = [&](const char* flag, const std::string& name) {
    const Tensor is_named = named_by(flag, mesh, name);
    require(!es::any(is_named && is_taken).item<bool>(),
            "{} names \"{}\", which has another condition already", flag, name);
    is_taken = is_taken || is_named;
    return is_named;
  };
  for (const std::string& text : s.moving_walls) {
    const auto [name, value] = sides_of(text, "--moving-wall");
    const Tensor is_named = take("--moving-wall", name), v = vector_of(value, "--moving-wall");
    const Tensor across = es::dot_along(v, normal);
    require(!es::any(is_named && es::abs(across) > 1e-3 * es::norm_along(v)).item<bool>(),
            "--moving-wall {} does not slide along itself; a stream through it is an --inflow",
            text);
    velocity.value(name, v - across * normal);
  }
  for (const std::string& text : s.inflows) {
    const auto [name, value] = sides_of(text, "--inflow");
    take("--inflow", name);
    velocity.value(name, vector_of(value, "--inflow"));
  }
  for (const std::string& text : s.parabolic_inflows) {
    const auto [name, value] = sides_of(text, "--parabolic-inflow");
    take("--parabolic-inflow", name);
    const Tensor peak = vector_of(value, "--parabolic-inflow");
    velocity.value(name, parabola(fv, name) * peak);
  }
  for (const std::string& name : s.slip_walls) {
    take("--slip", name);
    velocity.slip(name);
  }
  for (const std::string& name : s.outflows) {
    take("--outflow", name);
    velocity.normal_gradient(name, 0);
    pressure.value(name, 0);
  }

  const Tensor in = -fv.boundary.area * es::dot_along(velocity.given, normal);
  const double net = es::sum(in).item();
  const double all = es::sum(fv.boundary.area * es::norm_along(velocity.given)).item();
  require(!s.outflows.empty() || std::abs(net) <= 1e-9 * all,
          "a net flow of {:.6g} enters and has no way out; name an --outflow among {}", net,
          fmt::join(mesh.boundary_names(), ", "));
  return {fv, velocity, pressure, Tensor{runtime, *s.viscosity}, acceleration, s.upwind};
}

}  // namespace flow
