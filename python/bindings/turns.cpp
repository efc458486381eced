#include "python/bindings/turns.hpp"

#include <pybind11/pybind11.h>

#include <mutex>
#include <utility>
#include <vector>

#include <easier/error.hpp>

#include "comm/communicator.hpp"

namespace easier::python {
namespace {

std::recursive_mutex library;
/// Guarded by Python's lock.
std::vector<std::function<void()>> put_off;

void leave_library() {
  while (!put_off.empty()) {
    for (const auto& work : std::exchange(put_off, {})) work();
  }
  library.unlock();
}

}  // namespace

Turn::Turn() {
  if (comm::mpi_is_finalized()) throw Error("easier cannot be used after MPI has been finalised");
  if (library.try_lock()) return;
  const pybind11::gil_scoped_release others_may_run;
  library.lock();
}

Turn::~Turn() { leave_library(); }

void in_turn(std::function<void()> work) {
  put_off.push_back(std::move(work));
  if (library.try_lock()) leave_library();
}

}  // namespace easier::python
