// The parts of a mesh, through the public interface. Every rank runs every test.
#include "tests/mesh/fixture.hpp"

namespace {

// A clockwise trapezium, and to its right a triangle. Node 9 is not used.
const std::string kHouse = sample("house.msh");

// A frustum, with a pyramid on top, a prism beside it and a tetrahedron on that. The hexahedron and
// the prism are inside out.
const std::string kAllShapes = sample("shapes.su2");

const std::string kCoast = sample("date_line.gr3");

}  // namespace

TEST_CASE_METHOD(Fixture, "generated meshes of every shape fill their box") {
  for (const auto& [shape, count] : {std::pair{CellShape::triangle, 12},
                                     {CellShape::quadrilateral, 6},
                                     {CellShape::tetrahedron, 72},
                                     {CellShape::pyramid, 72},
                                     {CellShape::prism, 24},
                                     {CellShape::hexahedron, 12}}) {
    CAPTURE(shape);
    const es::Mesh mesh = grid(shape);
    const bool is_flat = mesh.dimension() == 2;
    CHECK(mesh.cells().size() == count);
    CHECK(mesh.warnings().empty());
    CHECK(mesh.blocks().size() == 1);
    CHECK(mesh.blocks()[0] == mesh.cells());
    CHECK(mesh.boundary_except(mesh.boundary_names()).size() == 0);
    check_gauss(mesh);
    CHECK(largest(mesh.cells().volume - 6.0 / count) < 1e-15);
    CHECK(es::sum(mesh.boundary().area).item() == Approx(is_flat ? 10 : 22));
    CHECK(largest(mesh.boundary("left").normal[0] + 1) == 0);
    CHECK(largest(mesh.boundary("top").centroid[-1] - (is_flat ? 2 : 3)) == 0);
    if (!is_flat) CHECK(largest(mesh.boundary("back").normal[1] - 1) == 0);
  }
}

TEST_CASE_METHOD(Fixture, "generators refuse what they cannot make") {
  CHECK_THROWS_WITH(es::rectangle_mesh(runtime, {2, 0}), Contains("at least one cell"));
  CHECK_THROWS_WITH(es::rectangle_mesh(runtime, {2, 2}, CellShape::prism),
                    Contains("cannot make prisms"));
  CHECK_THROWS_WITH(es::box_mesh(runtime, {1, 1, 1}, CellShape::prism, {0, 0, 0}, {1, 1}),
                    Contains("above `lower`"));
  CHECK_THROWS_WITH(es::box_mesh(runtime, {1LL << 40, 1LL << 40, 1}), Contains("a rank can hold"));
}

TEST_CASE_METHOD(Fixture, "a small mixed mesh has the geometry that one works out on paper") {
  const es::Mesh mesh = read(kHouse);
  CHECK(mesh.nodes().tag.collect<std::int64_t>() == Integers{50, 20, 30, 40, 10});
  CHECK(mesh.nodes().position.collect() == Reals{0, 0, 4, 0, 4, 2, 2, 2, 7, 0});
  CHECK_FALSE(mesh.nodes().depth.has_value());
  CHECK(mesh.cells().volume.collect() == Reals{6, 3});
  CHECK_THAT(mesh.cells().centroid.collect(),
             Catch::Matchers::Approx(Reals{22.0 / 9, 8.0 / 9, 5, 2.0 / 3}));

  const es::Faces& faces = mesh.faces();
  const es::Tensor number = es::element_index(mesh.cells());
  CHECK(faces.left(number).collect() == Reals{0});
  CHECK(faces.right(number).collect() == Reals{1});
  CHECK(faces.area.collect() == Reals{2});
  CHECK(faces.normal.collect() == Reals{1, 0});
  CHECK(faces.centroid.collect() == Reals{4, 1});
  check_gauss(mesh);

  const es::Corners& corners = mesh.corners(mesh.cells());
  CHECK(corners(mesh.nodes().tag).collect() == Reals{50, 20, 30, 40, 20, 10, 30, 30});
  CHECK_THAT(corners.mean(mesh.nodes().position).collect(),
             Catch::Matchers::Approx(Reals{2.5, 1, 5, 2.0 / 3}));
  CHECK(corners.mean(es::Tensor{mesh.nodes(), 0.1}).collect() == Reals{0.1, 0.1});
  CHECK(mesh.corners(faces)(mesh.nodes().tag).collect() == Reals{20, 30});

  REQUIRE(mesh.blocks().size() == 2);
  const es::Block& triangles = mesh.blocks()[0];
  CHECK(triangles.shape == CellShape::triangle);
  CHECK(triangles.cell(number).collect() == Reals{1});
  CHECK(mesh.corners(triangles)(mesh.nodes().tag).collect() == Reals{20, 10, 30});
}

