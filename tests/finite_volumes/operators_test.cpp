// The operators, on meshes whose cells are skewed.
#include <numbers>

#include <easier/finite_volumes.hpp>

#include "tests/mesh/fixture.hpp"

namespace {

using es::Tensor;

constexpr double pi = std::numbers::pi;

using ::largest;
double largest(const es::FaceField& x) {
  return std::max(largest(x.interior), largest(x.boundary));
}

es::Mesh grid(es::Runtime& runtime, CellShape shape, std::int64_t n) {
  return shape > CellShape::quadrilateral ? es::box_mesh(runtime, {n, n, n}, shape)
                                          : es::rectangle_mesh(runtime, {n, n}, shape);
}

/// A grid that is sheared and bent, and whose nodes are shaken by up to `shake`.
es::FiniteVolumes skewed(const es::Mesh& mesh, double shake) {
  const Tensor p = mesh.nodes().position,
               turned = es::concat({p[es::Range{1}], p[es::Range{0, 1}]});
  const Tensor hash =
      43758.5453 * es::sin(129.898 * p + 782.33 * turned + 311.7 * es::sum_along(p * p));
  const Tensor noise = 2 * (hash - es::floor(hash)) - 1;
  return es::FiniteVolumes{mesh}.moved(p + 0.2 * turned + 0.04 * es::sin(5 * turned) +
                                       shake * noise);
}

/// The exact values on the left and the top, and the exact normal gradients on the other sides.
es::BoundaryConditions mixed(const es::FiniteVolumes& fv, const Tensor& value,
                             const Tensor& gradient) {
  es::BoundaryConditions c{fv.mesh, value.shape()};
  c.normal_gradient(fv.mesh.boundary_names(), es::matmul(gradient, fv.boundary.normal));
  return c.value({"left", "top"}, value);
}

TEST_CASE("moving the nodes gives the geometry of the mesh that has them there") {
  es::Runtime runtime{MPI_COMM_WORLD};
  const CellShape shape =
      GENERATE(CellShape::triangle, CellShape::quadrilateral, CellShape::pyramid);
  const es::Mesh there = shape == CellShape::pyramid
                             ? es::box_mesh(runtime, {2, 2, 2}, shape, {1, 2, 3}, {3, 3, 7})
                             : es::rectangle_mesh(runtime, {2, 2}, shape, {1, 2}, {3, 3});
  const es::Mesh here = grid(runtime, shape, 2);
  const es::FiniteVolumes wanted{there};
  const es::FiniteVolumes got = es::FiniteVolumes{here}.moved(
      {here.nodes(), es::array(there.nodes().position.collect(), {there.dimension()})});
  const auto same = [](const Tensor& a, const Tensor& b) {
    CHECK_THAT(a.collect(), Catch::Matchers::Approx(b.collect()).margin(1e-13).epsilon(1e-13));
  };
  same(got.cells.volume, wanted.cells.volume);
  same(got.cells.centroid, wanted.cells.centroid);
  same(got.faces.offset, wanted.faces.offset);
  same(got.faces.centroid, wanted.faces.centroid);
  same(got.faces.area * got.faces.normal, wanted.faces.area * wanted.faces.normal);
  same(got.boundary.area * got.boundary.normal, wanted.boundary.area * wanted.boundary.normal);
}

TEST_CASE("the smooth gradient keeps a linear field, damps wiggles, and leaves bad cells out") {
  es::Runtime runtime{MPI_COMM_WORLD};
  const es::FiniteVolumes fv = skewed(grid(runtime, CellShape::tetrahedron, 3), 0.02);
  const es::SmoothGradient smooth{fv};
  const Tensor slope{runtime, es::array({1.0, -2.0, 3.0})};
  const Tensor u = es::matmul(slope, fv.cells.centroid), wiggles = es::sin(1e4 * u);
  const es::BoundaryConditions c = mixed(fv, es::matmul(slope, fv.boundary.centroid), slope);
  CHECK(largest(smooth(u, c) - slope) < 1e-12);
  const Tensor plain = fv.gradient(wiggles, c.homogeneous());
  CHECK(largest(fv.gradient(u + wiggles, c) - slope - plain) < 1e-11);
  CHECK(es::norm(smooth(wiggles, c.homogeneous())).item() < es::norm(plain).item() / 2);

  // Thin layers that zigzag.
  const es::Mesh square = grid(runtime, CellShape::quadrilateral, 4);
  const Tensor x = square.nodes().position[0], y = square.nodes().position[1];
  const es::FiniteVolumes bad =
      es::FiniteVolumes{square}.moved(es::stack({x + 0.1 * es::cos(4 * pi * y), 0.01 * y}));
  CHECK(largest(es::SmoothGradient{bad}(bad.cells.centroid[0], es::BoundaryConditions{square})) ==
        0);
  CHECK(largest(abs(-1 * fv.per_distance()) / fv.per_distance() -
                es::FaceField{es::ones_like(fv.faces.area), es::ones_like(fv.boundary.area)}) == 0);
}

TEST_CASE("linear fields of any shape are exact on each kind of cell") {
  es::Runtime runtime{MPI_COMM_WORLD};
  const auto shape = static_cast<CellShape>(GENERATE(range(0, 6)));
  const es::Shape of_field = GENERATE(es::Shape{}, es::Shape{3}, es::Shape{4, 2});
  CAPTURE(shape, of_field);
  const es::FiniteVolumes fv = skewed(grid(runtime, shape, 3), 0.03);
  es::Shape of_gradient = of_field;
  of_gradient.push_back(fv.mesh.dimension());
  std::vector<double> entries(of_field.empty() ? 1 : of_field.size() == 1 ? 3 : 8);
  entries.resize(entries.size() * fv.mesh.dimension());
  for (std::size_t i = 0; i < entries.size(); ++i) entries[i] = std::cos(2.0 * i);
  const Tensor slope = es::reshape(Tensor{runtime, es::array(entries)}, of_gradient);
  const auto at = [&](const Tensor& x) { return 1 + es::matmul(slope, x); };

  const Tensor u = at(fv.cells.centroid);
  const es::FaceField exact{at(fv.faces.centroid), at(fv.boundary.centroid)};
  const es::BoundaryConditions c = mixed(fv, exact.boundary, slope);
  const Tensor gradient = fv.gradient(u, c);
  CHECK(largest(gradient - slope) < 1e-12);
  CHECK(largest(fv.interpolate(u, c, gradient) - exact) < 1e-12);
  CHECK(largest(fv.interpolate(u, c) - exact) > 1e-4);
  CHECK(largest(fv.upwind({fv.faces.normal[0], fv.boundary.normal[0]}, u, c, gradient) - exact) <
        1e-12);
  CHECK(largest(fv.normal_gradient(u, c, gradient) - fv.normal_part({slope, slope})) < 1e-11);
  CHECK(largest(es::Laplacian{fv}(u, c)) < 1e-9);
  CHECK(largest(es::Laplacian{fv}(u, c, Tensor{})) > 1e-2);
  // One point does not integrate a linear field over a warped face.
  if (shape <= CellShape::tetrahedron) CHECK(largest(fv.gauss_gradient(exact) - slope) < 1e-12);
}

TEST_CASE("the matrices are those of the operators") {
  es::Runtime runtime{MPI_COMM_WORLD};
  const CellShape shape = GENERATE(CellShape::triangle, CellShape::prism);
  const es::FiniteVolumes fv = skewed(grid(runtime, shape, 3), 0.03);
  const Tensor u = es::sin(7 * fv.cells.centroid), k = 2 + u[0];
  es::BoundaryConditions c{fv.mesh, u.shape()};
  c.value("left", fv.boundary.centroid).normal_gradient("top", 3).slip("bottom");
  const Tensor gradient = fv.gradient(u, c);

  for (const es::Laplacian& laplacian :
       {es::Laplacian{fv, 0.3}, es::Laplacian{fv, Tensor{runtime, 2.0}}, es::Laplacian{fv, k},
        es::Laplacian{fv, fv.interpolate(k)}}) {
    const es::Linsys M = es::Assembly{runtime, laplacian.terms(c)}.matrix();
    CHECK(largest(fv.cells.volume * laplacian(u, c) - laplacian.source(u, c, gradient) + M(u)) <
          1e-12);
    CHECK(largest(fv.cells.volume * laplacian(u, c, Tensor{}) - laplacian.source(u, c, Tensor{}) +
                  M(u)) < 1e-12);
  }

  es::BoundaryConditions inlet{fv.mesh};
  inlet.value("left", 0);
  const es::FaceField speed = fv.normal_part(fv.interpolate(u));
  const es::Linsys C = es::Assembly{runtime, fv.upwind_terms(speed, inlet)}.matrix();
  CHECK(largest(C(k) - fv.outflow(speed * fv.upwind(speed, k, inlet))) < 1e-13);

  const Tensor through = fv.normal_part(fv.interpolate(u, c)).boundary;
  CHECK(fv.integrate("bottom", es::abs(through)).item() < 1e-15);
  CHECK(fv.integrate("top", es::abs(through)).item() > 0.1);
}

TEST_CASE("the flux through two layers is exact") {
  es::Runtime runtime{MPI_COMM_WORLD};
  const es::Mesh mesh = grid(runtime, CellShape::quadrilateral, 4);
  Tensor position = mesh.nodes().position;
  position[0] *= position[0];
  const es::FiniteVolumes fv = es::FiniteVolumes{mesh}.moved(position);
  CHECK(fv.is_orthogonal());
  CHECK(!skewed(mesh, 0).is_orthogonal());
  const Tensor x = fv.cells.centroid[0], u = es::where(x < 0.25, x, 0.25 + (x - 0.25) / 10);
  es::BoundaryConditions c{mesh};
  c.value("left", 0).value("right", 0.325);
  const es::Laplacian laplacian{fv, es::where(x < 0.25, 1.0, 10.0)};
  CHECK(largest(laplacian.flux(u, c, Tensor{}) -
                es::FaceField{fv.faces.normal[0], fv.boundary.normal[0]}) < 1e-13);
}

struct Errors {
  double gradient, gauss, faces, poisson;
};

Errors errors_for_a_wave(es::Runtime& runtime, CellShape shape, std::int64_t n, bool has_values) {
  const es::FiniteVolumes fv = skewed(grid(runtime, shape, n), 0.1 / static_cast<double>(n));
  const auto value = [](const Tensor& x) { return es::sin(2 * x[0] + es::sum_along(x)); };
  const auto slope = [](const Tensor& x) {
    Tensor k = es::ones_like(x);
    k[0] = 3;
    return k * es::cos(2 * x[0] + es::sum_along(x));
  };
  const Tensor u = value(fv.cells.centroid), f = -(8 + fv.mesh.dimension()) * u;
  es::BoundaryConditions c = mixed(fv, value(fv.boundary.centroid), slope(fv.boundary.centroid));
  if (!has_values)
    c.normal_gradient({"left", "top"},
                      es::dot_along(slope(fv.boundary.centroid), fv.boundary.normal));
  const auto rms = [](const Tensor& x) { return es::norm(x).item() / std::sqrt(x.set().size()); };

  const es::Laplacian laplacian{fv};
  const es::Linsys M = es::Assembly{runtime, laplacian.terms(c)}.matrix();
  Tensor p{fv.cells, 0.0}, lagged{fv.cells, es::zeros({fv.mesh.dimension()})}, b = p;
  es::Solver solver{runtime, M, p, {.preconditioner = es::multigrid(M)}};
  const es::Program correct = es::compile([&] {
    lagged = fv.gradient(p, c);
    b = laplacian.solvable(laplacian.source(p, c, lagged) - fv.cells.volume * f, c);
  });
  for (int pass = 0; pass < 30; ++pass) {
    correct();
    REQUIRE(solver.solve(b, p, {.rtol = pass < 29 ? 1e-7 : 1e-10}).converged());
  }
  const Tensor excess = fv.divergence(laplacian.flux(p, c, lagged)) - f;
  CHECK(largest(has_values ? excess : excess - fv.mean(excess)) < 1e-6);
  if (!has_values) p += fv.mean(u - p);

  const Tensor gradient = fv.gradient(u, c), exact = slope(fv.cells.centroid);
  const es::FaceField on_faces = fv.interpolate(u, c, gradient);
  return {rms(gradient - exact), rms(fv.gauss_gradient(on_faces) - exact),
          rms(on_faces.interior - value(fv.faces.centroid)), rms(p - u)};
}

TEST_CASE("on shaken meshes gradients have order 1, and values and Poisson's equation order 2") {
  es::Runtime runtime{MPI_COMM_WORLD};
  const auto [shape, n, has_values] =
      GENERATE(table<CellShape, int, bool>({{CellShape::triangle, 16, true},
                                            {CellShape::quadrilateral, 12, false},
                                            {CellShape::hexahedron, 6, true}}));
  const Errors coarse = errors_for_a_wave(runtime, shape, n, has_values);
  const Errors fine = errors_for_a_wave(runtime, shape, 2 * n, has_values);
  CAPTURE(shape);
  CHECK(std::log2(coarse.gradient / fine.gradient) > 0.9);
  CHECK(std::log2(coarse.gauss / fine.gauss) > 0.9);
  CHECK(std::log2(coarse.faces / fine.faces) > 1.8);
  CHECK(std::log2(coarse.poisson / fine.poisson) > 1.8);
}

TEST_CASE("a limited slope stays within the neighbours, and reaches them") {
  es::Runtime runtime{MPI_COMM_WORLD};
  const auto shape = static_cast<CellShape>(GENERATE(range(0, 6)));
  CAPTURE(shape);
  const es::FiniteVolumes fv = skewed(grid(runtime, shape, 3), 0.03);
  const es::Reconstruction limited{fv};
  const Tensor u = es::sin(4 * fv.cells.centroid);
  const Tensor most = limited.most_nearby(u), least = -limited.most_nearby(-u);
  const auto overshoot = [&](const Tensor& slope) {
    const auto beyond = [&](const es::Selector& cell, const Tensor& value) {
      return largest(es::max(es::max(value - cell(most), cell(least) - value), 0));
    };
    return std::max({beyond(fv.faces.left, fv.left(u, slope)),
                     beyond(fv.faces.right, fv.right(u, slope)),
                     beyond(fv.boundary.cell, fv.inside(u, slope))});
  };
  const Tensor full = limited.gradient(fv.difference(u)), slope = limited.slope(u);
  CHECK(overshoot(full) > 1e-2);
  CHECK(overshoot(slope) < 1e-15);
  CHECK(overshoot(1.01 * slope) > 1e-5);
  CHECK(overshoot(limited.slope(u, es::BoundaryConditions{fv.mesh, u.shape()})) < 1e-15);
  CHECK(overshoot(limited.slope(u, es::venkatakrishnan(1e-30))) < 1e-14);
  CHECK(largest(limited.slope(u, es::venkatakrishnan(1e30)) - full) < 1e-14);
}

TEST_CASE("the boundary's values keep a linear field from being limited there") {
  es::Runtime runtime{MPI_COMM_WORLD};
  const es::FiniteVolumes fv{grid(runtime, CellShape::quadrilateral, 3)};
  es::BoundaryConditions c{fv.mesh};
  c.value("left", 0).normal_gradient("right", 1);
  CHECK(largest(es::Reconstruction{fv}.slope(fv.cells.centroid[0], c)[0] - 1) < 1e-14);
}

TEST_CASE("a square wave goes once round a periodic mesh with no new extremum or lost mass",
          "[ranks]") {
  es::Runtime runtime{MPI_COMM_WORLD, {.backend = "cpu"}};
  const CellShape shape = GENERATE(CellShape::triangle, CellShape::hexahedron);
  const es::Mesh mesh =
      shape == CellShape::triangle
          ? es::rectangle_mesh(runtime, {32, 32}, shape, {0, 0}, {1, 1}, {.periodic = true})
          : es::box_mesh(runtime, {16, 16, 2}, shape, {0, 0, 0}, {1, 1, 1}, {.periodic = true});
  const Tensor p = mesh.nodes().position;
  const es::FiniteVolumes fv =
      es::FiniteVolumes{mesh}.moved(p + 0.02 * es::sin(2 * pi * (p + es::sum_along(p))));
  const es::Reconstruction limited{fv};
  const es::BoundaryConditions none{mesh};
  const Tensor wind = es::ones_like(es::sum(p));
  const es::FaceField speed = fv.normal_part({wind, wind});
  const auto rates = [&](const std::vector<Tensor>& q) {
    return std::vector{-fv.divergence(speed * fv.upwind(speed, q[0], none, limited.slope(q[0])))};
  };

  const Tensor square = es::cast(
      es::max_along(es::abs(fv.cells.centroid[es::Range{0, 2}] - 0.5)) < 0.25, es::DType::float64);
  const int steps = shape == CellShape::triangle ? 320 : 160;
  Tensor u = square, excess{runtime, 0.0};
  const es::Program step = es::compile([&] {
    es::advance(es::RungeKutta::ssp2, {u}, 1.0 / steps, rates);
    excess = es::max(excess, es::max(es::max(u - 1, -u)));
  });
  const auto distance = [&] { return (fv.mean(es::abs(u - square)) / fv.mean(square)).item(); };
  for (int i = 0; i < steps / 2; ++i) step();
  CHECK(distance() > 1.9);
  for (int i = 0; i < steps / 2; ++i) step();
  CHECK(distance() < (shape == CellShape::triangle ? 0.3 : 0.6));
  CHECK(excess.item() < 1e-15);
  CHECK(std::abs((fv.mean(u) / fv.mean(square)).item() - 1) < 1e-15);
}

TEST_CASE("a quarter whose sides are joined by a rotation acts as the whole") {
  es::Runtime runtime{MPI_COMM_WORLD};
  const auto swirl = [](const Tensor& x) {
    return x + 0.1 * es::stack({es::sin(2 * x[1]), -es::sin(2 * x[0])}) * (1 + es::dot_along(x, x));
  };
  const int rank = GENERATE(0, 1, 2);
  const auto results = [&](const es::Mesh& mesh) {
    const es::FiniteVolumes fv = es::FiniteVolumes{mesh}.moved(swirl(mesh.nodes().position));
    const es::Reconstruction limited{fv};
    const Tensor x = fv.cells.centroid, v = swirl(swirl(2 * x));
    const Tensor u = rank == 0 ? es::cross(x, v) : rank == 1 ? v : es::reshape(x, {2, 1}) * v;
    es::BoundaryConditions c{mesh, u.shape()};
    c.value(mesh.boundary_names(), 0);
    const Tensor gradient = fv.gradient(u, c);
    const es::FaceField speed = fv.normal_part(fv.interpolate(v));
    const std::vector<Tensor> all{gradient,
                                  fv.gauss_gradient(fv.interpolate(u, c, gradient)),
                                  es::Laplacian{fv}(u, c),
                                  fv.divergence(speed * fv.upwind(speed, u, c, limited.slope(u))),
                                  limited.most_nearby(u),
                                  fv.around(fv.interpolate(u))};
    std::vector<Tensor> flat;
    flat.reserve(all.size());
    for (const Tensor& result : all) flat.push_back(es::reshape(result, {-1}));
    if (fv.faces.rotation.has_value()) {
      CHECK_THROWS_WITH(fv.difference(es::stack({x[0], x[0], x[0]})),
                        Contains("operators_test.cpp") && Contains("faces rotate"));
      if (rank == 1)
        CHECK_THROWS_WITH(es::Laplacian{fv}.terms(c), Contains("no matrix of numbers"));
    }
    return es::concat(flat);
  };
  const CellShape shape = CellShape::quadrilateral;
  const Tensor whole = results(es::rectangle_mesh(runtime, {6, 6}, shape, {-1, -1}, {1, 1}));
  const Tensor quarter = results(
      es::rectangle_mesh(runtime, {3, 3}, shape, {0, 0}, {1, 1},
                         {.links = {{.source = "bottom", .target = "left", .degrees = 90}}}));
  CHECK_THAT(quarter.collect(),
             Catch::Matchers::Approx(whole.collect_at({21, 22, 23, 27, 28, 29, 33, 34, 35}))
                 .margin(1e-11)
                 .epsilon(1e-11));
}

std::vector<double> all_operators(MPI_Comm ranks, const es::Options& options) {
  es::Runtime runtime{ranks, options};
  const es::Mesh mesh = grid(runtime, CellShape::prism, 3);
  const es::FiniteVolumes still = skewed(mesh, 0.03);
  const es::Reconstruction limited{still};
  es::BoundaryConditions c{mesh, {3}};
  Tensor u = es::sin(5 * still.cells.centroid), position = mesh.nodes().position;
  const es::Program step = es::compile([&] {
    position *= 1.1;
    const es::FiniteVolumes fv = still.moved(position);
    c.value("left", fv.mean(u)).slip("top");
    const es::FaceField speed = fv.normal_part(fv.interpolate(u, c));
    const Tensor slope = limited.moved(fv).slope(u, c);
    u += 1e-3 * (es::Laplacian{fv}(u, c) - fv.divergence(speed * fv.upwind(speed, u, c, slope)));
  });
  step();
  step();
  return u.collect();
}

TEST_CASE("any ranks and back end give the bits of one process", "[ranks]") {
  CHECK(all_operators(MPI_COMM_WORLD, {.backend = "cpu"}) ==
        all_operators(MPI_COMM_SELF, {.backend = "none"}));
}

TEST_CASE("a mistake names its cause and the caller's file") {
  es::Runtime runtime{MPI_COMM_WORLD};
  const es::FiniteVolumes fv{grid(runtime, CellShape::triangle, 2)};
  es::BoundaryConditions c{fv.mesh};
  const Tensor u = fv.cells.centroid, p = u[0];
  const auto says = [](const std::string& cause) {
    return Catch::Matchers::Predicate<std::string>(
        [cause](const std::string& message) {
          return message.find("operators_test.cpp") != std::string::npos &&
                 message.find(cause) != std::string::npos;
        },
        cause);
  };
  CHECK_THROWS_WITH(fv.gradient(u, c), says("made for the shape ()"));
  CHECK_THROWS_WITH(fv.gradient(fv.faces.area, c), says("must be on \"cells\""));
  CHECK_THROWS_WITH(fv.interpolate(p, c, p), says("its gradient must have shape (2)"));
  CHECK_THROWS_WITH(fv.divergence({fv.boundary.area, fv.faces.area}), says("FaceField"));
  CHECK_THROWS_WITH(fv.upwind(fv.interpolate(u), p, c), says("the speed must be one number"));
  CHECK_THROWS_WITH(es::Laplacian(fv, u), says("the coefficient must be one number"));
  CHECK_THROWS_WITH(fv.interpolate(u) * fv.interpolate(es::stack({p, p, p})), says("shape"));
  CHECK_THROWS_WITH(p * fv.interpolate(u), says("cells"));
  CHECK_THROWS_WITH(c.slip("top"), says("slip() is for a vector"));
  CHECK_THROWS_WITH(c.value("top", p), says("cells"));
  CHECK_THROWS_WITH(c.value("top", fv.boundary.normal), says("shape"));
  CHECK_THROWS_WITH(c.value("lid", 1), Contains("no boundary named \"lid\""));
  const es::BoundaryConditions other{grid(runtime, CellShape::triangle, 2)};
  CHECK_THROWS_WITH(fv.gradient(p, other), says("another mesh"));
}

}  // namespace
