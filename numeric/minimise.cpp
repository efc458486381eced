// L-BFGS on the numbers that no bound holds, with a line search along the projected path
// (Bertsekas, "Projected Newton methods for optimization problems with simple constraints", 1982).
#include <deque>
#include <optional>
#include <ranges>

#include <easier/numeric/minimise.hpp>

#include "support.hpp"

namespace easier {
namespace {

using detail::refuse;

/// Wolfe's conditions: the part of the promised decrease that a step must bring, and the part of
/// the slope that may be left after it.
constexpr double least_decrease = 1e-4;
constexpr double most_slope_left = 0.9;
constexpr int most_trials = 25;

struct Sample {
  Tensor x, gradient;
  double value = 0;
  bool is_finite = false;
};

struct Secant {
  Tensor step, change;
};

class Minimiser {
 public:
  Minimiser(const TensorFunction& f, const Tensor& x, const MinimiseOptions& options,
            Location where)
      : f_{f}, options_{options}, where_{where}, lower_{x}, upper_{x} {
    lower_ = options.lower;
    upper_ = options.upper;
    if (detail::largest(cast(!(lower_ <= upper_), DType::float64)).item() != 0) {
      refuse(where, "a lower bound is above its upper bound, or one is NaN");
    }
  }

  MinimiseResult run(Tensor& x) {
    Sample now = sample(x);
    double tolerance = 0;
    result_.reason = [&] {
      for (;; ++result_.iterations) {
        const Tensor is_free =
            !((now.x <= lower_ && now.gradient > 0) || (now.x >= upper_ && now.gradient < 0));
        const Tensor slope = where(is_free, now.gradient, 0);
        result_.value = now.value;
        result_.gradient = norm(slope).item();
        if (options_.monitor) options_.monitor(result_.iterations, now.value, result_.gradient);
        if (!now.is_finite) return MinimiseStop::not_finite;
        if (result_.iterations == 0) {
          tolerance = std::max(options_.rtol * result_.gradient, options_.atol);
        }
        if (result_.gradient <= tolerance || now.value <= options_.enough) {
          return MinimiseStop::converged;
        }
        if (result_.iterations >= options_.max_iterations) return MinimiseStop::iteration_limit;
        std::optional<Sample> next = search(now, direction(now, slope, is_free));
        if (!next && !secants_.empty()) {
          secants_.clear();
          next = search(now, direction(now, slope, is_free));
        }
        if (!next) return MinimiseStop::no_descent;
        secants_.push_back({next->x - now.x, next->gradient - now.gradient});
        if (std::ssize(secants_) > options_.memory) secants_.pop_front();
        now = *next;
        x = now.x;
      }
    }();
    x = now.x;
    return result_;
  }

 private:
  Sample sample(const Tensor& wanted) {
    ++result_.evaluations;
    const Tensor x = clamp(wanted, lower_, upper_);
    const auto [value, gradient] = value_and_grad(f_, x, where_);
    Sample sample{x, {}, value.item()};
    sample.gradient = gradient;
    sample.is_finite = std::isfinite(sample.value + detail::largest(sample.gradient).item());
    return sample;
  }

  /// A step that is too long may make a solve within f fail.
  Sample attempt(const Tensor& x, const Sample& from, bool is_last) {
    try {
      return sample(x);
    } catch (const Error&) {
      if (is_last) throw;
      return {clamp(x, lower_, upper_), from.gradient, std::nan("")};
    }
  }

  /// Nocedal's two loops. A secant counts only if it curves upward within the free numbers.
  Tensor direction(const Sample& now, const Tensor& slope, const Tensor& is_free) const {
    struct Used {
      Secant secant;
      double curvature, weight;
    };
    std::vector<Used> used;
    Tensor q = slope;
    double scale = 0;
    for (const Secant& whole : std::views::reverse(secants_)) {
      const Secant secant{where(is_free, whole.step, 0), where(is_free, whole.change, 0)};
      const auto& [s, y] = secant;
      const std::vector<double> sums =
          stack({dot(s, y), dot(y, y), dot(s, s), dot(s, q)}).collect();
      if (!(sums[0] > 1e-10 * std::sqrt(sums[1]) * std::sqrt(sums[2]))) continue;
      if (used.empty()) scale = sums[0] / sums[1];
      used.push_back({secant, sums[0], sums[3] / sums[0]});
      q -= used.back().weight * y;
    }
    if (used.empty()) {
      const double size = detail::largest(now.x).item();
      const double change = options_.first_change > 0 ? options_.first_change
                            : size > 0                ? size / 10
                                                      : 1;
      scale = change / detail::largest(slope).item();
    }
    q *= scale;
    for (const auto& [secant, curvature, weight] : std::views::reverse(used)) {
      q += (weight - dot(secant.change, q).item() / curvature) * secant.step;
    }
    return -q;
  }

  /// Shortens a step until f falls enough, and lengthens one after which it still falls steeply.
  std::optional<Sample> search(const Sample& from, const Tensor& direction) {
    std::optional<Sample> best;
    double length = 1;
    bool was_shortened = false;
    for (int trial = 0; trial < most_trials; ++trial) {
      const Sample there = attempt(from.x + length * direction, from, trial + 1 == most_trials);
      const double promised = dot(from.gradient, there.x - from.x).item();
      const double change = there.value - from.value;
      if (there.is_finite && promised < 0 && change <= least_decrease * promised &&
          (!best || there.value < best->value)) {
        best = there;
        const double left = dot(there.gradient, there.x - from.x).item();
        if (was_shortened || left >= most_slope_left * promised) break;
        length *= 4;
      } else if (best || promised == 0) {
        break;
      } else {
        // To the lowest point of the parabola.
        const double part = -promised / (2 * (change - promised));
        length *= std::isfinite(part) ? std::clamp(part, 0.1, 0.5) : 0.25;
        was_shortened = true;
      }
    }
    return best;
  }

  const TensorFunction& f_;
  const MinimiseOptions& options_;
  Location where_;
  Tensor lower_, upper_;
  std::deque<Secant> secants_;
  MinimiseResult result_;
};

}  // namespace

MinimiseResult minimise(const TensorFunction& f, Tensor& x, const MinimiseOptions& options,
                        Location where) {
  const detail::OnBehalfOf caller{where};
  detail::require_not_recording("minimise()", where);
  if (!detail::is_real(x)) {
    refuse(where, "minimise() works on a float64 or float32 tensor, but got {}",
           detail::in_words(x));
  }
  if (options.memory < 1) refuse(where, "memory must be at least 1, but is {}", options.memory);
  detail::require_limit("rtol", options.rtol, where);
  detail::require_limit("atol", options.atol, where);
  detail::require_limit("first_change", options.first_change, where);
  return Minimiser{f, x, options, where}.run(x);
}

std::string to_string(MinimiseStop reason) {
  switch (reason) {
    case MinimiseStop::converged: return "the tolerance was reached";
    case MinimiseStop::iteration_limit: return "the limit on iterations was reached";
    case MinimiseStop::no_descent:
      return "no step against the gradient lowers the function, as at a kink, at the rounding "
             "error, or with a wrong gradient";
    case MinimiseStop::not_finite: break;
  }
  return "the function or its gradient is NaN or infinite at the start";
}

}  // namespace easier
