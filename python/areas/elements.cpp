// Finite elements.
#include <easier/finite_elements.hpp>

#include "python/bindings/binding.hpp"
#include "python/bindings/lines.hpp"
#include "python/bindings/mesh_conversions.hpp"

namespace easier::python {
namespace {

constexpr std::array kContinuities{"continuous", "discontinuous"};

void bind_spaces(Area& area) {
  Class<Space, Set>(area, "Space",
                    "A Lagrange space: the Set of the points that a field is known at.")
      .init(
          [](const Mesh& mesh, int degree, const std::string& continuity) {
            return Space{mesh, degree, choice<Continuity>(continuity, "continuity", kContinuities),
                         here()};
          },
          "mesh"_a, "degree"_a, "continuity"_a = "continuous",
          "Collective. It may be discontinuous.")
      .property(
          "mesh", [](const Space& self) { return self.mesh(); }, "The mesh that it is on.")
      .property(
          "degree", [](const Space& self) { return self.degree(); }, "Of its polynomials.")
      .property(
          "continuity",
          [](const Space& self) { return kContinuities[static_cast<int>(self.continuity())]; },
          "Continuous or discontinuous.")
      .property(
          "position", [](const Space& self) { return Copy{self.position()}; }, "Of each unknown.")
      .property(
          "unknowns", [](const Space& self) { return self.unknowns(); },
          "The Selector from the cells to their unknowns.")
      .property(
          "into_unknowns", [](const Space& self) { return self.into_unknowns(); },
          "The Reducer of that map.")
      .def(
          "on_boundary",
          [](const Space& self, const py::args& names) {
            return names.empty() ? self.on_boundary(here())
                                 : self.on_boundary(names_from(names), here());
          },
          "Collective. Which unknowns are on the boundary, or on faces with any of the names.");

  Class<Interpolation>(area, "Interpolation", "Gives one space the values of another's field.")
      .init([](const Space& source,
               const Space& target) { return Interpolation{source, target, here()}; },
            "source"_a, "target"_a, "Collective.")
      .def("__call__", with_line(&Interpolation::operator()), "field"_a);
}

void bind_quadrature(Area& area) {
  Class<Quadrature>(area, "Quadrature", "The q points in each cell or face.")
      .init([](const Mesh& mesh, int degree) { return Quadrature{mesh, degree, here()}; }, "mesh"_a,
            "degree"_a, "Collective. On the cells, exact for polynomials of this degree.")
      .init([](const Mesh& mesh, const Boundary& faces,
               int degree) { return Quadrature{mesh, faces, degree, here()}; },
            "mesh"_a, "faces"_a, "degree"_a, "Collective. On a boundary.")
      .init([](const Mesh& mesh, const Faces& faces,
               int degree) { return Quadrature{mesh, faces, degree, here()}; },
            "mesh"_a, "faces"_a, "degree"_a, "Collective. On the interior faces.")
      .property(
          "set", [](const Quadrature& self) { return self.set(); }, "The cells or faces.")
      .property(
          "point_count", [](const Quadrature& self) { return self.point_count(); }, "q.")
      .def("points", &Quadrature::points, "Of shape (q, d).")
      .def("weights", &Quadrature::weights, "Of shape (q,). They add up to the volume or area.")
      .def("normals", with_line(&Quadrature::normals), "Of shape (q, d), on faces.")
      .def("jacobians", &Quadrature::jacobians, "Of shape (q, d, d).")
      .def("integrate", &Quadrature::integrate, "integrand"_a,
           "Over the whole set. The integrand's first axis is the points, unless it is a number.")
      .def("integrate_each", &Quadrature::integrate_each, "integrand"_a, "Over each cell or face.");
}

void bind_basis(Area& area) {
  Class<Basis>(area, "Basis", "The k basis functions of each cell or face, at its q points.")
      .init(
          [](const Space& space, const Quadrature& points) { return Basis{space, points, here()}; },
          "space"_a, "quadrature"_a, "Collective.")
      .property(
          "unknowns", [](const Basis& self) { return self.unknowns(); },
          "The Selector from each cell or face to its k unknowns.")
      .property(
          "into_unknowns", [](const Basis& self) { return self.into_unknowns(); },
          "The Reducer of that map.")
      .def("left", with_line(&Basis::left), "On interior faces: those of the left cell.")
      .def("right", with_line(&Basis::right), "On interior faces: those of the right cell.")
      .def("jump", with_line(&Basis::jump), "On interior faces: left less right.")
      .def("mean", with_line(&Basis::mean), "On interior faces: the mean of both sides.")
      .def("values", with_line(&Basis::values), "Of shape (q, k).")
      .def("gradients", with_line(&Basis::gradients), "Of shape (q, k, d).")
      .def("value", with_line(&Basis::value), "field"_a, "A field at the points: (q, ...).")
      .def("gradient", with_line(&Basis::gradient), "field"_a, "Its gradient: (q, ..., d).")
      .def("integrate", &Basis::integrate, "integrand"_a,
           "For each unknown, the integral of its basis function times a value at the points.")
      .def("integrate_gradient", with_line(&Basis::integrate_gradient), "flux"_a,
           "The same of its gradient, contracted with the last axis of (q, ..., d).");
}

void bind_field_series(Area& area) {
  Class<Closable<FieldSeries>>(area, "FieldSeries", "A Series that shows each unknown of a space.")
      .init(
          [](const Space& space, const Path& path, bool resume, bool ranks, bool prisms) {
            return Closable<FieldSeries>{FieldSeries{space, path, {resume, ranks, prisms}, here()}};
          },
          "space"_a, "path"_a, py::kw_only(), "resume"_a = false, "ranks"_a = false,
          "prisms_for_vtk_9_7"_a = false, "Collective.")
      .def(
          "write",
          [](Closable<FieldSeries>& self, double time, const py::dict& fields) {
            self.open().write(time, named_tensors_from(fields), here());
          },
          "time"_a, "fields"_a, "Collective. Adds a frame of tensors on the space or the cells.")
      .closable();
}

}  // namespace

void bind_elements(Area area) {
  bind_spaces(area);
  bind_quadrature(area);
  bind_basis(area);
  bind_field_series(area);
}

}  // namespace easier::python
