// Ctrl-C in a long iteration.
#pragma once

#include <csignal>
#include <cstdint>

#include <easier/runtime.hpp>

namespace easier::python {

/// While one exists, what a signal raises on any rank is raised on all, in the same iteration. So
/// it keeps SIGINT from Python, which would raise it in whatever callback one rank was running.
class Interruption {
 public:
  /// The ranks vote once in `interval` iterations.
  explicit Interruption(const Runtime& runtime, int interval = 8);
  Interruption(const Interruption&) = delete;
  Interruption& operator=(const Interruption&) = delete;
  ~Interruption();

  /// Collective. To be called in each iteration, with or without Python's lock.
  void check();

 private:
  const Runtime& runtime_;
  int interval_;
  std::int64_t checks_ = 0;
  bool holds_signal_ = false;
  struct sigaction of_python_{};
};

}  // namespace easier::python
