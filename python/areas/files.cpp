// Saved tensors, checkpoints and locks.
#include "python/bindings/kept_state.hpp"

namespace easier::python {
namespace {

using Kept = KeptState::Value;

Kept& kept_as(KeptState& self, const std::string& name) {
  const auto found = self.values.find(name);
  if (found != self.values.end()) return found->second;
  refuse(fmt::format("the checkpoint keeps no number or text \"{}\"", name));
}

Kept kept_from(py::handle value) {
  if (py::isinstance<py::str>(value)) return value.cast<std::string>();
  const Number number = number_from(value);
  return number.dtype() >= DType::float32 ? Kept{number.real()} : Kept{number.integer()};
}

py::object keep_value(const py::object& object, const std::string& name, const py::object& value) {
  auto& self = object.cast<KeptState&>();
  if (py::isinstance<Tensor>(value)) {
    self.open()->keep(name, variable_from(value), here());
    return object;
  }
  const auto [entry, is_new] = self.values.emplace(name, kept_from(value));
  try {
    std::visit([&](auto& variable) { self.open()->keep(name, variable, here()); }, entry->second);
  } catch (const Error&) {
    if (is_new) self.values.erase(entry);
    throw;
  }
  return object;
}

py::object require_value(const py::object& object, const std::string& name,
                         const py::object& value) {
  Checkpoint& checkpoint = *object.cast<KeptState&>().open();
  if (py::isinstance<Tensor>(value)) {
    checkpoint.require(name, tensor_from(value), here());
  } else {
    std::visit([&](const auto& plain) { checkpoint.require(name, plain, here()); },
               kept_from(value));
  }
  return object;
}

void set_value(KeptState& self, const std::string& name, const py::object& value) {
  Kept& kept = kept_as(self, name);
  Kept given = kept_from(value);
  if (std::holds_alternative<double>(kept) && std::holds_alternative<std::int64_t>(given)) {
    given = static_cast<double>(std::get<std::int64_t>(given));
  }
  if (given.index() != kept.index())
    refuse_type("a value of the type that keep() was given", value);
  kept = std::move(given);
}

}  // namespace

void bind_files(Area area) {
  def(
      area, "save",
      [](const Path& path, const py::dict& datasets) {
        save(path, named_tensors_from(datasets), here());
      },
      "path"_a, "datasets"_a,
      "Collective. Writes these tensors by name to an HDF5 file: all of them, or on failure none.");
  def(
      area, "check_can_save",
      [](Runtime& runtime, const Path& path) { check_can_save(runtime, path); }, "runtime"_a,
      "path"_a, "Collective. Raises what save() would about the file, and writes nothing.");

  Class<KeptState>(area, "Checkpoint",
                   "The state of a run, in a file that any number of ranks can go on from.")
      .init(
          [](Runtime& runtime, const Path& path) {
            return KeptState{{std::make_shared<Checkpoint>(runtime, path)}};
          },
          "runtime"_a, "path"_a)
      .def("keep", keep_value, "name"_a, "value"_a, py::keep_alive<1, 3>(),
           "Adds to what is saved and restored: a tensor, or the first value of a number or text, "
           "which is then checkpoint[name].")
      .def("require", require_value, "name"_a, "value"_a,
           "Adds a number, text or tensor that a run must share with the file to restore from it.")
      .def("__getitem__",
           [](KeptState& self, const std::string& name) { return kept_as(self, name); })
      .def("__setitem__", set_value)
      .def(
          "save", [](KeptState& self) { self.open()->save(here()); },
          "Collective. Replaces the file. If that fails, the old one stays whole.")
      .def(
          "restore", [](KeptState& self) { return self.open()->restore(here()); },
          "Collective. Sets what is kept from the file, or returns False if there is none.")
      .def(
          "check_can_save", [](KeptState& self) { self.open()->check_can_save(here()); },
          "Collective. Raises what save() would about the file.")
      .closable();

  Class<Closable<OutputLock>>(area, "OutputLock",
                              "Keeps other jobs from a file or folder that you write yourself.")
      .init([](Runtime& runtime,
               const Path& path) { return Closable<OutputLock>{OutputLock{runtime, path}}; },
            "runtime"_a, "path"_a, "Collective. Raises if another job holds the path.")
      .closable();
}

}  // namespace easier::python
