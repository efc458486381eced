#include "runtime/execution/lookahead.hpp"

#include <algorithm>
#include <utility>

namespace easier::detail {
namespace {

/// A lane at a time.
constexpr double kInstructionsOfGather = 12;

/// For each loop, its mean trips for one slice.
std::vector<double> count_trips(Layout& layout, const codegen::Launch& launch) {
  const codegen::Kernel& kernel = launch.kernel;
  std::vector<double> trips;
  for (const codegen::Loop& loop : kernel.loops) {
    double own = 0;
    if (loop.count != codegen::kNone) {
      const codegen::Instruction& count = kernel[loop.count];
      own = count.code == codegen::Code::constant ? static_cast<double>(count.immediate) : 1;
    } else if (loop.condition == codegen::kNone) {
      const auto& starts =
          layout.inverse(launch.arguments[loop.inverse.masks].path.inverse).host.starts;
      own = starts.back() / static_cast<double>(starts.size());
    }
    trips.push_back(own * (loop.parent == codegen::kNone ? 1 : trips[loop.parent]));
  }
  return trips;
}

double count_looks(const codegen::Kernel& kernel, const std::vector<double>& trips) {
  double looks = 1;
  for (std::size_t i = 0; i < trips.size(); ++i) {
    const codegen::Look look = look_of(kernel, kernel.loops[i]);
    if (look == codegen::Look::in_each_trip) looks += trips[i];
    if (look == codegen::Look::before_loop) looks += trips[kernel.loops[i].parent];
  }
  return looks;
}

/// For one slice, roughly.
double count_instructions(const codegen::Kernel& kernel, const std::vector<double>& trips) {
  auto total = static_cast<double>(kernel.stores.size() + 1);
  for (const codegen::Instruction& instruction : kernel.instructions) {
    if (!instruction.varying) continue;
    const bool is_by_lane = instruction.code == codegen::Code::gather;
    total += (is_by_element(instruction) ? kInstructionsOfGather / 2
              : is_by_lane               ? kInstructionsOfGather
                                         : 1) *
             (instruction.loop == codegen::kNone ? 1 : trips[instruction.loop]);
  }
  return total + kInstructionsOfGather * static_cast<double>(kernel.accumulates.size());
}

/// Sorts the ranges, and joins those that meet.
void tidy(std::vector<ByteRange>& ranges) {
  std::ranges::sort(ranges);
  std::vector<ByteRange> joined;
  for (ByteRange range : ranges) {
    if (range.end <= range.begin) continue;
    range.begin -= range.begin % codegen::kCacheLine;
    if (!joined.empty() && joined.back().kernel == range.kernel &&
        joined.back().array == range.array && range.begin <= joined.back().end) {
      joined.back().end = std::max(joined.back().end, range.end);
    } else {
      joined.push_back(range);
    }
  }
  joined.shrink_to_fit();
  ranges = std::move(joined);
}

}  // namespace

Lookahead::Lookahead(Layout& layout, const codegen::Plan& plan)
    : height_{layout.slice_height()}, turn_bytes_{plan.setting.tuning.turn_bytes} {
  for (const codegen::Stage& stage : plan.stages) {
    for (const codegen::Launch& launch : stage.launches) {
      Work& work = kernels_.emplace_back(Work{launch.kernel.fetch_list != codegen::kNone});
      if (!work.fetches) continue;
      for (const codegen::Parameter array : launch.kernel.prefetched) {
        work.streams.emplace_back(layout, plan, launch, array);
      }
      const std::vector<double> trips = count_trips(layout, launch);
      work.instructions = count_instructions(launch.kernel, trips);
      work.looks = count_looks(launch.kernel, trips);
    }
  }
}

std::vector<double> Lookahead::intervals() const {
  std::vector<double> intervals;
  intervals.reserve(kernels_.size());
  for (const Work& work : kernels_) {
    intervals.push_back(work.instructions / work.looks);
  }
  return intervals;
}

void Lookahead::add(const partition::Run& run, Load& load) {
  Work& work = kernels_[run.kernel];
  load.instructions += work.instructions * (run.end - run.begin) / static_cast<double>(height_);
  for (PrefetchedArray& stream : work.streams) load.bytes += stream.advance(run, load.touched);
}

std::vector<Lookahead::Load> Lookahead::cut(std::vector<partition::Run>& runs) {
  const partition::Run whole = std::exchange(runs, {}).front();
  std::vector<Load> loads;
  std::int64_t slices = 1;
  for (comm::LocalIndex begin = whole.begin; begin < whole.end; begin = runs.back().end) {
    const std::int64_t end = std::min<std::int64_t>(begin + slices * height_, whole.end);
    Load& load = loads.emplace_back(Load{runs.size()});
    add(runs.emplace_back(partition::Run{whole.kernel, begin, static_cast<comm::LocalIndex>(end)}),
        load);
    tidy(load.touched);
    // At this turn's bytes per slice, the next one is just full.
    slices = std::min(2 * slices, slices * turn_bytes_ / (load.bytes + 1) + 1);
  }
  return loads;
}

std::vector<Lookahead::Load> Lookahead::group(const std::vector<partition::Run>& tiles) {
  std::vector<Load> loads(1);
  for (std::size_t i = 0; i < tiles.size(); ++i) {
    if (loads.back().bytes >= turn_bytes_ && tiles[i].kernel < tiles[i - 1].kernel) {
      tidy(loads.back().touched);
      loads.push_back({i});
    }
    add(tiles[i], loads.back());
  }
  tidy(loads.back().touched);
  return loads;
}

std::vector<Turn> Lookahead::plan_turns(std::vector<partition::Run>& runs) {
  if (runs.empty() || !kernels_[runs[0].kernel].fetches) return {};
  std::vector<Load> loads = runs.size() == 1 ? cut(runs) : group(runs);
  std::vector<Turn> turns;
  for (std::size_t i = 0; i < loads.size(); ++i) {
    Turn& turn = turns.emplace_back(Turn{loads[i].first_run});
    if (i + 1 < loads.size()) turn.fetched = std::move(loads[i + 1].touched);
    for (const ByteRange& range : turn.fetched) {
      turn.pace += static_cast<double>(entries_of(range)) / loads[i].instructions;
    }
  }
  return turns;
}

}  // namespace easier::detail
