#include <fmt/format.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <thread>

#include "runtime/command_line.hpp"
#include "runtime/core/access.hpp"
#include "runtime/job.hpp"

namespace easier {
namespace {

using namespace detail;
using namespace std::chrono_literals;

constexpr int kNoticeTag = 1;

/// Initialises and finalises MPI, unless the caller has.
class MpiSession {
 public:
  MpiSession(int& argc, char**& argv) : is_ours_{start_mpi(&argc, &argv, MPI_THREAD_FUNNELED)} {}
  MpiSession(const MpiSession&) = delete;
  MpiSession& operator=(const MpiSession&) = delete;
  ~MpiSession() {
    if (is_ours_) MPI_Finalize();
  }

 private:
  bool is_ours_;
};

bool completes(MPI_Request& request, std::chrono::milliseconds patience) {
  const auto deadline = std::chrono::steady_clock::now() + patience;
  for (int is_done = 0; std::chrono::steady_clock::now() < deadline;
       std::this_thread::sleep_for(1ms)) {
    MPI_Test(&request, &is_done, MPI_STATUS_IGNORE);
    if (is_done != 0) return true;
  }
  return false;
}

}  // namespace

bool detail::start_mpi(int* argc, char*** argv, int thread_level) {
  int was_running = 0;
  MPI_Initialized(&was_running);
  if (was_running != 0) return false;
  // Started by itself, Open MPI would fork a daemon, and fail where there is no ssh.
  setenv("OMPI_MCA_ess_singleton_isolated", "1", /*overwrite=*/0);
  int provided = 0;
  MPI_Init_thread(argc, argv, thread_level, &provided);
  return true;
}

void detail::finish(const Runtime& runtime) {
  Context& context = *Access::context(runtime);
  context.engine->wait();
  context.report_faults();
  context.meet("the end of the program", {});
  context.engine->report_profile();
}

void detail::report_failure(const comm::Communicator& ranks, const Failure& failure) {
  std::fflush(stdout);
  MPI_Request everyone = MPI_REQUEST_NULL;
  MPI_Ibarrier(ranks, &everyone);
  if (!completes(everyone, 1000ms)) {
    for (int higher = ranks.rank() + 1; higher < ranks.size(); ++higher) {
      MPI_Request notice = MPI_REQUEST_NULL;
      MPI_Isend(nullptr, 0, MPI_BYTE, higher, kNoticeTag, ranks, &notice);
      MPI_Request_free(&notice);
    }
    bool have_all_failed = completes(everyone, 1000ms);
    int has_lower_failed = 0;
    MPI_Iprobe(MPI_ANY_SOURCE, kNoticeTag, ranks, &has_lower_failed, MPI_STATUS_IGNORE);
    if (!have_all_failed && has_lower_failed != 0) have_all_failed = completes(everyone, 10s);
    if (!have_all_failed) abort_job(failure);
  }
  const auto first = ranks.first_of(failure.of_all);
  if (ranks.rank() == 0 && first) fmt::print(stderr, "{}\n", *first);
  MPI_Barrier(ranks);  // The launcher ends the job when the first rank exits.
}

void detail::abort_job(const Failure& failure) {
  fmt::print(stderr, "{}\n", failure.of_one);
  MPI_Abort(MPI_COMM_WORLD, failure.status);
  std::_Exit(failure.status);  // MPICH returns once it has asked for the job to be ended.
}

int main(int argc, char** argv, const Flags& flags, const std::function<void(Runtime&)>& simulate) {
  const MpiSession session{argc, argv};
  const comm::Communicator ranks{MPI_COMM_WORLD};
  std::optional<Runtime> runtime;
  CommandLine command;
  const std::optional<std::string> failure = comm::failure_of([&] {
    command = parse_command_line(argc, argv, flags);
    if (command.answer) {
      if (ranks.rank() == 0) fmt::print("{}", *command.answer);
      return;
    }
    simulate(runtime.emplace(MPI_COMM_WORLD, command.options));
    finish(*runtime);
  });
  if (!failure) return 0;
  const std::string program = std::filesystem::path{argv[0]}.filename();
  const std::string message = command.with_origins(*failure);
  report_failure(ranks, {fmt::format("{}: error: {}", program, message),
                         fmt::format("{}: error on rank {}: {}", program, ranks.rank(), message)});
  return 1;
}

int main(int argc, char** argv, const std::function<void(Runtime&)>& simulate) {
  return main(argc, argv, Flags{}, simulate);
}

}  // namespace easier
