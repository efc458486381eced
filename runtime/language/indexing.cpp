// tensor[index], for reading and for writing.
#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <utility>

#include "runtime/language/look_up.hpp"

namespace easier {
namespace {

using namespace detail;

/// One index, applied to one axis.
struct Cut {
  int axis = 0;
  Value start;
  /// The shape of the part, with the axis still in it; and as the user sees it.
  Shape shape;
  Shape seen;
};

/// Whether an index is more than one position for all elements.
bool looks_up(const Index& index) {
  const Value& position = Access::value(Access::position(index));
  return position != nullptr && !(position->type().replicated() && position->type().shape.empty());
}

void require_axes(const Build& build, std::span<const Index> indices, const Shape& shape) {
  if (indices.size() > shape.size()) {
    build.fail(
        shape.empty()
            ? "too many indices: they pick from each element's value, which here is "
              "one number; elements are picked by a Selector"
            : fmt::format("too many indices for a value of shape {}", graph::to_string(shape)));
  }
}

Cut cut_of(const Build& build, const Index& index, int axis, const Shape& shape) {
  const std::int64_t length = shape[axis];
  const auto from_start = [&](std::int64_t position) {
    return position < 0 ? position + length : position;
  };
  Cut cut{axis, nullptr, shape, shape};
  if (const std::optional<Range>& range = Access::range(index)) {
    const std::int64_t begin = from_start(range->begin);
    const std::int64_t end = from_start(range->end.value_or(length));
    if (begin < 0 || begin >= end || end > length) {
      build.fail(fmt::format("the range [{}, {}) is empty or outside a dimension of length {}",
                             range->begin, range->end.value_or(length), length));
    }
    cut.start = build.index(begin);
    cut.shape[axis] = cut.seen[axis] = end - begin;
    return cut;
  }

  const Operand& position = Access::position(index);
  if (Access::value(position) != nullptr) {
    cut.start = build.index(position);
  } else {
    const std::int64_t given = build.value(position)->node.attribute;
    if (given < -length || given >= length) {
      build.fail(fmt::format("index {} is outside a dimension of length {}", given, length));
    }
    cut.start = build.index(from_start(given));
  }
  cut.shape[axis] = 1;
  cut.seen.erase(cut.seen.begin() + axis);
  return cut;
}

Value take(const Build& build, const Value& whole, const Cut& cut) {
  const graph::Type& type = whole->type();
  const std::int64_t start = cut.start->node.attribute;
  // Outside compile() the position stays a number of its own, so that one kernel serves for all.
  const bool is_fixed = is_recording() && cut.start->node.op == Op::constant;
  if (is_fixed && start >= 0 && start < type.shape[cut.axis]) {
    Shape strides = graph::contiguous_strides(type.shape);
    const std::int64_t offset = start * strides[cut.axis];
    if (cut.seen.size() < strides.size()) strides.erase(strides.begin() + cut.axis);
    return build.strided(whole, cut.seen, strides, offset);
  }
  const graph::Node node{
      .op = Op::take, .type = {type.set, cut.shape, type.dtype}, .attribute = cut.axis};
  return build.reshape(build.node(node, {whole, cut.start}), cut.seen);
}

/// The look-ups come last and together, so that no element gets more of a table than it asks for.
Value pick(const Build& build, Value x, std::span<const Index> indices) {
  require_axes(build, indices, x->type().shape);
  std::vector<LookUp> look_ups;
  // The second index of table[i][j] joins the first.
  std::optional<LookUp> earlier = undo_look_up(x);
  int axis = 0;
  for (const Index& index : indices) {
    if (earlier && earlier->axis == axis) {
      look_ups.push_back(*std::exchange(earlier, std::nullopt));
      ++axis;
    }
    if (looks_up(index)) {
      look_ups.push_back({axis++, as_index(build, Access::position(index)), build.where()});
      continue;
    }
    const Cut cut = cut_of(build, index, axis, x->type().shape);
    if (cut.seen != x->type().shape) x = take(build, x, cut);
    if (Access::range(index)) {
      ++axis;
    } else if (earlier) {
      --earlier->axis;
    }
  }
  if (earlier) look_ups.push_back(*earlier);
  return look_ups.empty() ? x : look_up(build, x, look_ups);
}

/// Gives a value back with one of its parts replaced.
using Replace = std::function<Value(const Value& part)>;

/// Makes `x` the part that a list of indices picks, and notes the way back for each of them.
void descend(const Build& build, std::span<const Index> indices, Value& x,
             std::vector<Replace>& trail) {
  int axis = 0;
  bool has_shaped = false;
  for (const Index& index : indices) {
    if (looks_up(index)) {
      const LookUp place{axis, as_index(build, Access::position(index)), build.where()};
      const graph::Type& type = place.index->type();
      if (x->type().replicated() && !type.replicated()) {
        build.fail(
            "cannot assign to a replicated tensor at an index that differs by element; sum_by() "
            "adds up what the elements give to each entry");
      }
      if (!type.shape.empty() && std::exchange(has_shaped, true)) {
        build.fail(
            "cannot assign at several indices with shapes; reshape to one axis, and combine them "
            "into one index");
      }
      trail.emplace_back([=](const Value& part) { return replace_at(build, x, place, part); });
      x = look_up(build, x, {&place, 1});
      axis += static_cast<int>(type.shape.size());
      continue;
    }
    const Cut cut = cut_of(build, index, axis, x->type().shape);
    if (Access::range(index)) ++axis;
    if (cut.seen == x->type().shape) continue;
    trail.emplace_back([=](const Value& part) {
      return build.put(x, cut.start, build.reshape(part, cut.shape), cut.axis);
    });
    x = take(build, x, cut);
  }
}

Tensor part_of(const Tensor& whole, std::span<const Index> indices) {
  if (indices.empty()) return whole;
  const Location& where = Access::where(Access::position(indices[0]));
  const Build build{where, "index"};
  return tensor(pick(build, build.value({whole, where}), indices));
}

}  // namespace

Tensor Tensor::operator[](const Index& index) const& { return part_of(*this, {&index, 1}); }
Tensor Tensor::operator[](std::initializer_list<Index> indices) const& {
  return part_of(*this, indices);
}
Slice Tensor::operator[](const Index& index) & { return (*this)[{index}]; }
Slice Tensor::operator[](std::initializer_list<Index> indices) & {
  return {part_of(*this, indices), variable_, {indices}};
}

Slice::Slice(Tensor value, std::weak_ptr<Variable> whole, Path path)
    : Tensor{std::move(value)}, whole_{std::move(whole)}, path_{std::move(path)} {}

Slice Slice::operator[](const Index& index) && { return std::move(*this)[{index}]; }
Slice Slice::operator[](std::initializer_list<Index> indices) && {
  Path longer = path_;
  longer.emplace_back(indices);
  return {part_of(*this, indices), whole_, std::move(longer)};
}

Slice& Slice::operator=(const Slice& value) & {  // NOLINT(bugprone-unhandled-self-assignment)
  Tensor::operator=(value);
  return *this;
}

void Slice::operator=(const Operand& value) && {
  const Build build{value, "assign"};
  const std::shared_ptr<Variable> whole = whole_.lock();
  if (whole == nullptr) build.fail("cannot assign to part of a tensor that no longer exists");
  Value x = read(whole, Access::where(value));
  std::vector<Replace> trail;
  for (const std::vector<Index>& indices : path_) descend(build, indices, x, trail);
  x = build.fitted(build.value(value), x->type(), whole->context);
  for (auto step = trail.rbegin(); step != trail.rend(); ++step) x = (*step)(x);
  write(whole, std::move(x));
}

void Slice::operator+=(const Operand& value) && {
  const Location& where = Access::where(value);
  std::move(*this) = Operand{Operand{*this, where} + value, where};
}
void Slice::operator-=(const Operand& value) && {
  const Location& where = Access::where(value);
  std::move(*this) = Operand{Operand{*this, where} - value, where};
}
void Slice::operator*=(const Operand& value) && {
  const Location& where = Access::where(value);
  std::move(*this) = Operand{Operand{*this, where} * value, where};
}
void Slice::operator/=(const Operand& value) && {
  const Location& where = Access::where(value);
  std::move(*this) = Operand{Operand{*this, where} / value, where};
}

}  // namespace easier
