// det, inverse and solve. Small matrices are written out entry by entry, and pivoted by `where`, so
// that all rows take one path.
#include <fmt/format.h>

#include <array>
#include <cmath>

#include "runtime/language/elimination_rules.hpp"
#include "runtime/language/pivoting.hpp"
#include "runtime/language/scaling.hpp"

namespace easier {
namespace {

using namespace detail;
using Row = std::vector<Value>;
using Matrix = std::vector<Row>;

constexpr std::int64_t kLargest = 128;
constexpr std::int64_t kLargestWrittenOut = 8;
/// Up to here, cofactors are cheaper than elimination.
constexpr std::size_t kLargestByCofactors = 3;

class Algebra {
 public:
  explicit Algebra(const Operand& operand) : build{operand, "combine"} {}

  Matrix entries(const Value& x, std::int64_t rows) const {
    Matrix matrix(rows, Row(x->type().components() / rows));
    std::int64_t offset = 0;
    for (Row& row : matrix) {
      for (Value& entry : row) entry = build.strided(x, {}, {}, offset++);
    }
    return matrix;
  }

  std::int64_t side_of_square(const Value& x, std::string_view call) const {
    const Shape& shape = x->type().shape;
    if (shape.size() != 2 || shape[0] != shape[1] || shape[0] > kLargest) {
      build.fail(fmt::format("{0} needs a square matrix of at most {1} x {1}, not shape {2}", call,
                             kLargest, graph::to_string(shape)));
    }
    return shape[0];
  }

  Tensor assemble(const Matrix& matrix, const Shape& shape) const {
    // Row by row, since one axis of all the entries would be too long for registers.
    Row rows;
    for (Row row : matrix) {
      for (Value& entry : row) entry = build.reshape(entry, {1, 1});
      rows.push_back(build.concat(row, 1));
    }
    return tensor(build.reshape(build.concat(rows, 0), shape));
  }

  Value determinant(Matrix matrix) const {
    if (matrix.size() == 1) return matrix[0][0];
    if (matrix.size() > kLargestByCofactors) {
      Row factors{triangulate(matrix)};
      for (std::size_t i = 0; i < matrix.size(); ++i) factors.push_back(matrix[i][i]);
      return product_without_overflow(build, factors);
    }
    const Value plain = expansion(matrix), is_safe = is_in_range(matrix);
    const Row sizes = scale_rows(matrix);
    // The smallest, the largest and then the third, so that none overshoots the result.
    const Value low = build.apply(Function::min, {sizes[0], sizes[1]});
    const Value high = build.apply(Function::max, {sizes[0], sizes[1]});
    if (sizes.size() == 2) return where(is_safe, plain, mul(mul(expansion(matrix), low), high));
    const Value rest = build.apply(Function::max, {low, sizes[2]});
    const Value partial = mul(expansion(matrix), build.apply(Function::min, {low, sizes[2]}));
    return where(is_safe, plain,
                 mul(mul(partial, build.apply(Function::max, {high, rest})),
                     build.apply(Function::min, {high, rest})));
  }

  Matrix inverse(Matrix matrix) const {
    const std::size_t n = matrix.size();
    Matrix result(n, Row(n));
    if (n == 1 || n > kLargestByCofactors) {
      for (std::size_t i = 0; i < n; ++i) {
        for (std::size_t j = 0; j < n; ++j) result[i][j] = build.like(matrix[0][0], i == j);
      }
      return solve(matrix, result);
    }
    const Value is_safe = is_in_range(matrix);
    result = inverse_by_cofactors(matrix);
    const Row sizes = scale_rows(matrix);
    const Matrix scaled = inverse_by_cofactors(matrix);
    for (std::size_t i = 0; i < n; ++i) {
      for (std::size_t j = 0; j < n; ++j) {
        result[i][j] = where(is_safe, result[i][j], mul(scaled[i][j], reciprocal(sizes[j])));
      }
    }
    return result;
  }

