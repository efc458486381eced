// Spaces, quadrature and bases, through the public interface. Every rank runs every test.
#include <numeric>
#include <random>

#include <easier/finite_elements.hpp>

#include "tests/mesh/fixture.hpp"

namespace {

using es::Tensor;

constexpr auto kApart = es::Continuity::discontinuous;

struct Grid {
  const char* name;
  int dimension;
  /// Whether the boxes of even and of odd places are cut into simplices.
  std::array<bool, 2> is_cut;
};
constexpr Grid kTriangles{"triangles", 2, {true, true}}, kSquares{"squares", 2, {false, false}},
    kMixed{"mixed", 2, {true, false}}, kTetrahedra{"tetrahedra", 3, {true, true}},
    kCubes{"cubes", 3, {false, false}};
constexpr std::array kGrids{kTriangles, kSquares, kMixed, kTetrahedra, kCubes};

/// The cells of a box, each from a random corner. A corner has a bit for each axis.
std::vector<std::vector<int>> pieces(int dimension, bool is_cut, std::mt19937& random) {
  std::vector<int> axes(dimension);
  std::iota(axes.begin(), axes.end(), 0);
  std::vector<std::vector<int>> cells;
  if (is_cut) {
    do {
      std::vector<int>& cell = cells.emplace_back(1, 0);
      for (const int axis : axes) cell.push_back(cell.back() | 1 << axis);
      std::ranges::shuffle(cell, random);
    } while (std::ranges::next_permutation(axes).found);
    return cells;
  }
  std::ranges::shuffle(axes, random);
  std::vector<int>& cell = cells.emplace_back(1 << dimension, random() % (1 << dimension));
  for (int i = 0; i < 1 << dimension; ++i) {
    const int in_ring = i ^ (i >> 1 & 1);
    for (int j = 0; j < dimension; ++j) cell[i] ^= (in_ring >> j & 1) << axes[j];
  }
  return cells;
}

/// NaN if any number is.
double peak(const Tensor& x) {
  return es::max_along(es::reshape(es::max(es::abs(x)), {-1})).item();
}

Tensor along(const Tensor& points, int axis) {
  return points.shape().size() == 1 ? points[axis] : points[{es::each, axis}];
}

struct Elements : Fixture {
  /// The unit square or cube of n boxes along an axis, whose inner nodes are moved at random.
  es::Mesh shuffled(const Grid& grid, int n, double jitter = 0.2) {
    const int dimension = grid.dimension, m = n + 1;
    std::mt19937 random(n);
    std::vector<std::int64_t> numbers(dimension == 2 ? m * m : m * m * m);
    std::iota(numbers.begin(), numbers.end(), 0);
    std::ranges::shuffle(numbers, random);
    std::vector<es::Point> points(numbers.size());
    std::vector<std::vector<std::int64_t>> cells;
    for (int node = 0; node < std::ssize(numbers); ++node) {
      const std::array place{node % m, node / m % m, node / m / m};
      for (int axis = 0; axis < dimension; ++axis) {
        const double shift = std::uniform_real_distribution{-jitter, jitter}(random);
        points[numbers[node]][axis] = (place[axis] + (place[axis] % n ? shift : 0)) / n;
      }
      if (std::ranges::max(place) == n) continue;
      for (const auto& piece : pieces(dimension, grid.is_cut[(place[0] + place[1]) % 2], random)) {
        std::vector<std::int64_t>& cell = cells.emplace_back();
        for (const int c : piece)
          cell.push_back(numbers[node + c % 2 + m * (c / 2 % 2 + c / 4 * m)]);
      }
    }
    std::ranges::shuffle(cells, random);
    return es::make_mesh(runtime, runtime.rank() == 0 ? es::MeshArrays{dimension, points, cells}
                                                      : es::MeshArrays{dimension});
  }

