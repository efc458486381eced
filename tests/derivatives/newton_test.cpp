#include "tests/derivatives/lattice.hpp"

using Catch::Matchers::Contains;

namespace {

/// -Laplacian(u) = lambda exp(u), which has no solution beyond lambda = 6.808.
struct Bratu {
  Bratu(es::Runtime& runtime, std::int64_t n, double strength)
      : grid{runtime, n}, lambda{runtime, strength} {}

  Tensor operator()(const Tensor& v) const {
    return grid.outflow(grid.drop(v)) - lambda / double((grid.n - 1) * (grid.n - 1)) * es::exp(v);
  }

  Lattice grid;
  Tensor lambda, u{grid.points, 0.0};
};

void require_exact_matrix(es::Runtime& runtime, const es::TensorFunction& f, const Tensor& x) {
  es::Jacobian jacobian{runtime, f, 0 * x + 0.3};
  jacobian.update(x);
  const Tensor v = es::sin(7 * x + 1);
  REQUIRE(relative_error(jacobian.matrix()(v), es::jvp(f, x, v).derivative) < 1e-14);
}

}  // namespace

TEST_CASE("Newton converges quadratically on Bratu's problem, with the same bits on any ranks",
          "[bits]") {
  require_same_bits([](es::Runtime& runtime) {
    Bratu bratu{runtime, 33, 6};
    es::Newton newton{
        runtime, std::cref(bratu), bratu.u, {.fixed = bratu.grid.is_rim, .multigrid = true}};
    std::vector<double> r;
    const auto note = [&](std::int64_t, double residual) { r.push_back(residual); };
    const es::NewtonResult result = newton.solve(bratu.u, {.rtol = 1e-12, .monitor = note});
    CAPTURE(r);
    REQUIRE(result.reason == es::NewtonStop::converged);
    REQUIRE(result.iterations <= 6);
    REQUIRE(result.linear_iterations <= 50);
    for (int i = 1; i < 5; ++i) REQUIRE(r[i] / r[0] < 5 * std::pow(r[i - 1] / r[0], 2));
    REQUIRE(es::max(bratu.u).item() == Approx(0.797).margin(0.001));
    return bratu.u;
  });
}

TEST_CASE("Newton says why there is no solution") {
  ON_INTERPRETER();
  Bratu bratu{runtime, 12, 7};
  es::Newton newton{runtime, std::cref(bratu), bratu.u, {.fixed = bratu.grid.is_rim}};
  const es::NewtonResult result = newton.solve(bratu.u);
  REQUIRE(to_string(result.reason) == to_string(es::NewtonStop::no_descent));
  REQUIRE_THAT(to_string(result.reason), Contains("there may be no solution"));
  REQUIRE(result.residual ==
          Approx(es::norm(where(bratu.grid.is_rim, 0, bratu(bratu.u))).item()).epsilon(1e-12));

  bratu.u = kNaN;
  REQUIRE(newton.solve(bratu.u).reason == es::NewtonStop::not_finite);
  bratu.u = 0;
  bratu.lambda = 1;
  REQUIRE(newton.solve(bratu.u, {.max_iterations = 1}).reason == es::NewtonStop::iteration_limit);
  REQUIRE(newton.solve(bratu.u, {.rtol = 0}).reason == es::NewtonStop::rounding);
}

TEST_CASE("a line search, or pseudo-time steps, bring Newton in from afar") {
  ON_INTERPRETER();
  const Tensor start = column(runtime, {5.0, -4.0, 3.0});
  Tensor x = start;
  es::Newton newton{runtime, [](const Tensor& y) { return es::atan(y); }, x};
  REQUIRE(to_string(newton.solve(x).reason) == to_string(es::NewtonStop::converged));
  REQUIRE(es::norm(x).item() < 1e-9);

  // Newton's method finds the unstable root at 0, and the flow a stable one.
  x = start / 20;
  es::Newton flow{runtime,
                  [](const Tensor& y) { return y * y * y - y; },
                  x,
                  {.mass = [](const Tensor& y) { return 1 + y * y; }}};
  REQUIRE(flow.solve(x, {.max_iterations = 200, .pseudo_time_step = 0.1}).converged());
  REQUIRE(relative_error(x, es::sign(start)) < 1e-9);
}

TEST_CASE("a root has derivatives by what its equation reads, and by its fixed values") {
  ON_INTERPRETER();
  Bratu bratu{runtime, 8, 1};
  const Lattice& grid = bratu.grid;
  const auto windy = [&](const Tensor& v) { return bratu(v) + grid.outflow(grid.left(v * v)); };
  es::Newton newton{
      runtime, windy, bratu.u, {.fixed = grid.is_rim, .multigrid = GENERATE(0, 1) != 0}};
  const auto f = [&](const Tensor& p) {
    bratu.lambda = p[0];
    bratu.u = where(grid.is_rim, p[1] * grid.x, bratu.u);
    REQUIRE(newton.solve(bratu.u, {.rtol = 1e-12}).converged());
    return es::dot(bratu.u, bratu.u);
  };
  const Tensor p{runtime, es::array(std::vector{4.0, 0.3})};
  const Tensor v{runtime, es::array(std::vector{1.0, -0.4})};
  const auto gradient = [&](const Tensor& q) { return es::grad(f, q); };
  const Tensor slope = central_difference(f, p, v);
  REQUIRE(relative_error(es::dot(gradient(p), v), slope) < 1e-7);
  REQUIRE(relative_error(es::jvp(f, p, v).derivative, slope) < 1e-7);
  REQUIRE(relative_error(es::jvp(gradient, p, v).derivative, central_difference(gradient, p, v)) <
          1e-6);
}

