// Each test asserts that an optimisation happened, all the way from a user's program.
// test_switches.py turns each off in turn, and expects the test with its tag to fail.
#include "tests/support/catch.hpp"

#include <cmath>

#include "tests/compiler/dumped.hpp"
#include "tests/compiler/ring.hpp"

namespace {

namespace es = easier;
using Catch::Matchers::Contains;

struct Optimised {
  explicit Optimised(const char* threads = "1")
      : runtime{MPI_COMM_SELF, {.backend = "cpu", .dump = dumped.folder(), .threads = threads}} {}

  void compile(const std::function<es::Tensor(const es::Tensor&)>& next) {
    static_cast<void>(es::compile([&] { ring.u = next(ring.u); }));
  }
  void compile_three_steps() {
    compile([&](const es::Tensor& u) { return ring.diffused(ring.diffused(ring.diffused(u))); });
  }

  Dumped dumped;
  es::Runtime runtime;
  Ring ring{runtime, 40'000};
};

TEST_CASE("fusion makes one kernel of a gather, a flux, two reducers and an update", "[fusion]") {
  Optimised program;
  program.compile([&](const es::Tensor& u) { return program.ring.diffused(u); });
  const std::string plan = program.dumped.text(".plan");
  CHECK(count_matches(plan, "kernel on") == 1);
  CHECK(count_matches(plan, "stores %") == 1);
}

TEST_CASE("tiling has dependent kernels take turns", "[tiling]") {
  Optimised program;
  program.compile_three_steps();
  const std::string schedule = program.dumped.text(".schedule");
  CAPTURE(schedule);
  CHECK(count_matches(schedule, R"(tiles of stage 0, kernels 0 1 2: 120000 rows in \d{3,} runs)") ==
        1);
}

TEST_CASE("packing stores what is gathered together side by side", "[packing]") {
  Optimised program;
  const Ring& ring = program.ring;
  program.compile([&](const es::Tensor& u) {
    const es::Tensor a = ring.diffused(u), b = ring.into_left(ring.right(u));
    return ring.into_left(ring.right(a) * ring.right(b));
  });
  CHECK(count_matches(program.dumped.text(".plan"), R"(cells\(2,\) float64, the pack of)") == 1);
  CHECK_THAT(program.dumped.text(".ll"), Contains("load <2 x double>"));
}

TEST_CASE("scattering makes a sum by index one pass, whatever its length", "[scattering]") {
  Optimised program;
  program.compile([](const es::Tensor& u) {
    return u + es::sum_by(es::cast(u, es::DType::int32) & 63, u, 64)[0];
  });
  CHECK(count_matches(program.dumped.text(".plan"), "kernel on cells x 1 components") == 1);
}

TEST_CASE("folding keeps a temporary in under a tenth of its room", "[folding]") {
  Optimised program;
  const Ring& ring = program.ring;
  program.compile([&](const es::Tensor& u) {
    const es::Tensor flux = es::exp(es::sin(ring.left(u) - ring.right(u)));
    return u + ring.into_right(flux) - ring.into_left(flux);
  });
  const std::string schedule = program.dumped.text(".schedule");
  CAPTURE(schedule);
  std::smatch folded;
  REQUIRE(std::regex_search(schedule, folded, std::regex{R"((\d+) slices in (\d+) places)"}));
  CHECK(10 * std::stoi(folded[2]) < std::stoi(folded[1]));
}

TEST_CASE("slicing makes one stream of a value of many components", "[slicing]") {
  Optimised program;
  es::Tensor tracers{program.ring.cells, es::full(1.0, {30})};
  static_cast<void>(es::compile([&] { tracers *= program.ring.u; }));
  const std::string plan = program.dumped.text(".plan");
  CHECK_THAT(plan, Contains("row in slices of 30]") && !Contains("= stride"));
}

TEST_CASE("packing has a gathered tensor lie by element", "[packing]") {
  Optimised program;
  es::Tensor tracers{program.ring.cells, es::full(1.0, {30})};
  static_cast<void>(es::compile([&] { tracers = program.ring.diffused(tracers); }));
  CHECK(count_matches(program.dumped.text(".plan"), "lies by element") == 2);
  CHECK(count_matches(program.dumped.text(".ll"), "load <[24] x double>") >= 16);
}

TEST_CASE("streaming writes a large result past the caches, and no small one", "[streaming]") {
  const bool is_large = GENERATE(false, true);
  const ScopedVariable tuning{"EASIER_TUNING", is_large ? "cached_bytes=500000" : ""};
  Optimised program;
  program.compile([&](const es::Tensor& u) { return program.ring.diffused(u); });
  CHECK(count_matches(program.dumped.text(".ll"), "store .* !nontemporal") == (is_large ? 1 : 0));
}

TEST_CASE("nesting keeps one layer of what lives within a layer", "[nesting]") {
  Optimised program;
  es::Tensor x{program.ring.cells, es::full(1.0, {4, 4, 4})};
  const es::Tensor d{program.runtime, es::full(0.5, {4, 4})};
  static_cast<void>(
      es::compile([&] { x = es::einsum("bj,ijc->ibc", {d, es::einsum("ck,ijk->ijc", {d, x})}); }));
  CHECK_THAT(program.dumped.text(".plan"), Contains("a0: 128 bytes") && !Contains("a1:"));
}

TEST_CASE("skipping spares an ordinary matrix the scaling of its inverse", "[skipping]") {
  Optimised program;
  es::Tensor a{program.ring.cells, es::full(1.0, {3, 3})};
  static_cast<void>(es::compile([&] { a = es::inverse(a) * es::det(a); }));
  const std::string plan = program.dumped.text(".plan");
  CHECK(count_matches(plan, R"(unless v\d+:)") == 1);
  CHECK(count_matches(plan, R"(\n    v\d+: float64 = div)") == 9);
}

TEST_CASE("a fetch list has each byte that a nest reads, once", "[prefetching]") {
  Optimised program;
  es::Tensor x{program.ring.cells, es::full(1.0, {100})};
  static_cast<void>(es::compile([&] { x = program.ring.diffused(x); }));
  const std::string schedule = program.dumped.text(".schedule");
  CAPTURE(schedule);
  std::smatch fetched;
  REQUIRE(
      std::regex_search(schedule, fetched, std::regex{R"(fetching (\d+) bytes in (\d+) turns)"}));
  // The state, the new state unless it is streamed, and a little for the indices.
  const double states = std::stod(fetched[1]) / (40'000 * 800);
  CHECK(std::abs(states - std::round(states)) < 0.03);
  CHECK((states > 0.9 && states < 2.1));
  CHECK(std::stod(fetched[1]) / std::stod(fetched[2]) < 64'000);
}

TEST_CASE("prefetching reaches the machine code", "[prefetching]") {
  Optimised program;
  program.compile_three_steps();
  CHECK_THAT(program.dumped.text(".ll"), Contains("@llvm.prefetch"));
}

TEST_CASE("pipelining cuts a run of roots into stages", "[pipelining]") {
  Optimised program;
  program.compile([&](const es::Tensor& u) {
    es::Tensor x = u;
    for (int i = 0; i < 8; ++i) x = es::sqrt(x * x + u);
    return x;
  });
  CHECK(count_matches(program.dumped.text(".plan"), "pipeline stage") == 4);
  // What one stage leaves for the next waits in a ring on the stack.
  CHECK(count_matches(program.dumped.text(".ll"), "alloca") == 3);
}

TEST_CASE("threads share the rows of tiles and of single kernels", "[threads]") {
  Optimised program{"3"};
  const bool is_tiled = GENERATE(false, true);
  if (is_tiled) {
    program.compile_three_steps();
  } else {
    program.compile([](const es::Tensor& u) { return 2 * u; });
  }
  const std::string schedule = program.dumped.text(".schedule");
  CAPTURE(schedule);
  CHECK(count_matches(schedule, "(tiles|kernel) of stage 0.* on 3 threads") == 1);
}

TEST_CASE("a switch that does not exist is named") {
  const ScopedVariable switches{"EASIER_DISABLE", "Tiling, fussion"};
  CHECK_THROWS_WITH((es::Runtime{MPI_COMM_SELF, {.backend = "cpu"}}),
                    Contains("\"fussion\", which is none of fusion tiling"));
}

/// Rows have 4, 4 and 7 entries in turn.
struct Ragged {
  static constexpr std::int64_t kRows = 3000;

  Dumped dumped;
  es::Runtime runtime{MPI_COMM_SELF, {.backend = "cpu", .dump = dumped.folder()}};
  es::Set rows{runtime, "rows", kRows}, entries{runtime, "entries", 5 * kRows};
  es::Reducer into_row{es::Selector{entries, rows, es::generate([](std::int64_t entry) {
                                      return entry / 15 * 3 + (entry % 15 >= 4) + (entry % 15 >= 8);
                                    })}};
  es::Tensor values{entries, es::arange(0.0)};
};

TEST_CASE("a statement outside compile() does not partition a set that it only reduces") {
  const Ragged matrix;
  CHECK(matrix.into_row(matrix.values).collect()[1] == 4 + 5 + 6 + 7);
  CHECK_THAT(matrix.dumped.text(".plan"), Contains("permuted of"));
  CHECK(matrix.values.collect()[77] == 77);
}

TEST_CASE("a light reducer has a loop without masks for its full steps") {
  const Ragged matrix;
  CHECK(matrix.into_row(matrix.values).collect()[2] == 7 * 11);
  const std::string code = matrix.dumped.text(".ll");
  CHECK(count_matches(code, R"(lshr i32 %\S+, 16)") == 1);
}

}  // namespace
