#include "tests/derivatives/lattice.hpp"

using Catch::Matchers::Contains;

TEST_CASE("a Taylor test tells a right gradient from a wrong one") {
  ON_INTERPRETER();
  const Tensor x = column(runtime, {1.0, 2.0, 3.0});
  const auto right = [](const Tensor& y) { return es::sum(y * es::exp(y)); };
  const auto wrong = [](const Tensor& y) { return es::sum(es::stop_gradient(y) * es::exp(y)); };
  REQUIRE(es::taylor_test(right, x, 1).order() == Approx(2).margin(0.01));
  REQUIRE(es::taylor_test(wrong, x, 1).order() == Approx(1).margin(0.02));
  REQUIRE(es::taylor_test([](const Tensor& y) { return es::sum(y); }, x, 1).order() == kInf);
  REQUIRE_THAT(es::taylor_test(right, x, x).table(), Contains("1.250e-03") && Contains("2.00"));
}

TEST_CASE("L-BFGS follows Rosenbrock's valley") {
  ON_INTERPRETER();
  const auto valley = [](const Tensor& p) {
    return 100 * es::pow(p[1] - p[0] * p[0], 2) + es::pow(1 - p[0], 2);
  };
  Tensor p{runtime, es::array(std::vector{-1.2, 1.0})};
  const es::MinimiseResult result = es::minimise(valley, p, {.rtol = 1e-10});
  REQUIRE(result.converged());
  REQUIRE(result.evaluations < 70);
  REQUIRE(es::norm(p - 1).item() < 1e-7);

  p = -1;
  REQUIRE(es::minimise(valley, p, {.upper = 0.5}).converged());
  REQUIRE(p[0].item() == 0.5);
  REQUIRE(p[1].item() == Approx(0.25).margin(1e-5));
}

TEST_CASE("L-BFGS lays a membrane on an obstacle, with the same bits on any ranks", "[bits]") {
  require_same_bits([](es::Runtime& runtime) {
    const Lattice grid{runtime, 9};
    const Tensor bump = 0.3 - 3 * (es::pow(grid.x - 0.5, 2) + es::pow(grid.y - 0.4, 2));
    const Tensor lower = where(grid.is_rim, 0, bump), upper = where(grid.is_rim, 0, 9.0);
    const auto energy = [&](const Tensor& u) {
      REQUIRE(es::all(u >= lower && u <= upper).item<bool>());
      return es::sum(es::pow(grid.drop(u), 2));
    };
    Tensor u{grid.points, 1.0};
    const es::MinimiseResult result = es::minimise(energy, u, {lower, upper});
    REQUIRE(result.converged());
    REQUIRE(result.evaluations < 60);
    // It is harmonic where it is free, and the obstacle only pushes.
    const Tensor force = where(grid.is_rim, 0, grid.outflow(grid.drop(u)));
    REQUIRE(es::norm(where(u > lower, force, es::min(force, 0))).item() < 1e-5);
    REQUIRE(es::max(force).item() > 0.01);
    return u;
  });
}

TEST_CASE("L-BFGS says why it stops") {
  ON_INTERPRETER();
  Tensor x{runtime, 3.0};
  const auto wrong = [](const Tensor& y) { return 2 * es::stop_gradient(y) - y; };
  REQUIRE(es::minimise(wrong, x).reason == es::MinimiseStop::no_descent);
  REQUIRE(x.item() == 3);
  const auto barrier = [](const Tensor& y) { return y - es::log(y); };
  REQUIRE(es::minimise(barrier, x, {.first_change = 100}).converged());
  REQUIRE(x.item() == Approx(1));
  x = 3;
  const auto fussy = [&](const Tensor& y) {
    if ((y < 0).item<bool>()) throw es::Error{"no solution"};
    return barrier(y);
  };
  REQUIRE(es::minimise(fussy, x, {.first_change = 100}).converged());
  x = -1;
  REQUIRE(es::minimise(barrier, x).reason == es::MinimiseStop::not_finite);
  REQUIRE_THROWS_WITH(es::minimise(barrier, x, {2, 1}), Contains(LINE_HERE + "a lower bound"));
}