TEST_CASE_METHOD(Fixture, "faces and cells go by any number of names") {
  const es::Mesh mesh = read(kHouse);
  CHECK(mesh.boundary_names() == std::vector<std::string>{"Floor", "sunny side", "door"});
  CHECK(mesh.region_names() == std::vector<std::string>{"hall", "5"});
  CHECK(mesh.boundary("Floor").centroid.collect() == Reals{2, 0, 5.5, 0});
  CHECK(&mesh.boundary("FLOOR") == &mesh.boundary("Floor"));
  CHECK(mesh.boundary({"floor", "sunny side"}).size() == 3);
  CHECK(mesh.boundary_except({"floor", "sunny side"}).centroid.collect() == Reals{3, 2, 1, 1});
  CHECK(mesh.boundary("door").size() == 0);
  CHECK(mesh.corners(mesh.boundary("door")).weight.shape() == es::Shape{2});
  CHECK(mesh.is_in(mesh.faces(), "door").collect() == Reals{1});
  CHECK(mesh.is_in(mesh.boundary(), "sunny side").collect() == Reals{0, 0, 0, 1, 1});
  CHECK(mesh.is_in(mesh.cells(), "5").collect<bool>() == std::vector{false, true});
  CHECK_THROWS_WITH(mesh.boundary("roof"),
                    Contains(R"(no boundary named "roof"; it has "Floor", "sunny side", "door")"));
  CHECK_THROWS_WITH(mesh.corners(mesh.nodes()), Contains("is not this mesh's cells"));
}

TEST_CASE_METHOD(Fixture, "all shapes of 3-D mix, in either orientation") {
  const es::Mesh mesh = read(kAllShapes);
  CHECK(mesh.warnings().empty());
  CHECK(mesh.faces().size() == 3);
  CHECK(mesh.blocks().size() == 4);
  CHECK_THAT(mesh.cells().volume.collect(),
             Catch::Matchers::Approx(Reals{19.0 / 3, 4, 8.0 / 3, 1}));
  CHECK(mesh.cells().centroid.collect()[2] == Approx(33.0 / 76));
  check_gauss(mesh);
  CHECK(mesh.locate({{1, 1, 0.5}, {1, 1, 3.9}, {3.5, 1, 0.9}, {3, -1, 0.9}, {2, 2, 3}}) ==
        Integers{0, 1, 2, 3, -1});

  std::string warped = kAllShapes;
  warped.replace(warped.find("2 2 1"), 5, "2.3 2.1 1.4");
  check_gauss(read(warped), false);
}