  Matrix solve(Matrix matrix, Matrix rhs) const {
    const std::size_t n = matrix.size();
    for (std::size_t i = 0; i < n; ++i)
      matrix[i].insert(matrix[i].end(), rhs[i].begin(), rhs[i].end());
    triangulate(matrix);
    for (std::size_t i = n; i-- > 0;) {
      for (std::size_t column = 0; column < rhs[i].size(); ++column) {
        Value rest = matrix[i][n + column];
        for (std::size_t j = i + 1; j < n; ++j) rest = sub(rest, mul(matrix[i][j], rhs[j][column]));
        rhs[i][column] = div(rest, matrix[i][i]);
      }
    }
    return rhs;
  }

  const Build build;

 private:
  Value mul(const Value& a, const Value& b) const { return build.apply(Function::mul, {a, b}); }
  Value sub(const Value& a, const Value& b) const { return build.apply(Function::sub, {a, b}); }
  Value where(const Value& condition, const Value& a, const Value& b) const {
    return build.apply(Function::where, {condition, a, b});
  }

  Value div(const Value& a, const Value& b) const { return build.apply(Function::div, {a, b}); }
  Value reciprocal(const Value& x) const { return div(build.like(x, 1), x); }

  /// Of the magnitudes; NaN if one is.
  Value largest(const Row& values) const {
    Value size = build.apply(Function::abs, {values[0]});
    for (const Value& value : std::span{values}.subspan(1)) {
      size = build.apply(Function::max, {size, build.apply(Function::abs, {value})});
    }
    return size;
  }

  /// Of the magnitudes, which is cheaper than the largest and as good a guide.
  Value total(const Row& values) const {
    Value size = build.apply(Function::abs, {values[0]});
    for (const Value& value : std::span{values}.subspan(1)) {
      size = build.apply(Function::add, {size, build.apply(Function::abs, {value})});
    }
    return size;
  }

  Row cofactors(const Matrix& matrix, std::size_t row) const {
    Row result;
    for (std::size_t column = 0; column < matrix.size(); ++column) {
      Matrix rest = matrix;
      rest.erase(rest.begin() + static_cast<int>(row));
      for (Row& entries : rest) entries.erase(entries.begin() + static_cast<int>(column));
      const Value minor = expansion(rest);
      result.push_back((row + column) % 2 == 0 ? minor : build.apply(Function::neg, {minor}));
    }
    return result;
  }

  /// The determinant, by the cofactors of the first row.
  Value expansion(const Matrix& matrix) const {
    if (matrix.size() == 1) return matrix[0][0];
    const Row factors = cofactors(matrix, 0);
    Value sum = mul(matrix[0][0], factors[0]);
    for (std::size_t j = 1; j < matrix.size(); ++j) {
      sum = build.apply(Function::add, {sum, mul(matrix[0][j], factors[j])});
    }
    return sum;
  }

  Matrix inverse_by_cofactors(const Matrix& matrix) const {
    const Value determinant = expansion(matrix);
    Matrix result(matrix.size());
    for (std::size_t j = 0; j < matrix.size(); ++j) {
      const Row column = cofactors(matrix, j);
      for (std::size_t i = 0; i < matrix.size(); ++i) {
        result[i].push_back(div(column[i], determinant));
      }
    }
    return result;
  }

  /// Whether the determinant and each row of cofactors are in the dtype's range.
  Value is_in_range(const Matrix& matrix) const {
    Row sizes{expansion(matrix)};
    for (std::size_t row = 0; row < matrix.size(); ++row)
      sizes.push_back(total(cofactors(matrix, row)));
    const Value least = build.like(sizes[0], least_accurate(sizes[0]->type().dtype));
    Value is_safe = build.apply(Function::lt, {total(sizes), build.like(least, INFINITY)});
    for (const Value& size : sizes) {
      const Value is_accurate = build.apply(Function::le, {least, largest({size})});
      is_safe = build.apply(Function::min, {is_safe, is_accurate});
    }
    return is_safe;
  }