  Tensor solve(const es::Assembly& system, const Tensor& b) {
    Tensor u = es::zeros_like(b);
    es::Solver solver{
        runtime, system.matrix(), u, {.preconditioner = es::jacobi(system.matrix().diagonal())}};
    REQUIRE(solver.solve(b, u, {.rtol = 1e-12}).converged());
    return u;
  }
};

es::MatrixTerms stiffness(const es::Basis& phi, const es::Quadrature& dx) {
  const Tensor g = phi.gradients();
  return es::element_terms(phi.unknowns(), es::einsum("q,qid,qjd->ij", {dx.weights(), g, g}));
}

/// The symmetric interior penalty.
es::MatrixTerms penalty_terms(const es::Basis& jump, const es::Basis& mean,
                              const es::Quadrature& ds, double penalty) {
  const Tensor v = jump.values(), flux = es::einsum("qid,qd->qi", {mean.gradients(), ds.normals()});
  const Tensor half = es::einsum("q,qi,qj->ij", {ds.weights(), v, penalty / 2 * v - flux});
  return es::element_terms(jump.unknowns(), half + es::transpose(half));
}

}  // namespace

TEST_CASE_METHOD(Elements, "A quadrature is exact to its degree") {
  for (const Grid& grid : kGrids) {
    const es::Mesh mesh = shuffled(grid, grid.dimension == 2 ? 2 : 1, 0);
    for (const int degree : {0, 1, 2, 3, 4, 7, es::Quadrature::max_degree}) {
      CAPTURE(grid.name, degree);
      const int a = degree / 2, b = degree - a, last = grid.dimension - 1;
      const auto monomial = [&](const es::Quadrature& rule) {
        return es::pow(along(rule.points(), 0), a) * es::pow(along(rule.points(), last), b);
      };
      const es::Quadrature dx{mesh, degree}, ds{mesh, mesh.boundary(), degree};
      CHECK(dx.integrate(monomial(dx)).item() * (a + 1) * (b + 1) == Approx(1).epsilon(1e-13));
      CHECK(ds.integrate(monomial(ds) * along(ds.normals(), last)).item() * (a + 1) ==
            Approx(b > 0 ? 1 : 0).epsilon(1e-13).margin(1e-14));
    }
  }
}

TEST_CASE_METHOD(Elements, "Weights and Jacobians measure the cells") {
  for (const Grid& grid : kGrids) {
    CAPTURE(grid.name);
    const es::Mesh mesh = shuffled(grid, 2);
    const es::Quadrature dx{mesh, 3}, middle{mesh, 1};
    CHECK(peak(dx.integrate_each(1) - mesh.cells().volume) < 1e-15);
    if (grid.is_cut[0] != grid.is_cut[1]) continue;
    const Tensor jacobian = middle.jacobians()[0],
                 corners = mesh.corners(mesh.cells())(mesh.nodes().position);
    const int parts = !grid.is_cut[0] ? 1 : grid.dimension == 2 ? 2 : 6;
    CHECK(peak(es::det(jacobian) - parts * middle.weights()[0]) < 1e-15);
    if (grid.is_cut[0])
      CHECK(peak(es::transpose(jacobian) - (corners[es::Range{1}] - corners[0])) < 1e-15);
  }
}

TEST_CASE_METHOD(Elements, "Cells share the unknowns of their corners, edges and faces") {
  for (const Grid& grid : kGrids) {
    const int n = grid.dimension == 2 ? 3 : 2;
    const es::Mesh mesh = shuffled(grid, n);
    const es::Quadrature dx{mesh, 1}, ds{mesh, mesh.faces(), 2};
    for (const int degree : {1, 2, 3, 5}) {
      CAPTURE(grid.name, degree);
      const es::Space space{mesh, degree};
      CHECK(space.size() == std::pow(n * degree + 1, grid.dimension));
      const Tensor& x = space.position();
      CHECK(es::all(space.on_boundary() == es::any_along(x == 0 || x == 1)).item<bool>());
      CHECK(peak(es::Basis{space, dx}.value(x) - dx.points()) < 1e-14);
      const es::Basis both{space, ds};
      CHECK(peak(both.right().value(x) - ds.points()) < 1e-14);
      CHECK(peak(both.jump().value(es::sin(es::element_index(space)))) < 1e-13);
      if (degree == 1) CHECK(x.collect() == mesh.nodes().position.collect());
    }
  }
}

