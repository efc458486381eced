// Linear solves are differentiated through their equations.
#include "tests/derivatives/lattice.hpp"

using Catch::Matchers::Contains;

TEST_CASE("a linear solve has derivatives by its matrix and its right side") {
  ON_INTERPRETER();
  const Lattice grid{runtime, 6};
  const auto method = GENERATE(es::Krylov::cg, es::Krylov::gmres, es::Krylov::bicgstab);
  const double wind = method == es::Krylov::cg ? 0 : 0.7;
  const Tensor first = 2 + wiggle(grid.links), v = wiggle(grid.links, 1);
  Tensor k = first, u = wiggle(grid.points);
  const auto matrix = [&](const Tensor& y) {
    return y + grid.outflow(k * grid.drop(y) + wind * grid.left(y));
  };
  es::Solver solver{runtime, matrix, u, {method, es::jacobi(9 + grid.x)}};
  const auto f = [&](const Tensor& conductance) {
    k = conductance;
    REQUIRE(solver.solve(grid.into_left(k * k), u, {.rtol = 1e-13}).converged());
    // The derivative must use the matrix as it was.
    k = 1;
    return es::sum(u * u * u * grid.y);
  };
  const auto gradient = [&](const Tensor& y) { return es::grad(f, y); };
  const Tensor slope = es::jvp(f, first, v).derivative;
  REQUIRE(relative_error(slope, central_difference(f, first, v)) < 1e-6);
  REQUIRE(relative_error(es::dot(gradient(first), v), slope) < 1e-10);
  const Tensor product = central_difference(gradient, first, v);
  REQUIRE(relative_error(es::jvp(gradient, first, v).derivative, product) < 1e-6);
  REQUIRE(relative_error(es::vjp(gradient, first, v).derivative, product) < 1e-6);
  REQUIRE(show(es::max(k)) == "1");
}

TEST_CASE("an assembled system with multigrid has an adjoint, with the same bits on any ranks",
          "[bits]") {
  require_same_bits([](es::Runtime& runtime) {
    const Lattice grid{runtime, 24};
    const Tensor first = 2 + wiggle(grid.links), v = wiggle(grid.links, 1);
    const auto terms = [&](const Tensor& k) {
      return es::face_terms(grid.left, grid.right, k + 0.5, k);
    };
    es::Assembly assembly{runtime, terms(first), grid.is_rim};
    es::Multigrid cycle = es::multigrid(assembly.matrix());
    Tensor u = grid.x;
    es::Solver solver{runtime, assembly.matrix(), u, {es::Krylov::gmres, cycle}};
    const auto f = [&](const Tensor& k) {
      assembly.update(terms(k));
      cycle.update();
      const es::Stopping stopping{.rtol = 1e-12, .max_iterations = 40};
      REQUIRE(solver.solve(assembly.right_side(0.01, grid.y), u, stopping).converged());
      return es::dot(u, u);
    };
    const Tensor gradient = es::grad(f, first);
    REQUIRE(relative_error(es::dot(gradient, v), central_difference(f, first, v, 1e-4)) < 1e-5);
    return Tensor{gradient};
  });
}

TEST_CASE("a coupled solve has derivatives, and the first guess has none") {
  ON_INTERPRETER();
  const Tensor x = column(runtime, {1.0, 2.0, 3.0}), total{runtime, 0.0};
  const auto bordered = [](const std::vector<Tensor>& v) {
    return std::vector{2 * v[0] + v[1], es::sum(v[0])};
  };
  es::CoupledSolver solver{runtime, bordered, {x, total}, {es::Krylov::gmres}};
  const auto f = [&](const Tensor& b) {
    Tensor u = b * b, multiplier = total;
    REQUIRE(solver.solve({b, total}, {u, multiplier}, {.rtol = 1e-13}).converged());
    return multiplier;
  };
  REQUIRE(relative_error(es::grad(f, x), es::full_like(x, 1.0 / 3)) < 1e-12);
}

TEST_CASE("a solve that did not converge has no derivative") {
  ON_INTERPRETER();
  const Tensor x = column(runtime, {1.0, 2.0, 3.0});
  es::Solver solver{runtime, [&](const Tensor& v) { return x * v; }, x};
  std::string line;
  const auto f = [&](const Tensor& b) {
    Tensor u = 0 * x;
    line = (solver.solve(b, u, {.max_iterations = 1}).converged() ? "converged" : "") + LINE_HERE;
    return es::sum(u);
  };
  f(x);
  REQUIRE_THROWS_WITH(es::grad(f, x), Contains(line + "this solve has no derivative"));
}

TEST_CASE("the adjoint is right where CG has converged on a matrix that is not symmetric") {
  ON_INTERPRETER();
  const Lattice grid{runtime, 5};
  const auto matrix = [&](const Tensor& y) {
    return where(grid.is_rim, y, grid.outflow(grid.drop(y)));
  };
  es::Solver solver{runtime, matrix, grid.x};
  const auto f = [&](const Tensor& b) {
    Tensor u = where(grid.is_rim, b, 0);
    REQUIRE(solver.solve(b, u, {.rtol = 1e-12}).converged());
    return es::dot(u, u);
  };
  const Tensor b = wiggle(grid.points), v = wiggle(grid.points, 1);
  REQUIRE(relative_error(es::dot(es::grad(f, b), v), central_difference(f, b, v, 0.1)) < 1e-9);
}

TEST_CASE("a cycle whose blocks are not symmetric is not taken for its own transpose") {
  ON_INTERPRETER();
  const Lattice grid{runtime, 4};
  const auto block = [&](double turning) {
    return Tensor{runtime, es::array(std::vector{1.0, turning, -turning, 1.0}, {2})};
  };
  const auto adjoint = [&](double turning) {
    const Tensor faces = block(0) + 0 * grid.left(grid.x), rows = block(turning) + 0 * grid.x;
    const es::Assembly assembly{runtime,
                                face_terms(grid.left, grid.right, faces) + diagonal_terms(rows)};
    const es::Multigrid cycle = es::multigrid(assembly.matrix());
    const Tensor b = es::stack({grid.x, grid.y});
    return relative_error(es::vjp(cycle, b, b).derivative, cycle(b));
  };
  REQUIRE(adjoint(0) == 0);
  REQUIRE_THROWS_WITH(adjoint(0.5), Contains("not symmetric has no adjoint"));
}