  /// Divides each row by a power of two near its largest entry, and returns those.
  Row scale_rows(Matrix& matrix) const {
    Row divisors;
    for (Row& row : matrix) {
      divisors.push_back(power_of_two_below(build, largest(row)));
      const Value factor = reciprocal(divisors.back());
      for (Value& entry : row) entry = mul(entry, factor);
    }
    return divisors;
  }

  /// Makes the leading square upper triangular, and returns the sign of the row permutation.
  Value triangulate(Matrix& m) const {
    Value sign = build.like(m[0][0], 1);
    const Value zero = build.like(sign, 0);
    for (std::size_t k = 0; k < m.size(); ++k) {
      for (std::size_t i = k + 1; i < m.size(); ++i) {
        const Value is_larger = build.apply(Function::lt, {build.apply(Function::abs, {m[k][k]}),
                                                           build.apply(Function::abs, {m[i][k]})});
        sign = where(is_larger, build.apply(Function::neg, {sign}), sign);
        for (std::size_t j = k; j < m[k].size(); ++j) {
          const Value upper = where(is_larger, m[i][j], m[k][j]);
          m[i][j] = where(is_larger, m[k][j], m[i][j]);
          m[k][j] = upper;
        }
      }
      // A zero pivot has only zeros below it. Skipping them keeps a singular determinant at 0.
      const Value is_zero = build.apply(Function::eq, {m[k][k], zero});
      for (std::size_t i = k + 1; i < m.size(); ++i) {
        const Value factor = where(is_zero, zero, div(m[i][k], m[k][k]));
        for (std::size_t j = k + 1; j < m[k].size(); ++j)
          m[i][j] = sub(m[i][j], mul(factor, m[k][j]));
      }
    }
    return sign;
  }
};

}  // namespace

Tensor det(const Operand& matrix) {
  const Algebra algebra{matrix};
  const Value x = algebra.build.promoted({&matrix, 1}, graph::DType::float32)[0];
  const std::int64_t n = algebra.side_of_square(x, "det");
  return eliminated(Elimination::det, {x}, algebra.build.where(), [&] {
    return tensor(n > kLargestWrittenOut ? det_by_steps(algebra.build, x)
                                         : algebra.determinant(algebra.entries(x, n)));
  });
}

Tensor inverse(const Operand& matrix) {
  const Algebra algebra{matrix};
  const Value x = algebra.build.promoted({&matrix, 1}, graph::DType::float32)[0];
  const std::int64_t n = algebra.side_of_square(x, "inverse");
  return eliminated(Elimination::inverse, {x}, algebra.build.where(), [&] {
    if (n > kLargestWrittenOut) return tensor(inverse_by_steps(algebra.build, x));
    return algebra.assemble(algebra.inverse(algebra.entries(x, n)), x->type().shape);
  });
}

Tensor solve(const Operand& matrix, const Operand& rhs) {
  const Algebra algebra{matrix};
  const std::vector<Value> values =
      algebra.build.promoted(std::array{matrix, rhs}, graph::DType::float32);
  const std::int64_t n = algebra.side_of_square(values[0], "solve");
  const Shape& shape = values[1]->type().shape;
  if (shape.empty() || shape.size() > 2 || shape[0] != n) {
    algebra.build.fail(
        fmt::format("solve cannot take a right-hand side of shape {} for a matrix of shape {}",
                    graph::to_string(shape), graph::to_string(values[0]->type().shape)));
  }
  return eliminated(Elimination::solve, values, algebra.build.where(), [&] {
    if (n > kLargestWrittenOut) return tensor(solve_by_steps(algebra.build, values[0], values[1]));
    return algebra.assemble(
        algebra.solve(algebra.entries(values[0], n), algebra.entries(values[1], n)), shape);
  });
}

}  // namespace easier