TEST_CASE_METHOD(Elements, "The highest degree is well conditioned") {
  constexpr int degree = es::Space::max_degree;
  for (const Grid& grid : {kTriangles, kSquares, kTetrahedra, kCubes}) {
    CAPTURE(grid.name);
    const es::Mesh mesh = shuffled(grid, 1);
    const es::Space space{mesh, degree};
    const es::Quadrature dx{mesh, grid.dimension == 2 ? 30 : 8};
    const es::Basis phi{space, dx};
    // With even spacing the Lebesgue constant of a triangle is 71, and that of the others more.
    CHECK(es::max_along(es::sum_along(es::abs(phi.values()))).item() <
          (grid.dimension == 2 ? 7 : 20));
    const Tensor u = es::pow(es::mean_along(space.position()), degree);
    const Tensor slope = degree * es::pow(es::mean_along(dx.points()), degree - 1);
    CHECK(peak(es::sum_along(phi.gradient(u)) - slope) < 1e-12);
  }
}

TEST_CASE_METHOD(Elements, "Each basis function obeys Gauss's theorem") {
  for (const Grid& grid : kGrids) {
    const es::Mesh mesh = shuffled(grid, 2);
    const es::Quadrature dx{mesh, 5}, rim{mesh, mesh.boundary(), 5}, ds{mesh, mesh.faces(), 5};
    for (const int degree : {0, 2}) {
      CAPTURE(grid.name, degree);
      const es::Space space{mesh, degree, kApart};
      if (degree == 0) CHECK(space.size() == mesh.cells().size());
      const es::Basis phi{space, dx};
      const Tensor inside = phi.integrate_gradient(dx.points()) + phi.integrate(grid.dimension);
      const Tensor around =
          es::Basis{space, rim}.integrate(es::dot_along(rim.points(), rim.normals())) +
          es::Basis{space, ds}.jump().integrate(es::dot_along(ds.points(), ds.normals()));
      CHECK(peak(inside) > 1e-3);
      CHECK(peak(inside - around) < 1e-14);
    }
  }
}

TEST_CASE_METHOD(Elements, "Elasticity is the same with a matrix and without", "[compiled]") {
  for (const Grid& grid : {kMixed, kCubes}) {
    CAPTURE(grid.name);
    const es::Mesh mesh = shuffled(grid, 2);
    const es::Space space{mesh, 2};
    const es::Quadrature dx{mesh, 4};
    const es::Basis phi{space, dx};
    const Tensor g = phi.gradients(), u = es::sin(3 * space.position() + space.position()[0]);
    // The term of the stress that is the transposed gradient.
    const es::Assembly assembly{
        runtime,
        es::element_terms(phi.unknowns(), es::einsum("q,qib,qja->iajb", {dx.weights(), g, g}))};
    Tensor product;
    es::compile([&] { product = phi.integrate_gradient(es::transpose(phi.gradient(u))); })();
    CHECK(peak(product) > 0.1);
    CHECK(peak(product - assembly.matrix()(u)) < 1e-13);
  }
}

TEST_CASE_METHOD(Elements, "Dirichlet and Neumann conditions give a cubic exactly") {
  for (const es::Mesh& mesh : {es::rectangle_mesh(runtime, {3, 2}),
                               es::box_mesh(runtime, {2, 1, 1}, CellShape::hexahedron)}) {
    const es::Space space{mesh, 3};
    const es::Quadrature dx{mesh, 6}, ds{mesh, mesh.boundary_except({"left", "top"}), 6};
    const es::Basis phi{space, dx};
    const Tensor fixed = space.on_boundary({"left", "top"});
    const Tensor exact = es::sum_along(es::pow(space.position(), 3));
    const Tensor slope = es::dot_along(3 * es::pow(ds.points(), 2), ds.normals());
    const Tensor load =
        phi.integrate(-6 * es::sum_along(dx.points())) + es::Basis{space, ds}.integrate(slope);
    const es::Assembly system{runtime, stiffness(phi, dx), fixed};
    CHECK(es::sum(fixed).item() == (mesh.dimension() == 2 ? 7 + 10 - 1 : 16 + 28 - 4));
    CHECK(peak(solve(system, system.right_side(load, exact)) - exact) < 1e-10);

    const auto A = [&](const Tensor& v) { return phi.integrate_gradient(phi.gradient(v)); };
    const auto held = [&](const Tensor& v) {
      return es::where(fixed, v, A(es::where(fixed, 0, v)));
    };
    const Tensor b = es::where(fixed, exact, load - A(es::where(fixed, exact, 0)));
    Tensor u{space, 0.0};
    REQUIRE(es::Solver{runtime, held, u}.solve(b, u, {.rtol = 1e-13}).converged());
    CHECK(peak(u - exact) < 1e-10);
  }
}

