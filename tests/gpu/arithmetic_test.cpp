// What a GPU's compiler is likeliest to get wrong, on the back end in EASIER_BACKEND.
#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <random>

#include <easier/easier.hpp>

#include "tests/support/catch.hpp"

namespace es = easier;

namespace {

constexpr int kSamples = 20'000;

template <class T>
using Bits = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;

/// How many numbers of type T lie between the two. NaN equals only NaN.
template <class T>
double ulps_between(T a, T b) {
  if (std::isnan(a) || std::isnan(b)) return std::isnan(a) == std::isnan(b) ? 0 : INFINITY;
  if (std::signbit(a) != std::signbit(b)) return INFINITY;
  const auto x = std::bit_cast<Bits<T>>(a), y = std::bit_cast<Bits<T>>(b);
  return static_cast<double>(std::max(x, y) - std::min(x, y));
}

/// In turn: any bit pattern, a subnormal number, and twice a number in [-range, range].
template <class T>
std::vector<T> samples(unsigned seed, double range) {
  using Limits = std::numeric_limits<T>;
  std::vector<T> values{
      0, -T{0}, 1, -1, Limits::infinity(), -Limits::infinity(), Limits::quiet_NaN()};
  std::mt19937_64 random{seed};
  std::uniform_real_distribution<double> within{-range, range};
  while (values.size() < kSamples) {
    const auto bits = static_cast<Bits<T>>(random());
    const auto kind = random() % 4;
    values.push_back(kind == 0   ? std::bit_cast<T>(bits)
                     : kind == 1 ? std::bit_cast<T>(static_cast<Bits<T>>(bits >> 13))
                                 : static_cast<T>(within(random)));
  }
  return values;
}

/// The largest distance of a tensor's values from `expected(i)`.
template <class T, class Expected>
double worst(const es::Tensor& result, Expected expected) {
  const std::vector<T> values = result.collect<T>();
  double largest = 0;
  for (int i = 0; i < kSamples; ++i) {
    largest = std::max(largest, ulps_between(values[i], static_cast<T>(expected(i))));
  }
  return largest;
}

struct LibraryFunction {
  const char* name;
  es::Tensor (*ours)(const es::Operand& x, const es::Operand& y);
  long double (*exact)(long double x, long double y);
  double range;
  /// The bounds in docs/gpus.md.
  int cuda_ulps;
  int hip_ulps;
};

#define FUNCTION(name, ...)                                             \
  #name,                                                                \
      [](const es::Operand& x, [[maybe_unused]] const es::Operand& y) { \
        return es::name(__VA_ARGS__);                                   \
      },                                                                \
      [](long double x, [[maybe_unused]] long double y) { return std::name(__VA_ARGS__); }

const LibraryFunction kLibraryFunctions[] = {
    {FUNCTION(exp, x), 700, 1, 3},     {FUNCTION(log, x), 4, 1, 3},
    {FUNCTION(pow, x, y), 30, 2, 16},  {FUNCTION(cbrt, x), 100, 1, 1},
    {FUNCTION(sin, x), 100, 2, 4},     {FUNCTION(cos, x), 100, 2, 4},
    {FUNCTION(tan, x), 100, 2, 5},     {FUNCTION(asin, x), 1, 2, 4},
    {FUNCTION(acos, x), 1, 2, 4},      {FUNCTION(atan, x), 10, 2, 5},
    {FUNCTION(atan2, x, y), 10, 2, 6}, {FUNCTION(sinh, x), 10, 2, 4},
    {FUNCTION(cosh, x), 10, 2, 4},     {FUNCTION(tanh, x), 5, 2, 5}};

}  // namespace

