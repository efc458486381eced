#include <easier/finite_volumes/stop_signal.hpp>

#include <atomic>

#include "runtime/ranks.hpp"

namespace easier {
namespace {

std::atomic<bool> signal_has_come = false;

}  // namespace

StopSignal::StopSignal(const Runtime& runtime) : runtime_{runtime} {
  struct sigaction note{};
  note.sa_handler = [](int) { signal_has_come = true; };
  note.sa_flags = SA_RESTART;
  sigaction(SIGTERM, &note, &term_);
  sigaction(SIGUSR1, &note, &usr1_);
}

StopSignal::~StopSignal() {
  if (signal_has_come || was_requested_) return;
  sigaction(SIGTERM, &term_, nullptr);
  sigaction(SIGUSR1, &usr1_, nullptr);
}

bool StopSignal::requested() const {
  was_requested_ = detail::ranks_of(runtime_).any(signal_has_come);
  return was_requested_;
}

}  // namespace easier