TEST_CASE_METHOD(Elements, "The interior penalty method converges at order p + 1", "[compiled]") {
  const auto error = [&](int n) {
    const es::Mesh mesh = shuffled(kMixed, n, 0);
    const es::Space space{mesh, 2, kApart};
    const es::Quadrature dx{mesh, 6}, rim{mesh, mesh.boundary(), 4}, ds{mesh, mesh.faces(), 4};
    const es::Basis phi{space, dx}, outer{space, rim}, both{space, ds};
    const es::Assembly system{runtime, stiffness(phi, dx) +
                                           penalty_terms(outer, outer, rim, 30 * n) +
                                           penalty_terms(both.jump(), both.mean(), ds, 30 * n)};
    const Tensor exact = es::prod_along(es::sin(M_PI * dx.points()));
    const Tensor u = solve(system, phi.integrate(2 * M_PI * M_PI * exact));
    return std::sqrt(dx.integrate(es::pow(phi.value(u) - exact, 2)).item());
  };
  CHECK(std::log2(error(4) / error(8)) == Approx(3).margin(0.1));
}

TEST_CASE_METHOD(Elements, "Periodic sides share their unknowns, also with one cell between them") {
  const es::MeshOptions periodic{.periodic = true};
  for (const CellShape shape : {CellShape::triangle, CellShape::quadrilateral,
                                CellShape::tetrahedron, CellShape::hexahedron}) {
    for (const int n : {1, 2}) {
      CAPTURE(shape, n);
      const es::Mesh mesh =
          shape < CellShape::tetrahedron
              ? es::rectangle_mesh(runtime, {n, n}, shape, {0, 0}, {1, 1}, periodic)
              : es::box_mesh(runtime, {n, n, n}, shape, {0, 0, 0}, {1, 1, 1}, periodic);
      const es::Space space{mesh, 4};
      CHECK(space.size() == std::pow(4 * n, mesh.dimension()));
      CHECK(!es::any(space.on_boundary()).item<bool>());
      const es::Basis both{space, {mesh, mesh.faces(), 2}};
      CHECK(peak(both.jump().value(es::sin(es::element_index(space)))) < 1e-13);
    }
  }
}

TEST_CASE_METHOD(Elements, "A periodic problem converges at order p + 1") {
  const auto error = [&](int n) {
    const es::Mesh mesh = es::rectangle_mesh(runtime, {n, n}, CellShape::triangle, {0, 0}, {1, 1},
                                             {.periodic = true});
    const es::Space space{mesh, 3};
    const es::Quadrature dx{mesh, 8};
    const es::Basis phi{space, dx};
    const Tensor mass = es::einsum("q,qi,qj->ij", {dx.weights(), phi.values(), phi.values()});
    const es::Assembly system{runtime,
                              stiffness(phi, dx) + es::element_terms(phi.unknowns(), mass)};
    const Tensor exact = es::prod_along(es::sin(2 * M_PI * dx.points() + 1));
    const Tensor u = solve(system, phi.integrate((1 + 8 * M_PI * M_PI) * exact));
    return std::sqrt(dx.integrate(es::pow(phi.value(u) - exact, 2)).item());
  };
  CHECK(std::log2(error(4) / error(8)) == Approx(4).margin(0.15));
}

