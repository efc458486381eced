// Indices that differ by element, their transpose, and the elimination that is made of them.
#include <Eigen/LU>

#include <array>

#include "tests/language/host.hpp"

namespace {

/// Entry by entry 0, 1, 2, ...
es::Tensor counting_table(es::Runtime& runtime, const Shape& shape) {
  std::int64_t count = 1;
  for (const std::int64_t length : shape) count *= length;
  std::vector<double> values(count);
  for (std::int64_t i = 0; i < count; ++i) values[i] = static_cast<double>(i);
  return es::reshape(es::Tensor{runtime, es::array(values)}, shape);
}

bool all_same(const es::Tensor& a, const es::Tensor& b) {
  return a.shape() == b.shape() && show(a) == show(b);
}

}  // namespace

TEST_CASE("each element looks up its own entry of a table") {
  ON_EACH_BACKEND();
  const es::Set set{runtime, "rows", 3};
  const es::Tensor i{set, es::array(std::vector{2, 0, 1})}, j{set, es::array(std::vector{1, 3, 0})};
  const es::Tensor table = counting_table(runtime, {3, 4, 2}), last{runtime, 1};
  CHECK(show(table[i][0]) == "16 17 0 1 8 9");
  CHECK(show(table[{i, j}]) == "18 19 6 7 8 9");
  CHECK(show(table[i][j][last]) == "19 7 9");
  CHECK(show(table[{es::each, j, 0}]) == "2 10 18 6 14 22 0 8 16");
  CHECK(show(table[{i, es::Range{2}, i % 2}]) == "20 22 4 6 13 15");
  CHECK(show(table[{es::each, j}][i]) == "18 19 6 7 8 9");

  const es::Tensor pairs = es::stack({j, i});
  CHECK(table[{es::each, pairs}].shape() == Shape{3, 2, 2});
  CHECK(show(table[{0, pairs, 1}]) == "3 5 7 1 1 3");
  CHECK(show(table[{i, pairs, pairs % 2}]) == "19 20 7 0 8 11");
  CHECK(show(table[{es::stack({last, last + 1}), 0, 0}]) == "8 16");
}

TEST_CASE("a matrix that is looked up goes into a contraction in the same kernel") {
  ON_EACH_BACKEND();
  const es::Set set{runtime, "rows", 37};
  const es::Tensor side = es::element_index(set) % 4, turn = es::element_index(set) % 3;
  const es::Tensor basis = counting_table(runtime, {4, 3, 6, 10}), u{set, es::ones({10})};
  es::Tensor values;
  const es::Program program =
      es::compile([&] { values = es::einsum("qn,n->q", {basis[side][turn], u}); });
  program();
  CHECK(all_same(values, 600.0 * (3 * side + turn) + 100 * counting_table(runtime, {6}) + 45));
  if (backend == "none") return;
  const std::string plan = program.plan();
  CHECK(plan.find("kernel on rows") == plan.rfind("kernel on rows"));
}

TEST_CASE("each element reads and writes its own array at its own index") {
  ON_EACH_BACKEND();
  const std::int64_t length = GENERATE(3, 11, 40);
  const es::Set set{runtime, "rows", 19};
  const es::Tensor row = es::element_index(set), places = counting_table(runtime, {length});
  const es::Tensor i = row * 7 % length, both = es::stack({i, (i + 1) % length});
  const es::Tensor start = 100.0 * row + places;
  es::Tensor x = start, y = start, z = start, read, twice;
  es::compile([&] {
    read = (2 * x)[i];
    twice = x[both];
    x[i] += 0.5;
    y[both] = es::stack({-row, row});
    z[es::stack({i, i})] = es::stack({-row, row});
  })();
  CHECK(all_same(read, 200.0 * row + 2 * i));
  CHECK(all_same(twice, 100.0 * row + both));
  CHECK(all_same(x, start + 0.5 * (places == i)));
  CHECK(all_same(y, es::where(places == i, -row, es::where(places == both[1], row, start))));
  CHECK(all_same(z, es::where(places == i, row, start)));

  es::Tensor m{set, es::zeros({2, length})};
  m[{row % 2, i}] = 1.0;
  m[row % 2][i] += 2.0;
  CHECK(all_same(es::reshape(m, {-1}),
                 3.0 * (counting_table(runtime, {2 * length}) == row % 2 * length + i)));
}

TEST_CASE("an index that is out of range in one element is reported on all ranks") {
  ON_EACH_BACKEND();
  const es::Set set{runtime, "rows", 21};
  const std::int64_t wrong = GENERATE(as<std::int64_t>{}, -1, 5, INT64_MIN, INT64_MAX);
  const es::Tensor i = es::where(es::element_index(set) == 20, wrong, 4);
  const es::Tensor table = counting_table(runtime, {5, 7});
  es::Tensor own{set, es::zeros({5})}, x{set, 0.0}, sums{runtime, es::zeros({5})};
  const auto run = [&](const std::function<void()>& statement) {
    es::compile(statement)();
    runtime.wait();
  };
  const std::string words = "a run-time index was out of range for a dimension of length 5";
  REFUSED(words, show(table[i]));
  REFUSED(words, run([&] { x = table[{i, 0}]; }));
  REFUSED(words, run([&] { x = es::transpose(table)[{i * 0, i}]; }));
  REFUSED(words, run([&] { x = own[i]; }));
  REFUSED(words, run([&] { own[i] = 1.0; }));
  REFUSED(words, run([&] { sums = es::sum_by(i, x, 5); }));

  // One that is in range whatever the data costs no message.
  const es::Program safe = es::compile([&] { x = table[{es::clamp(i, 0, 4), i & 3}]; });
  safe();
  CHECK(safe.plan().find(backend == "none" ? "global" : "allreduce") == std::string::npos);
}

