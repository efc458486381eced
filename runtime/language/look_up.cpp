#include "runtime/language/look_up.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <numeric>

namespace easier::detail {
namespace {

/// Up to here, an element's own entries are chosen among in registers, and need not be stored.
constexpr std::int64_t kMostChosenAmong = 8;

/// With other dimensions in place of one.
Shape spliced(Shape shape, std::int64_t axis, const Shape& others) {
  shape.insert(shape.erase(shape.begin() + axis), others.begin(), others.end());
  return shape;
}

/// A vector, or one number, that broadcasts along one axis of a shape.
Value laid_along(const Build& build, const Value& x, const Shape& shape, int axis) {
  return build.reshape(x, spliced(Shape(shape.size(), 1), axis, {x->type().components()}));
}

/// The IR's look-up, in the shape that the user sees.
Value take_entries(const Build& build, const Value& x, int axis, const Value& index) {
  const auto& [set, shape, dtype] = x->type();
  const std::int64_t count = index->type().components();
  const graph::Type type{build.common_set(std::array{x, index}), spliced(shape, axis, {count}),
                         dtype};
  const Value entries = build.node({.op = Op::take, .type = type, .attribute = axis},
                                   {x, build.reshape(index, {count})});
  return build.reshape(entries, spliced(shape, axis, index->type().shape));
}

/// Clamps an index that no look-up takes as it is, and has it reported all the same: a look-up in
/// zeros gets its check, and is then folded away.
Value checked(const LookUp& place, std::int64_t length) {
  const Build build{place.where, "index"};
  const Value zeros = build.constant(0, {graph::kReplicated, {length}, graph::DType::int64});
  return build.apply(Function::add, {clamped(build, place.index, length),
                                     take_entries(build, zeros, 0, place.index)});
}

Value choose_entry(const Build& build, const Value& x, const LookUp& place) {
  const Shape& shape = x->type().shape;
  const Shape strides = graph::contiguous_strides(shape);
  const auto entry = [&](std::int64_t position) {
    return build.strided(x, spliced(shape, place.axis, {}), spliced(strides, place.axis, {}),
                         position * strides[place.axis]);
  };
  const Value index = checked(place, shape[place.axis]);
  Value chosen = entry(0);
  for (std::int64_t position = 1; position < shape[place.axis]; ++position) {
    const Value is_named = build.apply(Function::eq, {index, build.like(index, position)});
    chosen = build.apply(Function::where, {is_named, entry(position), chosen});
  }
  return chosen;
}

Value look_up_one(const Build& build, const Value& x, const LookUp& place) {
  build.common_set(std::array{x, place.index});
  const std::int64_t length = x->type().shape[place.axis];
  if (!x->type().replicated() && place.index->type().shape.empty() && length > 1 &&
      length <= kMostChosenAmong) {
    return choose_entry(build, x, place);
  }
  return take_entries({place.where, "index"}, x, place.axis, place.index);
}

}  // namespace

Value as_index(const Build& build, const Operand& operand) {
  const Value x = build.value(operand);
  if (!is_integer(x->type().dtype)) {
    build.fail(fmt::format("an index must be an integer, not {}; cast() it, or choose with where()",
                           name(x->type().dtype)));
  }
  return build.cast(x, graph::DType::int64);
}

Value stored_integers(const Build& build, const std::vector<std::int64_t>& integers) {
  const graph::Type type{graph::kReplicated, {std::ssize(integers)}, graph::DType::int64};
  Bytes bytes(type.row_bytes());
  std::memcpy(bytes.data(), integers.data(), bytes.size());
  return stored_value(nullptr, {type, std::nullopt, std::move(bytes)}, build.where());
}

Value positions(const Build& build, std::int64_t length) {
  check_shape({length}, build.where());
  std::vector<std::int64_t> integers(length);
  std::iota(integers.begin(), integers.end(), 0);
  return stored_integers(build, integers);
}

Value clamped(const Build& build, const Value& index, std::int64_t length) {
  return build.apply(Function::min, {build.apply(Function::max, {index, build.like(index, 0)}),
                                     build.like(index, length - 1)});
}

Value look_up(const Build& build, const Value& x, std::span<const LookUp> look_ups) {
  if (look_ups.size() == 1) return look_up_one(build, x, look_ups[0]);
  // The axes are brought together, and become one.
  const Shape& shape = x->type().shape;
  const Shape strides = graph::contiguous_strides(shape);
  const auto shaped = std::ranges::find_if(
      look_ups, [](const LookUp& place) { return !place.index->type().shape.empty(); });
  const int meeting = (shaped == look_ups.end() ? look_ups[0] : *shaped).axis;
  Shape moved, moved_strides, merged;
  const auto append = [&](int axis) {
    moved.push_back(shape[axis]);
    moved_strides.push_back(strides[axis]);
  };
  LookUp all{0, nullptr, build.where()};
  for (int axis = 0; axis < std::ssize(shape); ++axis) {
    if (std::ranges::count(look_ups, axis, &LookUp::axis) == 0) {
      append(axis);
      merged.push_back(shape[axis]);
    } else if (axis == meeting) {
      all.axis = static_cast<int>(merged.size());
      merged.push_back(1);
      for (const LookUp& place : look_ups) append(place.axis);
    }
  }
  for (const LookUp& place : look_ups) {
    const std::int64_t length = shape[place.axis];
    Value index = checked(place, length);
    if (all.index != nullptr) {
      const Value before = build.apply(Function::mul, {all.index, build.like(index, length)});
      index = build.apply(Function::add, {before, index});
    }
    all.index = index;
    merged[all.axis] *= length;
  }
  return look_up_one(build, build.reshape(build.strided(x, moved, moved_strides), merged), all);
}

std::optional<LookUp> undo_look_up(Value& x) {
  if (x->node.op != Op::strided || x->operands[0]->node.op != Op::take) return std::nullopt;
  const Value taken = x->operands[0];
  const Value& indices = taken->operands[1];
  const auto axis = static_cast<int>(taken->node.attribute);
  const bool is_of_one_number = indices->node.op == Op::strided &&
                                indices->type().shape == Shape{1} &&
                                indices->operands[0]->type().shape.empty() &&
                                indices->operands[0]->type().set == x->type().set;
  if (!is_of_one_number || !keeps_order(x->node, taken->type()) ||
      x->type().shape != spliced(taken->type().shape, axis, {})) {
    return std::nullopt;
  }
  x = taken->operands[0];
  return LookUp{axis, indices->operands[0], taken->node.where};
}

Value replace_at(const Build& build, const Value& x, const LookUp& place, const Value& part) {
  const Shape& shape = x->type().shape;
  const std::int64_t length = shape[place.axis], count = place.index->type().components();
  const Value index = checked(place, length);
  Value values = build.reshape(part, spliced(shape, place.axis, {count}));
  Value is_named;
  if (count == 1) {
    is_named = build.apply(Function::eq, {positions(build, length), build.reshape(index, {})});
  } else {
    // For each entry, the last of the indices that names it, or -1.
    const Value names =
        build.apply(Function::eq, {build.reshape(index, {count, 1}), positions(build, length)});
    const Value own = build.reshape(positions(build, count), {count, 1});
    const Value last = build.fold(
        Function::max, build.apply(Function::where, {names, own, build.like(own, -1)}), 0);
    is_named = build.apply(Function::le, {build.like(last, 0), last});
    values = take_entries(build, values, place.axis, clamped(build, last, count));
  }
  return build.apply(Function::where, {laid_along(build, is_named, shape, place.axis), values, x});
}

Value sum_by_along(const Build& build, const Value& indices, const Value& terms,
                   std::int64_t length) {
  // The terms of the fold have the shape {k, length, ...}.
  const Shape apart = spliced(terms->type().shape, 0, {indices->type().components(), 1});
  const Value entries = laid_along(build, positions(build, length), apart, 1);
  const Value named = laid_along(build, checked({0, indices, build.where()}, length), apart, 0);
  const Value own =
      build.apply(Function::where, {build.apply(Function::eq, {named, entries}),
                                    build.reshape(terms, apart), build.like(terms, 0)});
  return build.fold(Function::add, own, 0);
}

Value sum_by_over_set(const Build& build, const Value& indices, const Value& terms,
                      std::int64_t length) {
  const graph::Type type{graph::kReplicated, spliced(terms->type().shape, 0, {length}),
                         terms->type().dtype};
  return build.node(
      {.op = Op::global, .type = type, .attribute = length, .function = Function::add},
      {terms, indices});
}

}  // namespace easier::detail