TEST_CASE_METHOD(Elements, "Gradients are turned across a seam that rotates") {
  const es::Mesh mesh =
      es::rectangle_mesh(runtime, {2, 2}, CellShape::quadrilateral, {0, 0}, {1, 1},
                         {.links = {{.source = "bottom", .target = "left", .degrees = 90}}});
  const es::Space space{mesh, 4};
  CHECK(space.size() == 9 * 9 - 8);
  // The imaginary part of (x + i y)^4 has a slope across the seam.
  const Tensor x = space.position()[0], y = space.position()[1], u = x * y * (x * x - y * y);
  const es::Basis both{space, {mesh, mesh.faces(), 4}};
  CHECK(peak(both.jump().gradient(u)) < 1e-13);
}

TEST_CASE_METHOD(Elements, "Curved cells have their own areas and normals") {
  // A square of eight nodes and a straight triangle. A parabola adds 2/3 of its base by its height.
  const es::Mesh mesh = read(
      "$MeshFormat\n2.2 0 8\n$EndMeshFormat\n$Nodes\n9\n1 0 0 0\n2 1 0 0\n3 1 1 0\n4 0 1 0\n"
      "5 0.5 0 0\n6 1 0.5 0\n7 0.5 1.3 0\n8 0 0.5 0\n9 2 0 0\n$EndNodes\n"
      "$Elements\n2\n1 16 2 1 1 1 4 3 2 8 7 6 5\n2 2 2 1 1 2 9 3\n$EndElements\n");
  const es::Quadrature dx{mesh, 3}, ds{mesh, mesh.boundary(), 3};
  CHECK(dx.integrate(1).item() == Approx(1.7).epsilon(1e-14));
  CHECK(ds.integrate(es::dot_along(ds.points(), ds.normals())).item() ==
        Approx(3.4).epsilon(1e-14));
  CHECK(es::max(es::Space{mesh, 4}.position()[1]).item() == 1.3);
}

TEST_CASE_METHOD(Elements, "Interpolation keeps a field that both spaces hold") {
  for (const Grid& grid : {kMixed, kTetrahedra}) {
    CAPTURE(grid.name);
    const es::Mesh mesh = shuffled(grid, 2);
    const es::Space coarse{mesh, 2}, fine{mesh, 3, kApart};
    const es::Interpolation up{coarse, fine}, down{fine, coarse};
    CHECK(peak(up(es::pow(coarse.position(), 2)) - es::pow(fine.position(), 2)) < 1e-14);
    const Tensor u = es::sin(es::element_index(coarse));
    CHECK(peak(down(up(u)) - u) < 1e-14);
  }
}

TEST_CASE_METHOD(Elements, "A series has pieces that fill the mesh, and the field at their nodes") {
  const auto check = [&](const es::Space& space, int steps, std::int64_t node_count) {
    const es::Mesh& mesh = space.mesh();
    const auto field = [&](const Tensor& x) {
      return space.degree() == 0 ? 0 * x[0] + 7 : es::cos(2 * M_PI * x[0]);
    };
    es::FieldSeries{space, folder / "u.xdmf"}.write(
        0, {{"u", field(space.position())}, {"volume", mesh.cells().volume}});
    const std::string grid = folder / "u.frames/mesh.h5", frame = folder / "u.frames/000000.h5";
    const es::Mesh cut = es::read_mesh(runtime, grid);
    const double pieces = std::pow(steps, mesh.dimension());
    REQUIRE(cut.nodes().size() == node_count);
    CHECK(cut.cells().size() == mesh.cells().size() * pieces);
    const Tensor u{cut.nodes(), es::hdf5(frame, "u")},
        whole{cut.cells(), es::hdf5(frame, "volume")};
    CHECK(peak(u - field(cut.nodes().position)) < 1e-14);
    CHECK(es::sum(cut.cells().volume / whole).item() == Approx(mesh.cells().size()).epsilon(1e-13));
    return cut.boundary().size();
  };
  CHECK(check({shuffled(kTetrahedra, 2), 3}, 3, 7 * 7 * 7) == 6 * 2 * 36);
  CHECK(check({shuffled(kCubes, 1), 2}, 2, 27) == 6 * 4);
  CHECK(check({shuffled(kTriangles, 2), 2, kApart}, 2, 8 * 6) == 8 * 6);
  CHECK(check({shuffled(kSquares, 2), 0, kApart}, 1, 4 * 4) == 4 * 4);
  const es::Mesh ring =
      es::rectangle_mesh(runtime, {2, 1}, CellShape::triangle, {0, 0}, {1, 1}, {.periodic = true});
  CHECK(check({ring, 3}, 3, 7 * 4) == 2 * (6 + 3));
}