TEST_CASE_METHOD(Fixture, "points are located in the lowest cell that holds them") {
  CHECK(read(kHouse).locate({{5, 1}, {1, 0.5}, {4, 1}, {7, 0}, {1, 1.5}, {NAN, 0}}) ==
        Integers{1, 0, 0, 1, -1, -1});
  const std::string dart = "NDIME=2\nNELEM=1\n9 0 1 2 3\nNPOIN=4\n0 0\n2 1\n4 0\n2 3\n";
  CHECK(read(dart).locate({{2, 0.5}, {2, 2}, {3.5, 0.5}}) == Integers{-1, 0, 0});
  if (runtime.rank_count() > 1) {
    CHECK_THROWS_WITH(read(dart).locate({{2, 1.0 * runtime.rank()}}), Contains("the same points"));
  }

  const es::Mesh mesh = grid(CellShape::tetrahedron);
  const Reals centroids = mesh.cells().centroid.collect();
  std::vector<es::Point> points(mesh.cells().size());
  for (std::size_t i = 0; i < centroids.size(); ++i) points[i / 3][i % 3] = centroids[i];
  CHECK(mesh.locate(points) == es::element_index(mesh.cells()).collect<std::int64_t>());
}

TEST_CASE_METHOD(Fixture, "a hexahedron with an edge of no length holds only its own points") {
  const es::Mesh mesh = read(
      "NDIME= 3\nNELEM= 1\n12 0 1 2 3 0 4 5 6\nNPOIN= 7\n"
      "0 0 0\n1 0 0\n1 1 0\n0 1 0\n1 0 1\n1 1 1\n0 1 1\n");
  CHECK(mesh.locate({{0.9, 0.9, 0.9}, {0.1, 0.1, 0.1}, {0.1, 0.1, 0.9}}) == Integers{0, 0, -1});
  CHECK(es::sum(mesh.corners(mesh.boundary()).weight[3] == 0).item() == 2);
}

TEST_CASE_METHOD(Fixture, "longitude and latitude become metres") {
  const es::Mesh mesh = read(kCoast, es::Projection::guess);
  REQUIRE(mesh.is_projected());
  // R^2 times the width in radians times the difference of the latitudes' sines.
  CHECK(es::sum(mesh.cells().volume).item() == Approx(1.236418e10).epsilon(1e-4));
  CHECK_THAT(
      mesh.nodes().position.collect(),
      Catch::Matchers::Approx(Reals{-55596, -55598, 55596, -55598, 55596, 55598, -55596, 55598})
          .margin(2));
  CHECK(mesh.nodes().lonlat.collect()[2] == -179.5);
  CHECK_THAT(mesh.corners(mesh.cells()).mean(mesh.nodes().depth).collect(),
             Catch::Matchers::Approx(Reals{30, 40}));
  CHECK(mesh.locate({{-179.6, 0}, {180.4, 0}, {179.6, 0}, {0, 0}}) == Integers{0, 0, 1, -1});

  const std::string flume = "flume\n1 3\n1 0 0 0.1\n2 10 0 0.1\n3 0 1 0.1\n1 3 1 2 3\n";
  CHECK_FALSE(read(flume, es::Projection::guess).is_projected());
  CHECK(read(flume, es::Projection::lonlat).is_projected());
  CHECK_FALSE(read(kHouse, es::Projection::guess).is_projected());
  const std::string metres = "bay\n1 3\n1 0 0 900\n2 500 0 9\n3 0 500 9\n1 3 1 2 3\n";
  CHECK_FALSE(read(metres, es::Projection::guess).is_projected());
  CHECK_THROWS_WITH(read(metres, es::Projection::lonlat), Contains("not longitude and latitude"));
}

