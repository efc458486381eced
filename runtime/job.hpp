// How a job starts and ends, for easier::main and for the Python module.
#pragma once

#include <optional>
#include <string>

#include <easier/runtime.hpp>

#include "comm/communicator.hpp"

namespace easier::detail {

/// False if MPI was running already.
bool start_mpi(int* argc, char*** argv, int thread_level);

/// Collective. Throws for a fault that is still to be reported, or a rank that is not at its end.
void finish(const Runtime& runtime);

/// What a rank has to say if all have failed, and if only some have.
struct Failure {
  std::optional<std::string> of_all;
  std::string of_one;
  int status = 1;
};

/// Prints one message for the job. If all ranks fail, they leave in order. If some do not, those
/// may be waiting for this one, so the lowest that failed ends the job by force.
void report_failure(const comm::Communicator& ranks, const Failure& failure);

[[noreturn]] void abort_job(const Failure& failure);

}  // namespace easier::detail
