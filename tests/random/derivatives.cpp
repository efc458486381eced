#include "tests/random/derivatives.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <stdexcept>

namespace fuzz {
namespace {

using Tensors = std::vector<es::Tensor>;
using Numbers = std::vector<double>;

DerivativeTally tally;

Tensors tensors_named(World& world, const std::vector<Name>& names) {
  Tensors tensors;
  for (const Name& name : names) tensors.push_back(world.tensors(name.id));
  return tensors;
}

Numbers numbers_of(const Tensors& tensors) {
  Numbers all;
  for (const es::Tensor& x : tensors) std::ranges::copy(x.collect(), std::back_inserter(all));
  return all;
}

/// It leaves all tensors as they were.
es::CoupledFunction function_of(const DerivativeTask& task, World& world) {
  return [&](const Tensors& x) {
    const Tensors before = tensors_named(world, task.variables);
    auto argument = x.begin();
    for (const Name& name : task.variables) {
      if (name.type.is_float()) world.tensors(name.id) = *argument++;
    }
    switch (task.how) {
      case Differentiated::compiled: world.programs(task.program)(); break;
      case Differentiated::repeated: es::repeat(world.programs(task.program), 3, {2}); break;
      case Differentiated::directly: run_block(task.body, world); break;
    }
    Tensors y;
    for (std::size_t i = 0; i < before.size(); ++i) {
      es::Tensor& variable = world.tensors(task.variables[i].id);
      if (task.variables[i].type.is_float()) y.push_back(variable);
      variable = before[i];
    }
    return y;
  };
}

void check_transposes(const Numbers& v, const Numbers& jv, const Numbers& w, const Numbers& wj,
                      double tolerance) {
  double forward = 0, backward = 0, size = 0;
  for (std::size_t i = 0; i < v.size(); ++i) {
    forward += w[i] * jv[i];
    backward += v[i] * wj[i];
    size += std::abs(w[i] * jv[i]) + std::abs(v[i] * wj[i]);
  }
  if (!std::isfinite(size)) return;
  ++tally.dot_products;
  if (std::abs(forward - backward) <= tolerance * (size + 1)) return;
  throw std::runtime_error(
      fmt::format("w . jvp(v) is {}, but vjp(w) . v is {}", forward, backward));
}

void check_differences(const es::CoupledFunction& f, const Tensors& x, const Tensors& v,
                       const Numbers& jv) {
  constexpr double kStep = 1e-6;
  std::array<Numbers, 5> y;
  for (int k = 0; k < 5; ++k) {
    Tensors moved;
    for (std::size_t i = 0; i < x.size(); ++i) moved.push_back(x[i] + (k - 2) * kStep * v[i]);
    y[k] = numbers_of(f(moved));
  }
  for (std::size_t i = 0; i < jv.size(); ++i) {
    const double slope = (y[3][i] - y[1][i]) / (2 * kStep);
    const double tolerance = 1e-4 * (std::abs(slope) + std::abs(y[2][i]) + 1);
    bool is_smooth = std::isfinite(tolerance) && std::isfinite(jv[i]);
    for (int k = 0; k < 4; ++k) {
      is_smooth &= std::abs((y[k + 1][i] - y[k][i]) / kStep - slope) < tolerance / 10;
    }
    if (!is_smooth) continue;
    ++tally.differences;
    if (std::abs(jv[i] - slope) <= tolerance) continue;
    throw std::runtime_error(
        fmt::format("number {} of the jvp is {}, but differences give {}", i, jv[i], slope));
  }
}

}  // namespace

Statement differentiate(DerivativeTask task) {
  constexpr std::array kWays{"p{}() inside compile()", "repeat(p{}, 3)", "the statements of p{}"};
  const std::string what =
      fmt::format(fmt::runtime(kWays[static_cast<int>(task.how)]), task.program);
  return {
      "jvp and vjp of " + what, {}, [task = std::move(task)](const Arguments& arguments) {
        World& world = arguments.world;
        std::vector<Name> floats = task.variables;
        std::erase_if(floats, [](const Name& name) { return !name.type.is_float(); });
        const es::CoupledFunction f = function_of(task, world);
        const Tensors x = tensors_named(world, floats);
        const Tensors v = tensors_named(world, task.tangents);
        const Tensors w = tensors_named(world, task.cotangents);
        Tensors jv = v, wj = w;
        const auto derive = [&] {
          std::ranges::copy(es::jvp(f, x, v).derivative, jv.begin());
          std::ranges::copy(es::vjp(f, x, w).derivative, wj.begin());
        };
        task.how == Differentiated::compiled ? es::compile(derive)() : derive();
        const Numbers forward = numbers_of(jv), backward = numbers_of(wj);
        world.observations.push_back({"jvp", forward});
        world.observations.push_back({"vjp", backward});
        if (world.runtime.backend() != "none") return;

        const bool is_rough =
            listing(task.body).find("float32") != std::string::npos ||
            std::ranges::any_of(floats, [](auto& it) { return it.type.dtype == DType::float32; });
        check_transposes(numbers_of(v), forward, numbers_of(w), backward, is_rough ? 1e-3 : 1e-9);
        if (!is_rough) check_differences(f, x, v, forward);
      }};
}

const DerivativeTally& derivative_tally() { return tally; }

}  // namespace fuzz
