#include "runtime/derivatives/checkpointing.hpp"

#include <algorithm>

namespace easier::detail {

// With s states and no step repeated more than r times, (s + r)! / s! r! steps can be reversed.
std::int64_t steps_to_next_checkpoint(std::int64_t steps, std::int64_t states) {
  if (states == 1) return steps - 1;
  states = std::min(states, steps);
  // For r, r - 1 and r - 2.
  __int128_t reach = 1, with_one_less = 0, with_two_less = 0;
  for (std::int64_t repeats = 1; reach < steps; ++repeats) {
    with_two_less = with_one_less;
    with_one_less = reach;
    reach = reach * (states + repeats) / repeats;
  }
  const __int128_t with_one_state_less = reach - with_one_less;
  return static_cast<std::int64_t>(
      std::max<__int128_t>({1, with_two_less, steps - with_one_state_less}));
}

std::size_t OnlineCheckpoints::add() {
  if (std::ssize(levels_) < states_) {
    levels_.push_back(0);
    return 0;
  }
  // One is dispensable if a later one has a higher level.
  int highest = levels_.back();
  for (std::size_t i = levels_.size() - 1; i > 0; --i) {
    if (levels_[i] < highest) {
      levels_.erase(levels_.begin() + static_cast<std::ptrdiff_t>(i));
      levels_.push_back(0);
      return i;
    }
    highest = std::max(highest, levels_[i]);
  }
  ++levels_.back();
  return std::max<std::size_t>(levels_.size() - 1, 1);
}

}  // namespace easier::detail
