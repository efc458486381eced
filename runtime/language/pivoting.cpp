// Each step works on the whole matrix, and reads its own number from memory. That is three times
// the arithmetic, but all steps are then one kernel, which is compiled once, and share two buffers.
#include "runtime/language/pivoting.hpp"

#include <array>

#include "runtime/language/look_up.hpp"
#include "runtime/language/scaling.hpp"

namespace easier::detail {
namespace {

/// A matrix of n rows, made upper triangular in its first n columns. Below that it holds rubbish.
class Triangle {
 public:
  Triangle(const Build& build, Value matrix)
      : build_{build},
        matrix_{std::move(matrix)},
        n_{matrix_->type().shape[0]},
        rows_{build.reshape(positions(build, n_), {n_, 1})},
        first_{everywhere(build.like(rows_, 0), {1})},
        last_{everywhere(build.like(rows_, n_ - 1), {1})},
        width_{everywhere(build.like(rows_, matrix_->type().shape[1]), {1})},
        any_row_{everywhere(build.like(rows_, n_ - 1), {n_, 1})},
        zeros_{everywhere(build.like(matrix_, 0), {n_, 1})},
        sign_{everywhere(build.like(matrix_, 1), {1})} {
    for (std::int64_t k = 0; k < n_; ++k) {
      steps_.push_back(within(everywhere(stored_integers(build, {k}), {1})));
      eliminate(steps_.back());
    }
  }

  Value determinant() const {
    std::vector factors{build_.reshape(sign_, {})};
    for (std::int64_t k = 0; k < n_; ++k)
      factors.push_back(build_.strided(matrix_, {}, {}, k * (n_ + 1)));
    return product_without_overflow(build_, factors);
  }

  /// For the right-hand sides in the further columns.
  Value solution() const {
    const std::int64_t columns = matrix_->type().shape[1];
    Value x = build_.strided(matrix_, {n_, columns - n_}, {columns, 1}, n_);
    for (auto k = steps_.rbegin(); k != steps_.rend(); ++k) {
      const Value found = apply(Function::div, entries(x, 0, *k), entry(*k, *k));
      const Value rest = minus_product(x, entries(matrix_, 1, *k), found);
      x = where(apply(Function::lt, rows_, *k), rest,
                where(apply(Function::eq, rows_, *k), found, x));
    }
    return x;
  }

 private:
  template <class... Values>
  Value apply(Function function, const Values&... operands) const {
    return build_.apply(function, {operands...});
  }
  Value where(const Value& condition, const Value& a, const Value& b) const {
    return apply(Function::where, condition, a, b);
  }
  Value minus_product(const Value& x, const Value& a, const Value& b) const {
    return apply(Function::sub, x, apply(Function::mul, a, b));
  }
  Value everywhere(const Value& x, const Shape& shape) const {
    return build_.broadcast(x, matrix_->type().set, shape, matrix_->context);
  }
  /// Spares an index its check.
  Value within(const Value& index) const {
    return apply(Function::min, apply(Function::max, index, first_), last_);
  }

  /// A row or a column, as a matrix.
  Value entries(const Value& x, int axis, const Value& index) const {
    return look_up(build_, x, std::array{LookUp{axis, index, build_.where()}});
  }
  Value entry(const Value& row, const Value& column) const {
    const Value index = apply(Function::add, apply(Function::mul, row, width_), column);
    return entries(build_.reshape(matrix_, {matrix_->type().components()}), 0, index);
  }

  void eliminate(const Value& k) {
    const Value column = entries(matrix_, 1, k);
    const Value is_done = apply(Function::lt, rows_, k);
    const Value sizes = where(is_done, zeros_, apply(Function::abs, column));
    const Value is_smaller = apply(Function::lt, sizes, build_.fold(Function::max, sizes, 0));
    const Value is_out = apply(Function::max, is_done, is_smaller);
    const Value chosen = within(build_.fold(Function::min, where(is_out, any_row_, rows_), 0));
    sign_ = where(apply(Function::eq, chosen, k), sign_, apply(Function::neg, sign_));

    // Row k takes the place of the chosen one.
    const Value is_chosen = apply(Function::eq, rows_, chosen);
    const Value moved = where(is_chosen, entries(matrix_, 0, k), matrix_);
    const Value pivot = entry(chosen, k), pivot_row = entries(matrix_, 0, chosen);
    const Value ratios = apply(Function::div, where(is_chosen, entry(k, k), column), pivot);
    // A zero pivot has only zeros below it. Skipping them keeps a singular determinant at 0.
    const Value factors = where(apply(Function::eq, pivot, zeros_), zeros_, ratios);
    matrix_ = where(
        is_done, matrix_,
        where(apply(Function::eq, rows_, k), pivot_row, minus_product(moved, factors, pivot_row)));
  }

  const Build& build_;
  Value matrix_;
  std::int64_t n_;
  /// The number of each row, as a column.
  Value rows_;
  // Outside compile(), each constant becomes an entry of an array. So all steps use the same ones.
  Value first_, last_, width_, any_row_, zeros_;
  /// Of the permutation of the rows.
  Value sign_;
  /// The number of each step.
  std::vector<Value> steps_;
};

}  // namespace

Value det_by_steps(const Build& build, const Value& matrix) {
  return Triangle{build, matrix}.determinant();
}

Value inverse_by_steps(const Build& build, const Value& matrix) {
  const std::int64_t n = matrix->type().shape[0];
  const Value columns = positions(build, n);
  const Value identity = build.apply(Function::eq, {build.reshape(columns, {n, 1}), columns});
  return solve_by_steps(build, matrix, build.cast(identity, matrix->type().dtype));
}

Value solve_by_steps(const Build& build, const Value& matrix, const Value& rhs) {
  const Shape& shape = rhs->type().shape;
  const Value columns = build.reshape(rhs, {shape[0], rhs->type().components() / shape[0]});
  return build.reshape(Triangle{build, build.concat(std::array{matrix, columns}, 1)}.solution(),
                       shape);
}

}  // namespace easier::detail
