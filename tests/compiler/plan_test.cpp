#include "tests/support/catch.hpp"

#include <sstream>

#include "backends/cpu/cpu_target.hpp"
#include "codegen/phases.hpp"
#include "codegen/plan.hpp"
#include "codegen/routine.hpp"
#include "tests/compiler/graphs.hpp"

namespace {

using namespace easier::codegen;
using namespace easier::graph;
using Catch::Matchers::Contains;

/// The plan in which the one output replaces input 0.
Plan plan_of(Sketch s, NodeId output, bool is_for_cpu = false) {
  s.graph.outputs = {output};
  const bool is_same_type = s.graph[output].type == s.inputs[0];
  return make_plan(s.graph, {s.inputs,
                             {is_same_type ? std::optional{0} : std::nullopt},
                             true,
                             [](const ViewKey&) { return 3; },
                             is_for_cpu});
}

std::vector<const Launch*> launches(const Plan& plan) {
  std::vector<const Launch*> all;
  for (const Stage& stage : plan.stages) {
    for (const Launch& launch : stage.launches) all.push_back(&launch);
  }
  return all;
}

struct Diffusion : Sketch {
  NodeId u = input({kCells});
  NodeId k = input({kFaces});

  NodeId flux(NodeId x) {
    return apply(Function::mul, {k, apply(Function::sub, {select(kLeft, x), select(kRight, x)})});
  }
  NodeId step(NodeId x) { return apply(Function::add, {x, reduce(kRight, flux(x))}); }
};

TEST_CASE("gather, arithmetic, reduction and update are one kernel, which swaps its buffer") {
  Diffusion s;
  const NodeId next = s.step(s.u);
  const Plan plan = plan_of(s, next);
  CHECK(to_text(plan, false) ==
        "exchange halo of cells: %0@b0\n"
        "kernel on cells, writes %7@b2\n"
        "swap b2 and b0\n");
  // The selector on the reducer's own map costs nothing, and k is read in the view's order.
  const Launch& launch = *launches(plan)[0];
  CHECK(std::ranges::count(launch.kernel.instructions, Code::gather, &Instruction::code) == 1);
  CHECK(launch.copied_reads.size() == 1);
}

TEST_CASE("a chain of steps reuses two buffers, and compiles to one kernel") {
  Diffusion s;
  NodeId x = s.u;
  for (int i = 0; i < 200; ++i) x = s.step(x);
  const Plan plan = plan_of(s, x);
  REQUIRE(launches(plan).size() == 200);
  CHECK(plan.slots.size() == s.inputs.size() + 2);
  CHECK(plan.slot_of[plan.graph.outputs[0]] == plan.homes[0]);
  CHECK(to_text(launches(plan)[0]->kernel) == to_text(launches(plan)[199]->kernel));
}

TEST_CASE("faces stored once share a loop while the flux is cheap, and store it when it is not") {
  Diffusion s;
  NodeId f = s.flux(s.u);
  const bool is_expensive = GENERATE(false, true);
  if (is_expensive) f = s.apply(Function::exp, {s.apply(Function::sin, {f})});
  const NodeId net = s.apply(Function::sub, {s.reduce(kLeft, f), s.reduce(kRight, f)});
  const Plan plan = plan_of(s, net);
  CHECK(launches(plan).size() == (is_expensive ? 2 : 1));
  CHECK(launches(plan).back()->kernel.loops.size() == 1);
}

TEST_CASE("of a costly value and the cheap ones made from it, only the first is stored") {
  Diffusion s;
  const NodeId costly = s.apply(Function::exp, {s.apply(Function::sin, {s.flux(s.u)})});
  const NodeId twice = s.apply(Function::add, {costly, costly});
  const NodeId square = s.apply(Function::mul, {costly, costly});
  const NodeId net = s.apply(Function::sub, {s.reduce(kLeft, twice), s.reduce(kRight, square)});
  const Plan plan = plan_of(s, net);
  REQUIRE(launches(plan).size() == 2);
  REQUIRE(launches(plan)[0]->writes.size() == 1);
  CHECK(plan.graph[launches(plan)[0]->writes[0]].function == Function::exp);
}

TEST_CASE("temporaries that are gathered together share a buffer where gathers go by lane") {
  Diffusion s;
  const NodeId a = s.step(s.u), b = s.reduce(kRight, s.k);
  const NodeId next =
      s.reduce(kRight, s.apply(Function::mul, {s.select(kLeft, a), s.select(kLeft, b)}));
  const Plan plain = plan_of(s, next), packed = plan_of(s, next, true);
  CHECK(plain.packed.empty());
  CHECK(packed.packed.size() == 2);
  CHECK(packed.slots.size() == plain.slots.size() - 1);
}

TEST_CASE("a stored flux is recycled, and only the first kernel to touch an array prefetches it") {
  Diffusion s;
  const NodeId f = s.apply(Function::exp, {s.apply(Function::sin, {s.flux(s.u)})});
  const NodeId net = s.apply(Function::sub, {s.reduce(kLeft, f), s.reduce(kRight, f)});
  const Plan plan = plan_of(s, s.apply(Function::add, {s.u, net}), true);
  const Launch &on_faces = *launches(plan)[0], &on_cells = *launches(plan)[1];
  CHECK(plan.recycled.size() == 1);
  CHECK(plan.recycled.contains(on_faces.writes[0]));
  const auto is_cold = [](const Launch& launch, NodeId id) {
    const auto argument = std::ranges::find(launch.arguments, Argument{Argument::Kind::value, id});
    REQUIRE(argument != launch.arguments.end());
    return launch.kernel.cold.contains(argument - launch.arguments.begin());
  };
  CHECK(is_cold(on_faces, s.u));
  CHECK_FALSE(is_cold(on_cells, s.u));
  CHECK_FALSE(is_cold(on_faces, on_faces.writes[0]));
}

TEST_CASE("values that share a table are not recycled, however many chains they lie in") {
  Diffusion s;
  NodeId x = s.u;
  for (int i = 0; i < 6; ++i) {
    const NodeId next = s.step(s.apply(Function::exp, {x}));
    x = s.apply(Function::div, {next, s.graph.add({Op::strided, {kCells}, {s.sum(next)}})});
  }
  const Plan plan = plan_of(s, x, true);
  CHECK(plan.chains.size() > 6);
  CHECK(plan.recycled.empty());
}

TEST_CASE("many swaps of one pair do not slow the compiler down") {
  Diffusion s;
  NodeId a = s.u, b = s.step(s.u);
  for (int i = 0; i < 60; ++i) {
    const NodeId swaps = s.graph.add(
        {Op::apply, {kCells, {}, DType::boolean}, {s.u, s.constant(kCells, i)}, 0, Function::lt});
    const auto choose = [&](NodeId x, NodeId y) {
      return s.graph.add({Op::apply, {kCells}, {swaps, x, y}, 0, Function::where});
    };
    std::tie(a, b) = std::pair{choose(a, b), choose(b, a)};
  }
  const Plan plan = plan_of(s, s.apply(Function::sub, {a, b}));
  CHECK(launches(plan)[0]->kernel.body.size() < 200);
}

TEST_CASE("the extremum over both sides of a face is one fold, but the sum is two") {
  Diffusion s;
  const Function function = GENERATE(Function::max, Function::add);
  const NodeId f = s.flux(s.u);
  const auto into = [&](MapId map) {
    return s.graph.add({Op::reduce, {kCells}, {f}, map, function});
  };
  const NodeId left = into(kLeft);
  const Plan plan = plan_of(s, s.apply(function, {left, into(kRight)}));
  CHECK(launches(plan)[0]->kernel.loops.at(0).folds.size() == (function == Function::max ? 1 : 2));
}

TEST_CASE("a chain of roots is cut into phases at narrow places, and a short one is not") {
  Diffusion s;
  const int roots = GENERATE(1, 8);
  NodeId x = s.u;
  for (int i = 0; i < roots; ++i) {
    x = s.apply(Function::sqrt, {s.apply(Function::add, {s.apply(Function::mul, {x, x}), s.u})});
  }
  const Plan plan = plan_of(s, x);
  const std::vector<Phase> phases = cut_into_phases(launches(plan)[0]->kernel);
  CHECK(phases.size() == (roots == 1 ? 1 : 4));
  for (std::size_t i = 1; i < phases.size(); ++i) {
    CHECK(phases[i].taken.size() == 1);
    CHECK(phases[i].taken == phases[i - 1].left);
  }
}

TEST_CASE("a reducer that reads its own cell's result stays in that kernel") {
  Diffusion s;
  const NodeId gradient = s.reduce(kRight, s.flux(s.u));
  const NodeId limited =
      s.reduce(kRight, s.apply(Function::mul, {s.k, s.select(kRight, gradient)}));
  const Plan plan = plan_of(s, limited);
  REQUIRE(launches(plan).size() == 1);
  CHECK(launches(plan)[0]->kernel.loops.size() == 2);
  CHECK(launches(plan)[0]->writes.size() == 1);
}

TEST_CASE("a reducer that only a later kernel wants runs there") {
  Diffusion s;
  const NodeId next = s.step(s.u);
  const NodeId own = s.reduce(kRight, s.select(kRight, next));
  const NodeId sum = s.apply(Function::add, {own, s.step(next)});
  const Plan plan = plan_of(s, sum);
  REQUIRE(launches(plan).size() == 2);
  CHECK(launches(plan)[0]->writes.size() == 1);
}

TEST_CASE("a global sum's terms never reach memory") {
  Diffusion s;
  const NodeId total = s.sum(s.apply(Function::mul, {s.u, s.step(s.u)}));
  const Plan plan = plan_of(s, total);
  REQUIRE(launches(plan).size() == 1);
  CHECK(launches(plan)[0]->writes.empty());
}

TEST_CASE("arithmetic on a total waits until the kernels that do not need it have run") {
  Diffusion s;
  const NodeId first = s.step(s.u), total = s.sum(first);
  s.graph.outputs = {s.step(first), s.apply(Function::mul, {total, total})};
  const Plan plan =
      make_plan(s.graph, {s.inputs, {0, std::nullopt}, true, [](auto&) { return 3; }});
  std::vector<SetId> rows;
  for (const Launch* launch : launches(plan)) rows.push_back(launch->domain.rows);
  CHECK(rows == std::vector{kCells, kCells, kReplicated});
}

TEST_CASE("kernels use the processor's whole vector width, and contract nothing") {
  Diffusion s;
  const NodeId next = s.apply(Function::add, {s.u, s.apply(Function::mul, {s.u, s.step(s.u)})});
  const Plan plan = plan_of(s, next);
  const auto [family, processor, registers] =
      GENERATE(table<std::string, std::string, std::string>({{"x86_64", "x86-64", "%xmm"},
                                                             {"x86_64", "znver1", "%ymm"},
                                                             {"x86_64", "skylake-avx512", "%zmm"},
                                                             {"aarch64", "neoverse-n1", ".2d"}}));
  const auto target = easier::backends::make_cpu_target({family + "-linux-gnu", processor, ""});
  Listing listing;
  compile(*target, std::vector<Routine>{&launches(plan)[0]->kernel}, std::vector<std::string>{"k"},
          nullptr, &listing);
  int products = 0;
  std::istringstream assembly{listing.assembly};
  for (std::string line; std::getline(assembly, line);) {
    if (!Contains("mulpd").match(line) && !Contains("mulsd").match(line) &&
        !Contains("fmul").match(line))
      continue;
    CHECK_THAT(line, Contains(registers) && !Contains("mulsd"));
    ++products;
  }
  CHECK(products > 0);
  CHECK_THAT(listing.assembly, !Contains("fmadd") && !Contains("fmla"));
}

}  // namespace
