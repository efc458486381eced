// Meshes, and series for ParaView.
#include <fmt/ranges.h>

#include "python/bindings/binding.hpp"
#include "python/bindings/mesh_conversions.hpp"

namespace easier::python {
namespace {

constexpr std::array kProjections{"none", "lonlat", "guess"};

using Links = std::vector<PeriodicLink>;

void bind_links(Area& area) {
  Class<PeriodicLink>(area, "PeriodicLink", "Joins one boundary to another, its image.")
      .init(
          [](const std::string& source, const std::string& target, const py::object& shift,
             double degrees, const py::object& axis, const py::object& centre, double tolerance) {
            PeriodicLink link{source,   target, {}, degrees, point_from(axis), point_from(centre),
                              tolerance};
            if (!shift.is_none()) link.shift = point_from(shift);
            return link;
          },
          "source"_a, "target"_a, py::kw_only(), "shift"_a = py::none(), "degrees"_a = 0.0,
          "axis"_a = py::make_tuple(0, 0, 1), "centre"_a = py::make_tuple(0, 0, 0),
          "tolerance"_a = 0.0,
          "`target` is `source`, rotated about the axis through the centre and then shifted. With "
          "neither a shift nor an angle, the shift is found from where the two lie.");
}

void bind_mesh(Area& area) {
  constexpr auto part = py::return_value_policy::reference_internal;
  Class<Mesh>(area, "Mesh",
              "A mesh in 2-D or 3-D.\n\nThe first call for a part makes it. That is collective, "
              "and cannot be in a compiled function.")
      .property(
          "dimension", [](const Mesh& self) { return self.dimension(); }, "2 or 3.")
      .property(
          "boundary_names", [](const Mesh& self) { return self.boundary_names(); },
          "What boundary() takes.")
      .property(
          "region_names", [](const Mesh& self) { return self.region_names(); },
          "What is_in() takes for cells.")
      .property(
          "group_names", [](const Mesh& self) { return self.group_names(); },
          "The named points, and in 3-D curves, which is_in() takes for nodes.")
      .property(
          "is_projected", [](const Mesh& self) { return self.is_projected(); },
          "Whether longitude and latitude were turned into metres.")
      .property(
          "warnings", [](const Mesh& self) { return self.warnings(); },
          "What the file asks for and the mesh does not honour.")
      .def("nodes", &Mesh::nodes, part, "The nodes, with their positions.")
      .def("cells", &Mesh::cells, part, "The cells, with their geometry.")
      .def("faces", &Mesh::faces, part,
           "The faces between two cells, with their maps and geometry.")
      .def(
          "boundary",
          [](const Mesh& self, const py::args& names) -> const Boundary& {
            return names.empty() ? self.boundary() : self.boundary(names_from(names));
          },
          part, "All of the boundary, or the faces that have any of the names.")
      .def(
          "boundary_except",
          [](const Mesh& self, const py::args& names) -> const Boundary& {
            return self.boundary_except(names_from(names));
          },
          part, "The faces of the boundary that have none of the names.")
      .def(
          "blocks", [](const Mesh& self) { return self.blocks(); },
          "The cells of each shape that occurs.")
      .def("corners", &Mesh::corners, "part"_a, part,
           "The nodes of the cells, the faces, a boundary or a block.")
      .def("sides", &Mesh::sides, "part"_a, part, "Of the faces or a boundary.")
      .def("curved", &Mesh::curved, "block"_a, part,
           "With the nodes of higher order of a Gmsh file.")
      .def(
          "lowest_image", [](const Mesh& self) { return self.lowest_image(); },
          "From each node to the lowest that periodic links make it one with.")
      .def(
          "is_in",
          [](const Mesh& self, const Set& set, const py::args& names) {
            return self.is_in(set, names_from(names));
          },
          "part"_a, "Collective. Which cells or faces of `part` have any of the names.")
      .def("field", &Mesh::field, "part"_a, "name"_a, "step"_a = -1,
           "Collective. The file's values on the nodes or cells, or NaN where it has none.")
      .def("field_names", &Mesh::field_names, "part"_a,
           "Of the file's fields on the nodes or cells.")
      .def("field_times", &Mesh::field_times, "part"_a, "name"_a, "One for each step of a field.")
      .def(
          "locate",
          [](const Mesh& self, const py::object& points) {
            const std::vector<std::int64_t> cells = self.locate(points_from(points));
            return new_array(cells.data(), {std::ssize(cells)}, DType::int64);
          },
          "points"_a, "Collective. For each point the lowest cell that holds it, or -1.")
      .def("describe", &Mesh::describe, "Collective. What `easier-mesh info` prints.")
      .def(
          "save", [](const Mesh& self, const Path& path) { self.save(path); }, "path"_a,
          "Collective. Writes the HDF5 form that ranks read in slabs.")
      .def("__repr__", [](const Mesh& self) {
        return fmt::format("<easier.Mesh in {}-D with boundaries [{}] and regions [{}]>",
                           self.dimension(), fmt::join(self.boundary_names(), ", "),
                           fmt::join(self.region_names(), ", "));
      });
}

template <std::size_t Axes>
void bind_grid(Area& area, const char* name, const char* shape, const char* text,
               Mesh (*make)(Runtime&, std::array<std::int64_t, Axes>, CellShape, Point, Point,
                            const MeshOptions&)) {
  def(
      area, name,
      [make](Runtime& runtime, const std::array<std::int64_t, Axes>& counts,
             const std::string& cells, const py::object& lower, const py::object& upper,
             bool periodic, const Links& links) {
        return make(runtime, counts, choice<CellShape>(cells, "shape of cells", kCellShapes),
                    point_from(lower), point_from(upper), {.periodic = periodic, .links = links});
      },
      "runtime"_a, "counts"_a, "shape"_a = shape, "lower"_a = to_python(Shape(Axes, 0)),
      "upper"_a = to_python(Shape(Axes, 1)), py::kw_only(), "periodic"_a = false,
      "links"_a = py::tuple{}, text);
}

}  // namespace

void bind_meshes(Area area) {
  bind_links(area);
  bind_mesh(area);
  def(
      area, "read_mesh",
      [](Runtime& runtime, const Path& path, const std::string& projection, bool periodic,
         const Links& links) {
        return read_mesh(
            runtime, path,
            {choice<Projection>(projection, "projection", kProjections), periodic, links});
      },
      "runtime"_a, "path"_a, py::kw_only(), "projection"_a = "none", "periodic"_a = false,
      "links"_a = py::tuple{},
      "Collective. Reads a mesher's file, known by its contents. `projection` is none, lonlat or "
      "guess. `periodic` joins the sides that the file links, and `links` joins others.");
  bind_grid<2>(area, "rectangle_mesh", "triangle",
               "Collective. A grid whose sides are left, right, bottom and top.", rectangle_mesh);
  bind_grid<3>(area, "box_mesh", "tetrahedron",
               "Collective. A grid whose sides are left, right, front, back, bottom and top.",
               box_mesh);

  Class<Closable<Series>>(area, "Series", "Results over time, as an XDMF file for ParaView.")
      .init(
          [](const Mesh& mesh, const Path& path, bool resume, bool ranks, bool prisms) {
            return Closable<Series>{Series{mesh, path, {resume, ranks, prisms}}};
          },
          "mesh"_a, "path"_a, py::kw_only(), "resume"_a = false, "ranks"_a = false,
          "prisms_for_vtk_9_7"_a = false,
          "Collective. `resume` continues the series that is there, and `ranks` adds a field of "
          "each cell's rank.")
      .def(
          "write",
          [](Closable<Series>& self, double time, const py::dict& fields) {
            self.open().write(time, named_tensors_from(fields));
          },
          "time"_a, "fields"_a,
          "Collective. Adds a frame of tensors on the cells or nodes, by name.")
      .closable();
}

}  // namespace easier::python
