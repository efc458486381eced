// What each area of the module is written with. An area is a file in python/areas, a line in
// module.cpp, a stub in easier/_core and a line in easier/__init__.py.
#pragma once

#include <fmt/format.h>

#include <memory>
#include <optional>

#include "python/bindings/callbacks.hpp"
#include "python/bindings/conversions.hpp"
#include "python/bindings/turns.hpp"

namespace easier::python {

using py::literals::operator""_a;
using Area = py::module_;

void bind_runtimes(Area area);
void bind_loaders(Area area);
void bind_tensors(Area area);
void bind_operations(Area area);
void bind_maps(Area area);
void bind_programs(Area area);
void bind_files(Area area);
void bind_matrices(Area area);
void bind_solvers(Area area);
void bind_derivatives(Area area);
void bind_nonlinear(Area area);
void bind_parts(Area area);
void bind_meshes(Area area);
void bind_remeshing(Area area);
void bind_elements(Area area);
void bind_volumes(Area area);
void bind_runs(Area area);

template <class Function, class... Extra>
void def(Area& area, const char* name, Function function, const Extra&... extra) {
  area.def(name, std::move(function), py::call_guard<Turn>(), extra...);
}

/// Names the class as users know it, and refuses what would yield an object without a value.
void finish_class(py::handle type, const std::type_info& held);

/// pybind11 would call a member function on a null pointer, if it got None for the object.
template <class T, class Result, class... Parameters>
auto on_reference(Result (T::*method)(Parameters...) const) {
  return
      [method](const T& self, Parameters... given) -> Result { return (self.*method)(given...); };
}

template <class Function>
Function on_reference(Function function) {
  static_assert(!std::is_member_function_pointer_v<Function>, "wrap it in a lambda");
  return function;
}

template <class T, class... Bases>
class Class {
 public:
  template <class... Extra>
  Class(Area& area, const char* name, const Extra&... extra) : type_{area, name, extra...} {
    finish_class(type_, typeid(T));
  }

  template <class Make, class... Extra>
  Class& init(Make make, const Extra&... extra) {
    type_.def(py::init(std::move(make)), py::call_guard<Turn>(), extra...);
    return *this;
  }

  template <class Function, class... Extra>
  Class& def(const char* name, Function function, const Extra&... extra) {
    type_.def(name, on_reference(std::move(function)), py::call_guard<Turn>(), extra...);
    return *this;
  }

  template <class Function, class... Extra>
  Class& def_static(const char* name, Function function, const Extra&... extra) {
    type_.def_static(name, std::move(function), py::call_guard<Turn>(), extra...);
    return *this;
  }

  /// For what is neither collective nor costly, since debuggers read properties at will.
  template <class Function>
  Class& property(const char* name, Function function, const char* text) {
    type_.def_property_readonly(name, py::cpp_function{function, py::call_guard<Turn>()},
                                py::return_value_policy::copy, text);
    return *this;
  }

  template <class Member>
  Class& field(const char* name, Member T::* member, const char* text) {
    return property(name, [member](const T& self) { return self.*member; }, text);
  }

  /// None if it holds nothing.
  Class& field(const char* name, Tensor T::* member, const char* text) {
    const auto get = [member](const T& self) -> py::object {
      if (!(self.*member).has_value()) return py::none();
      return py::cast(Copy{tensor_of({self.*member, here()})});
    };
    return property(name, get, text);
  }

  /// The object's own tensor. Assigning to the attribute stores into it.
  Class& variable(const char* name, Tensor T::* member, const char* text) {
    const py::call_guard<Turn> turn;
    const auto get = [member](T& self) -> Tensor& { return self.*member; };
    const auto set = [member](T& self, const Operand& value) { self.*member = value; };
    type_.def_property(name, py::cpp_function{get, turn}, py::cpp_function{set, turn},
                       py::return_value_policy::reference_internal, text);
    return *this;
  }

  /// For a Closable.
  Class& closable() {
    def("close", [](T& self) { self.value.reset(); }, "Lets other jobs have the path.");
    def("__enter__", [](const py::object& self) { return self; });
    return def("__exit__", [](T& self, const py::args&) { self.value.reset(); });
  }

 private:
  py::class_<T, std::unique_ptr<T, DeleteInTurn<T>>, Bases...> type_;
};

/// Something that holds a file's lock, which need not wait for the collector.
template <class T>
struct Closable {
  T& open() {
    if (!value) refuse("this object has been closed");
    return *value;
  }
  std::optional<T> value;
};

}  // namespace easier::python
