// Reads many meshes in one run. For each it prints the error, or the description, the warnings, how
// far the faces of any cell are from closing, and a hash of the geometry.
#include <cstdio>
#include <sstream>

#include <easier/mesh.hpp>

namespace es = easier;

namespace {

/// The highest order, and how far curved nodes are from the straight cells once the tests' bend of
/// y by x * x / 8 is undone.
std::string report_curves(const es::Mesh& mesh) {
  int order = 1;
  double bulge = 0;
  const int d = mesh.dimension();
  for (const es::Block& block : mesh.blocks()) {
    const es::Curved& curved = mesh.curved(block);
    order = std::max(order, curved.order);
    if (curved.order == 1) continue;
    const int k = curved.position.shape()[0], corners = mesh.corners(block).weight.shape()[0];
    std::vector<double> x = curved.position.collect();
    for (std::size_t i = 0; i < x.size(); i += d) x[i + 1] -= x[i] * x[i] / 8;
    for (std::size_t i = 0; i < x.size(); ++i) {
      const es::Point& at = curved.reference[i / d % k];
      double straight = 0;
      for (int c = 0; c < corners; ++c) {
        double weight = 1;
        for (int a = 0; a < d; ++a) weight *= curved.reference[c][a] == 1 ? at[a] : 1 - at[a];
        if (corners == d + 1) weight = c == 0 ? 1 - at[0] - at[1] - at[2] : at[c - 1];
        straight += weight * x[(i / d / k * k + c) * d + i % d];
      }
      bulge = std::max(bulge, std::abs(x[i] - straight));
    }
  }
  return " order=" + std::to_string(order) + " bulge_in_nanos=" + std::to_string(bulge * 1e9);
}

/// A line for each step of a field, and for the nodes of each name.
std::string report_values(const es::Mesh& mesh) {
  std::ostringstream text;
  const auto add = [&](const std::string& title, const es::Tensor& x) {
    text << "\nvalues|" << title << '|';
    for (const double value : es::cast(x, es::DType::float64).collect()) text << value << ' ';
  };
  for (const es::Set& part : std::vector<es::Set>{mesh.nodes(), mesh.cells()}) {
    for (const std::string& name : mesh.field_names(part)) {
      for (int step = 0; step < std::ssize(mesh.field_times(part, name)); ++step) {
        add(step == 0 ? name : name + "@" + std::to_string(step), mesh.field(part, name, step));
      }
    }
  }
  for (const auto& names : {mesh.group_names(), mesh.boundary_names(), mesh.region_names()}) {
    for (const std::string& name : names) add("in " + name, mesh.is_in(mesh.nodes(), name));
  }
  if (mesh.nodes().depth.has_value()) add("depth", mesh.nodes().depth);
  return text.str();
}

std::string report(const es::Mesh& mesh) {
  const es::Faces& faces = mesh.faces();
  const es::Boundary& boundary = mesh.boundary();
  const es::Tensor vector = faces.area * faces.normal;
  const es::Tensor for_right =
      faces.rotation.has_value() ? es::matmul(es::transpose(faces.rotation), vector) : vector;
  const es::Tensor outflow = faces.into_left(vector) - faces.into_right(for_right) +
                             boundary.into_cell(boundary.area * boundary.normal);
  const es::Tensor surface = faces.into_left(faces.area) + faces.into_right(faces.area) +
                             boundary.into_cell(boundary.area);
  const double gap = es::max(es::norm_along(outflow) / surface).item();

  std::string bytes;
  for (const es::Tensor& x : {mesh.cells().volume, mesh.cells().centroid, vector, faces.centroid,
                              faces.offset, outflow, boundary.centroid}) {
    const std::vector<double> values = x.collect();
    bytes.append(reinterpret_cast<const char*>(values.data()), values.size() * sizeof(double));
  }
  std::string text = mesh.describe();
  for (const std::string& warning : mesh.warnings()) text += "warning: " + warning + "\n";
  return text + "gap_in_epsilons=" + std::to_string(gap * 0x1p52) +
         " hash=" + std::to_string(std::hash<std::string>{}(bytes)) +
         " longest_offset=" + std::to_string(es::max(es::norm_along(faces.offset)).item());
}

}  // namespace

int main(int argc, char** argv) {
  std::vector<std::string> paths;
  bool converts = false, periodic = false, curves = false, values = false;
  es::Flags flags;
  flags.add("MESH", paths, "")
      .add("--convert", converts, "")
      .add("--periodic", periodic, "")
      .add("--curves", curves, "")
      .add("--values", values, "")
      .defaults({.backend = "none"});
  return es::main(argc, argv, flags, [&](es::Runtime& runtime) {
    for (const std::string& path : paths) {
      std::string text;
      try {
        if (converts) es::read_mesh(runtime, path).save(path + ".h5");
        const es::Mesh mesh =
            es::read_mesh(runtime, converts ? path + ".h5" : path, {.periodic = periodic});
        text = report(mesh) + (curves ? report_curves(mesh) : "") +
               (values ? report_values(mesh) : "");
      } catch (const es::Error& error) {
        text = std::string{"error: "} + error.what();
      }
      if (runtime.rank() == 0) std::printf("%s\n\n", text.c_str());
    }
  });
}
