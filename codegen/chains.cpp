#include <algorithm>
#include <set>

#include "codegen/plan.hpp"

namespace easier::codegen {
namespace {

/// Each stage adds a front to what must stay in the cache.
constexpr std::size_t kMostStages = 16;

bool has_rows(const Stage& stage) {
  return std::ranges::none_of(stage.launches,
                              [](const Launch& launch) { return launch.kernel.single_row; });
}

/// Whether any of these stages reads a global reduction that another makes.
bool awaits_a_total(std::span<const Stage> stages) {
  std::set<NodeId> totals;
  for (const Stage& stage : stages) {
    for (const Launch& launch : stage.launches) {
      for (const Read& read : launch.reads) {
        if (totals.contains(read.node)) return true;
      }
      totals.insert(launch.globals.begin(), launch.globals.end());
    }
  }
  return false;
}

bool is_array(const Plan& plan, const Argument& argument) {
  using enum Argument::Kind;
  switch (argument.kind) {
    case value: return !plan.graph[argument.node].type.replicated();
    case stride:
    case table_length:
    case view_slots:
    case records:
    case record_stride: return false;
    default: return true;
  }
}

}  // namespace

void join_chains(Plan& plan) {
  const auto can_be_one = [&](const Chain& chain) {
    const std::span<const Stage> stages = plan.stages_of(chain);
    return stages.size() <= kMostStages && std::ranges::all_of(stages, has_rows) &&
           !awaits_a_total(stages);
  };
  for (std::size_t stage = 0; stage < plan.stages.size(); ++stage) {
    if (stage == 0 || !can_be_one({plan.chains.back().first, stage}))
      plan.chains.push_back({stage});
    plan.chains.back().last = stage;
  }
}

void mark_cold_arrays(Plan& plan) {
  for (const Chain& chain : plan.chains) {
    std::set<Argument> touched;
    for (std::size_t stage = chain.first; stage <= chain.last; ++stage) {
      for (Launch& launch : plan.stages[stage].launches) {
        for (Parameter parameter = 0; parameter < std::ssize(launch.arguments); ++parameter) {
          Argument array = launch.arguments[parameter];
          if (!is_array(plan, array)) continue;
          if (array.kind == Argument::Kind::value) {
            if (plan.recycled.contains(array.node)) continue;
            array.node = plan.slot_of[array.node];  // Values that share a buffer are one array.
          }
          if (touched.insert(array).second) launch.kernel.cold.insert(parameter);
        }
      }
    }
  }
}

}  // namespace easier::codegen
