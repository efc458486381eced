#pragma once

#include <unistd.h>

#include <filesystem>
#include <fstream>

#include <easier/mesh.hpp>

#include "tests/support/catch.hpp"

namespace es = easier;
using Catch::Matchers::Contains;
using Reals = std::vector<double>;
using Integers = std::vector<std::int64_t>;
using es::CellShape;

inline constexpr std::array kEveryShape{CellShape::triangle,    CellShape::quadrilateral,
                                        CellShape::tetrahedron, CellShape::pyramid,
                                        CellShape::prism,       CellShape::hexahedron};

struct Fixture {
  es::Runtime runtime{MPI_COMM_WORLD};
  std::filesystem::path folder;

  Fixture() {
    int process = getpid();
    MPI_Bcast(&process, 1, MPI_INT, 0, MPI_COMM_WORLD);
    folder = std::filesystem::temp_directory_path() / ("mesh_test." + std::to_string(process));
    if (runtime.rank() == 0) std::filesystem::create_directories(folder);
  }
  ~Fixture() {
    MPI_Barrier(MPI_COMM_WORLD);
    if (runtime.rank() == 0) std::filesystem::remove_all(folder);
  }

  es::Mesh read(const std::string& text, es::Projection projection = es::Projection::none) {
    if (runtime.rank() == 0) std::ofstream{folder / "mesh"} << text;
    return es::read_mesh(runtime, folder / "mesh", {projection});
  }

  es::Mesh grid(CellShape shape, const es::MeshOptions& options = {}) {
    if (shape > CellShape::quadrilateral) {
      return es::box_mesh(runtime, {3, 2, 2}, shape, {-1, 0, 1}, {2, 1, 3}, options);
    }
    return es::rectangle_mesh(runtime, {3, 2}, shape, {-1, 0}, {2, 2}, options);
  }
};

inline double largest(const es::Tensor& x) {
  double found = 0;
  for (const double value : x.collect()) {
    if (std::isnan(value)) return value;
    found = std::max(found, std::abs(value));
  }
  return found;
}

/// By Gauss's theorem, the faces of each cell give zero, its volume and its centroid. The last two
/// need flat faces.
inline void check_gauss(const es::Mesh& mesh, bool has_flat_faces = true) {
  const es::Cells& cells = mesh.cells();
  const es::Faces& faces = mesh.faces();
  const es::Boundary& boundary = mesh.boundary();
  const auto outflow = [&](const auto& flux) {
    return faces.into_left(flux(faces)) - faces.into_right(flux(faces)) +
           boundary.into_cell(flux(boundary));
  };
  CHECK(largest(outflow([](const auto& f) { return f.area * f.normal; })) < 1e-14);
  if (!has_flat_faces) return;
  const auto spread = [](const auto& f) { return f.area * es::dot_along(f.normal, f.centroid); };
  CHECK(largest(outflow(spread) - mesh.dimension() * cells.volume) < 1e-13);
  const es::Tensor moment = outflow([&](const auto& f) { return spread(f) * f.centroid; });
  CHECK(largest(moment - (mesh.dimension() + 1) * cells.volume * cells.centroid) < 1e-13);
}

inline std::string sample(const char* name) {
  std::ifstream file{std::filesystem::path{SAMPLES} / name};
  return {std::istreambuf_iterator<char>{file}, {}};
}
