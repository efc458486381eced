// The functions of tensors. easier/_numpy.py gives them NumPy's names too.
#include "python/bindings/binding.hpp"

namespace easier::python {
namespace {

using Of1 = Tensor (*)(const Operand&);
using Of2 = Tensor (*)(const Operand&, const Operand&);
using Along = Tensor (*)(const Operand&, int);
using Axis = std::optional<int>;

template <class Function>
struct Operation {
  const char* name;
  Function apply;
  const char* text;
};

const Operation<Of1> kOfOne[] = {
    {"abs", abs, "The absolute value."},
    {"sign", sign, "-1 or 1; a zero or NaN stays as it is."},
    {"floor", floor, "Rounds down."},
    {"ceil", ceil, "Rounds up."},
    {"isfinite", isfinite, "Whether each number is neither infinite nor NaN."},
    {"isnan", isnan, "Whether each number is NaN."},
    {"logical_not", operator!, "Not, of booleans."},
    {"sqrt", sqrt, "The square root."},
    {"cbrt", cbrt, "The cube root."},
    {"exp", exp, "The exponential."},
    {"log", log, "The natural logarithm."},
    {"sin", sin, "The sine."},
    {"cos", cos, "The cosine."},
    {"tan", tan, "The tangent."},
    {"asin", asin, "The inverse sine."},
    {"acos", acos, "The inverse cosine."},
    {"atan", atan, "The inverse tangent."},
    {"sinh", sinh, "The hyperbolic sine."},
    {"cosh", cosh, "The hyperbolic cosine."},
    {"tanh", tanh, "The hyperbolic tangent."},
    {"det", det, "The determinant of each element's matrix, of up to 128 x 128."},
    {"inverse", inverse, "The inverse of each element's matrix, of up to 128 x 128."},
};

const Operation<Of2> kOfTwo[] = {
    {"pow", pow, "a to the power b."},
    {"atan2", atan2, "The angle of the point whose y is a, and whose x is b."},
    {"floor_divide", floor_divide, "a // b, of integers. A divisor of 0 gives 0."},
    {"minimum", min, "The lower of the two, or NaN if either is."},
    {"maximum", max, "The higher of the two, or NaN if either is."},
    {"logical_and", operator&&, "And, of booleans."},
    {"logical_or", operator||, "Or, of booleans."},
    {"cross", cross, "A vector for two of length 3, and a number for two of length 2."},
    {"matmul", matmul, "NumPy's matmul, of each element's values."},
    {"solve", solve, "The x with a @ x = b in each element, for matrices of up to 128 x 128."},
    {"sum_first", sum_first, "As sum(a), for the first b entries of axis 0; the others are 0."},
};

struct Reduction {
  std::string name;
  const char* what;
  Of1 over_set;
  Along along;
  /// What the name means for two tensors.
  Of2 of_two = nullptr;

