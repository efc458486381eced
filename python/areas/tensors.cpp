// Tensors: making, changing and reading them. easier/_indexing.py and _numpy.py add the rest.
#include "python/bindings/binding.hpp"
#include "runtime/core/access.hpp"

namespace easier::python {
namespace {

Tensor new_tensor(auto& place, py::handle values, py::handle dtype) {
  Tensor tensor{place, loader_from(values), here()};
  if (dtype.is_none()) return tensor;
  return cast({tensor, here()}, dtype_from(dtype));
}

/// Integers, tensors, and pairs that stand for ranges.
std::vector<Index> indices_from(const py::list& items) {
  std::vector<Index> indices;
  for (const py::handle item : items) {
    if (py::isinstance<Tensor>(item)) {
      indices.emplace_back(tensor_from(item), here());
    } else if (py::isinstance<py::tuple>(item)) {
      const auto [begin, end] = item.cast<std::pair<std::int64_t, std::int64_t>>();
      indices.emplace_back(Range{begin, end}, here());
    } else {
      indices.emplace_back(number_from(item).integer(), here());
    }
  }
  return indices;
}

Copy part_of(const Tensor& whole, const py::list& indices) {
  if (indices.empty()) return {tensor_of({whole, here()})};
  return {as_list<Index>(indices_from(indices), [&](auto list) { return whole[list]; })};
}

void assign_part(const py::object& self, const py::list& indices, const py::object& value) {
  Tensor& whole = variable_from(self);
  const Operand operand = operand_from(value);
  if (indices.empty()) {
    whole = operand;
  } else {
    as_list<Index>(indices_from(indices), [&](auto list) { whole[list] = operand; });
  }
}

/// `read` takes a zero of the type to read as, and gives the values of whole rows.
py::object array_of(const Tensor& x, const auto& read) {
  return detail::with_stored_type(detail::internal(x.dtype()), [&](auto zero) {
    const auto values = read(zero);
    Shape shape = x.shape();
    if (!x.is_replicated()) shape.insert(shape.begin(), std::ssize(values) / graph::product(shape));
    if (x.is_replicated() && values.empty()) return py::object{py::none()};
    return new_array(values.data(), shape, x.dtype());
  });
}

py::object item_of(const Tensor& x) {
  if (x.dtype() == DType::boolean) return py::bool_{x.item<bool>(here())};
  if (x.dtype() >= DType::float32) return py::float_{x.item(here())};
  return py::int_{x.item<std::int64_t>(here())};
}

bool truth_of(const Tensor& x) {
  if (detail::is_recording()) {
    refuse(
        "a tensor has no truth value in a compiled function, which is recorded before its values "
        "are known; choose with easier.where(condition, a, b), write &, | and ~ for and, or and "
        "not, and easier.minimum and maximum for min and max");
  }
  if (!x.is_replicated() || graph::product(x.shape()) != 1) {
    refuse(
        "only a replicated tensor of one number has a truth value; reduce this one with "
        "easier.any or easier.all, or choose with easier.where(condition, a, b)");
  }
  return x.item<bool>(here());
}

void bind_reading(Class<Tensor>& tensor) {
  tensor
      .def(
          "collect",
          [](const Tensor& x) {
            return array_of(x, [&]<class T>(T) { return x.collect<T>(here()); });
          },
          "Collective. All values on every rank, as a NumPy array with a row for each element.")
      .def(
          "collect_on",
          [](const Tensor& x, int rank) {
            py::object all = array_of(x, [&]<class T>(T) { return x.collect_on<T>(rank, here()); });
            const auto& context = detail::Access::variable(x)->context;
            return context == nullptr || context->ranks().rank() == rank ? all : py::none();
          },
          "rank"_a, "Collective. As collect(), but other ranks than this one get None.")
      .def(
          "collect_slab",
          [](const Tensor& x, std::int64_t rows) {
            return array_of(x, [&]<class T>(T) { return x.collect_slab<T>(rows, here()); });
          },
          "rows"_a, "Collective. So many consecutive rows, after those of the lower ranks.")
      .def(
          "collect_at",
          [](const Tensor& x, const py::object& elements) {
            const std::vector<std::int64_t> wanted = integers_from(elements);
            return array_of(x, [&]<class T>(T) { return x.collect_at<T>(wanted, here()); });
          },
          "elements"_a, "Collective. The rows of any elements that this rank names.")
      .def("item", item_of, "Collective. The number in a replicated tensor that holds one.")
      .def("__float__", [](const Tensor& x) { return x.item(here()); })
      .def("__int__", [](const Tensor& x) { return py::int_{item_of(x)}; })
      .def("__bool__", truth_of);
}

using Binary = Tensor (*)(const Operand&, const Operand&);

void bind_operators(Class<Tensor>& tensor) {
  using Named = std::pair<std::string, Binary>;
  const auto bind = [&](const std::string& name, Binary apply) {
    tensor.def(name.c_str(), apply, py::is_operator());
  };
  for (const auto& [name, apply] : std::initializer_list<Named>{
           {"add", Binary{operator+}}, {"sub", Binary{operator-}}, {"mul", Binary{operator*}},
           {"truediv", Binary{operator/}}, {"floordiv", floor_divide}, {"mod", Binary{operator%}},
           {"pow", Binary{pow}}, {"matmul", matmul}, {"and", Binary{operator&}},
           {"or", Binary{operator|}}, {"xor", Binary{operator^}}, {"lshift", Binary{operator<<}}, {"rshift", Binary{operator>>}}}) {
    bind("__" + name + "__", apply);
    tensor.def(("__r" + name + "__").c_str(),
               [apply](const Operand& b, const Operand& a) { return apply(a, b); },
               py::is_operator());
    // Without these, Python would bind the name to a new tensor.
    tensor.def(("__i" + name + "__").c_str(),
               [apply](const py::object& self, const Operand& value) {
                 self.cast<Tensor&>() = Operand{apply(operand_from(self), value), here()};
                 return self;
               },
               py::is_operator());
  }
  bind("__eq__", operator==);
  bind("__ne__", operator!=);
  bind("__lt__", operator<);
  bind("__le__", operator<=);
  bind("__gt__", operator>);
  bind("__ge__", operator>=);
  using Unary = Tensor (*)(const Operand&);
  tensor.def("__neg__", Unary{operator-})
      .def("__pos__", Unary{tensor_of})
      .def("__abs__", Unary{abs})
      .def("__invert__", Unary{operator~});
}

}  // namespace

void bind_tensors(Area area) {
  Class<Tensor> tensor{area, "Tensor",
                       "One value of some shape for each element of a set or, if it is replicated, "
                       "one in all.\n\nThe set is not an axis. `u += 1` and `u[...] = v` change a "
                       "tensor; `u = v` only gives a name to another."};
  Class<Copy, Tensor>(area, "_Copy", "A copy of a tensor or of a part, such as `velocity[0]`.")
      .init([](const Operand& x) { return Copy{tensor_of(x)}; });
  tensor
      .init(
          [](const Set& set, const py::object& values, const py::object& dtype) {
            return new_tensor(set, values, dtype);
          },
          "set"_a, "values"_a, "dtype"_a = py::none(),
          "Collective. On a set, from a number, a Loader, or an array with a row for each element.")
      .init([](Runtime& runtime, const py::object& values,
               const py::object& dtype) { return new_tensor(runtime, values, dtype); },
            "runtime"_a, "values"_a, "dtype"_a = py::none(), "Collective. Replicated.")
      .property(
          "set", [](const Tensor& x) { return x.is_replicated() ? py::none() : py::cast(x.set()); },
          "Its Set, or None if it is replicated.")
      .property(
          "is_replicated", [](const Tensor& x) { return x.is_replicated(); },
          "Whether it has one value in all.")
      .property(
          "shape", [](const Tensor& x) { return to_python(x.shape()); },
          "The shape of one element's value.")
      .property(
          "dtype", [](const Tensor& x) { return to_python(x.dtype()); }, "A NumPy dtype.")
      .property(
          "_is_temporary",
          [](const Tensor& x) { return detail::Access::variable(x)->is_temporary; }, "")
      .def("copy", tensor_of, "An independent tensor. It costs nothing until one of them changes.")
      .def(
          "load",
          [](const py::object& x, const py::object& values) {
            variable_from(x).load(loader_from(values), here());
          },
          "values"_a, "Collective. Replaces the values by those of a Loader or an array.")
      .def(
          "save",
          [](const Tensor& x, const Path& path, const std::string& dataset) {
            x.save(path, dataset, here());
          },
          "path"_a, "dataset"_a,
          "Collective. Writes one dataset of an HDF5 file, and keeps the others.")
      .def("_part", part_of)
      .def("_assign", assign_part);
  bind_reading(tensor);
  bind_operators(tensor);

  def(
      area, "swap",
      [](const py::object& a, const py::object& b) { swap(variable_from(a), variable_from(b)); },
      "a"_a, "b"_a, "Exchanges the values of two tensors of one set, shape and dtype.");
  def(
      area, "element_index", [](const Set& set) { return element_index(set, here()); }, "set"_a,
      "Collective. Each element's number, as int64.");
  def(
      area, "owner_rank", [](const Set& set) { return owner_rank(set, here()); }, "set"_a,
      "Collective. The rank that holds each element, as int32.");
  def(
      area, "full_like",
      [](const Operand& x, const py::object& value) { return full_like(x, number_from(value)); },
      "x"_a, "value"_a, "That number, with the set, shape and dtype of x.");
  def(area, "zeros_like", zeros_like, "x"_a, "0, with the set, shape and dtype of x.");
  def(area, "ones_like", ones_like, "x"_a, "1, with the set, shape and dtype of x.");
}

}  // namespace easier::python
