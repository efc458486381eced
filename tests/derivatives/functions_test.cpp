#include "tests/derivatives/lattice.hpp"

using Catch::Matchers::Contains;

namespace {

/// The slope of an elementwise function, which both directions must agree on.
std::string slopes(const es::TensorFunction& f, const Tensor& x) {
  std::string forward = show(es::jvp(f, x, 1).derivative + 0);
  REQUIRE(show(es::vjp(f, x, 1).derivative + 0) == forward);
  return forward;
}

Tensor hessian_product(const es::TensorFunction& f, const Tensor& x, const Tensor& v) {
  return es::jvp([&](const Tensor& y) { return es::grad(f, y); }, x, v).derivative;
}

Tensor grad(const Lattice& grid, const Tensor& u) { return grid.right(u) - grid.left(u); }

}  // namespace

TEST_CASE("a gradient passes through maps and sums, inside compile() or outside") {
  ON_EACH_BACKEND();
  const Lattice grid{runtime, 7};
  Tensor u = wiggle(grid.points), inside;
  const auto energy = [&](const auto& v) { return es::sum(es::pow(grid.drop(v), 2)) / 2; };
  const es::Program program = es::compile([&] { inside = es::grad(energy, u); });
  for (int call = 0; call < 2; ++call) {
    u *= 3;
    program();
    const auto [value, outside] = es::value_and_grad(energy, u);
    REQUIRE(show(value) == show(energy(u)));
    REQUIRE(show(inside) == show(outside));
    REQUIRE(relative_error(outside, grid.outflow(grid.drop(u))) < 1e-15);
  }
}

TEST_CASE("a function may have several arguments, and replicated ones") {
  ON_EACH_BACKEND();
  const Tensor x = column(runtime, {1.0, 2.0, 3.0}), a{runtime, es::array(std::vector{2.0F, 5.0F})};
  const auto f = [](const std::vector<Tensor>& v) { return es::sum(v[1][0] * v[0] * v[0]); };
  const std::vector<Tensor> gradients = es::grad(f, {x, a});
  REQUIRE(show(gradients[0]) == "4 8 12");
  REQUIRE(show(gradients[1]) == "14 0");
  REQUIRE(gradients[1].dtype() == DType::float32);
  const auto both = [](const std::vector<Tensor>& v) { return std::vector{v[0] * v[1][1], v[0]}; };
  REQUIRE(show(es::jvp(both, {x, a}, {x, a}).derivative[0]) == "10 20 30");
  REQUIRE(show(es::vjp(both, {x, a}, {x, x}).derivative[0]) == "6 12 18");
}

TEST_CASE("only the argument varies, and what the function assigns stays") {
  ON_INTERPRETER();
  const Tensor x = column(runtime, {1.0, 2.0});
  Tensor calls{runtime, 0}, kept = x;
  const auto f = [&](const Tensor& y) {
    calls += 1;
    kept = 3 * y;
    return es::sum(kept * x);
  };
  REQUIRE(show(es::grad(f, x)) == "3 6");
  REQUIRE(show(calls) == "1");
  REQUIRE(show(kept) == "3 6");
  REQUIRE(show(es::grad([&](const Tensor&) { return es::sum(x); }, x)) == "0 0");
  REQUIRE(show(es::jvp([](const Tensor& y) { return es::floor(y); }, x, 1).derivative) == "0 0");
}

TEST_CASE("the branch that is not taken contributes zero, even if it is NaN") {
  ON_EACH_BACKEND();
  const Tensor x = column(runtime, {-1.0, 0.0, 4.0});
  REQUIRE(slopes([](const Tensor& y) { return where(y > 0, y * es::sqrt(y) + 4 / y, 0); }, x) ==
          "0 0 2.75");
  // The NaN is made on another set, and before the choice.
  const es::Set pairs{runtime, "pairs", 3};
  const es::Selector from{pairs, x.set(), es::array(std::vector{2, 1, 0})};
  const auto f = [&](const Tensor& y) {
    return es::sum(where(from(y) > 0, from(es::log(y) * es::log(y)), 1));
  };
  const std::vector<double> gradient = es::grad(f, x).collect();
  REQUIRE(gradient[0] == 0);
  REQUIRE(gradient[1] == 0);
  REQUIRE(gradient[2] == Approx(std::log(4) / 2));
  REQUIRE(show(es::all(es::isfinite(hessian_product(f, x, x + 2)))) == "1");
  // A NaN in the branch that is taken shows.
  REQUIRE(slopes([](const Tensor& y) { return where(y < 1, es::sqrt(y), y); }, x) == "nan 0 1");

  const auto safe_inverse = [](const Tensor& y) {
    const Tensor m = es::stack({es::stack({y, 0}), es::stack({0, y})});
    return where(y != 0, es::inverse(m)[{0, 0}] + es::solve(m, es::stack({1.0, 1.0}))[1], 0);
  };
  REQUIRE(slopes(safe_inverse, x) == "-2 0 -0.125");
}

