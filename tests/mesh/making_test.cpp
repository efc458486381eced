// Meshes that are periodic, made of arrays or refined, and fields that go from one to another.
#include <numeric>
#include <set>

#include "tests/mesh/fixture.hpp"

namespace {

/// Through the corners of both cells, sides() must lead to the face's own corners, or their images.
void check_sides(const es::Mesh& mesh) {
  const es::Faces& faces = mesh.faces();
  const es::Sides& sides = mesh.sides(faces);
  const int d = mesh.dimension();
  const es::Tensor corners = mesh.corners(mesh.cells())(mesh.nodes().position);
  es::Tensor right = faces.right(corners - mesh.cells().centroid);
  if (faces.rotation.has_value()) right = es::matmul(right, es::transpose(faces.rotation));
  const Reals of_right = (right + faces.offset + faces.left(mesh.cells().centroid)).collect();
  const Reals of_left = faces.left(corners).collect();
  const es::Tensor of_face = mesh.corners(faces)(mesh.nodes().position);
  const Reals own = of_face.collect();
  const auto l = sides.left.collect<int>(), r = sides.right.collect<int>();
  const auto orientation = sides.orientation.collect<int>();
  const auto table = es::side_corners(mesh.blocks()[0].shape);
  double error = 0;
  for (std::int64_t f = 0, k = corners.shape()[0]; f < faces.size(); ++f) {
    for (int n = std::ssize(table[l[f]]), i = 0; i < n * d; ++i) {
      const double x = own[f * of_face.shape()[0] * d + i];
      const int there = table[r[f]][(orientation[f] + n - i / d) % n];
      error += std::abs(x - of_left[(f * k + table[l[f]][i / d]) * d + i % d]) +
               std::abs(x - of_right[(f * k + there) * d + i % d]);
    }
  }
  CHECK(error < 1e-11);
}

/// A quarter of a ring, in two quadrilaterals. Node 2 lies at `x`.
std::string quarter_ring(const std::string& x = "2") {
  return "NDIME= 2\nNELEM= 2\n9 0 1 3 2\n9 2 3 5 4\nNPOIN= 6\n6 5\n" + std::to_string(5 + stod(x)) +
         " 5\n5.7 5.7\n6.4 6.4\n5 6\n5 7\nNMARK= 2\nMARKER_TAG= low\nMARKER_ELEMS= 1\n3 0 1\n"
         "MARKER_TAG= high\nMARKER_ELEMS= 1\n3 4 5\n";
}

/// A square with a triangle on top. Each rank takes what `holder` gives it, and -1 stands for all.
es::MeshArrays house_part(const es::Runtime& runtime, const std::function<int(int)>& holder) {
  const auto has = [&](int i) {
    return holder(i) < 0 || holder(i) % runtime.rank_count() == runtime.rank();
  };
  const std::vector<es::Point> points{{1, 3}, {0, 0}, {9, 9}, {2, 2}, {0, 2}, {2, 0}};
  const Integers numbers{1LL << 60, 10, 11, 30, 40, 20};
  es::MeshArrays part;
  for (int i = 0; i < 6; ++i) {
    if (!has(i)) continue;
    part.points.push_back(points[i]);
    part.node_numbers.push_back(numbers[i]);
  }
  for (const int i : {0, 1}) {
    if (!has(i + 2)) continue;
    part.cells.push_back(i == 0 ? Integers{40, numbers[0], 30} : Integers{10, 20, 30, 40});
    part.cell_numbers.push_back(70 - i);
  }
  if (has(4)) part.boundaries["roof"] = {{30, numbers[0]}, {40, numbers[0]}};
  if (has(0)) part.boundaries["floor"] = {{10, 20}};
  if (has(1)) part.regions["attic"] = {70};
  return part;
}

}  // namespace