TEST_CASE_METHOD(Fixture, "a mesh has the same bits on one rank, on all, and once converted") {
  const auto everything = [](const es::Mesh& mesh) {
    const es::Tensor number = es::element_index(mesh.cells());
    const es::Faces& f = mesh.faces();
    const es::Boundary& b = mesh.boundary();
    std::vector<Reals> all;
    for (const es::Tensor& x :
         {mesh.nodes().position, mesh.cells().volume, mesh.cells().centroid, f.area, f.normal,
          f.centroid, f.left(number), f.right(number), b.area, b.normal, b.centroid, b.cell(number),
          mesh.corners(mesh.cells())(mesh.nodes().tag),
          mesh.is_in(mesh.cells(), mesh.region_names())}) {
      all.push_back(x.collect());
    }
    for (const std::string& name : mesh.boundary_names())
      all.push_back(mesh.is_in(b, name).collect());
    return all;
  };
  es::Runtime alone{MPI_COMM_SELF, {.backend = "none"}};
  const auto check = [&](const es::Mesh& mesh, const es::Mesh& on_one_rank,
                         es::Projection projection) {
    mesh.save(folder / "mesh.h5");
    CHECK(everything(mesh) == everything(on_one_rank));
    CHECK(everything(mesh) == everything(es::read_mesh(runtime, folder / "mesh.h5", {projection})));
  };
  for (const std::string& text : {kHouse, kAllShapes, kCoast}) {
    const es::Mesh mesh = read(text, es::Projection::guess);
    check(mesh, es::read_mesh(alone, folder / "mesh", {es::Projection::guess}),
          es::Projection::guess);
  }
  const auto box = [](es::Runtime& in) {
    return es::box_mesh(in, {7, 5, 3}, CellShape::prism, {0.1, 0.2, 0.3}, {1.7, 2.9, 3.1});
  };
  check(box(runtime), box(alone), es::Projection::none);
}

TEST_CASE_METHOD(Fixture, "parts are asked for before compile() and used inside it") {
  const es::Mesh mesh =
      es::rectangle_mesh(runtime, {3, 1}, CellShape::quadrilateral, {0, 0}, {3, 1});
  es::Tensor u{mesh.cells(), es::array({1.0, 2.0, 4.0})};
  const auto statements = [&] {
    const es::Faces& faces = mesh.faces();
    u = faces.into_left(faces.right(u)) + faces.into_right(faces.left(u));
  };
  CHECK_THROWS_WITH(es::compile(statements),
                    Contains("faces() cannot do its work inside compile()"));
  mesh.faces();
  es::compile(statements)();
  CHECK(u.collect() == Reals{2, 5, 2});
  CHECK(es::sum(mesh.cells().volume).item() == 3);
}

TEST_CASE("the host may free the communicator that it gave") {
  MPI_Comm given = MPI_COMM_NULL;
  MPI_Comm_dup(MPI_COMM_WORLD, &given);
  es::Runtime runtime{given};
  MPI_Comm_free(&given);
  const es::Mesh mesh = es::rectangle_mesh(runtime, {3, 2}, CellShape::triangle, {0, 0}, {3, 2});
  CHECK(es::sum(mesh.cells().volume).item() == 6);
}

TEST_CASE_METHOD(Fixture, "a series refuses what it cannot write") {
  const es::Mesh mesh = read(kHouse);
  CHECK_THROWS_WITH(es::Series(mesh, folder / "out.vtu"), Contains("must end in .xdmf"));
  CHECK_THROWS_WITH(es::Series(mesh, folder / "a:b.xdmf"), Contains("colon"));
  CHECK_THROWS_WITH(es::Series(mesh, folder / "mesh" / "out.xdmf"), Contains("Not a directory"));

  es::Series series{mesh, folder / "out.xdmf"};
  const es::Tensor& u = mesh.cells().volume;
  series.write(1, {{"u", u}});
  CHECK_THROWS_WITH(series.write(1, {}), Contains("cannot follow one at 1"));
  CHECK_THROWS_WITH(series.write(NAN, {}), Contains("time cannot be nan"));
  CHECK_THROWS_WITH(series.write(2, {{"u", u}, {"u", u}}), Contains("another of that name"));
  CHECK_THROWS_WITH(series.write(2, {{"caf\xE9", u}}), Contains("UTF-8"));
  CHECK_THROWS_WITH(series.write(2, {{"u", mesh.faces().area}}), Contains("cells or nodes"));
  CHECK_THROWS_WITH(es::Series(read(kCoast), folder / "out.xdmf", {.resume = true}),
                    Contains("another mesh"));
}
