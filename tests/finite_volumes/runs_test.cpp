// Probes, histories and the time loop.
#include <csignal>
#include <sstream>

#include <easier/finite_volumes.hpp>

#include "tests/mesh/fixture.hpp"

namespace {

using Times = std::vector<double>;

struct Run : Fixture {
  /// The library must make it.
  std::filesystem::path output = folder / "output";

  std::string text_of(const char* name) const {
    std::ostringstream text;
    text << std::ifstream{output / name}.rdbuf();
    MPI_Barrier(MPI_COMM_WORLD);
    return text.str();
  }
  void write(const char* name, const std::string& text) const {
    if (runtime.rank() == 0) std::ofstream{output / name} << text;
  }
};

TEST_CASE_METHOD(Run, "probes read their cells, or with a gradient their points") {
  const es::Mesh mesh = es::box_mesh(runtime, {2, 2, 2}, es::CellShape::hexahedron);
  const auto parse = [&](const std::vector<std::string>& texts) {
    return es::Probes::parse(runtime, mesh, texts);
  };
  const es::Probes probes = parse({"a=0.125,0.125,1", " the b = 0.625, 0.125,\t0 \r"});
  const es::Tensor u = es::sum_along(mesh.cells().centroid);
  CHECK_THAT(probes(u).collect(), Catch::Matchers::Approx(Times{1.25, 1.25}));
  CHECK_THAT(probes(u, es::ones_like(mesh.cells().centroid)).collect(),
             Catch::Matchers::Approx(Times{1.25, 0.75}));
  CHECK(probes.columns({"u", "v"}) == std::vector<std::string>{"a_u", "a_v", "the b_u", "the b_v"});
  CHECK(parse({})(u).collect().empty());

  for (const char* text : {"a=0,0", "a=0,0,0,0", "a=0;0,0", "a=0,0;0", "=0,0,0", "a", "a=0,0,x"})
    CHECK_THROWS_WITH(parse({text}), Contains("--probe must be NAME=X,Y,Z"));
  CHECK_THROWS_WITH(parse({"a=0,0,0", "a=1,1,1"}), Contains("the name of an earlier one"));
  CHECK_THROWS_WITH(parse({"+a=0,0,0"}), Contains("nor start with"));
  CHECK_THROWS_WITH(es::Probes(runtime, mesh, {{"far", {2, 0, 0}}}),
                    Contains("\"far\" of") && Contains("runs_test.cpp") && Contains("outside"));
}

TEST_CASE_METHOD(Run, "a history goes on from a time, and refuses what is not its own", "[ranks]") {
  const auto resume = [&](const std::string& text) {
    es::History history{runtime, output / "h.csv", {"a"}};
    write("h.csv", text);
    history.resume(1);
    history.write(2, {0.5});
    return text_of("h.csv");
  };
  CHECK(resume("time,a\n0,nan\n1,2\n2,3\n3") == "time,a\n0,nan\n1,2\n2,0.5\n");
  CHECK(resume("\xEF\xBB\xBFtime,a\r\n1,2E-3\r\n\r\n") ==
        "\xEF\xBB\xBFtime,a\r\n1,2E-3\r\n2,0.5\n");
  CHECK(resume("tim") == "time,a\n2,0.5\n");
  CHECK_THROWS_WITH(resume("time,a\r0,1\r"), Contains("line ends"));
  CHECK_THROWS_WITH(resume("time,b\n0,1\n"), Contains("other columns"));
  CHECK_THROWS_WITH(resume("time,a\n7,1\n1,1\n"), Contains("line 3"));
  CHECK_THROWS_WITH(es::History(runtime, output / "h.csv", {"a"}).write(0, {1, 2}),
                    Contains("1 columns"));
  CHECK(text_of("h.csv") == "time,a\n7,1\n1,1\n");
  CHECK_THROWS_WITH(es::History(runtime, output / "h.csv" / "x", {}), Contains("cannot write"));
}

TEST_CASE_METHOD(Run, "a history writes only what can be read again", "[ranks]") {
  const std::string path = output / "h.csv";
  using Columns = std::vector<std::string>;
  for (const Columns& columns : {Columns{"a", "b", "a"}, Columns{"time"}})
    CHECK_THROWS_WITH(es::History(runtime, path, columns), Contains("an earlier one"));
  CHECK_THROWS_WITH(es::History(runtime, path, {"a "}), Contains("a space"));
  es::History history{runtime, path, {"a"}};
  history.write(1, {1});
  history.write(3, {3});
  for (const double time : {2.0, 3.0, 3 + 1e-14})
    CHECK_THROWS_WITH(history.write(time, {0}), Contains("must rise"));
  CHECK_THROWS_WITH(history.write(NAN, {0}), Contains("must be finite"));
  history.resume(1.5);
  CHECK_THROWS_WITH(history.write(1, {0}), Contains("must rise"));
  history.write(2, {2});
  CHECK(es::read_history(runtime, path, {"a"}).times == Times{1, 2});
}

TEST_CASE_METHOD(Run, "signals are caught only while some loop looks for them") {
  const auto handler = [] {
    struct sigaction action{};
    sigaction(SIGTERM, nullptr, &action);
    return action.sa_handler;
  };
  const auto earlier = handler();
  es::TimeLoop loop{runtime, {.end = 1, .checkpoint = folder / "a.h5"}};
  loop = es::TimeLoop{runtime, {.end = 1, .checkpoint = folder / "b.h5"}};
  CHECK((handler() != earlier));
  es::Tensor time{runtime, 0.0};
  loop.start(time);
  CHECK(loop.run([&](double until) { time = until; }));
  CHECK((handler() == earlier));
  CHECK_THROWS_WITH(es::TimeLoop(runtime, {.end = 1, .checkpoint_every = 1}),
                    Contains("needs a checkpoint file"));
}

TEST_CASE_METHOD(Run, "a run is measured from its start") {
  es::TimeLoop loop{runtime,
                    {.end = 1e9 + 20, .checkpoint = folder / "a.h5", .checkpoint_every = 8}};
  es::Tensor time{runtime, 1e9};
  loop.start(time);
  int outputs = 0, reports = 0;
  loop.every(1, [&](double) { ++outputs; });
  CHECK_THROWS_WITH(loop.every(1e-7, [](double) {}), Contains("over 10^8 outputs"));
  CHECK_THROWS_WITH(loop.every(0.01, [](double) {}), Contains("lost in the rounding"));
  loop.report([&] { return std::to_string(++reports); });
  loop.run([&](double until) { time = until; });
  CHECK(outputs == 21);
  CHECK(reports == 9);
}

TEST_CASE_METHOD(Run, "the largest value keeps a NaN") {
  const es::Set three{runtime, "three", 3};
  CHECK(std::isnan(largest(es::Tensor{three, es::array(Times{1, NAN, 2})})));
}

TEST_CASE_METHOD(Run, "outputs come at their times, or at the first step past them") {
  const auto outputs = [&](double dt, bool lands, double finish = 9) {
    es::TimeLoop loop{runtime, {.end = 1, .progress = false}};
    es::Tensor time{runtime, 0.0};
    Times times;
    CHECK(!loop.start(time));
    loop.every(0.4, [&](double now) { times.push_back(now); });
    const bool is_complete = loop.run([&](double until) {
      time = std::min(time.item() + dt, lands ? until : 9);
      if (time.item() > finish) loop.finish();
    });
    CHECK(is_complete);
    return times;
  };
  CHECK(outputs(0.3, true) == Times{0, 0.4, 0.8, 1});
  CHECK_THAT(outputs(0.1, false), Catch::Matchers::Approx(Times{0, 0.4, 0.8, 1}));
  CHECK_THAT(outputs(0.3, false), Catch::Matchers::Approx(Times{0, 0.6, 0.9, 1.2}));
  CHECK_THAT(outputs(0.1, false, 0.55), Catch::Matchers::Approx(Times{0, 0.4, 0.6}));
  CHECK_THROWS_WITH(outputs(0, true),
                    Contains("runs_test.cpp") && Contains("must move the time on"));
  CHECK_THROWS_WITH(outputs(NAN, true), Contains("nan"));
}

TEST_CASE_METHOD(Run, "a run that fails goes on from its checkpoint", "[ranks]") {
  const auto simulate = [&](double end, double failure) {
    es::TimeLoop loop{runtime,
                      {.end = end,
                       .checkpoint = output / "state.h5",
                       .checkpoint_every = 2,
                       .resume = true,
                       .progress = false}};
    es::Tensor time{runtime, 0.0}, x{runtime, 1.0};
    loop.checkpoint().keep("x", x);
    const bool is_resumed = loop.start(time);
    loop.history(output / "x.csv", {"x", "twice"}, 1, [&] { return std::vector{x, 2 * x}; });
    loop.run([&](double until) {
      if (until == failure) throw es::Error{"failed"};
      time = until;
      x *= 3;
    });
    return is_resumed;
  };
  CHECK_THROWS_WITH(simulate(4, 4), "failed");
  CHECK(simulate(4, -1));
  CHECK(text_of("x.csv") == "time,x,twice\n0,1,2\n1,3,6\n2,9,18\n3,27,54\n4,81,162\n");
  CHECK_THROWS_WITH(simulate(3, -1), Contains("past the end"));
}

TEST_CASE_METHOD(Run, "a step can take its length from its first stage") {
  const auto scheme = static_cast<es::RungeKutta>(GENERATE(range(0, 4)));
  int calls = 0;
  const auto rates = [&](const std::vector<es::Tensor>& q) {
    ++calls;
    return std::vector{-q[0] * q[0]};
  };
  es::Tensor x{runtime, 2.0}, y = x;
  const std::vector<es::Tensor> first = rates({x});
  es::advance(scheme, {x}, 0.5 / es::abs(first[0]), rates, first);
  CHECK(calls == static_cast<int>(scheme) + 1);
  es::advance(scheme, {y}, 0.125, rates);
  CHECK(x.item() == y.item());
  CHECK_THROWS_WITH(es::advance(scheme, {x}, 1, rates, {x, x}), Contains("2 rates"));
}

}  // namespace