TEST_CASE_METHOD(Fixture, "a periodic grid has no boundary, down to one cell across") {
  for (const CellShape shape : kEveryShape) {
    CAPTURE(shape);
    const bool is_flat = shape <= CellShape::quadrilateral;
    const es::Mesh mesh =
        is_flat
            ? es::rectangle_mesh(runtime, {1, 2}, shape, {-1, 0}, {0, 2}, {.periodic = true})
            : es::box_mesh(runtime, {3, 1, 2}, shape, {-1, 0, 1}, {2, 1, 3}, {.periodic = true});
    const es::Faces& faces = mesh.faces();
    CHECK(mesh.boundary().size() == 0);
    CHECK(2 * faces.size() == mesh.cells().size() * std::ssize(es::side_corners(shape)));
    CHECK(!faces.rotation.has_value());
    const es::Tensor vector = faces.area * faces.normal;
    CHECK(largest(faces.into_left(vector) - faces.into_right(vector)) < 1e-15);
    // The cones between each face and its two centroids fill the mesh.
    CHECK(es::dot(vector, faces.offset).item() == Approx(is_flat ? 2 * 2 : 3 * 6));
    CHECK(es::sum(mesh.is_in(faces, "right") * faces.area).item() == Approx(2));
    CHECK(es::all(mesh.is_in(faces, "right") == mesh.is_in(faces, "left")).item<bool>());
    check_sides(mesh);

    const auto images = mesh.lowest_image()(es::element_index(mesh.nodes())).collect<int>();
    CHECK(std::set(images.begin(), images.end()).size() == (is_flat                       ? 2
                                                            : shape == CellShape::pyramid ? 12
                                                                                          : 6));
    CHECK(images[is_flat ? 5 : 23] == 0);
  }
}

TEST_CASE_METHOD(Fixture, "a square wave goes round, and comes back where it was") {
  const es::Mesh mesh = es::rectangle_mesh(runtime, {8, 2}, CellShape::quadrilateral, {0, 0},
                                           {8, 2}, {.links = {{"right", "left"}}});
  CHECK(mesh.boundary().size() == 16);
  CHECK(mesh.boundary("left").size() == 0);
  CHECK(largest(mesh.sides(mesh.boundary("top")).left - 2) == 0);
  const es::Faces& faces = mesh.faces();
  const es::Tensor start = es::where(mesh.cells().centroid[0] > 5, 1.0, 0.0);
  es::Tensor u = start;
  const es::Program step = es::compile([&] {
    const es::Tensor flux =
        faces.normal[0] * es::where(faces.offset[0] > 0, faces.left(u), faces.right(u));
    u += faces.into_right(flux) - faces.into_left(flux);
  });
  for (int i = 1; i <= 8; ++i) {
    step();
    CHECK(largest(u - start) == (i < 8 ? 1 : 0));
  }
}

TEST_CASE_METHOD(Fixture, "named sides are joined by a rotation, which a saved mesh keeps") {
  const es::PeriodicLink link{.source = "low", .target = "high", .degrees = 90, .centre = {5, 5}};
  const auto ring = [&](const std::string& x, const es::PeriodicLink& joined) {
    read(quarter_ring(x));
    return es::read_mesh(runtime, folder / "mesh", {.links = {joined}});
  };
  const es::Mesh mesh = ring("2.000001", link);
  CHECK(mesh.faces().rotation.collect() == Reals{0, 1, -1, 0, 1, 0, 0, 1});
  CHECK(mesh.nodes().position.collect()[11] == 7.000001);
  check_sides(mesh);
  mesh.save(folder / "ring.h5");
  CHECK(es::read_mesh(runtime, folder / "ring.h5").faces().size() == 1);
  CHECK(es::read_mesh(runtime, folder / "ring.h5", {.periodic = true}).faces().offset.collect() ==
        mesh.faces().offset.collect());

  CHECK_THROWS_WITH(ring("2.01", link),
                    Contains("the periodic sides \"low\" and \"high\" do not match: the point "
                             "(7.01, 5), node 1, has no partner within 2.84e-06 of (5, 7.01)"));
  es::PeriodicLink loose = link;
  loose.tolerance = 0.02;
  CHECK(ring("2.01", loose).faces().size() == 2);
  CHECK_THROWS_WITH(ring("2", {"low", "high"}), Contains("has no partner"));
  CHECK_THROWS_WITH(ring("2", {"low", "low"}), Contains("belongs to both"));
  CHECK_THROWS_WITH(ring("2", {"low", "top"}), Contains("no boundary named \"top\""));
  CHECK_THROWS_WITH(ring("2", {"low", "high", es::Point{0, 0, 1}}), Contains("have no z"));
  const es::PeriodicLink folded{"left", "right", {}, 180, {0, 0, 1}, {0.5, 1}};
  CHECK_THROWS_WITH(grid(CellShape::triangle, {.links = {folded}}), Contains("on the same side"));
}