TEMPLATE_TEST_CASE("arithmetic rounds as IEEE 754 says, subnormal numbers included", "[arithmetic]",
                   float, double) {
  using T = TestType;
  es::Runtime runtime{MPI_COMM_WORLD};
  const es::Set set{runtime, "samples", kSamples};
  const std::vector<T> a = samples<T>(1, 4), b = samples<T>(2, 4), c = samples<T>(3, 4);
  const es::Tensor x{set, es::array(a)}, y{set, es::array(b)}, z{set, es::array(c)};

  CHECK(worst<T>(x * y + z, [&](int i) { return a[i] * b[i] + c[i]; }) == 0);
  CHECK(worst<T>(z - x * y, [&](int i) { return c[i] - a[i] * b[i]; }) == 0);
  CHECK(worst<T>(es::fma(x, y, z), [&](int i) { return std::fma(a[i], b[i], c[i]); }) == 0);
  CHECK(worst<T>(x / y, [&](int i) { return a[i] / b[i]; }) == 0);
  CHECK(worst<T>(es::sqrt(x), [&](int i) { return std::sqrt(a[i]); }) == 0);
  CHECK(worst<T>(1 / es::sqrt(x), [&](int i) { return 1 / std::sqrt(a[i]); }) == 0);
  // The samples can tell a contraction.
  CHECK(worst<T>(x * y + z, [&](int i) { return std::fma(a[i], b[i], c[i]); }) > 0);
}

TEST_CASE("library functions keep their stated distance from the rounded true value",
          "[arithmetic]") {
  es::Runtime runtime{MPI_COMM_WORLD};
  const es::Set set{runtime, "samples", kSamples};
  for (const LibraryFunction& function : kLibraryFunctions) {
    auto a = samples<double>(4, function.range), b = samples<double>(5, function.range);
    // SLEEF's sinh and cosh overflow from 709.8, which is 0.7 too early.
    if (runtime.backend() != "cuda" && runtime.backend() != "hip") {
      std::ranges::replace_if(a, [](double x) { return std::abs(std::abs(x) - 710) < 1; }, 709);
    }
    const es::Tensor result =
        function.ours(es::Tensor{set, es::array(a)}, es::Tensor{set, es::array(b)});
    const double ulps = worst<double>(result, [&](int i) { return function.exact(a[i], b[i]); });
    if (runtime.rank() == 0)
      fmt::print("{} on {}: {} ulp\n", function.name, runtime.backend(), ulps);
    INFO(function.name);
    CHECK(ulps <= (runtime.backend() == "hip" ? function.hip_ulps : function.cuda_ulps));
  }
}

TEST_CASE("global reductions over many blocks have the bits of the cpu back end", "[arithmetic]") {
  const auto reductions = [](const es::Options& options) {
    es::Runtime runtime{MPI_COMM_WORLD, options};
    const es::Set set{runtime, "terms", 300'007};
    // Terms of both signs, spread over 120 binary orders of magnitude.
    const es::Tensor x{set, es::generate([](std::int64_t i) {
                         return std::ldexp(static_cast<double>(i * 7919 % 1009) - 504.3,
                                           static_cast<int>(i * 31 % 120) - 60);
                       })};
    es::Tensor all{runtime, es::zeros({5})};
    es::compile([&] {
      all = es::stack({es::sum(x), es::dot(x, x), es::min(x), es::max(x), es::sum(x > 0)});
    })();
    return all.collect();
  };
  CHECK(reductions({}) == reductions({.backend = "cpu"}));
}

TEST_CASE("a kernel takes more tensors than a launch has room for, in a graph too",
          "[arithmetic]") {
  constexpr int kTensors = 500;
  es::Runtime runtime{MPI_COMM_WORLD};
  const es::Set set{runtime, "rows", 200};
  std::vector<es::Tensor> terms;
  terms.reserve(kTensors);
  for (int k = 0; k < kTensors; ++k) terms.emplace_back(set, es::arange(k, 1));
  es::Tensor total{runtime, 0};
  const es::Program add = es::compile([&] {
    es::Tensor row = terms[0];
    for (int k = 1; k < kTensors; ++k) row = row + terms[k];
    total += es::sum(row);
  });
  for (int call = 0; call < 5; ++call) add();
  CHECK(total.item<std::int64_t>() == 5 * 200 * kTensors * (199 + kTensors - 1) / 2);
}
