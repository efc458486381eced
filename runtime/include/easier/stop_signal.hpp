#pragma once

#include <easier/runtime.hpp>

namespace easier {

/// Catches SIGTERM and SIGUSR1, so that a run can finish its step and save its state when a
/// scheduler asks it to stop.
class StopSignal {
 public:
  /// For a run that stopped early: EX_TEMPFAIL, "try again later". easierrun does not restart it.
  static constexpr int exit_status = 75;

  explicit StopSignal(const Runtime& runtime);
  StopSignal(const StopSignal&) = delete;
  StopSignal& operator=(const StopSignal&) = delete;
  /// The last one to go puts the earlier handlers back, unless a signal has come: a second one must
  /// not change how the process ends.
  ~StopSignal();

  /// Collective, since a signal reaches each rank at another moment, or only some of them.
  bool requested() const;

 private:
  const Runtime& runtime_;
};

}  // namespace easier
