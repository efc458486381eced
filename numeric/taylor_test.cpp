#include <easier/numeric/minimise.hpp>

#include "support.hpp"

namespace easier {

double TaylorTest::order() const {
  double lowest = INFINITY;
  for (const double one : orders) lowest = std::isnan(one) ? one : std::min(lowest, one);
  return lowest;
}

std::string TaylorTest::table() const {
  std::string text = fmt::format("{:>10} {:>10} {:>6}\n", "step", "remainder", "order");
  for (std::size_t i = 0; i < steps.size(); ++i) {
    text += fmt::format("{:>10.3e} {:>10.3e}{}\n", steps[i], remainders[i],
                        i == 0 ? "" : fmt::format(" {:>6.2f}", orders[i - 1]));
  }
  return text;
}

TaylorTest taylor_test(const TensorFunction& f, const Tensor& x, const Operand& direction,
                       double first_step, int steps, Location where) {
  const detail::OnBehalfOf caller{where};
  detail::require_not_recording("taylor_test()", where);
  if (!(first_step > 0) || steps < 2) {
    detail::refuse(where, "a Taylor test needs a step above 0 and at least 2 steps, not {} and {}",
                   first_step, steps);
  }
  // f may assign to the tensor that x is.
  const Tensor start = x;  // NOLINT(performance-unnecessary-copy-initialization)
  Tensor along = start;
  along = direction;
  const auto [value, gradient] = value_and_grad(f, start, where);
  const double first = value.item(), slope = dot(gradient, along).item();
  TaylorTest test;
  for (int i = 0; i < steps; ++i) {
    const double step = test.steps.emplace_back(std::ldexp(first_step, -i));
    const double remainder = std::abs(f(start + step * along).item() - first - step * slope);
    const double noise =
        16 * detail::epsilon(value.dtype()) * (std::abs(first) + std::abs(step * slope));
    if (i > 0) {
      test.orders.push_back(remainder < noise ? INFINITY
                                              : std::log2(test.remainders.back() / remainder));
    }
    test.remainders.push_back(remainder);
  }
  return test;
}

}  // namespace easier
