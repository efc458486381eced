#pragma once

#include <functional>

#include "runtime/language/routine.hpp"

namespace easier::detail {

/// So many steps, or as many as `goes_on` allows if there is one.
struct LoopLength {
  std::int64_t count = 0;
  std::function<bool()> goes_on;
};

/// Calls a program again and again, outside compile(), and returns how often. For a tape that
/// follows what the program reads, all of that is one operation.
std::int64_t run_loop(const std::shared_ptr<Routine>& step, const LoopLength& length,
                      const Budget& budget, const Location& where);

}  // namespace easier::detail
