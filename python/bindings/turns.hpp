// The library serves one thread at a time. Python's own lock does not see to that, since programs
// and solves run without it, and the collector may then free a tensor on any thread.
#pragma once

#include <functional>

namespace easier::python {

/// Waits until no other thread is in the library. Every bound function holds one.
class Turn {
 public:
  Turn();
  Turn(const Turn&) = delete;
  Turn& operator=(const Turn&) = delete;
  ~Turn();
};

/// Runs `work` now, or if another thread is in the library, once that has left. It never waits.
void in_turn(std::function<void()> work);

template <class T>
struct DeleteInTurn {
  void operator()(T* object) const {
    in_turn([object] { delete object; });
  }
};

}  // namespace easier::python
