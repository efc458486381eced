// The two ways in which values cross from one set to another.
#include <array>

#include "python/bindings/binding.hpp"

namespace easier::python {
namespace {

constexpr std::array kReduces{"sum", "prod", "mean", "min", "max"};

const char* name_of(Reduce how) { return kReduces[static_cast<int>(how)]; }

}  // namespace

void bind_maps(Area area) {
  Class<Selector>(area, "Selector",
                  "Names one element of `target`, or several, for each element of `source`.")
      .init(
          [](const Set& source, const Set& target, const py::object& indices) {
            if (py::isinstance<Tensor>(indices)) {
              return Selector{source, target, tensor_from(indices), here()};
            }
            return Selector{source, target, loader_from(indices), here()};
          },
          "source"_a, "target"_a, "indices"_a,
          "Collective. The indices are a Loader, an array, or an integer tensor on `source`.")
      .def("__call__", &Selector::operator(), "x"_a,
           "Gathers: a tensor on the target becomes one on the source.")
      .property(
          "source", [](const Selector& self) { return self.source(); },
          "The set that has the indices.")
      .property(
          "target", [](const Selector& self) { return self.target(); },
          "The set that they point into.")
      .def("__repr__", [](const Selector& self) {
        return fmt::format("<easier.Selector that gathers from \"{}\" to \"{}\">",
                           self.target().name(), self.source().name());
      });

  Class<Reducer>(area, "Reducer", "Runs a Selector's map the other way.")
      .init(
          [](const Selector& selector, const std::string& how) {
            return Reducer{selector, choice<Reduce>(how, "way to reduce", kReduces)};
          },
          "selector"_a, "how"_a = "sum", "Collective. `how` is sum, prod, mean, min or max.")
      .def("__call__", &Reducer::operator(), "x"_a,
           "Combines the values that point to each element of the target, in ascending order.")
      .property(
          "selector", [](const Reducer& self) { return self.selector(); }, "Its map.")
      .property(
          "how", [](const Reducer& self) { return name_of(self.how()); }, "How it combines values.")
      .def("__repr__", [](const Reducer& self) {
        return fmt::format("<easier.Reducer: the {} from \"{}\" into \"{}\">", name_of(self.how()),
                           self.selector().source().name(), self.selector().target().name());
      });
}

}  // namespace easier::python
