#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>
#include <set>

#include "runtime/execution/schedule.hpp"

namespace easier::detail {
namespace {

/// ", kernels 0 1: 8000 rows in 32 runs on 2 threads".
std::string in_words(const partition::ThreadRuns& threads) {
  std::set<int> kernels;
  std::int64_t rows = 0;
  std::size_t runs = 0;
  for (const std::vector<partition::Run>& thread : threads) {
    runs += thread.size();
    for (const partition::Run& run : thread) {
      kernels.insert(run.kernel);
      rows += run.end - run.begin;
    }
  }
  const auto plural = [](std::size_t count) { return count == 1 ? "" : "s"; };
  return fmt::format(", kernel{} {}: {} row{} in {} run{} on {} thread{}", plural(kernels.size()),
                     fmt::join(kernels, " "), rows, plural(rows), runs, plural(runs),
                     threads.size(), plural(threads.size()));
}

/// ", fetching 64000 bytes in 8 turns".
std::string in_words(const std::vector<std::vector<Turn>>& threads) {
  std::int64_t bytes = 0;
  std::size_t turns = 0;
  for (const std::vector<Turn>& thread : threads) {
    turns += thread.size();
    for (const Turn& turn : thread) {
      for (const ByteRange& range : turn.fetched) bytes += range.end - range.begin;
    }
  }
  return bytes == 0 ? "" : fmt::format(", fetching {} bytes in {} turns", bytes, turns);
}

}  // namespace

std::string to_text(const Schedule& schedule) {
  constexpr std::array kinds{"copy",     "clear", "fill",  "post",  "finish",   "kernel",
                             "interior", "rim",   "tiles", "seams", "allreduce"};
  std::string text;
  for (const auto& [kind, stage, runs, turns] : schedule.steps) {
    text += fmt::format("{} of stage {}{}{}\n", kinds[static_cast<int>(kind)], stage,
                        runs.empty() ? "" : in_words(runs), in_words(turns));
  }
  for (const auto& [id, places] : schedule.places) {
    text += fmt::format("folded %{}: {} slices in {} places\n", id, places.size(),
                        std::set(places.begin(), places.end()).size());
  }
  return text;
}

}  // namespace easier::detail
