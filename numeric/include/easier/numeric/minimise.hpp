// Checking a gradient, and using it. Both call a function outside compile(), so it may run
// programs, time loops and solvers.
#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <string>
#include <vector>

#include <easier/derivatives.hpp>

namespace easier {

struct TaylorTest {
  /// Each is half of the one before.
  std::vector<double> steps;
  /// |f(x + step * direction) - f(x) - step * dot(gradient, direction)|.
  std::vector<double> remainders;
  /// How fast each remainder falls to the next: 2 for a right gradient, and 1 for a wrong one.
  /// It is infinite where the remainder is only rounding, as for a linear function.
  std::vector<double> orders;

  /// The lowest of the orders.
  double order() const;
  /// For people to read.
  std::string table() const;
};

/// Collective. Compares grad(f, x) with f's values in a direction, which is broadcast to fit x.
TaylorTest taylor_test(const TensorFunction& f, const Tensor& x, const Operand& direction,
                       double first_step = 1e-2, int steps = 4,
                       Location where = Location::current());

struct MinimiseOptions {
  /// Numbers, or tensors that are broadcast to fit x.
  Operand lower = -std::numeric_limits<double>::infinity();
  Operand upper = std::numeric_limits<double>::infinity();
  /// It has converged when the norm of the gradient, less what a bound holds back, is at most
  /// max(rtol times the first one, atol), or when f is at most `enough`.
  double rtol = 1e-6;
  double atol = 0;
  double enough = -std::numeric_limits<double>::infinity();
  std::int64_t max_iterations = 200;
  /// How many pairs of steps and changes of the gradient are kept.
  int memory = 10;
  /// The most that the first trial changes a number of x. If 0, it is a tenth of the largest
  /// number of x, or 1 if they are all 0.
  double first_change = 0;
  /// Called on every rank, at the start and after each iteration.
  std::function<void(std::int64_t iteration, double value, double gradient)> monitor = nullptr;
};

enum class MinimiseStop { converged, iteration_limit, no_descent, not_finite };

/// A phrase for messages.
std::string to_string(MinimiseStop reason);

struct MinimiseResult {
  MinimiseStop reason = MinimiseStop::iteration_limit;
  std::int64_t iterations = 0;
  /// Of f with its gradient.
  std::int64_t evaluations = 0;
  /// At the x that was returned.
  double value = 0;
  double gradient = 0;

  bool converged() const { return reason == MinimiseStop::converged; }
};

/// Collective. Bounded L-BFGS, for an f that returns one replicated number. It starts from `x`, and
/// leaves in it the best point. f is never called outside the bounds.
[[nodiscard]] MinimiseResult minimise(const TensorFunction& f, Tensor& x,
                                      const MinimiseOptions& options = {},
                                      Location where = Location::current());

}  // namespace easier
