#include "examples/shallow_water/scheme.hpp"
#include "tests/compiler/dumped.hpp"
#include "tests/derivatives/lattice.hpp"

using Catch::Matchers::Contains;

TEST_CASE("the tub's adjoint stores nothing on faces, and loops over each of their ends apart") {
  const Dumped dumped;
  es::Runtime runtime{MPI_COMM_SELF, {.backend = "cpu", .dump = dumped.folder()}};
  constexpr std::int64_t kCells = 1000;
  const es::Set cells{runtime, "cells", kCells}, faces{runtime, "faces", 3 * kCells};
  const es::Set walls{runtime, "walls", 10};
  const auto neighbour = [](std::int64_t face) {
    return (face / 3 + std::array{kCells - 1, std::int64_t{1}, kCells / 2}[face % 3]) % kCells;
  };
  const shallow_water::Mesh mesh{
      .from = {faces, cells, es::generate(neighbour)},
      .to = {faces, cells, es::generate([](std::int64_t face) { return face / 3; })},
      .inside = {walls, cells, es::arange()},
      .area = wiggle(cells),
      .alpha = wiggle(faces),
      .sx = wiggle(faces),
      .sy = wiggle(faces),
      .bsx = wiggle(walls),
      .bsy = wiggle(walls)};
  Tensor q{cells, es::ones({3})}, seed = q;
  const auto step = [&](const Tensor& y) {
    Tensor sum = y, stage = y;
    for (int i = 0; i < 4; ++i) {
      const Tensor k = rate_of_change(mesh, stage);
      stage = y + 0.5 * k;
      sum += 0.25 * k;
    }
    return sum;
  };
  const es::Program adjoint = es::compile([&] {
    const auto [value, derivative] = es::vjp(step, q, seed);
    q = value;
    seed = derivative;
  });
  CHECK_THAT(adjoint.plan(), !Contains("kernel on faces"));
  const std::string plan = dumped.text(".plan");
  CHECK(count_matches(plan, "kernel on cells") == 7);
  CHECK_THAT(plan, Contains("masks in cells<m0>") && !Contains("sides in"));
}