TEST_CASE_METHOD(Fixture, "arrays give the same mesh however they are split") {
  for (const std::function<int(int)>& holder : std::vector<std::function<int(int)>>{
           [](int) { return 0; }, [](int) { return -1; }, [](int i) { return 7 - i; }}) {
    const es::Mesh mesh = es::make_mesh(runtime, house_part(runtime, holder));
    CHECK(mesh.nodes().tag.collect<std::int64_t>() == Integers{10, 20, 30, 40, 1LL << 60});
    CHECK(mesh.cells().volume.collect() == Reals{4, 1});
    CHECK(mesh.boundary_names() == std::vector<std::string>{"floor", "roof"});
    CHECK(mesh.boundary("roof").centroid.collect() == Reals{1.5, 2.5, 0.5, 2.5});
    CHECK(mesh.is_in(mesh.cells(), "attic").collect() == Reals{0, 1});
    CHECK(mesh.warnings().empty());
  }
  // Without numbers, each rank adds a square to a strip.
  const std::int64_t rank = runtime.rank();
  es::MeshArrays strip{.points = {{1.0 * rank, 0}, {1.0 * rank, 1}}};
  if (rank > 0) strip.cells = {{2 * rank - 2, 2 * rank, 2 * rank + 1, 2 * rank - 1}};
  if (runtime.rank_count() == 1) return;
  CHECK(es::make_mesh(runtime, strip).cells().volume.collect() ==
        Reals(runtime.rank_count() - 1, 1));
}

TEST_CASE_METHOD(Fixture, "bad arrays are refused on all ranks") {
  const auto refuses = [&](const std::string& message, const auto& spoil) {
    es::MeshArrays part = house_part(runtime, [](int) { return -1; });
    if (runtime.rank() == runtime.rank_count() - 1) spoil(part);
    CHECK_THROWS_WITH(es::make_mesh(runtime, part),
                      Contains("making_test.cpp:") && Contains(message));
  };
  const auto adds = [](const Integers& cell, std::int64_t number = 5) {
    return [=](es::MeshArrays& part) {
      part.cells.push_back(cell);
      part.cell_numbers.push_back(number);
    };
  };
  refuses("cell 5: unknown node 12", adds({10, 20, 12}));
  refuses("cell 5: no cell in 2-D has 9 corners", adds(Integers(9, 10)));
  refuses("cell 5: the triangle with nodes 10 30 11 has no area", adds({10, 30, 11}));
  refuses("cell 70: it is given twice", adds({10, 20, 11}, 70));
  refuses("node 10 is not finite", [](auto& part) { part.points[1][0] = NAN; });
  refuses("node 10 has a z", [](auto& part) { part.points[1][2] = 1; });
  refuses("node 10 is given twice", [](auto& part) { part.node_numbers[2] = 10; });
  refuses("6 nodes, but 5 node_numbers", [](auto& part) { part.node_numbers.pop_back(); });
  refuses("\"attic\" has cell 3", [](auto& part) { part.regions["attic"] = {3}; });
  refuses("a face of 3 nodes", [](auto& part) { part.boundaries["roof"] = {{10, 20, 30}}; });
  refuses("dimension must be", [](auto& part) { part.dimension = 4; });
  CHECK_THROWS_WITH(es::make_mesh(runtime, {}), Contains("no rank has a cell"));
}

