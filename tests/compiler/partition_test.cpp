#include "tests/support/catch.hpp"

#include <functional>
#include <numeric>
#include <random>
#include <set>

#include "partition/halo.hpp"
#include "partition/recycling.hpp"
#include "partition/table.hpp"

namespace {

using namespace easier::partition;
using easier::graph::Path;

constexpr SetId kCells = 0;
constexpr SetId kFaces = 1;

struct Mesh {
  Mesh(std::int64_t cells, std::int64_t faces) {
    topology.schema.sets = {{"cells", cells}, {"faces", faces}};
  }

  void add_map(const std::function<GlobalIndex(GlobalIndex)>& target) {
    const Slabs slabs = topology.slabs(kFaces);
    MapData map{.reduces = true};
    for (std::int64_t i = 0; i < slabs.count(); ++i)
      map.targets.push_back(target(slabs.begin() + i));
    topology.schema.maps.push_back({kFaces, kCells});
    topology.maps.push_back(map);
  }

  Topology topology{MPI_COMM_WORLD};
  Distribution distribution{topology, Mode::metis, [](const std::string&) {}};
};

/// The sources of each row, in the order in which a kernel meets them.
std::vector<std::vector<GlobalIndex>> rows_of(const View& view, std::int64_t rows) {
  std::vector<std::vector<GlobalIndex>> lists(rows);
  for (std::int64_t row = 0; row < rows; ++row) {
    const std::int64_t slice = row / view.height;
    const std::int64_t lane = row % view.height;
    for (LocalIndex step = view.starts[slice]; step < view.starts[slice + 1]; ++step) {
      if ((view.masks[step] >> lane & 1) != 0)
        lists[row].push_back(view.sources[view.offsets[step] + lane]);
    }
  }
  return lists;
}

TEST_CASE("a view lists each target's sources in order, with bounded padding at hubs",
          "[partition]") {
  constexpr std::int64_t cells = 640;
  constexpr std::int64_t faces = 60000;
  // Two hubs at the far ends of each slice of 32.
  const auto target = [](GlobalIndex face) { return face % 20 * 32 + face / 20 % 2 * 31; };
  Mesh mesh{cells, faces};
  mesh.add_map(target);
  const View view = make_view(mesh.distribution, {0}, GENERATE(2, 8, 32));
  const Share& share = mesh.distribution.share(kCells);

  std::vector<std::vector<GlobalIndex>> expected(cells);
  for (GlobalIndex face = 0; face < faces; ++face) expected[target(face)].push_back(face);
  const auto lists = rows_of(view, share.owned());
  std::int64_t wrong = 0;
  for (std::int64_t row = 0; row < share.owned(); ++row)
    wrong += lists[row] != expected[share.placement.owned[row]];
  CHECK(wrong == 0);
  CHECK(view.fixed_width == 0);
  CHECK(mesh.topology.ranks.sum(std::ssize(view.sources)) < 5 * faces);
}

TEST_CASE(
    "a view of fixed width has that many steps in each slice, also where few rows fill them") {
  // All cells have 18 faces, and the first and last of each slice have 20.
  Mesh mesh{64, 64 * 18 + 8};
  mesh.add_map([](GlobalIndex face) {
    return face < 64 * 18 ? face % 64 : face % 2 * 31 + face / 2 % 2 * 32;
  });
  const View view = make_view(mesh.distribution, {0}, 32);
  CHECK(view.fixed_width == 20);
  CHECK(view.starts == std::vector<LocalIndex>{0, 20, 40});
}

TEST_CASE("a shuffled lattice gets compact parts, near neighbours and its rim last",
          "[partition]") {
  constexpr std::int64_t side = 90;
  std::vector<GlobalIndex> label(side * side);
  std::iota(label.begin(), label.end(), 0);
  std::shuffle(label.begin(), label.end(), std::mt19937{1});
  // Four directed faces for each cell; at the edge a face leads back to its own cell.
  const auto neighbour = [&](GlobalIndex face) {
    const std::int64_t step = face % 2 == 0 ? 1 : -1;
    const std::int64_t x =
        std::clamp<std::int64_t>(face / 4 % side + (face % 4 < 2 ? step : 0), 0, side - 1);
    const std::int64_t y =
        std::clamp<std::int64_t>(face / 4 / side + (face % 4 < 2 ? 0 : step), 0, side - 1);
    return label[y * side + x];
  };
  Mesh mesh{side * side, 4 * side * side};
  mesh.add_map([&](GlobalIndex face) { return label[face / 4]; });
  mesh.add_map(neighbour);

  const View view = make_view(mesh.distribution, {0}, 8);
  const Table table = make_table(mesh.distribution, Path{kCells, {0}, false, {1}}, &view);
  const Share& share = mesh.distribution.share(kCells);
  const Communicator& ranks = mesh.topology.ranks;
  REQUIRE(view.fixed_width == 4);
  CHECK(share.owned() * ranks.size() < side * side * 103 / 100);
  CHECK(ranks.sum(std::ssize(table.ghosts)) <= 4 * side * (ranks.size() - 1));
  CHECK(table.interior > share.owned() * 9 / 10);

  std::int64_t near = 0;
  std::int64_t early_ghosts = 0;
  for (std::int64_t slot = 0; slot < share.owned() / 8 * 32; ++slot) {
    const std::int64_t row = slot / 32 * 8 + slot % 8;
    near += std::abs(table.indices[slot] - row) < 2 * side;
    early_ghosts += row < table.interior && table.indices[slot] >= share.first_ghost();
  }
  CHECK(near > 4 * share.owned() * 9 / 10);
  CHECK(early_ghosts == 0);

  const Halo halo = make_halo(ranks, share, table.ghosts);
  CHECK(halo.receive.size() == table.ghosts.size());
  CHECK(ranks.sum(std::ssize(halo.send)) == ranks.sum(std::ssize(halo.receive)));
}

TEST_CASE("faces follow the earlier of their cells, whichever way they point") {
  constexpr std::int64_t cells = 500;
  const auto end = [](GlobalIndex face, int side) { return face + (face % 2 == side ? 7 : 0); };
  Mesh mesh{cells, cells - 7};
  for (const int side : {0, 1}) mesh.add_map([&](GlobalIndex face) { return end(face, side); });
  const std::vector<Address>& places = mesh.distribution.share(kCells).placement.directory;
  CHECK(std::ranges::is_sorted(mesh.distribution.share(kFaces).placement.owned, {}, [&](auto face) {
    return std::min(places[end(face, 0)].index, places[end(face, 1)].index);
  }));
}

TEST_CASE("a recycled value needs few places, and none is taken before its last reader") {
  constexpr LocalIndex slices = 1000, reach = 10, sent = 500;
  Lists<LocalIndex> near;  // Symmetric, so it serves in both directions.
  for (LocalIndex slice = 0; slice < slices; ++slice) {
    for (const LocalIndex other : {slice - reach, slice, slice + reach}) {
      if (other >= 0 && other < slices) near.items.push_back(other);
    }
    near.starts.push_back(static_cast<LocalIndex>(near.items.size()));
  }
  const int threads = GENERATE(1, 3);
  const std::vector<Sweep> kernels{{slices, {700}, {{1, &near}}}, {slices}};
  const Tiles tiles = make_tiles(kernels, {1, 4, threads});
  const std::vector<LocalIndex> places = recycle({slices, 0, {{1, &near}}, {sent}}, tiles, 1);
  CHECK(places[sent] == sent);
  CHECK(std::ssize(std::set(places.begin(), places.end())) < 7 * reach * threads + 5 * reach);

  std::vector<LocalIndex> held(slices, -1);
  int right = 0;
  std::vector<Shift> shifts = tiles.rest;
  shifts.insert(shifts.begin(), tiles.inside);
  for (const Shift& shift : shifts) {
    for (const std::vector<Run>& runs : shift) {
      for (const Run& run : runs) {
        for (LocalIndex slice = run.begin; slice < run.end; ++slice) {
          if (run.kernel == 0) {
            held[places[slice]] = slice;
            continue;
          }
          for (const LocalIndex read : near[slice]) right += held[places[read]] == read;
        }
      }
    }
  }
  CHECK(right == std::ssize(near.items));
}

TEST_CASE("indices past 2^31 find their slabs, with messages only where they go", "[partition]") {
  const Communicator ranks{MPI_COMM_WORLD};
  const std::int64_t size = ranks.size() * std::int64_t{2'000'000'000};
  const Route route{ranks, size, {size - 1 - ranks.rank()}};
  CHECK(route.shuffle().outgoing().size() == 1);
  std::vector<LocalIndex> expected;
  for (int sender = 0; sender < ranks.size() && ranks.rank() == ranks.size() - 1; ++sender) {
    expected.push_back(2'000'000'000 - 1 - sender);
  }
  CHECK(route.rows() == expected);
  CHECK(route.shuffle().incoming().size() == expected.size());
}

TEST_CASE("a set that nothing needs is not placed", "[partition]") {
  Mesh mesh{100, 100};
  mesh.add_map([](GlobalIndex face) { return face; });
  mesh.add_map([](GlobalIndex face) { return (face + 1) % 100; });
  Topology& topology = mesh.topology;
  topology.schema.sets.push_back({"walls", 0});
  topology.schema.maps.push_back({2, kCells});
  topology.maps.emplace_back();
  std::string log;
  Distribution{topology, Mode::metis, [&](const std::string& line) { log += line; }}.share(2);
  if (topology.ranks.size() == 1) return;
  CHECK_THAT(log, Catch::Matchers::Contains("walls") && !Catch::Matchers::Contains("faces"));
}

TEST_CASE("a set that was placed before its maps were declared asks to be placed again",
          "[partition]") {
  Mesh mesh{100, 100};
  mesh.distribution.share(kCells);
  mesh.add_map([](GlobalIndex face) { return face; });
  CHECK_FALSE(mesh.distribution.is_outdated());
  mesh.add_map([](GlobalIndex face) { return (face + 1) % 100; });
  CHECK(mesh.distribution.is_outdated());
}

}  // namespace