TEST_CASE_METHOD(Elements, "A quadrature may have no faces") {
  const es::Mesh mesh = es::box_mesh(runtime, {1, 1, 1}, CellShape::hexahedron);
  const es::Space space{mesh, 1};
  const es::Quadrature ds{mesh, mesh.faces(), 2};
  CHECK(ds.integrate(1).item() == 0);
  CHECK(peak(es::Basis{space, ds}.mean().integrate(1)) == 0);
}

TEST_CASE_METHOD(Elements, "Mistakes are refused with their cause and the caller's line") {
  const auto here = Contains("finite_elements_test.cpp:");
  const es::Mesh mesh = es::rectangle_mesh(runtime, {2, 2}), other = shuffled(kCubes, 1);
  const es::Space space{mesh, 2};
  const es::Quadrature dx{mesh, 2};
  const es::Basis phi{space, dx}, both{space, {mesh, mesh.faces(), 2}};
  const Tensor u{space, 0.0};

  CHECK_THROWS_WITH(es::Space(mesh, 0),
                    here && Contains("continuous space must be from 1 to 10, not 0"));
  CHECK_THROWS_WITH(es::Space(mesh, 11, kApart), here && Contains("from 0 to 10, not 11"));
  CHECK_THROWS_WITH(es::Quadrature(mesh, 41), here && Contains("from 0 to 40, not 41"));
  CHECK_THROWS_WITH(es::Basis({other, 10}, {other, 40}), here && Contains("lower the degree"));
  CHECK_THROWS_WITH(es::Space(es::box_mesh(runtime, {1, 1, 1}, CellShape::prism), 1),
                    here && Contains("has 2 prisms"));
  CHECK_THROWS_WITH(es::Quadrature(other, mesh.boundary(), 2), here && Contains("another mesh"));
  CHECK_THROWS_WITH(es::Basis(space, {other, 2}), here && Contains("the same mesh"));
  CHECK_THROWS_WITH(es::Interpolation(space, {other, 2}), here && Contains("the same mesh"));
  CHECK_THROWS_WITH(space.on_boundary("roof"), here && Contains("no boundary named \"roof\""));
  CHECK_THROWS_WITH(es::Space(mesh, 0, kApart).on_boundary(),
                    here && Contains("no unknowns on faces"));
  CHECK_THROWS_WITH(es::compile([&] { es::Space(mesh, 1); }), here && Contains("inside compile()"));
  CHECK_THROWS_WITH(dx.normals(), here && Contains("no normals"));
  CHECK_THROWS_WITH(phi.value(mesh.cells().volume),
                    here && Contains("on \"unknowns of degree 2\""));
  CHECK_THROWS_WITH(phi.integrate(u), here && Contains("\"unknowns of degree 2\""));
  CHECK_THROWS_WITH(dx.integrate(mesh.cells().centroid), here && Contains("run over the 3 points"));
  CHECK_THROWS_WITH(phi.integrate_gradient(phi.value(u)), here && Contains("shape (3, ..., 2)"));
  CHECK_THROWS_WITH(es::FieldSeries(space, folder / "u.xdmf").write(0, {{"x", mesh.nodes().tag}}),
                    here && Contains("the field \"x\" must be a tensor on"));
  CHECK_THROWS_WITH(phi.jump(), here && Contains("only one on interior faces"));
  CHECK_THROWS_WITH(both.value(u), here && Contains("left(), right(), jump() or mean()"));
  if (runtime.rank_count() > 1) {
    CHECK_THROWS_WITH(es::Space(mesh, 1 + runtime.rank()), here && Contains("the same degree"));
  }
  const es::Mesh dart = read("NDIME= 2\nNELEM= 1\n9 0 1 2 3\nNPOIN= 4\n0 0\n1 0\n0.1 0.1\n0 1\n");
  CHECK_THROWS_WITH(es::Quadrature(dart, 4),
                    here && Contains("cell 0") && Contains("folds over itself"));
}
