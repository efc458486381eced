// Each limit is lowered until a small problem passes it. Every rank must then get the same Error,
// also one that is within the limit itself, and the runtime must go on working.
#include "tests/support/catch.hpp"

#include <dlfcn.h>

#include <easier/mesh.hpp>

#include "comm/limits.hpp"
#include "tests/compiler/ring.hpp"
#include "tests/support/changed.hpp"

namespace {

namespace es = easier;
using Catch::Matchers::Contains;
using es::comm::Limits;

bool metis_fails = false;
bool collectives_fail = false;

std::string error_on_all_ranks(const std::function<void()>& work) {
  std::string message = "(none)";
  try {
    work();
  } catch (const es::Error& error) {
    message = error.what();
  }
  CHECK(es::comm::Communicator{MPI_COMM_WORLD}.all_equal(message));
  return message;
}

std::string error_within(std::int64_t Limits::* limit, std::int64_t lowered,
                         const std::function<void()>& work) {
  const Changed change{es::comm::limits().*limit, lowered};
  return error_on_all_ranks(work);
}

/// Ranks 0 and 1 own every second cell, and the last rank has none. So it meets no limit itself.
struct Lopsided {
  static constexpr std::int64_t kCells = 1000;

  /// Each cell gets its own value and that of the next, by a reducer of two columns.
  double total() {
    const es::Program step = es::compile([&] { v = into(es::exp(0 * both(u))); });
    step();
    return es::sum(v).item();
  }

  es::Runtime runtime{MPI_COMM_WORLD, {.backend = "cpu"}};
  es::Set cells{runtime, "cells", kCells, es::generate([](std::int64_t i) { return i % 2; })};
  es::Set faces{runtime, "faces", kCells, es::generate([](std::int64_t i) { return i % 2; })};
  std::vector<std::int64_t> ends = [] {
    std::vector<std::int64_t> pairs;
    for (std::int64_t i = 0; i < kCells; ++i) pairs.insert(pairs.end(), {i, (i + 1) % kCells});
    return pairs;
  }();
  es::Selector both{faces, cells, es::array(ends, {2})};
  es::Reducer into{both};
  es::Tensor u{cells, es::linspace(1, 2)}, v{cells, 0.0};
};

TEST_CASE("a limit that some ranks pass while a program is compiled is an Error on all") {
  const auto [limit, lowered, words] =
      GENERATE(table<std::int64_t Limits::*, std::int64_t, std::string>(
          {{&Limits::items, 800, "1000 indices in one array, and the limit is 800"},
           {&Limits::slots, 800, "sources of one reducer"},
           {&Limits::elements_and_ghosts, 800, "1012 elements and ghosts of"},
           {&Limits::source_columns, 1500, "2024 sources times columns"},
           {&Limits::message_bytes, 3999, "4000 bytes in one halo message"}}));
  Lopsided problem;
  CHECK_THAT(error_within(limit, lowered, [&] { problem.total(); }),
             Contains(words) && Contains("use more ranks"));
  CHECK(problem.total() == 2 * Lopsided::kCells);
}

TEST_CASE("a program that is refused while it is bound again runs once it may") {
  Lopsided problem;
  const es::Program step = es::compile([&] { problem.v = problem.into(problem.both(problem.u)); });
  // The last rank gains ghosts, so the program's buffers grow.
  const es::Set probes{problem.runtime, "probes", Lopsided::kCells, es::full(2)};
  const es::Selector probe{probes, problem.cells, es::arange()};
  const double twice = 2 * es::sum(probe(problem.u)).item();
  CHECK_THAT(error_within(&Limits::message_bytes, 100, [&] { step(); }), Contains("halo message"));
  step();
  CHECK(es::sum(problem.v).item() == Approx(twice));
}

TEST_CASE("a set, a shape or a mesh that is too large is refused when it is made") {
  es::Runtime runtime{MPI_COMM_WORLD};
  CHECK_THAT(error_within(&Limits::elements, 99, [&] { const es::Set set{runtime, "cells", 300}; }),
             Contains("a rank holds at most 99"));
  CHECK_THAT(error_on_all_ranks([&] { const es::Tensor t{runtime, es::full(0.0, {4097, 4096})}; }),
             Contains("16777216 numbers"));
  CHECK_THAT(error_within(&Limits::mesh_cells, 9, [&] { es::rectangle_mesh(runtime, {4, 4}); }),
             Contains("a rank can hold 9"));
  CHECK_THAT(error_within(&Limits::mesh_cells, 0, [&] { es::read_mesh(runtime, SAMPLE_MESH); }),
             Contains("house.msh, and the limit is 0"));
}

TEST_CASE("a partitioner that cannot take the graph, or fails, gives an Error on all ranks") {
  const bool is_metis = GENERATE(true, false);
  es::Runtime runtime{MPI_COMM_WORLD,
                      {.backend = "cpu", .partition = is_metis ? "metis" : "scotch"}};
  const Ring ring{runtime, 1000};
  const auto total = [&] { return es::sum(ring.diffused(ring.u)).item(); };
  CHECK_THAT(error_within(is_metis ? &Limits::metis_links : &Limits::scotch_links, 999, total),
             Contains("1000 links") && Contains("--partition="));
  {
    const Changed failure{is_metis ? metis_fails : collectives_fail, true};
    CHECK_THAT(error_on_all_ranks(total), Contains(is_metis ? "METIS failed" : "PT-Scotch failed"));
  }
  CHECK(total() == Approx(1500));
}

}  // namespace

/// Stands before the real one, which takes thirteen pointers.
extern "C" int METIS_PartGraphKway(void* a, void* b, void* c, void* d, void* e, void* f, void* g,
                                   void* h, void* i, void* j, void* k, void* l, void* m) {
  constexpr int kOutOfMemory = -3;
  const auto real =
      reinterpret_cast<decltype(&METIS_PartGraphKway)>(dlsym(RTLD_NEXT, "METIS_PartGraphKway"));
  return metis_fails ? kOutOfMemory : real(a, b, c, d, e, f, g, h, i, j, k, l, m);
}

/// PT-Scotch may be linked statically, so it is made to fail from below. Only it looks at what MPI
/// returns.
int MPI_Allgather(const void* mine, int count, MPI_Datatype type, void* all, int each,
                  MPI_Datatype each_type, MPI_Comm ranks) {
  const int status = PMPI_Allgather(mine, count, type, all, each, each_type, ranks);
  return collectives_fail ? MPI_ERR_OTHER : status;
}