TEST_CASE("an assembled Jacobian is the exact one") {
  ON_EACH_BACKEND();
  const Lattice grid{runtime, 5};
  const Tensor u = wiggle(grid.points), q = es::stack({u, wiggle(grid.points, 1)});
  SECTION("of fluxes, with work before the gather and after the sum") {
    const es::Reducer highest{grid.right, es::Reduce::max};
    const auto f = [&](const Tensor& y) {
      const Tensor speed = y[1] / (2 + y[0]);
      const Tensor flux = grid.left(speed) * grid.right(y) + es::abs(grid.drop(y));
      const Tensor sum = grid.outflow(flux) * (1 + grid.x);
      return es::stack({sum[0] * sum[1] + y[1], sum[1] + es::max(highest(flux[0]), -9)});
    };
    require_exact_matrix(runtime, f, q);
  }
  const auto around = es::generate(
      [](std::int64_t i) { return std::array{(i + 1) % 25, (i * 3) % 25, (i + 5) % 25}; });
  SECTION("of the gradient of an energy in cells") {
    const es::Selector corners{es::Set{runtime, "cells", 20}, grid.points, around};
    const auto energy = [&](const Tensor& y) {
      const Tensor c = corners(y), edges = es::stack({c[1] - c[0], c[2] - c[0]});
      return es::sum(es::pow(es::det(edges), 2)) + es::dot(y, y * y);
    };
    require_exact_matrix(runtime, [&](const Tensor& y) { return es::grad(energy, y); }, q);
  }
  SECTION("of a table of neighbours") {
    const es::Selector neighbours{grid.points, grid.points, around};
    const auto f = [&](const Tensor& y) { return y * es::sum_along(es::pow(neighbours(y), 2)); };
    require_exact_matrix(runtime, f, u);
  }
}

TEST_CASE("a Jacobian that reaches further is refused, or cut short on request") {
  ON_INTERPRETER();
  const Lattice grid{runtime, 5};
  const Tensor u = wiggle(grid.points), v = wiggle(grid.points, 1);
  const auto near = [&](const Tensor& y) { return grid.outflow(grid.drop(y * y)); };
  const auto [far, line] =
      std::pair{[&](const Tensor& y) { return grid.left(near(y)); }, LINE_HERE};
  const auto f = [&, far = far](const Tensor& y) { return near(y) + grid.into_right(far(y)); };
  REQUIRE_THROWS_WITH(es::Jacobian(runtime, f, u), Contains(line + "here the function reaches"));
  const es::Jacobian part{runtime, f, u, {.nearest_only = true}};
  REQUIRE(relative_error(part.matrix()(v), es::jvp(near, u, v).derivative) < 1e-14);

  const auto hidden = [&](const Tensor& y) {
    return es::with_derivative(near, y, {.jvp = [](auto&, auto& t) { return t; }});
  };
  REQUIRE_THROWS_WITH(es::Jacobian(runtime, hidden, u), Contains("here the function reaches"));
}

TEST_CASE("Newton refuses what does not fit") {
  ON_INTERPRETER();
  const Tensor x = column(runtime, {1.0, 2.0});
  const auto total = [](const Tensor& y) { return es::sum(y); };
  const auto same = [](const Tensor& y) { return y; };
  REQUIRE_THROWS_WITH(es::Newton(runtime, total, x), Contains(LINE_HERE + "the function must"));
  REQUIRE_THROWS_WITH(es::Newton(runtime, same, x, {.fixed = x}), Contains("must be a boolean"));
  Tensor wide = es::stack({x, x});
  REQUIRE_THROWS_WITH(es::Newton(runtime, same, x).solve(wide), Contains("was made for"));
}

TEST_CASE("a short step is not taken for rounding while the residual can fall") {
  ON_INTERPRETER();
  Tensor x = column(runtime, {1e9 + 3});
  es::Newton newton{runtime, [](const Tensor& y) { return es::atan(y - 1e9); }, x};
  REQUIRE(newton.solve(x).converged());
  REQUIRE(std::abs(es::sum(x).item() - 1e9) < 1e-6);
}

TEST_CASE("what a residual assigns varies with the root") {
  ON_INTERPRETER();
  const Tensor x = column(runtime, {1.0, 2.0});
  Tensor source = x, flux = x, u = x;
  es::Newton newton{runtime, [&](const Tensor& y) { return (flux = 2 * y) - source; }, u};
  const auto f = [&](const Tensor& q) {
    source = q;
    REQUIRE(newton.solve(u).converged());
    return flux;
  };
  REQUIRE(relative_error(es::vjp(f, x, x).derivative, x) < 1e-12);
}