TEST_CASE_METHOD(Fixture, "refining keeps volumes, names and links") {
  for (const CellShape shape : kEveryShape) {
    CAPTURE(shape);
    const es::Mesh coarse = grid(shape, {.links = {{"left", "right"}}});
    const es::Refined fine = es::refine_mesh(coarse);
    const int per_face = 2 * (fine.dimension() - 1);
    CHECK(fine.cells().size() ==
          coarse.cells().size() * (shape == CellShape::pyramid ? 10 : 2 * per_face));
    CHECK(fine.boundary().size() == per_face * coarse.boundary().size());
    CHECK(fine.boundary("top").size() == per_face * coarse.boundary("top").size());
    CHECK(largest(es::Reducer{fine.parent}(fine.cells().volume) - coarse.cells().volume) < 1e-15);
    CHECK(largest(fine.faces().offset) <= 0.5 + 1e-15);
  }

  const es::Mesh mixed = read(sample("shapes.su2"));
  const es::Mesh twice = es::refine_mesh(es::refine_mesh(mixed));
  CHECK(twice.boundary().size() == 16 * mixed.boundary().size());
  check_gauss(twice, false);
  for (const es::Point& top : {es::Point{1, 1, 1}, {1, -1, 1}, {-1, 1, 1}}) {
    es::MeshArrays arrays{3,
                          {{0, 0, 0}, {1, 0, 0}, {0, 1, 0}, top},
                          {{0, 1, 2, 3}},
                          {},
                          {{"all", {0}}},
                          {0, 1, 2, 3},
                          {0}};
    const es::Mesh fine = es::refine_mesh(es::make_mesh(runtime, arrays));
    CHECK(fine.faces().size() == 8);
    CHECK(largest(fine.is_in(fine.cells(), "all") * fine.cells().volume - 1.0 / 48) < 1e-16);
    check_gauss(fine);
  }
}

TEST_CASE_METHOD(Fixture, "new nodes follow curved cells, depths and the sphere") {
  // A clockwise triangle whose lower side is y = x (x - 2) / 4.
  es::Mesh mesh = read(
      "$MeshFormat\n2.2 0 8\n$EndMeshFormat\n$Nodes\n6\n1 0 0 0\n2 0 2 0\n3 2 0 0\n4 0 1 0\n5 1 1 "
      "0\n"
      "6 1 -.25 0\n$EndNodes\n$Elements\n2\n1 8 1 7 1 3 6\n2 9 0 1 2 3 4 5 6\n$EndElements\n");
  CHECK(mesh.curved(mesh.blocks()[0]).position.collect() ==
        Reals{0, 0, 2, 0, 0, 2, 1, -0.25, 0, 1, 1, 1});
  for (int i = 0; i < 3; ++i) mesh = es::refine_mesh(mesh);
  const es::Tensor at = mesh.corners(mesh.boundary("7"))(mesh.nodes().position);
  CHECK(mesh.boundary("7").size() == 8);
  CHECK(largest(at[{es::each, 1}] - at[{es::each, 0}] * (at[{es::each, 0}] - 2) / 4) < 1e-15);
  CHECK(mesh.curved(mesh.blocks()[0]).order == 2);

  const es::Mesh coast = read(sample("date_line.gr3"), es::Projection::lonlat);
  const es::Refined fine = es::refine_mesh(coast);
  CHECK(es::sum(fine.cells().volume).item() ==
        Approx(es::sum(coast.cells().volume).item()).epsilon(1e-3));
  const es::Transfer carry{coast, fine, es::Transfer::Of::nodes};
  CHECK(largest(carry(coast.nodes().depth) - fine.nodes().depth) <
        1e-2 * largest(coast.nodes().depth));
  const es::Tensor index = es::element_index(coast.cells());
  CHECK(es::Transfer{coast, fine}(index).collect() == fine.parent(index).collect());
}

