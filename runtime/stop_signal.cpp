#include <easier/stop_signal.hpp>

#include <atomic>
#include <csignal>
#include <mutex>

#include "runtime/ranks.hpp"

namespace easier {
namespace {

std::atomic<bool> signal_has_come = false;

/// Objects may go in any order, so the handlers belong to them all.
struct Catchers {
  std::mutex mutex;
  int count = 0;
  struct sigaction earlier_term{};
  struct sigaction earlier_usr1{};
} catchers;

}  // namespace

StopSignal::StopSignal(const Runtime& runtime) : runtime_{runtime} {
  const std::scoped_lock lock{catchers.mutex};
  if (++catchers.count > 1) return;
  struct sigaction note{};
  note.sa_handler = [](int) { signal_has_come = true; };
  note.sa_flags = SA_RESTART;
  sigaction(SIGTERM, &note, &catchers.earlier_term);
  sigaction(SIGUSR1, &note, &catchers.earlier_usr1);
}

StopSignal::~StopSignal() {
  const std::scoped_lock lock{catchers.mutex};
  if (--catchers.count > 0 || signal_has_come) return;
  sigaction(SIGTERM, &catchers.earlier_term, nullptr);
  sigaction(SIGUSR1, &catchers.earlier_usr1, nullptr);
}

bool StopSignal::requested() const {
  if (!detail::ranks_of(runtime_).any(signal_has_come)) return false;
  signal_has_come = true;
  return true;
}

}  // namespace easier
