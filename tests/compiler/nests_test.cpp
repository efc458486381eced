// Large shapes get loops, so that the code does not grow with them.
#include "tests/support/catch.hpp"

#include "codegen/ir/kernel_builder.hpp"
#include "tests/compiler/dumped.hpp"
#include "tests/compiler/ring.hpp"

namespace {

namespace es = easier;
using Catch::Matchers::Contains;

/// The plan of `x = next(x)` for a shape on the cells of a ring.
std::string plan_for(const es::Shape& shape,
                     const std::function<es::Tensor(const Ring&, const es::Tensor&)>& next) {
  const Dumped dumped;
  es::Runtime runtime{MPI_COMM_SELF, {.backend = "cpu", .dump = dumped.folder()}};
  const Ring ring{runtime, 100};
  es::Tensor x{ring.cells, es::full(1.0, shape)};
  static_cast<void>(es::compile([&] { x = next(ring, x); }));
  return dumped.text(".plan");
}

TEST_CASE("sum factorisation is one kernel at any degree, with its steps in scratch") {
  const std::int64_t n = GENERATE(3, 5, 7, 13);
  const std::string plan = plan_for({n, n, n}, [&](const Ring& ring, const es::Tensor& u) {
    const es::Tensor d = es::broadcast_to(ring.u, {n, n});
    const es::Tensor once = es::einsum("ck,ijk->ijc", {d, u});
    return es::einsum("ai,ibc->abc", {d, es::einsum("bj,ijc->ibc", {d, once})});
  });
  CHECK(count_matches(plan, "kernel on") == 1);
  CHECK(count_matches(plan, "stores %") == 1);
  CHECK(count_matches(plan, R"(a\d: \d+ bytes)") == 2);
  // A block of at most n results, for each of the three contractions.
  CHECK(count_matches(plan, "float64 = mul") <= 3 * n * n);
  CHECK_THAT(plan, !Contains("floor_div") && !Contains("mod("));
}

TEST_CASE("a reducer of many components shares its nest with the update, and needs no scratch") {
  const std::int64_t tracers = GENERATE(30, 101, 1000);
  const std::string plan =
      plan_for({tracers}, [](const Ring& ring, const es::Tensor& c) { return ring.diffused(c); });
  CHECK(count_matches(plan, "kernel on cells,") == 1);
  CHECK(count_matches(plan, "for slot in") == 1);
  CHECK(count_matches(plan, "float64 =") < 100);
  CHECK_THAT(plan, !Contains("scratch"));
}

TEST_CASE("arrays that are not needed at the same time share their room") {
  const std::string plan = plan_for({6, 6}, [](const Ring&, es::Tensor x) {
    for (int i = 0; i < 8; ++i) x = es::matmul(x, x);
    return x;
  });
  CHECK(count_matches(plan, "288 bytes from") == 7);
  CHECK(count_matches(plan, "288 bytes from (0|288)\n") == 7);
}

TEST_CASE("a nest is fused with one that it has asked for itself") {
  es::Runtime runtime{MPI_COMM_SELF, {.backend = "cpu"}};
  const Ring ring{runtime, 5};
  const es::Selector three{
      ring.cells, ring.cells,
      es::array(std::vector{1, 2, 3, 2, 3, 4, 3, 4, 0, 4, 0, 1, 0, 1, 2}, {3})};
  const es::Tensor x =
      es::Tensor{ring.cells, es::arange(1.0)} * es::Tensor{runtime, es::ones({16})};
  es::Tensor y;
  es::compile([&] { y = ring.into_left(ring.left(three(x))); })();
  CHECK(y.collect() == three(x).collect());
}

TEST_CASE("a global sum of many components, and many sums, keep each kernel small") {
  const std::string wide =
      plan_for({12, 12}, [](const Ring&, const es::Tensor& x) { return x / es::sum(x * x); });
  CHECK(count_matches(wide, "record p") == 1);
  CHECK(count_matches(wide, "stores %") == 1);

  const std::string many = plan_for({}, [](const Ring&, const es::Tensor& x) {
    es::Tensor total = es::sum(x);
    for (int i = 1; i < 48; ++i) total += es::sum(x + i);
    return x / total;
  });
  CHECK(count_matches(many, "accumulates( %\\d+){16} ") == 3);
}

TEST_CASE("a component that is made of counters splits into them without a division") {
  es::codegen::Kernel kernel;
  es::codegen::KernelBuilder build{kernel};
  const auto counter = [&](std::int64_t trips) {
    const int loop = build.open_loop({.count = build.constant(trips)});
    return build.below(build.add({.code = es::codegen::Code::counter, .loop = loop}), trips);
  };
  const int i = counter(3), j = counter(5);
  const int component =
      build.plus(build.times(build.plus(build.times(i, build.constant(5)), j), build.constant(7)),
                 build.constant(4));
  CHECK(build.known(build.remainder(component, 7)) == 4);
  CHECK(build.remainder(build.quotient(component, 7), 5) == j);
  CHECK(build.quotient(component, 35) == i);
}

}  // namespace