  Tensor operator()(const Operand& x, Axis axis) const {
    return axis ? along(x, *axis) : over_set(x);
  }
};

void bind_reduction(Area& area, const Reduction& reduce) {
  const std::string text = fmt::format(
      "{} over the set, which is replicated; or with `axis`, along that axis of each value.",
      reduce.what);
  if (reduce.of_two == nullptr) {
    def(area, reduce.name.c_str(), reduce, "x"_a, "axis"_a = py::none(), text.c_str());
  } else {
    def(area, reduce.name.c_str(), reduce, "x"_a, py::kw_only(), "axis"_a = py::none(),
        text.c_str());
    def(area, reduce.name.c_str(), reduce.of_two, "a"_a, "b"_a, "Of two, number by number.");
  }
  def(area, (reduce.name + "_along").c_str(), reduce.along, "x"_a, "axis"_a = -1,
      fmt::format("{} along an axis of each element's value.", reduce.what).c_str());
}

void bind_reductions(Area& area) {
  for (const Reduction& reduction :
       std::initializer_list<Reduction>{{"sum", "The sum", sum, sum_along},
                                        {"prod", "The product", prod, prod_along},
                                        {"mean", "The mean", mean, mean_along},
                                        {"min", "The lowest", min, min_along, min},
                                        {"max", "The highest", max, max_along, max},
                                        {"any", "Whether any is true", any, any_along},
                                        {"all", "Whether all are true", all, all_along},
                                        {"norm", "The Euclidean norm", norm, norm_along}}) {
    bind_reduction(area, reduction);
  }
  def(
      area, "sum_along",
      [](const Operand& x, int axis, const Operand& count) { return sum_along(x, axis, count); },
      "x"_a, "axis"_a, "count"_a,
      "Of the first `count` entries, which may be a replicated integer.");
  def(area, "sum_by", sum_by, "index"_a, "values"_a, "length"_a,
      "A table whose entries are the sums of the values whose `index` names them.");
  def(area, "dot", dot, "a"_a, "b"_a, "The sum of a * b over the set and all axes.");
  def(area, "dot_along", dot_along, "a"_a, "b"_a, "axis"_a = -1,
      "The sum of a * b along an axis of each element's value.");
}

void bind_shapes(Area& area) {
  def(
      area, "reshape",
      [](const Operand& x, const py::object& shape) { return reshape(x, shape_from(shape)); },
      "x"_a, "shape"_a, "Each element's value in another shape, of which one dimension may be -1.");
  def(
      area, "broadcast_to",
      [](const Operand& x, const py::object& shape) { return broadcast_to(x, shape_from(shape)); },
      "x"_a, "shape"_a, "Each element's value, repeated to fill the shape.");
  def(
      area, "transpose",
      [](const Operand& x, const std::optional<std::vector<int>>& order) {
        return order ? transpose(x, *order) : transpose(x);
      },
      "x"_a, "order"_a = py::none(), "Swaps the last two axes, or puts all in this order.");
  def(
      area, "stack",
      [](const py::iterable& parts, int axis) {
        return stack(promoted(operands_from(parts)), axis, here());
      },
      "parts"_a, "axis"_a = 0, "Joins along a new axis, after broadcasting to one shape.");
  def(
      area, "concat",
      [](const py::iterable& parts, int axis) {
        return concat(promoted(operands_from(parts)), axis, here());
      },
      "parts"_a, "axis"_a = 0, "Joins along an existing axis.");
}

void bind_random(Area& area) {
  using Draw = Tensor (*)(const Set&, const Operand&, const Operand&, const Shape&);
  for (const auto& [name, draw, what] : std::initializer_list<Operation<Draw>>{
           {"random_bits", random_bits, "64 random bits, as int64"},
           {"random_uniform", random_uniform, "Uniform in [0, 1)"},
           {"random_normal", random_normal, "With mean 0 and variance 1"}}) {
    def(
        area, name,
        [draw](const Set& set, const Operand& seed, const Operand& counter,
               const py::object& shape) { return draw(set, seed, counter, shape_from(shape)); },
        "set"_a, "seed"_a, "counter"_a = 0, "shape"_a = py::tuple{},
        fmt::format("Collective. {}. For new numbers in each call of a program, make the counter a "
                    "replicated tensor that it advances.",
                    what)
            .c_str());
  }
}

}  // namespace

void bind_operations(Area area) {
  for (const auto& [name, apply, text] : kOfOne) def(area, name, apply, "x"_a, text);
  for (const auto& [name, apply, text] : kOfTwo) def(area, name, apply, "a"_a, "b"_a, text);
  using Of3 = Tensor (*)(const Operand&, const Operand&, const Operand&);
  def(area, "fma", Of3{fma}, "a"_a, "b"_a, "c"_a, "a * b + c, rounded once.");
  def(area, "where", Of3{where}, "condition"_a, "a"_a, "b"_a,
      "a where the condition holds, and elsewhere b.");
  def(area, "clamp", Of3{clamp}, "x"_a, "low"_a, "high"_a, "x, kept between the two.");
  def(
      area, "cast",
      [](const Operand& x, const py::object& dtype) { return cast(x, dtype_from(dtype)); }, "x"_a,
      "dtype"_a, "Converts. Floats to integers truncate and saturate, and NaN gives 0.");
  def(
      area, "einsum",
      [](const std::string& formula, const py::args& operands) {
        return as_list<Operand>(operands_from(operands),
                                [&](auto list) { return einsum(formula, list, here()); });
      },
      "formula"_a, "As in einsum(\"ij,j->i\", a, x). The formula has no letter for the set.");
  bind_reductions(area);
  bind_shapes(area);
  bind_random(area);
}

}  // namespace easier::python
