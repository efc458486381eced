// Solves Poisson's equation for a blob of charge in a grounded square, or on any mesh.
//
//     poisson --size 100 --preconditioner jacobi
//     poisson triangular_20.hdf5 Poisson_20.hdf5 --solver gmres --rtol 1e-10 --save x.hdf5
//     poisson --mesh part.msh --preconditioner amg --output x.xdmf
#include <easier/numeric.hpp>

#include "common/checks.hpp"
#include "common/linear_solve.hpp"
#include "mesh_problem.hpp"
#include "tub_problem.hpp"

namespace es = easier;

namespace {

constexpr std::int64_t default_size = 100, largest_size = 100'000;

/// EASIER's files hold the finished coefficients.
example::PoissonProblem from_files(es::Runtime& runtime, const std::string& mesh,
                                   const std::string& fields) {
  const auto set_of = [&](const char* name, const std::string& path, const std::string& dataset) {
    const es::Shape shape = es::hdf5_shape(runtime, path, dataset);
    return es::Set{runtime, name, shape.empty() ? 0 : shape[0]};
  };
  const auto field = [&](const es::Set& set, const std::string& dataset) {
    const es::Tensor values{set, es::hdf5(fields, dataset)};
    if (!values.shape().empty()) {
      throw es::Error(fields + ":/" + dataset + " must hold one number for each of the " +
                      set.name());
    }
    return es::cast(values, es::DType::float64);
  };
  const es::Set faces = set_of("faces", mesh, "src"), cells = set_of("cells", fields, "Ac");
  const es::Selector here{faces, cells, es::hdf5(mesh, "src")};
  const es::Selector there{faces, cells, es::hdf5(mesh, "dst")};
  return {{field(cells, "Ac"), field(faces, "Af"), there, es::Reducer{here}}, field(cells, "b")};
}

struct MeshSettings {
  std::optional<std::string> path, output;
  bool known = false;
  es::SeriesOptions series;
};

void solve_on_mesh(es::Runtime& runtime, const MeshSettings& wanted,
                   const example::SolveSettings& settings) {
  const es::Mesh mesh = es::read_mesh(runtime, *wanted.path);
  std::optional<es::Series> series;
  if (wanted.output) series.emplace(mesh, *wanted.output, wanted.series);
  const example::FiniteElements elements{mesh};

  // In the unit square the blob is the tub's. Elsewhere it is moved and scaled with the mesh.
  const es::Tensor& position = mesh.nodes().position;
  const es::Tensor lower = es::min(position), upper = es::max(position);
  const es::Tensor middle{runtime, es::array(((lower + upper) / 2).collect())};
  const double size = es::max_along(upper - lower).item();
  const auto blob = [&](const es::Tensor& p) {
    return es::exp(-200 / (size * size) * es::dot_along(p - middle, p - middle));
  };
  // The known solution is not zero on the boundary, so it suits a domain of any form.
  const auto wave = [&](const es::Tensor& p) {
    return es::prod_along(es::cos(4 / size * (p - middle)));
  };
  const auto curvature = [&](const es::Tensor& p) {
    return -16 / (size * size) * mesh.dimension() * wave(p);
  };
  const auto ground = [](const es::Tensor& p) { return es::zeros_like(p[0]); };
  const auto [matrix, b] = wanted.known ? elements.assemble(runtime, curvature, wave)
                                        : elements.assemble(runtime, blob, ground);

  example::solve_and_report(runtime, matrix, b, settings, [&](const es::Tensor& x) {
    if (series) series->write(0, {{"x", x}});
    if (!wanted.known) return;
    const es::Tensor miss = x - wave(position);
    const double error = es::sqrt(es::mean(miss * miss)).item();
    example::say(runtime, stdout, "error={:.6e}", error);
  });
}

}  // namespace

int main(int argc, char** argv) {
  std::optional<std::int64_t> size;
  std::optional<std::string> mesh, fields;
  MeshSettings any_mesh;
  example::SolveSettings settings;
  es::Flags flags{"Solves Poisson's equation by finite volumes or, with --mesh, elements."};
  flags.add("MESH", mesh, "An HDF5 file with src and dst, as EASIER writes it")
      .add("FIELDS", fields, "An HDF5 file with Ac, Af and b")
      .add("--size", size, "Without files, use a square of 4 N^2 triangles (default: 100)")
      .add("--mesh", any_mesh.path, "A mesh file, in 2-D or 3-D")
      .add("--known-solution", any_mesh.known, "With --mesh: solve for a wave, and print the error")
      .add("--output", any_mesh.output, "With --mesh: write x to this .xdmf file, for ParaView")
      .add("--prisms-for-vtk-9-7", any_mesh.series.prisms_for_vtk_9_7,
           "With --output: order the corners of prisms for VTK 9.7 and later");
  settings.add_to(flags);

  return es::main(argc, argv, flags, [&](es::Runtime& runtime) {
    if (any_mesh.path && (mesh || size))
      throw es::Error("--mesh goes without --size, MESH and FIELDS");
    if (!any_mesh.path && (any_mesh.known || any_mesh.output)) {
      throw es::Error("--known-solution and --output need --mesh");
    }
    if (mesh && !fields)
      throw es::Error(
          "a MESH file needs a FIELDS file after it; a mesh by itself goes after --mesh");
    if (mesh && size) throw es::Error("give either --size or MESH and FIELDS, not both");
    const std::int64_t n = size.value_or(default_size);
    if (n < 1 || n > largest_size) {
      throw es::Error("--size must be from 1 to " + std::to_string(largest_size));
    }
    if (settings.save) es::check_can_save(runtime, *settings.save);
    if (any_mesh.path) return solve_on_mesh(runtime, any_mesh, settings);
    const auto [matrix, b] =
        mesh ? from_files(runtime, *mesh, *fields) : example::poisson_on(runtime, {n});
    example::solve_and_report(runtime, matrix, b, settings);
  });
}
