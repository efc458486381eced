#include "runtime/derivatives/contributions.hpp"

#include <algorithm>
#include <numeric>
#include <stdexcept>
#include <utility>

namespace easier::detail {
namespace {

Value zeros_of_shape(const Build& build, const Value& model, Shape shape) {
  return build.constant(0, {model->type().set, std::move(shape), model->type().dtype},
                        model->context);
}

/// Sums over the axes that a view repeats its value along, and takes them from the strides. The
/// longest goes first, since its terms are never stored.
Cotangent without_broadcast(const Build& build, Cotangent x, Shape& strides) {
  while (true) {
    const Shape shape = x.value->type().shape;
    int longest = -1;
    for (int axis = 0; axis < std::ssize(shape); ++axis) {
      if (strides[axis] == 0 && shape[axis] > (longest < 0 ? 1 : shape[longest])) longest = axis;
    }
    if (longest < 0) return x;
    x = {x.factor != nullptr ? build.contract(x.value, x.factor, longest)
                             : build.fold(Function::add, x.value, longest),
         nullptr, x.has_holes};
    strides.erase(strides.begin() + longest);
  }
}

Value sum_over_set(const Build& build, const Value& x) {
  const graph::Type sum{graph::kReplicated, x->type().shape, graph::DType::float64};
  return build.cast(build.node({.op = Op::global, .type = sum}, {build.cast(x, sum.dtype)}),
                    x->type().dtype);
}

/// The axes of a view in the order in which they lie in its value, with neighbours that are
/// contiguous merged.
struct Lattice {
  Shape lengths;
  Shape strides;
  /// The shape and strides that read a value of the view's shape in this order.
  Shape transposed_shape;
  Shape transposed_strides;
};

Lattice lattice_of(const Shape& shape, const Shape& strides) {
  std::vector<int> axes(shape.size());
  std::iota(axes.begin(), axes.end(), 0);
  std::erase_if(axes, [&](int axis) { return shape[axis] == 1; });
  std::ranges::sort(axes, std::greater{}, [&](int axis) { return strides[axis]; });
  const Shape own = graph::contiguous_strides(shape);
  Lattice lattice;
  for (const int axis : axes) {
    lattice.transposed_shape.push_back(shape[axis]);
    lattice.transposed_strides.push_back(own[axis]);
    if (!lattice.lengths.empty() && lattice.strides.back() == shape[axis] * strides[axis]) {
      lattice.lengths.back() *= shape[axis];
      lattice.strides.back() = strides[axis];
    } else {
      lattice.lengths.push_back(shape[axis]);
      lattice.strides.push_back(strides[axis]);
    }
  }
  return lattice;
}

/// One row with the entries at their places in the lattice, and zeros between them.
Value spaced_out(const Build& build, Value x, const Lattice& lattice) {
  std::int64_t rows = x->type().components(), width = 1;
  for (std::size_t axis = lattice.lengths.size(); axis-- > 0;) {
    const std::int64_t length = lattice.lengths[axis], stride = lattice.strides[axis];
    if (stride < width) throw std::logic_error("internal error: a view overlaps itself");
    x = build.put(zeros_of_shape(build, x, {rows, stride}), position_constant(build, 0),
                  build.reshape(x, {rows, width}), 1);
    rows /= length;
    width += (length - 1) * stride;
    x = build.strided(x, {rows, width}, {length * stride, 1});
  }
  return x;
}

}  // namespace

Value position_constant(const Build& build, std::int64_t position) {
  return build.constant(position, {graph::kReplicated, {}, graph::DType::int64});
}

void Contributions::add_view(const Build& build, const Value& value, Shape strides,
                             std::int64_t offset, Cotangent cotangent) {
  Cotangent x = without_broadcast(build, std::move(cotangent), strides);
  const graph::Type& type = value->type();
  if (type.replicated() && !x.value->type().replicated()) {
    x = {sum_over_set(build, multiplied_out(build, x)), nullptr, x.has_holes};
  }
  Lattice lattice = lattice_of(x.value->type().shape, strides);
  const auto in_order = [&](Value part, const Shape& shape) {
    if (!std::ranges::is_sorted(lattice.transposed_strides, std::greater{})) {
      part = build.strided(part, lattice.transposed_shape, lattice.transposed_strides);
    }
    return build.reshape(part, shape);
  };
  const std::int64_t count = x.value->type().components();
  if (count == type.components()) {
    return add(build,
               {in_order(x.value, type.shape),
                x.factor != nullptr ? in_order(x.factor, type.shape) : nullptr, x.has_holes});
  }

  const Value part = multiplied_out(build, x);
  const bool ends_in_run = !lattice.strides.empty() && lattice.strides.back() == 1;
  const std::int64_t run = ends_in_run ? lattice.lengths.back() : 1;
  const std::int64_t rows = count / run, width = type.components() / rows;
  const bool are_columns = lattice.lengths.size() == (ends_in_run ? 2 : 1) &&
                           rows * lattice.strides[0] == type.components() && offset + run <= width;
  add(build, Piece{offset,
                   rows == 1 || are_columns ? in_order(part, {rows, run})
                                            : spaced_out(build, in_order(part, {count}), lattice),
                   x.has_holes});
}

void Contributions::add(const Build& build, Piece piece) {
  const auto same = std::ranges::find_if(pieces_, [&](const Piece& other) {
    return other.start == piece.start && other.part->type() == piece.part->type();
  });
  if (same == pieces_.end()) return pieces_.push_back(std::move(piece));
  same->part = build.apply(Function::add, {same->part, piece.part});
  same->has_holes |= piece.has_holes;
}

Values Contributions::parts() const {
  Values parts{whole_.value, whole_.factor};
  for (const Piece& piece : pieces_) parts.push_back(piece.part);
  std::erase(parts, nullptr);
  return parts;
}

Cotangent Contributions::total(const Build& build, const Value& value) const {
  Cotangent sum = whole_;
  std::vector<Piece> rest = pieces_;
  std::ranges::stable_sort(rest, {}, &Piece::start);
  // Each layer takes as many pieces as do not overlap.
  while (!rest.empty()) {
    const std::int64_t rows = rest[0].rows();
    Cotangent layer{zeros_of_shape(build, value, {rows, value->type().components() / rows})};
    std::int64_t filled = 0;
    for (Piece& piece : std::exchange(rest, {})) {
      if (piece.rows() != rows || piece.start < filled) {
        rest.push_back(std::move(piece));
        continue;
      }
      layer.value = build.put(layer.value, position_constant(build, piece.start), piece.part, 1);
      layer.has_holes |= piece.has_holes;
      filled = piece.end();
    }
    layer.value = build.reshape(layer.value, value->type().shape);
    sum = plus(build, sum, layer);
  }
  return sum;
}

}  // namespace easier::detail