TEST_CASE("a look-up that has no meaning is refused") {
  es::Runtime runtime{MPI_COMM_WORLD, {.backend = "none"}};
  const es::Set set{runtime, "rows", 2}, other{runtime, "others", 2};
  const es::Tensor i{set, 0}, pair{set, es::zeros({2}, DType::int32)}, far{other, es::ones({2})};
  es::Tensor table{runtime, es::ones({2})}, m{set, es::ones({2, 2})};
  REFUSED("must be an integer, not float64", table[i * 1.0]);
  REFUSED("must be an integer, not bool", table[i == 0]);
  REFUSED("bring them to one set", far[i]);
  REFUSED("too many indices", table[i][0]);
  REFUSED("sum_by() adds up", table[i] += 1.0);
  REFUSED("several indices with shapes", m[{pair, pair}] = 1.0);
  REFUSED("begins with the index's (2,), not (3,)", es::sum_by(pair, es::stack({i, i, i}), 2));
  REFUSED("dimension below 1", es::sum_by(i, 1.0, 0));
}

TEST_CASE("sum_by adds each value to the entry that it names, as sum does") {
  ON_EACH_BACKEND();
  const es::Tensor x = column(runtime, {1e16, 3, 1, kInf, -1e16, 1e-300, 1, -2, kNaN, 0});
  const es::Tensor i{x.set(), es::array(std::vector{0, 1, 0, 2, 0, 3, 0, 2, 5, 1})};
  CHECK(show(es::sum_by(i, x, 6)) == "2 3 inf 1e-300 0 nan");
  CHECK(show(es::sum_by(i, 1, 6)) == "4 2 2 1 0 1");
  CHECK(show(es::sum_by(i % 2, es::stack({i, -i}), 2)) == "4 -4 10 -10");
  CHECK(show(es::sum_by(es::stack({i, 5 - i}), es::stack({i * 0 + 1, i * 0 + 10}), 6)) ==
        "14 2 12 21 20 41");
  CHECK(show(es::sum_by(es::Tensor{runtime, es::array(std::vector{2, 0, 2})}, 1.5, 3)) ==
        "1.5 0 3");

  const es::Set set{runtime, "many", 500};
  const es::Tensor bin = es::random_bits(set, 1) & 31;
  const es::Tensor wild = es::random_normal(set, 2) * es::exp(40 * es::random_normal(set, 3));
  const es::Tensor own = es::where(counting_table(runtime, {32}) == bin, wild, 0.0);
  CHECK(all_same(es::sum_by(bin, wild, 32), es::sum(own)));
}

TEST_CASE("matrices beyond 8 x 8 are eliminated with row pivoting") {
  ON_EACH_BACKEND();
  const std::int64_t n = GENERATE(9, 15);
  const es::Set set{runtime, "rows", 5};
  // Without pivoting, the first step would divide by 0.
  es::Tensor a = es::random_normal(set, 1, 0, {n, n});
  a[{0, 0}] = 0.0;
  const es::Tensor b = es::random_normal(set, 2, 0, {n});
  es::Tensor x, inverse, det;
  es::compile([&] {
    x = es::solve(a, b);
    inverse = es::inverse(a);
    det = es::det(a);
  })();
  using Matrix = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
  const auto of = [&](const es::Tensor& tensor, int row) -> Matrix {
    const std::vector<double> values = tensor.collect_at({row});
    return Matrix::Map(values.data(), n, std::ssize(values) / n);
  };
  for (int row = 0; row < set.size(); ++row) {
    const Matrix matrix = of(a, row), solution = of(x, row);
    CHECK((matrix * solution - of(b, row)).norm() < 1e-15 * matrix.norm() * solution.norm());
    CHECK((matrix * of(inverse, row) - Matrix::Identity(n, n)).norm() < 1e-11);
    CHECK(std::abs(det.collect()[row] / matrix.determinant() - 1) < 1e-11);
  }
  if (n > 9) return;
  a[3] = a[5];
  CHECK(show(es::abs(es::det(a))) == "0 0 0 0 0");
  CHECK(show(es::all_along(es::isfinite(es::solve(a, b)))) == "0 0 0 0 0");
  const es::Tensor places = counting_table(runtime, {n});
  const es::Tensor reversal = 2.0 * (es::reshape(places, {n, 1}) + places == n - 1);
  CHECK(show(es::det(reversal)) == "512");
  CHECK(all_same(es::solve(reversal, places), (n - 1 - places) / 2));
}
