#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>

#include "runtime/language/build.hpp"

namespace easier {
namespace {

using namespace detail;
using graph::to_string;

Tensor stack_parts(std::span<const Operand> operands, int axis, const Location& where) {
  const Build build{where, "stack"};
  if (operands.empty()) build.fail("cannot stack an empty list");
  std::vector<Value> parts = build.promoted(operands);
  const Shape shape = build.common_type(parts).shape;
  Shape slab = shape;
  slab.push_back(std::ssize(parts));
  axis = build.axis(axis, slab);
  slab.pop_back();
  slab.insert(slab.begin() + axis, 1);
  for (Value& part : parts) {
    part = build.reshape(build.broadcast(part, part->type().set, shape, part->context), slab);
  }
  return tensor(build.concat(parts, axis));
}

Tensor concat_parts(std::span<const Operand> operands, int axis, const Location& where) {
  const Build build{where, "concatenate"};
  if (operands.empty()) build.fail("cannot concatenate an empty list");
  const std::vector<Value> parts = build.promoted(operands);
  const Shape& first = parts[0]->type().shape;
  axis = build.axis(axis, first);
  for (const Value& part : parts) {
    Shape shape = part->type().shape;
    if (shape.size() == first.size()) shape[axis] = first[axis];
    if (shape == first) continue;
    build.fail(fmt::format("cannot concatenate shapes {} and {} along axis {}", to_string(first),
                           to_string(part->type().shape), axis));
  }
  return tensor(build.concat(parts, axis));
}

}  // namespace

Tensor reshape(const Operand& x, Shape shape) {
  const Build build{x, "reshape"};
  const Value value = build.value(x);
  const Shape wanted = shape;
  const auto open = std::ranges::find(shape, -1);
  if (open != shape.end()) *open = 1;
  check_shape(shape, Access::where(x));
  if (open != shape.end()) *open = value->type().components() / graph::product(shape);
  if (graph::product(shape) != value->type().components()) {
    build.fail(
        fmt::format("cannot reshape {} to {}", to_string(value->type().shape), to_string(wanted)));
  }
  return tensor(build.reshape(value, shape));
}

Tensor broadcast_to(const Operand& x, const Shape& shape) {
  const Build build{x, "broadcast"};
  const Value value = build.value(x);
  return tensor(build.broadcast(value, value->type().set, shape, value->context));
}

Tensor transpose(const Operand& x) {
  const Build build{x, "transpose"};
  const Shape shape = build.value(x)->type().shape;
  if (shape.size() < 2) {
    build.fail(
        fmt::format("cannot transpose a value of shape {}: it needs two axes", to_string(shape)));
  }
  std::vector<int> order(shape.size());
  std::iota(order.begin(), order.end(), 0);
  std::swap(order[shape.size() - 1], order[shape.size() - 2]);
  return transpose(x, order);
}

Tensor transpose(const Operand& x, const std::vector<int>& order) {
  const Build build{x, "transpose"};
  const Value value = build.value(x);
  const Shape& from = value->type().shape;
  const Shape own = graph::contiguous_strides(from);
  Shape shape;
  Shape strides;
  std::vector<bool> is_used(from.size());
  for (const int given : order) {
    const int axis = build.axis(given, from);
    is_used[axis] = true;
    shape.push_back(from[axis]);
    strides.push_back(own[axis]);
  }
  if (order.size() != from.size() || std::count(is_used.begin(), is_used.end(), false) != 0) {
    build.fail(
        fmt::format("cannot transpose shape {} by the order ({}): it must name each axis once",
                    to_string(from), fmt::join(order, ", ")));
  }
  return tensor(build.strided(value, shape, strides));
}

Tensor stack(std::initializer_list<Operand> parts, int axis, Location where) {
  return stack_parts(parts, axis, where);
}
Tensor stack(const std::vector<Tensor>& parts, int axis, Location where) {
  return stack_parts(operands_of(parts, where), axis, where);
}
Tensor concat(std::initializer_list<Operand> parts, int axis, Location where) {
  return concat_parts(parts, axis, where);
}
Tensor concat(const std::vector<Tensor>& parts, int axis, Location where) {
  return concat_parts(operands_of(parts, where), axis, where);
}

}  // namespace easier
