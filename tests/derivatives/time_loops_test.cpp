#include <map>

#include "runtime/derivatives/checkpointing.hpp"
#include "tests/derivatives/lattice.hpp"

using Catch::Matchers::Contains;

namespace {

/// Nonlinear diffusion with its own time step, and a misfit that adds up.
struct Diffusion {
  explicit Diffusion(es::Runtime& runtime)
      : grid{runtime, 5}, time{runtime, 0.0}, misfit{time}, steps{runtime, 0} {}

  void advance() {
    const Tensor dt = 0.05 / (1 + es::max(u * u));
    flux = k * grid.drop(where(u > 0, u * es::sqrt(u), u));
    u -= dt * grid.outflow(flux);
    misfit += dt * es::sum(u * u * grid.x);
    time += dt;
    steps += 1;
  }

  /// As a function of the conductances, which set the first state too.
  es::TensorFunction result_after(const std::function<void()>& loop) {
    return [this, loop](const Tensor& conductance) {
      k = conductance;
      u = wiggle(grid.points) + 0.1 * grid.into_left(k);
      time = misfit = 0;
      steps = 0;
      loop();
      return misfit + es::sum(flux * flux);
    };
  }

  Lattice grid;
  Tensor u = wiggle(grid.points), k = 2 + wiggle(grid.links), flux = k, time, misfit, steps;
  const Tensor first = k, direction = wiggle(grid.links, 1);
  es::Program step = es::compile([this] { advance(); });
};

/// The fewest steps that reversing so many takes, by trying every first checkpoint.
std::int64_t fewest_steps(std::int64_t steps, std::int64_t states) {
  static std::map<std::pair<std::int64_t, std::int64_t>, std::int64_t> known;
  if (steps == 1 || states == 1) return steps * (steps - 1) / 2;
  std::int64_t& fewest = known[{steps, states}];
  for (std::int64_t m = 1; m < steps && (m > 1 || fewest == 0); ++m) {
    const std::int64_t cost = m + fewest_steps(steps - m, states - 1) + fewest_steps(m, states);
    fewest = m == 1 ? cost : std::min(fewest, cost);
  }
  return fewest;
}

std::int64_t binomial_steps(std::int64_t steps, std::int64_t states) {
  if (steps == 1) return 0;
  const std::int64_t m = es::detail::steps_to_next_checkpoint(steps, states);
  return m + binomial_steps(steps - m, states - 1) + binomial_steps(m, states);
}

}  // namespace

TEST_CASE("the schedule for a known count takes the fewest steps") {
  for (const std::int64_t states : {1, 2, 3, 5, 100}) {
    for (std::int64_t steps = 1; steps < 40; ++steps) {
      REQUIRE(binomial_steps(steps, states) == fewest_steps(steps, states));
    }
  }
  REQUIRE(binomial_steps(1000, 30) == 2472);
}

TEST_CASE("the schedule for an unknown count keeps its budget, and is nearly as good") {
  for (const auto& [steps, states] : {std::pair{1000, 30}, {1000, 5}, {5000, 12}, {20, 30}}) {
    es::detail::OnlineCheckpoints online{states};
    std::vector<std::int64_t> kept{0};
    for (int step = 1; step < steps; ++step) {
      kept.push_back(step);
      if (const auto dropped = online.add()) kept.erase(kept.begin() + std::ptrdiff_t(dropped));
      REQUIRE(std::ssize(kept) <= states);
    }
    kept.push_back(steps);
    std::int64_t total = steps - 1;
    for (int i = 0; i + 1 < std::ssize(kept); ++i) {
      total += binomial_steps(kept[i + 1] - kept[i], states - i);
    }
    REQUIRE(total <= binomial_steps(steps, states) + steps);
  }
}

