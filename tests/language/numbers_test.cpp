// Types, the functions of single numbers, and the accuracy of sums.
#include <algorithm>
#include <array>
#include <random>

#include "tests/language/language.hpp"

namespace {

using Limits32 = std::numeric_limits<std::int32_t>;
using Limits64 = std::numeric_limits<std::int64_t>;

TEST_CASE("two tensors promote to the wider type, and an integer with a float to float64") {
  ON_EACH_BACKEND();
  const es::Set set{runtime, "set", 2};
  const DType b = DType::boolean, i = DType::int32, l = DType::int64, f = DType::float32,
              d = DType::float64;
  const DType types[] = {b, i, l, f, d};
  const DType table[5][5] = {
      {b, i, l, f, d}, {i, i, l, d, d}, {l, l, l, d, d}, {f, d, d, f, d}, {d, d, d, d, d}};
  for (int row = 0; row < 5; ++row) {
    for (int column = 0; column < 5; ++column) {
      CAPTURE(row, column);
      const es::Tensor x{set, es::ones({}, types[row])}, y{set, es::ones({}, types[column])};
      const DType both = table[row][column];
      CHECK((x + y).dtype() == (both == b ? i : both));
      CHECK(es::min(x, y).dtype() == both);
      CHECK(es::where(x < y, x, y).dtype() == both);
      CHECK((x / y).dtype() == (both == f ? f : d));
      CHECK((x < y).dtype() == b);
    }
  }
}

TEST_CASE("a C++ number takes the type of the tensor beside it, unless it is of a higher kind") {
  ON_EACH_BACKEND();
  const es::Set set{runtime, "set", 1};
  const es::Tensor single{set, 1.0F}, small{set, es::array({7})};
  CHECK((single * 0.1).dtype() == DType::float32);
  CHECK((single * 0.1).collect()[0] == double{0.1F});
  CHECK((small + std::int64_t{1}).dtype() == DType::int32);
  CHECK(show(small + (std::int64_t{1} << 32)) == "4294967303");
  CHECK((small * 0.5).dtype() == DType::float64);
  CHECK(show(small * 0.5) == "3.5");
  CHECK(show(small / 2) == "3.5");
  CHECK(show((small > 0) * 2.5) == "2.5");
  CHECK(es::sqrt(small).dtype() == DType::float64);
  CHECK(es::exp(single).dtype() == DType::float32);
  CHECK(es::sum(small).dtype() == DType::int64);
  CHECK(es::sum(single).dtype() == DType::float32);
}

TEST_CASE("casts have a result for every value") {
  ON_EACH_BACKEND();
  const es::Tensor x = column(runtime, {1.9, -1.9, -0.0, kNaN, kInf, -kInf, 3e9, -1e300});
  CHECK(show(es::cast(x, DType::int32)) ==
        "1 -1 0 0 2147483647 -2147483648 2147483647 -2147483648");
  CHECK(show(es::cast(x, DType::int64)) ==
        fmt::format("1 -1 0 0 {0} {1} 3000000000 {1}", Limits64::max(), Limits64::min()));
  CHECK(show(es::cast(x, DType::boolean)) == "1 1 0 1 1 1 1 1");
  CHECK(show(es::cast(x, DType::float32)) ==
        "1.899999976158142 -1.899999976158142 -0 nan inf -inf 3000000000 -inf");

  // The last would be 2^60 if it were rounded twice, by way of float64.
  const es::Tensor wide =
      column<std::int64_t>(runtime, {(1LL << 32) + 5, 1LL << 31, (1LL << 60) + (1LL << 36) + 1});
  CHECK(show(es::cast(wide, DType::int32)) == "5 -2147483648 1");
  CHECK(es::cast(wide, DType::float32).collect()[2] == 0x1p60 + 0x1p37);
  CHECK(x.collect<int>() == es::cast(x, DType::int32).collect<int>());
}

TEST_CASE("integers wrap, and divide as Python's do") {
  ON_EACH_BACKEND();
  const es::Tensor a = column<int>(runtime, {7, -7, 7, -7, 7, Limits32::min(), Limits32::max()});
  const es::Tensor b{a.set(), es::array({2, 2, -2, -2, 0, -1, 1})};
  CHECK(show(es::floor_divide(a, b)) == "3 -4 -4 3 0 -2147483648 2147483647");
  CHECK(show(a % b) == "1 1 -1 -1 7 0 0");
  CHECK(show(a / b) == "3.5 -3.5 -3.5 3.5 inf 2147483648 2147483647");
  CHECK(show(a + b) == "9 -5 5 -9 7 2147483647 -2147483648");
  CHECK(show(es::abs(a)) == "7 7 7 7 7 -2147483648 2147483647");
  CHECK(show(es::sign(b)) == "1 1 -1 -1 0 -1 1");
  CHECK(show(es::floor(b) + es::ceil(b)) == "4 4 -4 -4 0 -2 2");
}

TEMPLATE_TEST_CASE("an extremum with a number is that with a tensor of the number", "", double,
                   float) {
  ON_EACH_BACKEND();
  const std::vector<double> edges{0.0, -0.0, kNaN, 1, -1, kInf, -kInf};
  const es::Tensor x = column(runtime, std::vector<TestType>(edges.begin(), edges.end()));
  for (const double bound : edges) {
    CAPTURE(bound);
    const es::Tensor y{x.set(), es::array(std::vector<TestType>(edges.size(), bound))};
    es::Tensor found{x.set(), es::zeros({4}, x.dtype())};
    es::compile([&] {
      found =
          es::stack({es::min(x, bound), es::min(bound, x), es::max(x, bound), es::max(bound, x)});
    })();
    CHECK(show(found) ==
          show(es::stack({es::min(x, y), es::min(y, x), es::max(x, y), es::max(y, x)})));
  }
}

TEST_CASE("NaN, infinities and signed zeros have stated results") {
  ON_EACH_BACKEND();
  const es::Tensor a = column(runtime, {0.0, -0.0, kNaN, 1, -kInf, -1.5});
  const es::Tensor b{a.set(), es::array({-0.0, 0.0, 1.0, kNaN, 2.0, -1.5})};
  CHECK(show(es::min(a, b)) == "-0 -0 nan nan -inf -1.5");
  CHECK(show(es::max(a, b)) == "0 0 nan nan 2 -1.5");
  CHECK(show(es::clamp(a, -1, 0.5)) == "0 -0 nan 0.5 -1 -1");
  CHECK(show(es::sign(a)) == "0 -0 nan 1 -1 -1");
  CHECK(show(-a) == "-0 0 nan -1 inf 1.5");
  CHECK(show(es::stack({es::floor(a), es::ceil(a), es::abs(a)})) ==
        "0 0 0 -0 -0 0 nan nan nan 1 1 1 -inf -inf inf -2 -1 1.5");
  CHECK(show(a + 0.0) == "0 0 nan 1 -inf -1.5");
  CHECK(show(a * 0.0) == "0 -0 nan 0 nan -0");
  CHECK(show(es::stack({a == b, a != b, (a < b), a <= b, (a > b), a >= b})) ==
        "1 0 0 1 0 1 1 0 0 1 0 1 0 1 0 0 0 0 0 1 0 0 0 0 0 1 1 1 0 0 1 0 0 1 0 1");
  CHECK(show(es::stack({es::isfinite(a), es::isnan(a)})) == "1 0 1 0 0 1 1 0 0 0 1 0");
  CHECK(show(es::where(es::isfinite(a) && !(b < 0), a, 9)) == "0 -0 9 1 9 9");
  CHECK(show(a < 0 || b > 0) == "0 0 1 0 1 1");
}

TEST_CASE("only fma() rounds once") {
  ON_EACH_BACKEND();
  const es::Tensor x = column(runtime, {1 + 0x1p-30});
  const es::Tensor square{x.set(), 1 + 0x1p-29};
  CHECK((x * x - square).collect()[0] == 0);
  CHECK(es::fma(x, x, -square).collect()[0] == 0x1p-60);
}

struct LibraryFunction {
  const char* name;
  es::Tensor (*ours)(const es::Tensor&, const es::Tensor&);
  long double (*exact)(long double, long double);
  double low, high;
};

#define UNARY(f, low, high)                                             \
  {#f, [](const es::Tensor& x, const es::Tensor&) { return es::f(x); }, \
   [](long double x, long double) { return std::f(x); }, low, high}
#define BINARY(f, low, high)                                                 \
  {#f, [](const es::Tensor& x, const es::Tensor& y) { return es::f(x, y); }, \
   [](long double x, long double y) { return std::f(x, y); }, low, high}

/// 0 where both are the same NaN or infinity once rounded.
template <class T>
double ulps(T got, long double exact) {
  const auto rounded = static_cast<T>(exact);
  if (std::isnan(rounded)) return std::isnan(got) ? 0 : kInf;
  if (std::isinf(rounded) || exact == 0) {
    return got == rounded && std::signbit(got) == std::signbit(rounded) ? 0 : kInf;
  }
  if (std::isnan(got)) return kInf;
  const int exponent = std::max(std::ilogb(exact), std::numeric_limits<T>::min_exponent - 1);
  return static_cast<double>(
      std::ldexp(std::abs(got - exact), std::numeric_limits<T>::digits - 1 - exponent));
}

TEMPLATE_TEST_CASE("library functions are within their bound of the exact value", "", double,
                   float) {
  ON_EACH_BACKEND();
  // CUDA states at most 2 ulp from the correctly rounded value, which is itself half an ulp out.
  const double bound = backend == "none" || backend == "cpu" ? 1 : 2.5;
  const std::vector<LibraryFunction> functions{
      UNARY(sqrt, 0, 1e6),   UNARY(cbrt, -1e6, 1e6), UNARY(exp, -750, 720),  UNARY(log, 0, 1e3),
      UNARY(sin, -1e4, 1e4), UNARY(cos, -1e4, 1e4),  UNARY(tan, -1e4, 1e4),  UNARY(asin, -1, 1),
      UNARY(acos, -1, 1),    UNARY(atan, -50, 50),   UNARY(sinh, -700, 700), UNARY(cosh, -700, 700),
      UNARY(tanh, -20, 20),  BINARY(atan2, -20, 20), BINARY(pow, 0, 50)};
  const std::vector<double> edges{0.0,  -0.0,  1,    -1,    2,    -3,    0.5,
                                  kInf, -kInf, kNaN, 1e-30, 1e30, 5e-324};
  const es::Set set{runtime, "samples", 3000};
  std::mt19937_64 random{1};
  for (const LibraryFunction& function : functions) {
    std::vector<TestType> x, y;
    for (const double first : edges) {
      x.insert(x.end(), edges.size(), static_cast<TestType>(first));
      y.insert(y.end(), edges.begin(), edges.end());
    }
    std::uniform_real_distribution<double> argument{function.low, function.high}, other{-20, 20};
    while (std::ssize(x) < set.size()) {
      x.push_back(static_cast<TestType>(std::ldexp(argument(random), -int(x.size() % 3) * 6)));
      y.push_back(static_cast<TestType>(other(random)));
    }
    const std::vector<TestType> got =
        function.ours({set, es::array(x)}, {set, es::array(y)}).template collect<TestType>();
    const auto error = [&](std::size_t i) { return ulps(got[i], function.exact(x[i], y[i])); };
    std::size_t worst = 0;
    for (std::size_t i = 0; i < x.size(); ++i) worst = error(i) > error(worst) ? i : worst;
    INFO(fmt::format("{}({}, {}) gave {}", function.name, x[worst], y[worst], got[worst]));
    CHECK(error(worst) <= bound);
  }
}

TEST_CASE("cube roots are all but correctly rounded at every size, and exact for cubes") {
  ON_EACH_BACKEND();
  std::mt19937_64 random{1};
  std::vector<double> x{std::numeric_limits<double>::max()}, roots;
  for (int exponent = -1074; exponent < 1024; ++exponent) {
    for (const double sign : {1, -1, 1, -1}) {
      x.push_back(sign * std::ldexp(std::uniform_real_distribution{1.0, 2.0}(random), exponent));
    }
  }
  const std::vector<double> got = es::cbrt(column(runtime, x)).collect();
  double worst = 0;
  for (std::size_t i = 0; i < x.size(); ++i)
    worst = std::max(worst, ulps(got[i], std::cbrt(static_cast<long double>(x[i]))));
  CHECK(worst < 0.502);  // The long double's own error is a thousandth.

  for (int root = 1; root < 200000; root += 97) roots.push_back(root);
  const es::Tensor root = column(runtime, roots);
  CHECK(es::cbrt(root * root * root).collect() == roots);
}

TEST_CASE("cancellation loses nothing, in any order") {
  ON_EACH_BACKEND();
  std::vector<double> terms{-1e16, 1, 1, 1e16};
  es::Tensor x = column(runtime, terms), total{runtime, 0.0};
  const es::Program add_up = es::compile([&] { total = es::sum(x); });
  do {
    x.load(es::array(terms));
    add_up();
    CHECK(total.item() == 2);
  } while (std::ranges::next_permutation(terms).found);
}

TEST_CASE("a long sum is as good as the exact sum rounded") {
  ON_EACH_BACKEND();
  // Multiples of 2^-40 below 2^20 add exactly in 128-bit integers.
  std::mt19937_64 random{2};
  std::vector<double> terms;
  __extension__ __int128 exact = 0;
  for (int i = 0; i < 50'000; ++i) {
    const auto units = static_cast<std::int64_t>(random()) >> (11 + random() % 40) << random() % 8;
    terms.push_back(std::ldexp(static_cast<double>(units), -40));
    exact += units;
  }
  const es::Tensor x = column(runtime, terms);
  const long double wanted = std::ldexp(static_cast<long double>(exact), -40);
  CHECK(ulps(es::sum(x).item(), wanted) <= 1);
  CHECK(ulps(es::mean(x).item(), wanted / 50'000) <= 2);

  // In float32 a running sum would stop growing at 2^24.
  std::vector<float> ones(1001, 1);
  ones[0] = 0x1p24F;
  CHECK(es::sum(column(runtime, ones)).item() == 0x1p24 + 1000);
}

TEST_CASE("sums reach both ends of the range") {
  ON_EACH_BACKEND();
  es::Tensor x = column(runtime, {0, 0, 0}), total{runtime, 0.0};
  const es::Program add_up = es::compile([&] { total = es::sum(x); });
  const auto sum = [&](const std::vector<double>& terms) {
    x.load(es::array(terms));
    add_up();
    return show(total);
  };
  CHECK(sum({5e-324, 5e-324, 5e-324}) == "1.5e-323");
  CHECK(sum({1.5e308, 1.5e308, -1.5e308}) == "1.5e+308");
  CHECK(sum({1.5e308, 1.5e308, 0}) == "inf");
  CHECK(sum({1, -kInf, 1e308}) == "-inf");
  CHECK(sum({kInf, 1, -kInf}) == "nan");
  CHECK(sum({1, kNaN, 2}) == "nan");
  CHECK(sum({1, 2, 3}) == "6");
}

TEST_CASE("global reductions") {
  ON_EACH_BACKEND();
  const es::Set set{runtime, "set", 4};
  const es::Tensor x{set, es::array({1.0, -2.0, 3.0, 0.5, -4.0, 2.0, 2.0, 1.5}, {2})};
  CHECK(show(es::sum(x)) == "2 2");
  CHECK(show(es::prod(x)) == "-24 -3");
  CHECK(show(es::mean(x)) == "0.5 0.5");
  CHECK(show(es::min(x)) == "-4 -2");
  CHECK(show(es::max(x)) == "3 2");
  CHECK(show(es::any(x > 2)) == "1 0");
  CHECK(show(es::all(x > -3)) == "0 1");
  CHECK(show(es::sum(x > 1)) == "2 2");
  CHECK(show(es::dot(x, x + 1)) == "44.5");
  CHECK(es::norm(x).item() == std::sqrt(40.5));
  CHECK(show(es::sum_first(x, es::Tensor{runtime, 1})) == "2 0");

  const es::Tensor large{set, Limits32::max()};
  CHECK(es::sum(large).item<std::int64_t>() == 4LL * Limits32::max());
  CHECK(show(es::prod(es::element_index(set) + 1)) == "24");
  CHECK(show(es::mean(es::element_index(set))) == "1.5");
}

TEST_CASE("reductions over an empty set give their identities") {
  ON_EACH_BACKEND();
  const es::Tensor x{es::Set{runtime, "nothing", 0}, 1.0};
  CHECK(show(es::stack({es::sum(x), es::prod(x), es::mean(x), es::min(x), es::max(x),
                        es::norm(x)})) == "0 1 0 inf -inf 0");
  CHECK(show(es::stack({es::any(x > 0), es::all(x < 0)})) == "0 1");
  CHECK(show(es::min(es::cast(x, DType::int32))) == "2147483647");
  CHECK(x.collect().empty());
}

TEST_CASE("a NaN in any place wins an extremum") {
  ON_EACH_BACKEND();
  std::array<int, 3> order{0, 1, 2};
  const es::Set one{runtime, "one", 1};
  es::Tensor x = column(runtime, {0, 0, 0}), global{runtime, es::zeros({2})},
             local{one, es::zeros({2})};
  const es::Selector to_one{x.set(), one, es::full(0)};
  const es::Program extrema = es::compile([&] {
    global = es::stack({es::min(x), es::max(x)});
    local = es::stack(
        {es::Reducer{to_one, es::Reduce::min}(x), es::Reducer{to_one, es::Reduce::max}(x)});
  });
  do {
    x.load(es::generate([&](std::int64_t i) { return std::array{2.0, kNaN, 9.0}[order[i]]; }));
    extrema();
    CHECK(show(global) == "nan nan");
    CHECK(show(local) == "nan nan");
  } while (std::ranges::next_permutation(order).found);
}

}  // namespace
