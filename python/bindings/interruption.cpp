#include "python/bindings/interruption.hpp"

#include <pybind11/pybind11.h>

#include <atomic>
#include <chrono>
#include <optional>

#include "runtime/ranks.hpp"

namespace easier::python {

namespace py = pybind11;

namespace {

/// Taking Python's lock from a busy thread costs 5 ms.
constexpr std::chrono::milliseconds kSignalInterval{50};

std::atomic<bool> is_signal_held{false};

void hold_signal(int /*number*/) { is_signal_held = true; }

void pass_signal_on() {
  if (is_signal_held.exchange(false)) PyErr_SetInterrupt();
}

std::optional<py::error_already_set> raised_by_signal() {
  static std::chrono::steady_clock::time_point next;
  if (std::chrono::steady_clock::now() < next) return std::nullopt;
  const py::gil_scoped_acquire lock;
  next = std::chrono::steady_clock::now() + kSignalInterval;
  pass_signal_on();
  if (PyErr_CheckSignals() == 0) return std::nullopt;
  return py::error_already_set{};
}

}  // namespace

Interruption::Interruption(const Runtime& runtime, int interval)
    : runtime_{runtime}, interval_{interval} {
  if (runtime.rank_count() == 1) return;
  sigaction(SIGINT, nullptr, &of_python_);
  const auto handler = of_python_.sa_handler;
  holds_signal_ = handler != SIG_DFL && handler != SIG_IGN && handler != hold_signal;
  if (holds_signal_) std::signal(SIGINT, hold_signal);
}

Interruption::~Interruption() {
  if (!holds_signal_) return;
  sigaction(SIGINT, &of_python_, nullptr);
  pass_signal_on();
}

void Interruption::check() {
  if (runtime_.rank_count() > 1 && ++checks_ % interval_ != 0) return;
  const std::optional<py::error_already_set> raised = raised_by_signal();
  if (!detail::ranks_of(runtime_).any(raised.has_value())) return;
  // Or a rank that the signal reached a moment later would be interrupted twice.
  is_signal_held = false;
  if (raised) throw py::error_already_set{*raised};
  const py::gil_scoped_acquire lock;
  PyErr_SetNone(PyExc_KeyboardInterrupt);
  throw py::error_already_set{};
}

}  // namespace easier::python
