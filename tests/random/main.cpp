// Plays random programs on a back end, on all ranks, and on the interpreter, on one. The two must
// give the same bits.
//
//     easierrun --nproc_per_node=3 random_programs --first 1 --count 200
//     easierrun --nproc_per_node=3 random_programs --first 57 --count 1 --shrink
#include <fmt/format.h>
#include <mpi.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdio>
#include <cstdlib>

#include "tests/random/derivatives.hpp"

namespace fuzz {
namespace {

using Observations = std::vector<Observation>;

/// Small programs then take the forms of code that large ones do.
constexpr std::array kTunings{"",
                              "most_unrolled=1,most_by_component=1",
                              "cached_bytes=1,nearby_bytes=1,turn_bytes=512,least_skipped=1",
                              "most_unrolled=3,cached_bytes=1,nearby_bytes=1,least_skipped=2",
                              "",
                              "most_unrolled=8,most_by_component=2,most_in_scratch=30"};

struct Request {
  std::int64_t first = 1;
  std::int64_t count = 100;
  bool exact_only = false;
  bool derivatives = false;
  bool verbose = false;
  bool list = false;
  bool shrink = false;
};

/// Counts the results of floating-point type, and those of them that could hide any fault.
struct Liveliness {
  std::int64_t results = 0;
  std::int64_t degenerate = 0;

  void add(const Observations& observations) {
    for (const Observation& seen : observations) {
      if (seen.reals.empty()) continue;
      ++results;
      degenerate += std::ranges::none_of(seen.reals, [](double x) { return std::isnormal(x); });
    }
  }
  bool is_too_low() const { return results >= 100 && degenerate * 4 > results; }
};

bool same(std::int64_t a, std::int64_t b) { return a == b; }

bool same(double a, double b) {
  return std::bit_cast<std::int64_t>(a) == std::bit_cast<std::int64_t>(b) ||
         (std::isnan(a) && std::isnan(b));
}

template <class T>
std::string difference(const std::string& name, const std::vector<T>& got,
                       const std::vector<T>& wanted) {
  if (got.size() != wanted.size()) {
    return fmt::format("{} has {} values instead of {}\n", name, got.size(), wanted.size());
  }
  for (std::size_t i = 0; i < got.size(); ++i) {
    if (same(got[i], wanted[i])) continue;
    return fmt::format("{}[{}] is {} instead of {}\n", name, i, got[i], wanted[i]);
  }
  return "";
}

/// Collective. The message of the first rank that has one.
std::string agreed(std::string message, MPI_Comm ranks) {
  int count = 0, rank = 0;
  MPI_Comm_size(ranks, &count);
  MPI_Comm_rank(ranks, &rank);
  int first = message.empty() ? count : rank;
  MPI_Allreduce(MPI_IN_PLACE, &first, 1, MPI_INT, MPI_MIN, ranks);
  if (first == count) return "";
  message.resize(2000);
  MPI_Bcast(message.data(), static_cast<int>(message.size()), MPI_CHAR, first, ranks);
  return message.substr(0, message.find('\0'));
}

/// Collective. What is wrong with the back end's results, or nothing.
std::string check(const Scenario& scenario, MPI_Comm ranks, const es::Options& options,
                  Liveliness& liveliness) {
  std::string problem;
  try {
    es::Runtime interpreter{MPI_COMM_SELF, {.backend = "none", .log_level = "warning"}};
    const Observations wanted = play(scenario, interpreter);
    liveliness.add(wanted);
    es::Runtime runtime{ranks, options};
    const Observations got = play(scenario, runtime);
    for (std::size_t i = 0; i < got.size(); ++i) {
      problem += difference(got[i].name, got[i].reals, wanted[i].reals);
      problem += difference(got[i].name, got[i].integers, wanted[i].integers);
    }
  } catch (const std::exception& error) {
    problem = fmt::format("{}\n", error.what());
  }
  return agreed(problem, ranks);
}

/// Returns whether all is well.
bool run(es::Runtime& runtime, const Request& request) {
  const auto say = [&](const std::string& message) {
    if (runtime.rank() == 0) std::fputs(message.c_str(), stdout);
    std::fflush(stdout);
  };
  std::int64_t failed = 0;
  Liveliness liveliness, ignored;
  // The usual tiles are larger than these sets, so the seeds take turns unless the caller has
  // chosen.
  const bool chooses_tiles = std::getenv("EASIER_TILE_ROWS") == nullptr;
  const bool chooses_tuning = std::getenv("EASIER_TUNING") == nullptr;
  for (std::int64_t done = 0; done < request.count; ++done) {
    const std::uint64_t seed = request.first + done;
    Scenario scenario = generate(
        seed, {.library_functions = !request.exact_only, .derivatives = request.derivatives});
    const es::Options options{.backend = runtime.backend(),
                              .partition = seed % 2 == 0 ? "metis" : "evenly",
                              .log_level = "warning"};
    if (chooses_tiles) {
      setenv("EASIER_TILE_ROWS", std::array{"0", "1", "20"}[seed % 3], /*overwrite=*/1);
    }
    // So are the usual limits beside most shapes. Half of the seeds lower them.
    if (chooses_tuning) setenv("EASIER_TUNING", kTunings[seed / 6 % kTunings.size()], 1);
    if (request.verbose || request.list) say(fmt::format("seed {}:\n{}", seed, listing(scenario)));
    if (request.list) continue;
    std::string problem = check(scenario, runtime.communicator(), options, liveliness);
    if (problem.empty()) continue;
    ++failed;
    if (request.shrink) {
      shrink(scenario, [&] {
        const std::string now = check(scenario, runtime.communicator(), options, ignored);
        if (!now.empty()) problem = now;
        return !now.empty();
      });
    }
    say(fmt::format("seed {} fails on {} with {} ranks, partition {}:\n{}{}", seed,
                    runtime.backend(), runtime.rank_count(), *options.partition, listing(scenario),
                    problem));
  }
  if (request.list) return true;
  say(fmt::format("{} of {} floating-point results hold only zeros, infinities and NaN{}\n",
                  liveliness.degenerate, liveliness.results,
                  liveliness.is_too_low() ? ", which is too many" : ""));
  const auto [products, differences] = derivative_tally();
  const bool is_idle = request.derivatives && request.count >= 20 &&
                       std::min(2 * products, differences) < request.count;
  if (request.derivatives) {
    say(fmt::format("checked {} dot products and {} differences{}\n", products, differences,
                    is_idle ? ", which is too few" : ""));
  }
  say(fmt::format("{} passed, {} failed\n", request.count - failed, failed));
  return failed == 0 && !liveliness.is_too_low() && !is_idle;
}

}  // namespace
}  // namespace fuzz

int main(int argc, char** argv) {
  fuzz::Request request;
  easier::Flags flags{"Compares a back end with the interpreter on random programs."};
  flags.add("--first", request.first, "The first seed; even ones use METIS, odd ones do not")
      .add("--count", request.count, "How many seeds")
      .add("--no-library-functions", request.exact_only,
           "Leave out exp, log, pow and trigonometry, whose last bits differ on a GPU")
      .add("--derivatives", request.derivatives,
           "Take each program's jvp and vjp, and check them against each other and differences")
      .add("--verbose", request.verbose, "List each program before it runs")
      .add("--list", request.list, "List the programs, and run nothing")
      .add("--shrink", request.shrink, "Cut a failing program down before listing it");
  bool passed = true;
  const int status = easier::main(
      argc, argv, flags, [&](easier::Runtime& runtime) { passed = fuzz::run(runtime, request); });
  return passed ? status : 1;
}