TEST_CASE("kinks have the stated slopes") {
  ON_EACH_BACKEND();
  const Tensor x = column(runtime, {-1.0, 0.0, 1.0, 1.0});
  REQUIRE(slopes([](const Tensor& y) { return es::abs(y); }, x) == "-1 0 1 1");
  REQUIRE(slopes([](const Tensor& y) { return es::sign(y); }, x) == "0 0 0 0");
  REQUIRE(slopes([](const Tensor& y) { return es::max(y, 0); }, x) == "0 0.5 1 1");
  REQUIRE(slopes([](const Tensor& y) { return es::min(y, y); }, x) == "1 1 1 1");
  REQUIRE(slopes([](const Tensor& y) { return es::sqrt(y * y); }, x) == "-1 0 1 1");
  const Tensor zero{runtime, 0.0};
  REQUIRE(slopes([](const Tensor& y) { return es::cbrt(y) + es::atan2(y, y); }, zero) == "0");
  REQUIRE(slopes([](const Tensor& y) { return es::pow(y, 0.5) + es::pow(y, 0); }, zero) == "0");
  REQUIRE(slopes([](const Tensor& y) { return es::pow(y, 1) + es::pow(0, y + 1); }, zero) == "1");
  REQUIRE(show(es::grad([](const Tensor& y) { return es::max(y); }, x)) == "0 0 0.5 0.5");
  REQUIRE(show(es::grad([](const Tensor& y) { return es::norm(y); }, 0 * x) + 0) == "0 0 0 0");
  REQUIRE(show(es::grad([](const Tensor& y) { return es::prod(y); }, x) + 0) == "0 -1 0 0");
}

TEST_CASE("a singular matrix has the derivative of its determinant") {
  ON_INTERPRETER();
  const Tensor m{runtime, es::array(std::vector{1.0, 2.0, 3.0, 2.0, 4.0, 6.0, 0.0, 1.0, 0.0}, {3})};
  REQUIRE(show(es::grad([](const Tensor& a) { return es::det(a); }, m) + 0) ==
          "-6 0 2 3 0 -1 0 0 0");
}

TEST_CASE("derivatives nest in any order") {
  ON_EACH_BACKEND();
  const Lattice grid{runtime, 4};
  const Tensor u = wiggle(grid.points), v = wiggle(grid.points, 1);
  const auto f = [&](const Tensor& y) {
    const Tensor d = grid.drop(y);
    return es::sum(where(d > 0, d * d * d, d * d) / (2 + grid.left(y)));
  };
  const auto gradient = [&](const Tensor& y) { return es::grad(f, y); };
  const auto slope = [&](const Tensor& y) { return es::jvp(f, y, v).derivative; };
  const Tensor product = hessian_product(f, u, v);
  REQUIRE(relative_error(product, central_difference(gradient, u, v)) < 1e-8);
  REQUIRE(relative_error(es::vjp(gradient, u, v).derivative, product) < 1e-14);
  REQUIRE(relative_error(es::grad(slope, u), product) < 1e-14);

  // The inner derivative must not see the outer variable as its own.
  const auto outer = [](const Tensor& x) {
    return x * es::grad([&](const Tensor& y) { return x + y; }, x);
  };
  REQUIRE(show(es::grad(outer, Tensor{runtime, 1.0})) == "1");
}