TEST_CASE("the gradient of a time loop has the same bits within any budget") {
  ON_EACH_BACKEND();
  Diffusion model{runtime};
  const auto plain = model.result_after([&] {
    for (int i = 0; i < 17; ++i) model.step();
  });
  const Tensor value = plain(model.first), last = model.u;
  const Tensor difference = central_difference(plain, model.first, model.direction);
  REQUIRE(relative_error(es::dot(es::grad(plain, model.first), model.direction), difference) <
          1e-7);

  std::string bits;
  for (const es::Budget budget : {es::Budget{1}, {2}, {4}, {100}, {.bytes = 700}}) {
    const auto counted = [&] { es::repeat(model.step, 17, budget); };
    const auto open_ended = [&] {
      const auto goes_on = [&] { return model.steps.item() < 17 && model.time.item() < 9; };
      REQUIRE(es::repeat_while(model.step, goes_on, budget) == 17);
    };
    for (const auto& f : {model.result_after(counted), model.result_after(open_ended)}) {
      const auto [result, gradient] = es::value_and_grad(f, model.first);
      if (bits.empty()) bits = show(gradient);
      REQUIRE(show(gradient) == bits);
      REQUIRE(relative_error(es::dot(gradient, model.direction), difference) < 1e-7);
      REQUIRE(show(result) == show(value));
      REQUIRE(show(model.u) == show(last));
    }
  }
}

TEST_CASE("the derivatives of a time loop have the same bits on any ranks", "[bits]") {
  require_same_bits([](es::Runtime& runtime) {
    Diffusion model{runtime};
    const auto f = model.result_after([&] { es::repeat(model.step, 9, {3}); });
    return es::grad(f, model.first) * es::jvp(f, model.first, model.direction).derivative;
  });
}

TEST_CASE("a time loop has tangents and Hessian products") {
  ON_INTERPRETER();
  Diffusion model{runtime};
  const auto f = model.result_after([&] { es::repeat(model.step, 7, {3}); });
  const Tensor &k = model.first, &v = model.direction;
  const auto gradient = [&](const Tensor& y) { return es::grad(f, y); };
  const auto slope = [&](const Tensor& y) { return es::jvp(f, y, v).derivative; };
  REQUIRE(relative_error(slope(k), es::dot(gradient(k), v)) < 1e-13);
  const Tensor product = es::jvp(gradient, k, v).derivative;
  REQUIRE(relative_error(product, central_difference(gradient, k, v)) < 1e-6);
  REQUIRE(relative_error(es::grad(slope, k), product) < 1e-12);
  REQUIRE(relative_error(es::vjp(gradient, k, v).derivative, product) < 1e-12);
}

TEST_CASE("the way back uses the values that the loop had, and tensors that are gone") {
  ON_EACH_BACKEND();
  const auto f = [&](const Tensor& x) {
    Tensor y = x, factor{runtime, 2.0};
    const es::Program step = es::compile([&] { y *= factor; });
    es::repeat(step, 3, {2});
    factor = 5;
    es::repeat(step, 0);
    step();
    factor = 0;
    return es::sum(y);
  };
  REQUIRE(show(es::grad(f, column(runtime, {1.0, 7.0}))) == "40 40");
}

TEST_CASE("a loop that cannot be made again is refused") {
  ON_INTERPRETER();
  Diffusion model{runtime};
  const auto meddling = model.result_after(
      [&] { es::repeat_while(model.step, [&] { return (model.steps += 1).item() < 9; }); });
  REQUIRE_THROWS_WITH(es::grad(meddling, model.first), Contains("changed a tensor that the step"));
  Tensor total{runtime, 0.0};
  const auto adding = model.result_after([&] {
    es::repeat_while(model.step, [&] { return (total += es::sum(model.u * model.u)).item() < 99; });
  });
  REQUIRE_THROWS_WITH(es::grad(adding, model.first), Contains("assigned what varies"));
  const auto tight = model.result_after([&] { es::repeat(model.step, 2, {.bytes = 100}); });
  REQUIRE_THROWS_WITH(es::grad(tight, model.first), Contains("one state, which takes 220"));
  REQUIRE_THROWS_WITH(es::repeat(model.step, -1), Contains(LINE_HERE + "cannot repeat"));
  REQUIRE_THROWS_WITH(es::repeat(model.step, 1, {0}), Contains("at least 1 state"));
}

TEST_CASE("a state that nothing uses may be NaN") {
  ON_INTERPRETER();
  const Tensor x = column(runtime, {-1.0, 4.0});
  Tensor u = x, unused = x;
  const es::Program step = es::compile([&] { unused += es::sqrt(u *= 2); });
  const auto f = [&](const Tensor& y) {
    u = y;
    es::repeat(step, 2);
    return es::sum(u);
  };
  REQUIRE(show(es::grad(f, x)) == "4 4");
}
