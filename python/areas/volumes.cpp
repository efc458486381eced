// Finite volumes.
#include <easier/finite_volumes.hpp>

#include "python/bindings/binding.hpp"
#include "python/bindings/lines.hpp"
#include "python/bindings/mesh_conversions.hpp"

namespace easier::python {
namespace {

using Conditions = BoundaryConditions;

void bind_face_fields(Area& area) {
  const auto scaled = [](const FaceField& a, const Operand& factor) { return factor * a; };
  using detail::FaceOperand;
  Class<FaceField>(area, "FaceField", "A value on every face of a mesh.")
      .init([](const Tensor& interior,
               const Tensor& boundary) { return FaceField{interior, boundary}; },
            "interior"_a, "boundary"_a, "From copies of the two.")
      .variable("interior", &FaceField::interior, "On the faces. Assigning stores into it.")
      .variable("boundary", &FaceField::boundary, "On the boundary. Assigning stores into it.")
      .def(
          "__add__",
          [](const FaceField& a, const FaceField& b) {
            return FaceOperand{a, here()} + FaceOperand{b, here()};
          },
          py::is_operator())
      .def(
          "__sub__",
          [](const FaceField& a, const FaceField& b) {
            return FaceOperand{a, here()} - FaceOperand{b, here()};
          },
          py::is_operator())
      .def(
          "__mul__",
          [](const FaceField& a, const FaceField& b) {
            return FaceOperand{a, here()} * FaceOperand{b, here()};
          },
          py::is_operator())
      .def("__mul__", scaled, py::is_operator())
      .def("__rmul__", scaled, py::is_operator());
}

void bind_conditions(Area& area) {
  using Setter = Conditions& (Conditions::*)(const Names&, const Operand&, Location);
  const auto setter = [](Setter set) {
    return [set](Conditions& self, const py::object& names, const Operand& given) {
      return &(self.*set)(names_from(names), given, here());
    };
  };
  constexpr auto itself = py::return_value_policy::reference;
  Class<Conditions>(area, "BoundaryConditions",
                    "What holds for one field on the boundary. At first its normal gradient is 0.")
      .init([](const Mesh& mesh,
               const py::object& shape) { return Conditions{mesh, shape_from(shape)}; },
            "mesh"_a, "shape"_a = py::tuple{}, "Collective. For a field of this shape.")
      .def("value", setter(&Conditions::value), "names"_a, "value"_a, itself,
           "Fixes the value on the faces of a name, or of a list of them.")
      .def("normal_gradient", setter(&Conditions::normal_gradient), "names"_a, "gradient"_a, itself,
           "Fixes the gradient along the outward normal.")
      .def(
          "slip",
          [](Conditions& self, const py::object& names) {
            return &self.slip(names_from(names), here());
          },
          "names"_a, itself, "For a vector, at a plane of symmetry or a wall without friction.")
      .variable("is_fixed", &Conditions::is_fixed, "Whether the face has a value.")
      .variable("is_slip", &Conditions::is_slip, "Such a face is fixed too.")
      .variable("given", &Conditions::given, "The value or the normal gradient.");
}

void bind_operators_of_volumes(Area& area) {
  using V = FiniteVolumes;
  const auto slope = "slope"_a = py::none(), gradient = "gradient"_a = py::none();
  Class<V>(area, "FiniteVolumes",
           "The operators of cell-centred finite volumes. A gradient has one more axis, the last.")
      .init([](const Mesh& mesh) { return V{mesh}; }, "mesh"_a, "Collective.")
      .def("moved", with_line(&V::moved), "position"_a, "With the nodes at these positions.")
      .def("left", with_line(&V::left), "u"_a, slope, "On each face, as its left cell has it.")
      .def("right", with_line(&V::right), "u"_a, slope, "On each face, as its right cell has it.")
      .def("inside", with_line(&V::inside), "u"_a, slope, "On the boundary, as its cell has it.")
      .def("difference", with_line(&V::difference), "u"_a, "right(u) - left(u).")
      .def(
          "interpolate",
          [](const V& self, const Tensor& u, const Conditions* conditions, const Tensor* slope) {
            if (conditions != nullptr)
              return self.interpolate(u, *conditions, or_nothing(slope), here());
            if (slope != nullptr) refuse("interpolate() takes a gradient only with conditions");
            return self.interpolate(u, here());
          },
          "u"_a, "conditions"_a = py::none(), gradient, "Linear between the cells.")
      .def("upwind", with_line(&V::upwind), "speed"_a, "u"_a, "conditions"_a, slope,
           "From the side that a flow of this normal speed comes from.")
      .def("normal_gradient", with_line(&V::normal_gradient), "u"_a, "conditions"_a, gradient,
           "The difference across each face. The gradient corrects for non-orthogonality.")
      .def("normal_part", with_line(&V::normal_part), "vectors"_a,
           "The last axis times the normal.")
      .def("outflow", with_line(&V::outflow), "flux"_a, "The integral of a flux out of each cell.")
      .def("divergence", with_line(&V::divergence), "flux"_a, "The outflow over the volume.")
      .def("around", with_line(&V::around), "values"_a, "The integral over each cell's faces.")
      .def("gauss_gradient", with_line(&V::gauss_gradient), "values"_a, "By Gauss's theorem.")
      .def("gradient", with_line(&V::gradient), "u"_a, "conditions"_a, "By least squares.")
      .def("upwind_terms", with_line(&V::upwind_terms), "speed"_a, "conditions"_a,
           "The matrix of outflow(speed * upwind(speed, u, conditions)).")
      .def("mean", with_line(&V::mean), "u"_a, "Weighted by volume.")
      .def(
          "integrate",
          [](const V& self, const py::object& names, const Tensor& values) {
            return self.integrate(names_from(names), values, here());
          },
          "names"_a, "values"_a, "Of a tensor on the boundary, over the faces with those names.")
      .def("is_orthogonal", &V::is_orthogonal, "Collective. Whether no correction is needed.")
      .field("mesh", &V::mesh, "The mesh.")
      .field("cells", &V::cells, "With this geometry.")
      .field("faces", &V::faces, "With this geometry.")
      .field("boundary", &V::boundary, "With this geometry.")
      .property(
          "from_left", [](const V& self) { return Copy{self.from_left()}; },
          "From the left cell's centroid to the face's.")
      .property(
          "from_right", [](const V& self) { return Copy{self.from_right()}; },
          "From the right cell's centroid to the face's.")
      .property(
          "to_boundary", [](const V& self) { return Copy{self.to_boundary()}; },
          "From the cell's centroid to the boundary face's.")
      .property(
          "per_distance", [](const V& self) { return self.per_distance(); },
          "One over the distance along the normal.");
}

Laplacian new_laplacian(const FiniteVolumes& volumes, const py::object& k) {
  if (py::isinstance<FaceField>(k)) return {volumes, k.cast<FaceField>(), here()};
  if (py::isinstance<Tensor>(k)) return {volumes, tensor_from(k), here()};
  return Laplacian{volumes, number_from(k).real()};
}

void bind_laplacian(Area& area) {
  using L = Laplacian;
  Class<L>(area, "Laplacian", "div(k grad u), as an operator and as a matrix M.")
      .init(new_laplacian, "volumes"_a, "k"_a = 1.0, "k is a number, a tensor or a FaceField.")
      .def(
          "__call__",
          [](const L& self, const Tensor& u, const Conditions& given) {
            return self(u, given, here());
          },
          "u"_a, "conditions"_a, "Corrected with the least-squares gradient.")
      .def(
          "__call__",
          [](const L& self, const Tensor& u, const Conditions& given, const Tensor* slope) {
            return self(u, given, or_nothing(slope), here());
          },
          "u"_a, "conditions"_a, "gradient"_a, "With this gradient, or for None uncorrected.")
      .def("flux", with_line(&L::flux), "u"_a, "conditions"_a, "gradient"_a,
           "k times the normal gradient. For a gradient of None it is uncorrected.")
      .def("terms", with_line(&L::terms), "conditions"_a, "M, for an Assembly.")
      .def("source", with_line(&L::source), "u"_a, "conditions"_a, "gradient"_a,
           "What M leaves out: volume * laplacian(u) = source - M u.")
      .def("solvable", with_line(&L::solvable), "b"_a, "conditions"_a,
           "b, less its sum if no face is fixed.");
}

struct Limiting {
  Limiter keep;
};

Limiter limiter_from(py::handle function) {
  return function.is_none() ? Limiter{barth_jespersen} : Callback{function};
}

void bind_reconstruction(Area& area) {
  Class<Limiting>(area, "Limiter", "The part of a slope to keep.")
      .def(
          "__call__",
          [](const Limiting& self, const Tensor& room, const Tensor& change) {
            return self.keep(room, change);
          },
          "room"_a, "change"_a);
  def(area, "barth_jespersen", barth_jespersen, "room"_a, "change"_a,
      "The limiter that allows no new extremum.");
  def(
      area, "venkatakrishnan",
      [](const py::object& small2) {
        if (py::isinstance<Tensor>(small2)) return Limiting{venkatakrishnan(tensor_from(small2))};
        return Limiting{venkatakrishnan(number_from(small2).real(), here())};
      },
      "small2"_a, "A smooth limiter, which lets wiggles pass whose square is below `small2`.");

  using R = Reconstruction;
  Class<R>(area, "Reconstruction", "Limited slopes, which make an upwind scheme second order.")
      .init([](const FiniteVolumes& volumes) { return R{volumes}; }, "volumes"_a, "Collective.")
      .def("moved", with_line(&R::moved), "volumes"_a, "For another geometry of the same mesh.")
      .def(
          "slope",
          [](const R& self, const Tensor& u, const Conditions* conditions,
             const py::object& limiter) {
            if (conditions == nullptr) return self.slope(u, limiter_from(limiter), here());
            return self.slope(u, *conditions, limiter_from(limiter), here());
          },
          "u"_a, "conditions"_a = py::none(), "limiter"_a = py::none(),
          "The limited gradient. The default limiter is barth_jespersen.")
      .def("gradient", with_line(&R::gradient), "difference"_a,
           "From the differences across the faces.")
      .def(
          "limit",
          [](const R& self, const Tensor& difference, const Tensor& gradient,
             const py::object& limiter) {
            return self.limit(difference, gradient, limiter_from(limiter), here());
          },
          "difference"_a, "gradient"_a, "limiter"_a = py::none(),
          "The part of the gradient to keep.")
      .def("changes", with_line(&R::changes), "slope"_a, "What it adds on the way to each face.")
      .def("most_nearby", with_line(&R::most_nearby), "u"_a,
           "The largest value of each cell and its neighbours.");
}

}  // namespace

void bind_volumes(Area area) {
  bind_face_fields(area);
  bind_conditions(area);
  bind_operators_of_volumes(area);
  bind_laplacian(area);
  bind_reconstruction(area);
}

}  // namespace easier::python
