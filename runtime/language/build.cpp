#include "runtime/language/build.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "runtime/core/integers.hpp"
#include "runtime/core/tape.hpp"

namespace easier::detail {
namespace {

using graph::kReplicated;
using graph::to_string;
using Kind = graph::DType;

constexpr std::int64_t kMostComponents = std::int64_t{1} << 24;

/// Booleans, integers, floats.
int family(Kind dtype) { return is_float(dtype) ? 2 : is_integer(dtype) ? 1 : 0; }

/// float32 cannot hold all values of an integer type.
Kind promote(Kind a, Kind b) {
  if (is_integer(std::min(a, b)) && is_float(std::max(a, b))) return Kind::float64;
  return std::max(a, b);
}

/// A C++ number adopts the dtype of the tensors around it, if that can hold it.
Kind promote(Kind tensors, Number number) {
  const Kind own = internal(number.dtype());
  if (family(own) > family(tensors)) return is_float(own) ? Kind::float64 : own;
  const bool is_cut =
      is_integer(tensors) && graph::whole_literal(number.integer(), tensors) != number.integer();
  return is_cut ? Kind::int64 : tensors;
}

}  // namespace

graph::Literal literal(Number number, Kind dtype) {
  if (!is_float(internal(number.dtype()))) return graph::whole_literal(number.integer(), dtype);
  if (is_float(dtype)) return graph::real_literal(number.real(), dtype);
  const Bytes real = filled(graph::real_literal(number.real(), Kind::float64), Kind::float64, 1);
  const Bytes whole = converted(converted(real, Kind::float64, dtype), dtype, Kind::int64);
  graph::Literal result = 0;
  std::memcpy(&result, whole.data(), sizeof result);
  return result;
}

void check_shape(const Shape& shape, const Location& where) {
  std::int64_t components = 1;
  for (const std::int64_t length : shape) {
    if (length < 1)
      fail(where, fmt::format("the shape {} has a dimension below 1", to_string(shape)));
    if (length > kMostComponents / components) {
      fail(where,
           fmt::format("the shape {} holds more than the {} numbers that one element may have",
                       to_string(shape), kMostComponents));
    }
    components *= length;
  }
}

std::shared_ptr<Context> context_of(std::span<const Value> values) {
  const auto found =
      std::ranges::find_if(values, [](const Value& x) { return x->context != nullptr; });
  return found == values.end() ? nullptr : (*found)->context;
}

std::string Build::describe(const Value& x) {
  if (x->type().replicated()) return "a replicated tensor";
  return fmt::format("a tensor on \"{}\"", x->context->schema().sets[x->type().set].name);
}

Value Build::value(const Operand& operand) const {
  if (const Value& x = Access::value(operand)) return x;
  return number(Access::number(operand));
}

Value Build::number(Number number) const {
  with_line(where_, [&] { exact(number); });
  return constant(number, {kReplicated, {}, internal(number.dtype())});
}

std::vector<Value> Build::promoted(std::span<const Operand> operands, Kind least) const {
  Kind dtype = Kind::boolean;
  for (const Operand& operand : operands) {
    if (const Value& x = Access::value(operand)) dtype = promote(dtype, x->type().dtype);
  }
  for (const Operand& operand : operands) {
    if (Access::value(operand) == nullptr) dtype = promote(dtype, Access::number(operand));
  }
  dtype = is_float(least) ? std::max(real_type(dtype), least) : std::max(dtype, least);
  std::vector<Value> values;
  values.reserve(operands.size());
  for (const Operand& operand : operands) values.push_back(cast(value(operand), dtype));
  return values;
}

Value Build::index(const Operand& operand) const {
  const Value x = value(operand);
  const graph::Type& type = x->type();
  if (!type.replicated() || !type.shape.empty() || !is_integer(type.dtype)) {
    fail(fmt::format(
        "an index or count must be one replicated integer, not {} of shape {} and type {}",
        describe(x), to_string(type.shape), name(type.dtype)));
  }
  return cast(x, Kind::int64);
}

int Build::axis(int axis, const Shape& shape) const {
  const auto count = static_cast<int>(shape.size());
  if (axis < -count || axis >= count) {
    fail(fmt::format("cannot {} along axis {}: the shape {} has {} trailing dimension{}", verb_,
                     axis, to_string(shape), count, count == 1 ? "" : "s"));
  }
  return axis < 0 ? axis + count : axis;
}

Value Build::node(graph::Node node, std::vector<Value> operands) const {
  if (!makes_terms_) check_shape(node.type.shape, where_);
  node.where = where_;
  auto result = std::make_shared<Expression>(context_of(operands), std::move(node));
  for (const Value& operand : operands) {
    if (operand->context != nullptr && operand->context != result->context) {
      fail(fmt::format("cannot {} tensors of different runtimes", verb_));
    }
    result->depth = std::max(result->depth, operand->depth + 1);
  }
  result->operands = std::move(operands);
  if (!is_recording()) note_pending(result);
  Tape::note(result);
  return result;
}

Value Build::constant(Number number, const graph::Type& type,
                      std::shared_ptr<Context> context) const {
  Value result =
      node({.op = Op::constant, .type = type, .attribute = literal(number, type.dtype)}, {});
  result->join(std::move(context));
  return result;
}

Value Build::like(const Value& model, Number number) const {
  return constant(number, {kReplicated, {}, model->type().dtype});
}

Value Build::cast(const Value& x, Kind dtype) const {
  graph::Type type = x->type();
  if (type.dtype == dtype) return x;
  const bool is_real = is_float(type.dtype);
  type.dtype = dtype;
  if (x->node.op == Op::constant) {
    const graph::Literal value = x->node.attribute;
    return constant(is_real ? Number{graph::real_value(value)} : Number{value}, type, x->context);
  }
  return node({.op = Op::apply, .type = type, .function = Function::cast}, {x});
}

graph::SetId Build::common_set(std::span<const Value> values) const {
  const Value* first = nullptr;
  for (const Value& x : values) {
    if (x->type().replicated()) continue;
    if (first == nullptr) first = &x;
    if (x->context != (*first)->context)
      fail(fmt::format("cannot {} tensors of different runtimes", verb_));
    if (x->type().set == (*first)->type().set) continue;
    const auto& sets = x->context->schema().sets;
    fail(
        fmt::format("cannot {} a tensor on \"{}\" and one on \"{}\"; bring them to one set first, "
                    "with a Selector or a Reducer",
                    verb_, sets[(*first)->type().set].name, sets[x->type().set].name));
  }
  return first == nullptr ? kReplicated : (*first)->type().set;
}

Shape Build::common_shape(const Shape& a, const Shape& b) const {
  Shape result = a.size() >= b.size() ? a : b;
  const Shape& shorter = a.size() >= b.size() ? b : a;
  auto length = result.rbegin();
  for (auto other = shorter.rbegin(); other != shorter.rend(); ++other, ++length) {
    if (*length != *other && *length != 1 && *other != 1) {
      fail(fmt::format("cannot {} values of shapes {} and {}: they do not broadcast", verb_,
                       to_string(a), to_string(b)));
    }
    *length = std::max(*length, *other);
  }
  return result;
}

graph::Type Build::common_type(std::span<const Value> values) const {
  graph::Type type{common_set(values), {}, values.back()->type().dtype};
  for (const Value& x : values) type.shape = common_shape(type.shape, x->type().shape);
  return type;
}

Value Build::broadcast(const Value& x, graph::SetId set, const Shape& shape,
                       const std::shared_ptr<Context>& context) const {
  const graph::Type& from = x->type();
  if (x->context != nullptr && context != nullptr && x->context != context) {
    fail(fmt::format("cannot {} tensors of different runtimes", verb_));
  }
  const bool gains_runtime = x->context == nullptr && context != nullptr;
  if (from.set == set && from.shape == shape && !gains_runtime) return x;
  Shape strides(shape.size());
  const Shape own = graph::contiguous_strides(from.shape);
  for (std::size_t back = 1; back <= own.size(); ++back) {
    const std::int64_t length = from.shape[own.size() - back];
    if (back > shape.size() || (length != 1 && length != shape[shape.size() - back])) {
      fail(fmt::format("cannot {} a value of shape {} where shape {} is needed", verb_,
                       to_string(from.shape), to_string(shape)));
    }
    if (length != 1) strides[shape.size() - back] = own[own.size() - back];
  }
  const graph::Type type{set, shape, from.dtype};
  // The interpreter stores a constant in its full shape.
  Value result = x->node.op == Op::constant && !makes_terms_
                     ? node({.op = Op::constant, .type = type, .attribute = x->node.attribute}, {})
                     : node({.op = Op::strided, .type = type, .strides = std::move(strides)}, {x});
  result->join(context != nullptr ? context : x->context);
  return result;
}

Value Build::fitted(const Value& x, const graph::Type& type,
                    const std::shared_ptr<Context>& context) const {
  const graph::Type& from = x->type();
  if (!from.replicated() && from.set != type.set && (x->context == context || context == nullptr)) {
    fail(type.replicated()
             ? fmt::format("cannot assign {} to a replicated one; reduce it first, as with sum()",
                           describe(x))
             : fmt::format("cannot assign {} to one on \"{}\"; bring it there with a Selector or a "
                           "Reducer",
                           describe(x), context->schema().sets[type.set].name));
  }
  if (family(from.dtype) > family(type.dtype)) {
    fail(
        fmt::format("cannot assign {} values to a tensor of type {}; cast() them, or declare it "
                    "with another type, as with 0.0 for 0",
                    name(from.dtype), name(type.dtype)));
  }
  if (x->node.op == Op::constant && x->context == nullptr) {
    check_fits(x->node.attribute, from.dtype, type.dtype, where_);
  }
  return broadcast(cast(x, type.dtype), type.set, type.shape, context);
}

Value Build::apply(Function function, std::vector<Value> operands) const {
  graph::Type type = common_type(operands);
  const std::shared_ptr<Context> context = context_of(operands);
  for (Value& x : operands) x = broadcast(x, type.set, type.shape, context);
  if (is_comparison(function)) type.dtype = Kind::boolean;
  return node({.op = Op::apply, .type = type, .function = function}, std::move(operands));
}

Value Build::strided(const Value& x, Shape shape, Shape strides, std::int64_t offset) const {
  return node({.op = Op::strided,
               .type = {x->type().set, std::move(shape), x->type().dtype},
               .attribute = offset,
               .strides = std::move(strides)},
              {x});
}

Value Build::reshape(const Value& x, const Shape& shape) const {
  return shape == x->type().shape ? x : strided(x, shape, graph::contiguous_strides(shape));
}

Value Build::put(const Value& whole, const Value& start, const Value& part, int axis) const {
  return node({.op = Op::put, .type = whole->type(), .attribute = axis}, {whole, start, part});
}

Value Build::concat(std::span<const Value> parts, int axis) const {
  const std::shared_ptr<Context> context = context_of(parts);
  graph::Type type{common_set(parts), parts[0]->type().shape, parts[0]->type().dtype};
  type.shape[axis] = 0;
  for (const Value& part : parts) type.shape[axis] += part->type().shape[axis];
  Value whole = constant(0, type, context);
  std::int64_t start = 0;
  for (const Value& part : parts) {
    whole = put(whole, constant(start, {kReplicated, {}, Kind::int64}),
                broadcast(part, type.set, part->type().shape, context), axis);
    start += part->type().shape[axis];
  }
  return whole;
}

Build Build::for_terms() const {
  Build build = *this;
  build.makes_terms_ = true;
  return build;
}

Value Build::contract(const Value& a, const Value& b, int axis) const {
  graph::Type type = a->type();
  type.shape.erase(type.shape.begin() + axis);
  return node({.op = Op::reduce_axis, .type = type, .attribute = axis, .function = Function::fma},
              {a, b});
}

Value Build::fold(Function function, const Value& x, int axis, const Value& count) const {
  graph::Type type = x->type();
  type.shape.erase(type.shape.begin() + axis);
  return node({.op = Op::reduce_axis, .type = type, .attribute = axis, .function = function},
              count == nullptr ? std::vector{x} : std::vector{x, count});
}

}  // namespace easier::detail
