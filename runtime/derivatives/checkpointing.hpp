// Which states of a time loop to keep, for its adjoint to go back through all of them.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

namespace easier::detail {

/// How many of `steps` to take before the next state is kept, if `states` can be, the present one
/// included. This gives the fewest steps in all (Griewank and Walther, "Revolve", 2000).
std::int64_t steps_to_next_checkpoint(std::int64_t steps, std::int64_t states);

/// For a loop whose end is not known, in which each new state is kept and may push out an older one
/// (Wang, Moin and Iaccarino, "Minimal repetition dynamic checkpointing", 2009).
class OnlineCheckpoints {
 public:
  explicit OnlineCheckpoints(std::int64_t states) : states_{states} {}

  /// Notes a state after the first. It returns the position of the one to drop, or 0 for none.
  std::size_t add();

 private:
  std::int64_t states_;
  /// How often the steps before each may have to be repeated.
  std::vector<int> levels_{0};
};

}  // namespace easier::detail