TEST_CASE_METHOD(Fixture,
                 "a field is carried to another mesh, and outside from the nearest point") {
  for (const CellShape shape : kEveryShape) {
    CAPTURE(shape);
    const es::Mesh from = grid(shape);
    const bool is_flat = from.dimension() == 2;
    const es::Mesh to =
        is_flat
            ? es::rectangle_mesh(runtime, {7, 5}, CellShape::triangle, {-3, -1}, {2.5, 2})
            : es::box_mesh(runtime, {4, 3, 4}, CellShape::prism, {-1.5, 0, 0.5}, {2.5, 1.5, 2.5});
    const es::Tensor lower = es::min(from.nodes().position), upper = es::max(from.nodes().position);
    const es::Tensor nearest = es::clamp(to.nodes().position, lower, upper);
    const es::Transfer nodes{from, to, es::Transfer::Of::nodes};
    CHECK(largest(nodes(from.nodes().position) - nearest) < 1e-14);
    CHECK(largest(nodes.distance() - es::norm_along(to.nodes().position - nearest)) < 1e-14);

    const es::Transfer cells{from, to};
    const Reals centroids = to.cells().centroid.collect(), distances = cells.distance().collect();
    std::vector<es::Point> points(to.cells().size());
    for (std::size_t i = 0; i < centroids.size(); ++i) {
      points[i / to.dimension()][i % to.dimension()] = centroids[i];
    }
    Integers found = cells(es::element_index(from.cells())).collect<std::int64_t>();
    for (std::size_t i = 0; i < found.size(); ++i) found[i] = distances[i] > 0 ? -1 : found[i];
    CHECK(found == from.locate(points));
  }
  const es::Mesh mixed = read(sample("shapes.su2")), fine = es::refine_mesh(es::refine_mesh(mixed));
  const es::Transfer carry{mixed, fine, es::Transfer::Of::nodes};
  CHECK(largest(carry(mixed.nodes().position) - fine.nodes().position) < 1e-14);
  CHECK_THROWS_WITH(es::Transfer(mixed, grid(CellShape::triangle)), Contains("one is in 2-D"));
}

TEST_CASE_METHOD(Fixture, "a file's fields are tensors in the mesh's numbering") {
  const es::Mesh mesh = read(sample("beam.msh"));
  const es::Nodes& nodes = mesh.nodes();
  CHECK(mesh.field_names(nodes) == std::vector<std::string>{"heat"});
  CHECK(mesh.field_times(nodes, "heat") == Reals{0.5, 1.5});
  CHECK(mesh.field(nodes, "heat", -2).collect() == Reals{5, 2, 3, 4, 1});
  CHECK(mesh.field(nodes, "heat").collect()[4] == -1.5);
  CHECK(mesh.field(mesh.cells(), "load").shape() == es::Shape{3});
  CHECK_THROWS_WITH(mesh.field(nodes, "load"), Contains(R"(on its nodes; it has "heat")"));
  CHECK_THROWS_WITH(mesh.field(nodes, "heat", 2), Contains("has 2 steps"));
  CHECK_THROWS_WITH(mesh.field(mesh.faces(), "heat"), Contains("nodes or cells"));

  const es::Mesh other = es::read_mesh(runtime, SAMPLES "/../from_vtk/binary_51.vtk");
  CHECK(other.field(other.cells(), "stress").shape() == es::Shape{3, 3});
  CHECK(other.field(other.cells(), "gmsh:physical").dtype() == es::DType::int64);
}

TEST_CASE_METHOD(Fixture, "groups of points and curves follow refinement") {
  es::refine_mesh(es::refine_mesh(read(sample("beam.msh")))).save(folder / "fine.h5");
  const es::Mesh mesh = es::read_mesh(runtime, folder / "fine.h5");
  const es::Tensor x = mesh.nodes().position;
  const auto agrees = [&](const es::Names& names, const es::Tensor& expected) {
    return largest(es::where(mesh.is_in(mesh.nodes(), names) == expected, 0.0, 1.0)) == 0;
  };
  CHECK(mesh.group_names() == std::vector<std::string>{"tip", "hinge"});
  CHECK(agrees("hinge", x[1] + x[2] == 0));
  CHECK(agrees("Tip, foot", es::sum_along(x) == 3 || x[2] == 0));
  CHECK(agrees("steel", es::sum_along(x) <= 1));
  CHECK(mesh.field_names(mesh.nodes()).empty());
  CHECK_THROWS_WITH(mesh.is_in(mesh.nodes(), "top"), Contains("no group, boundary or region"));
}
