// Meshes from arrays and from other meshes. easier/_meshio.py builds on the first.
#include "python/bindings/binding.hpp"
#include "python/bindings/mesh_conversions.hpp"

namespace easier::python {
namespace {

using Numbers = MeshArrays::Numbers;

/// From an array with a row of nodes for each element, or a list of such rows or arrays.
std::vector<Numbers> elements_from(const py::object& given) {
  std::vector<Numbers> elements;
  const auto add = [&](py::handle part) {
    const Array nodes{part, to_python(DType::int64)};
    const Shape shape = nodes.shape();
    if (shape.empty() || shape.size() > 2) refuse_type("rows of nodes", part);
    for (auto rest = nodes.as<std::int64_t>(); !rest.empty(); rest = rest.subspan(shape.back())) {
      elements.emplace_back(rest.begin(), rest.begin() + shape.back());
    }
  };
  if (py::hasattr(given, "ndim")) {
    add(given);
  } else {
    for (const py::handle part : given) add(part);
  }
  return elements;
}

using Named = std::map<std::string, py::object>;

Mesh mesh_from_arrays(Runtime& runtime, int dimension, const py::object& points,
                      const py::object& cells, const Named& boundaries, const Named& regions,
                      const py::object& node_numbers, const py::object& cell_numbers,
                      const std::vector<PeriodicLink>& links) {
  MeshArrays arrays{dimension, points_from(points), elements_from(cells)};
  for (const auto& [name, faces] : boundaries) arrays.boundaries[name] = elements_from(faces);
  for (const auto& [name, numbers] : regions) arrays.regions[name] = integers_from(numbers);
  arrays.node_numbers = integers_from(node_numbers);
  arrays.cell_numbers = integers_from(cell_numbers);
  return make_mesh(runtime, arrays, {.links = links}, here());
}

}  // namespace

void bind_remeshing(Area area) {
  def(area, "make_mesh", mesh_from_arrays, "runtime"_a, "dimension"_a, "points"_a, "cells"_a,
      py::kw_only(), "boundaries"_a = py::dict{}, "regions"_a = py::dict{},
      "node_numbers"_a = py::tuple{}, "cell_numbers"_a = py::tuple{}, "links"_a = py::tuple{},
      "Collective. A mesh of which each rank gives any part, or none. `cells` has rows of nodes, "
      "in "
      "one array or a list. For each name, `boundaries` has such rows and `regions` the numbers of "
      "cells. Without numbers, points and cells count through the ranks in turn.");

  Class<Refined, Mesh>(area, "Refined", "A mesh whose cells know those that they were cut from.")
      .field("parent", &Refined::parent, "Gathers from the coarse cells.");
  def(area, "refine_mesh", refine_mesh, "mesh"_a, "Collective. Halves every edge.");

  Class<Transfer>(area, "Transfer", "Carries fields between two meshes that need not be related.")
      .init(
          [](const Mesh& source, const Mesh& target, const std::string& fields) {
            constexpr std::array places{"cells", "nodes"};
            return Transfer{source, target,
                            choice<Transfer::Of>(fields, "place of fields", places)};
          },
          "source"_a, "target"_a, "fields"_a = "cells", "Collective. `fields` is cells or nodes.")
      .def("__call__", &Transfer::operator(), "field"_a)
      .property(
          "cell", [](const Transfer& self) { return self.cell(); },
          "Gathers from the cell of the source that holds each point, or is nearest.")
      .property(
          "distance", [](const Transfer& self) { return Copy{self.distance()}; },
          "How far each point lies outside the source, or 0.");
}

}  // namespace easier::python