TEST_CASE("a Hessian is right where the gradient's terms vanish") {
  ON_INTERPRETER();
  const Tensor x = column(runtime, {2.0, 0.0, 3.0}), ones = es::ones_like(x);
  const auto misfit = [&](const Tensor& y) {
    const Tensor error = where(y >= 0, y * y, 0) - x * x;
    return es::sum(error * error);
  };
  REQUIRE(show(hessian_product(misfit, x, ones) + 0) == "32 0 72");
  REQUIRE(show(hessian_product([](const Tensor& y) { return es::prod(y); }, x, ones)) == "3 5 2");
}

TEST_CASE("a gradient can be stopped, or follow the user's rule, also in a compiled program") {
  ON_EACH_BACKEND();
  const Tensor x = column(runtime, {1.0, 2.0});
  const auto twice = [](const Tensor& y, const Tensor& seed) { return 2 * y * seed; };
  const auto rule = GENERATE_COPY(es::DerivativeRule<Tensor>{.jvp = twice},
                                  es::DerivativeRule<Tensor>{.vjp = twice});
  const auto f = [&](const Tensor& y) {
    const auto rounded = [](const Tensor& z) { return es::floor(z); };
    return es::stop_gradient(y) * y + es::with_derivative(rounded, y, rule);
  };
  REQUIRE(show(es::jvp(f, x, 1).value) == "2 6");
  REQUIRE(slopes(f, x) == "3 6");

  Tensor state = x;
  const es::Program step = es::compile([&] { state = f(state); });
  const auto through_program = [&](const Tensor& y) {
    state = y;
    step();
    return state;
  };
  REQUIRE(slopes(through_program, x) == "3 6");
  Tensor inlined;
  es::compile([&] { inlined = es::vjp(through_program, x, 1).derivative; })();
  REQUIRE(show(inlined) == "3 6");
}

TEST_CASE("outside compile(), a rule may work on the host, and a function may branch") {
  ON_INTERPRETER();
  const auto on_host = [&](const Tensor& y) { return Tensor{runtime, std::erf(y.item())}; };
  const auto slope = [](const Tensor& y, const Tensor& seed) {
    return 2 / std::sqrt(M_PI) * std::exp(-y.item() * y.item()) * seed;
  };
  const auto f = [&](const Tensor& y) {
    Tensor z = y;
    while ((z > 1).item<bool>()) z /= 2;
    return es::with_derivative(on_host, z, {.vjp = slope});
  };
  REQUIRE(es::grad(f, Tensor{runtime, 3.0}).item() ==
          Approx(std::exp(-0.5625) / std::sqrt(M_PI) / 2));
}

TEST_CASE("a long function outside compile() is differentiated in pieces") {
  ON_EACH_BACKEND();
  const Lattice grid{runtime, 4};
  const Tensor u = wiggle(grid.points), v = wiggle(grid.points, 2);
  const auto f = [&](const Tensor& k) {
    Tensor y = u;
    for (int i = 0; i < 40; ++i) y -= 0.05 * (2 + k) * grid.outflow(grid.drop(y * y * y));
    return es::dot(y, y);
  };
  const double slope = es::jvp(f, u, v).derivative.item();
  REQUIRE(es::dot(es::grad(f, u), v).item() == Approx(slope).epsilon(1e-12));
  REQUIRE(central_difference(f, u, v).item() == Approx(slope).epsilon(1e-7));
}

TEST_CASE("a gradient moves no set") {
  es::Runtime runtime{MPI_COMM_WORLD, {.backend = compiled_backend()}};
  const Lattice grid{runtime, 12};
  const es::Selector far{grid.links, grid.points, (es::element_index(grid.links) * 37) % 144};
  const auto f = [&](const Tensor& y) { return es::sum(far(y) * grid.drop(y)); };
  const Tensor u = wiggle(grid.points);
  REQUIRE(std::isfinite(f(u).item()));
  const auto owners = [&] { return show(owner_rank(grid.points)) + show(owner_rank(grid.links)); };
  const std::string before = owners();
  REQUIRE(es::dot(es::grad(f, u), u).item() == Approx(2 * f(u).item()));
  REQUIRE(owners() == before);
}

