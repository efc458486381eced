#include "runtime/execution/tuning.hpp"

#include <fmt/format.h>
#include <strings.h>

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <iterator>
#include <sstream>

#include "comm/agree.hpp"

namespace easier::detail {
namespace {

/// A thread is worth this many tiles.
constexpr int kTilesPerThread = 4;

std::string variable(const char* name) {
  const char* text = std::getenv(name);
  return text == nullptr ? "" : text;
}

std::int64_t tile_rows(std::string_view text, std::int64_t tuned) {
  if (text.empty()) return tuned;
  int rows = -1;
  if (std::from_chars(text.begin(), text.end(), rows).ptr != text.end() || rows < 0) {
    throw Error(fmt::format(
        "EASIER_TILE_ROWS must be a number of rows, or 0 for no tiling, not \"{}\"", text));
  }
  return rows;
}

std::vector<std::string> words_of(std::string list) {
  std::ranges::replace(list, ',', ' ');
  std::istringstream words{list};
  return {std::istream_iterator<std::string>{words}, {}};
}

/// The second of the pair whose first is this name.
auto named(const std::string& name, const char* variable, const auto& choices) {
  std::string known;
  for (const auto& [choice, value] : choices) {
    if (strcasecmp(choice, name.c_str()) == 0) return value;
    known += fmt::format(" {}", choice);
  }
  throw Error(fmt::format("{} has \"{}\", which is none of{}", variable, name, known));
}

void disable(const std::string& names, codegen::Optimisations& on, bool& threads) {
  const auto switches =
      std::to_array<std::pair<const char*, bool*>>({{"fusion", &on.fusion},
                                                    {"tiling", &on.tiling},
                                                    {"nesting", &on.nesting},
                                                    {"skipping", &on.skipping},
                                                    {"packing", &on.packing},
                                                    {"folding", &on.folding},
                                                    {"prefetching", &on.prefetching},
                                                    {"pipelining", &on.pipelining},
                                                    {"slicing", &on.slicing},
                                                    {"streaming", &on.streaming},
                                                    {"scattering", &on.scattering},
                                                    {"threads", &threads}});
  for (const std::string& name : words_of(names)) *named(name, "EASIER_DISABLE", switches) = false;
}

void adjust(const std::string& settings, codegen::Tuning& tuning) {
  for (const std::string& setting : words_of(settings)) {
    const std::size_t equals = std::min(setting.find('='), setting.size() - 1);
    std::int64_t& value =
        tuning.*named(setting.substr(0, equals), "EASIER_TUNING", codegen::kTunedValues);
    const char* end = setting.data() + setting.size();
    const auto [stop, error] = std::from_chars(setting.data() + equals + 1, end, value);
    if (stop != end || error != std::errc{} || value < 1) {
      throw Error(fmt::format("EASIER_TUNING needs a positive number in \"{}\"", setting));
    }
  }
}

/// Where processors differ, each value is the lowest of theirs.
codegen::Tuning agreed_tuning(const comm::Communicator& ranks, codegen::Tuning tuning) {
  std::vector<std::int64_t> values;
  values.reserve(codegen::kTunedValues.size());
  for (const auto& [name, value] : codegen::kTunedValues) values.push_back(tuning.*value);
  values = ranks.minima(std::move(values));
  for (std::size_t i = 0; i < values.size(); ++i)
    tuning.*codegen::kTunedValues[i].second = values[i];

  // The ranks of a node share its last-level cache, or several such caches.
  const std::int64_t neighbours = ranks.max(ranks.local_rank()) + 1;
  const std::int64_t share = std::max(tuning.cached_bytes / neighbours, 4 * tuning.nearby_bytes);
  tuning.cached_bytes = share * ranks.size();
  tuning.nearby_bytes *= ranks.size();
  return tuning;
}

}  // namespace

void tune(Machine& machine, const std::string& threads) {
  const std::string disabled = variable("EASIER_DISABLE"), adjusted = variable("EASIER_TUNING");
  if (!machine.ranks().all_equal(disabled + ';' + adjusted)) {
    throw Error("the ranks disagree on EASIER_DISABLE or EASIER_TUNING; give all of them the same");
  }
  machine.tuning = agreed_tuning(machine.ranks(), machine.device.target().tuning());
  agree(machine.ranks(), [&] {
    const int team_size = count_threads(threads);
    const bool is_cpu = !machine.is_gpu();
    machine.optimisations = {.tiling = is_cpu,
                             .packing = is_cpu,
                             .folding = is_cpu,
                             .prefetching = is_cpu,
                             .pipelining = is_cpu,
                             .slicing = is_cpu,
                             .streaming = is_cpu,
                             .scattering = is_cpu};
    bool has_threads = true;
    disable(disabled, machine.optimisations, has_threads);
    adjust(adjusted, machine.tuning);
    if (!is_cpu) {
      machine.tuning.most_by_component = INT64_MAX;
      return;
    }
    machine.tile_rows = tile_rows(variable("EASIER_TILE_ROWS"), machine.tuning.tile_rows);
    machine.team = {
        has_threads ? team_size : 1,
        kTilesPerThread * (machine.tile_rows != 0 ? machine.tile_rows : machine.tuning.tile_rows)};
    machine.fetchers.resize(machine.team.size);
  });
}

}  // namespace easier::detail
