// The derivatives of the tutorial's time step. A product advances the state too, and its result is
// the seed of the next.
#include "ours.hpp"

#include "shallow_water/input.hpp"

namespace bench {

es::Tensor time_derivatives(es::Runtime& runtime, const Settings& settings) {
  auto problem = shallow_water::read_problem(runtime, settings.input + "/mesh.hdf5",
                                             settings.input + "/fields.hdf5");
  const es::Tensor first = problem.q;
  es::Tensor& q = problem.q;
  const es::Program step = shallow_water::runge_kutta(
      [&](const es::Tensor& y) { return rate_of_change(problem.mesh, y); }, q, settings.dt);
  const auto after = [&](std::int64_t steps) {
    return [&, steps](const es::Tensor& y) {
      q = y;
      es::repeat(step, steps, {.states = 30});
      return q;
    };
  };

  es::Tensor derivative = first;
  if (settings.name == "tub-gradient") {
    const auto energy = [&](const es::Tensor& y) {
      const es::Tensor last = after(settings.size)(y);
      return es::dot(last, last) / 2;
    };
    repeat_in_turns([&] {
      derivative = es::grad(energy, first);
      es::max(derivative).collect();
    });
    return derivative;
  }
  take_turns(runtime, es::compile([&] {
               const es::Tensor start = q;
               derivative = (settings.name == "tub-jvp" ? es::jvp(after(1), start, derivative)
                                                        : es::vjp(after(1), start, derivative))
                                .derivative;
             }));
  return derivative;
}

}  // namespace bench