TEST_CASE("what has no derivative is refused at the user's line") {
  ON_INTERPRETER();
  const Tensor x = column(runtime, {1.0, 2.0}), other{es::Set{runtime, "others", 2}, 1.0};
  const auto total = [](const Tensor& y) { return es::sum(y); };
  const auto count = [](const Tensor& y) { return es::sum(y > 0); };
  const auto same = [](const Tensor& y) { return y; };
  const Tensor whole = es::cast(x, DType::int32);
  REQUIRE_THROWS_WITH(es::grad(total, whole), Contains(LINE_HERE + "the argument is a tensor"));
  REQUIRE_THROWS_WITH(es::grad(count, x), Contains(LINE_HERE) && Contains("of type int64"));
  REQUIRE_THROWS_WITH(es::grad(same, x), Contains(LINE_HERE) && Contains("sum() it"));
  REQUIRE_THROWS_WITH(es::jvp(same, x, other), Contains(LINE_HERE + "the tangent is a tensor on"));

  const auto [leaks, line] =
      std::pair{[](const Tensor& y) { return y * sum(y).item(); }, LINE_HERE};
  REQUIRE_THROWS_WITH(es::jvp(leaks, x, 1), Contains(line + "item() would lose the derivative"));
  const auto captures = [&](const Tensor& y) {
    const auto f = [&](const Tensor& z) { return z * y; };
    return es::with_derivative(f, y, {.jvp = [](auto&, auto& v) { return v; }});
  };
  REQUIRE_THROWS_WITH(es::jvp(captures, x, 1), Contains("pass the tensor as an argument"));
  const auto misshapen = [&](const Tensor& y) {
    return es::with_derivative(same, y, {.vjp = [](auto&, auto& v) { return es::sum(v); }});
  };
  REQUIRE_THROWS_WITH(es::vjp(misshapen, x, 1), Contains("this rule's vjp must return"));
  // An exception leaves no tape open.
  REQUIRE(es::sum(x).item() == 3);
}

TEST_CASE("an index that is out of range in a derivative names the line that used it") {
  ON_EACH_BACKEND();
  const Tensor table{runtime, es::array(std::vector{1.0, 2.0})}, at = column<int>(runtime, {0, 5});
  const auto [f, line] = std::pair{[&](const Tensor& t) { return es::sum(t[at]); }, LINE_HERE};
  REQUIRE_THROWS_WITH(es::grad(f, table).collect(), Contains(line) && Contains("out of range"));
}

TEST_CASE("a rule is held to its arguments in a compiled program too, and respects holes") {
  ON_INTERPRETER();
  const Tensor x = column(runtime, {-1.0, 4.0});
  Tensor u = x, q = x;
  const auto times_q = [&](const Tensor& y) { return y * q; };
  const auto root = [](const Tensor& y) { return es::sqrt(y); };
  const auto slope = [](const Tensor& y, const Tensor& v) { return v / (2 * es::sqrt(y)); };
  const es::Program step = es::compile([&] { u = es::with_derivative(times_q, u, {slope}); });
  const auto f = [&](const Tensor& y) {
    q = y;
    step();
    return es::sum(u);
  };
  REQUIRE_THROWS_WITH(es::grad(f, x), Contains("pass the tensor as an argument"));
  const auto guarded = [&](const Tensor& y) {
    return where(y > 0, with_derivative(root, y, {slope}), 0);
  };
  REQUIRE(slopes(guarded, x) == "0 0.25");
}

TEST_CASE("the way back keeps its maps, and a long chain of rules is freed") {
  ON_INTERPRETER();
  const Tensor x = column(runtime, {1.0, 2.0});
  const auto f = [&](const Tensor& y) {
    const Tensor turned = es::Selector{x.set(), x.set(), es::array(std::vector{1, 1})}(y);
    Tensor kept = x;
    kept = turned;
    REQUIRE(es::all(kept > 0).item<bool>());
    return es::dot(kept, kept);
  };
  REQUIRE(show(es::grad(f, x)) == "0 8");

  Tensor last = x;
  es::compile([&] {
    Tensor u = x;
    for (int i = 0; i < 100000; ++i) u = es::stop_gradient(u);
    last = 2 * x;
  })();
  REQUIRE(show(last) == "2 4");
}

TEST_CASE("a user's own grad() is still the one that is called") {
  ON_INTERPRETER();
  Lattice grid{runtime, 2};
  REQUIRE(show(grad(grid, grid.x)) == "1 0 1 0");
}
