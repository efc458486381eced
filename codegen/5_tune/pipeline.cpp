#include <algorithm>
#include <map>
#include <set>

#include "codegen/5_tune/passes.hpp"
#include "codegen/ir/min_cut.hpp"
#include "codegen/ir/pieces.hpp"

namespace easier::codegen {
namespace {

/// The cycles of waiting that a processor can fill with the instructions that follow.
constexpr int kCyclesPerStage = 80;
constexpr int kMostPipelineStages = 8;
/// How far a cut may move to find a narrow place.
constexpr int kLeeway = 20;
/// A cut that more values would cross costs more than it gains.
constexpr std::size_t kMostCrossing = 24;

/// From its operands to its result, roughly.
int cycles_of(const Instruction& instruction) {
  if (instruction.code == Code::loop) return 40;
  if (instruction.code == Code::gather || is_by_element(instruction)) return 16;
  if (instruction.code != Code::apply) return 0;
  switch (instruction.function) {
    case Function::div: return 22;
    case Function::sqrt: return 28;
    case Function::neg:
    case Function::abs:
    case Function::where: return 1;
    default: return is_library(instruction.function) ? 64 : 4;
  }
}

class Cutter {
 public:
  explicit Cutter(const Kernel& kernel)
      : kernel_{kernel}, needs_(kernel.instructions.size()), stage_(needs_.size(), kNone) {
    for (const Ref ref : kernel.body) find_needs(ref, needs_[ref]);
    for (const Instruction& store : kernel.stores) note(results_, store.operands[1]);
    for (const Accumulate& sum : kernel.accumulates) {
      note(results_, sum.term);
      note(results_, sum.offset);
    }
  }

  std::vector<PipelineStage> run() {
    const int cycles = find_times();
    const int wanted =
        std::clamp((cycles + kCyclesPerStage / 2) / kCyclesPerStage, 1, kMostPipelineStages);
    int last = 0;
    for (int cut = 1; cut < wanted; ++cut) last += cut_at(cycles * cut / wanted, last) ? 1 : 0;

    std::vector<std::set<Ref>> used(last + 1);
    used[last] = results_;
    for (const Ref ref : kernel_.body) {
      if (is_repeated(ref)) continue;
      if (!has_stage(ref)) stage_[ref] = last;
      used[stage_[ref]].insert(needs_[ref].begin(), needs_[ref].end());
    }
    std::vector<PipelineStage> stages(last + 1);
    for (const Ref ref : kernel_.body) {
      bool is_left = false;
      for (int stage = 0; stage <= last; ++stage) {
        if (is_repeated(ref) ? used[stage].contains(ref) : stage_[ref] == stage) {
          stages[stage].body.push_back(ref);
        } else if (used[stage].contains(ref)) {
          stages[stage].taken.push_back(ref);
          is_left = true;
        }
      }
      if (is_left) stages[stage_[ref]].left.push_back(ref);
    }
    for (PipelineStage& stage : stages) put_branches_first(stage.body);
    return stages;
  }

 private:
  bool is_repeated(Ref ref) const {
    const Instruction& load = kernel_[ref];
    return load.code == Code::load_row && !is_by_element(load) && needs_[ref].empty();
  }

  void note(std::set<Ref>& needs, Ref ref) const {
    if (kernel_[ref].varying && kernel_[ref].loop == kNone) needs.insert(ref);
  }

  /// The values of the body that an instruction reads, or a loop with all that is in it.
  void find_needs(Ref ref, std::set<Ref>& needs) const {
    for (const Ref operand : kernel_[ref].operands) note(needs, operand);
    if (kernel_[ref].code != Code::loop) return;
    const Loop& loop = kernel_.loops[kernel_[ref].immediate];
    for (const Ref inner : loop.body) find_needs(inner, needs);
    for (const Ref operand : operands_of(loop)) note(needs, operand);
  }

  /// Returns the length of the critical path.
  int find_times() {
    earliest_.assign(needs_.size(), 0);
    int cycles = 0;
    for (const Ref ref : kernel_.body) {
      for (const Ref need : needs_[ref]) {
        earliest_[ref] = std::max(earliest_[ref], earliest_[need] + cycles_of(kernel_[need]));
      }
      cycles = std::max(cycles, earliest_[ref] + cycles_of(kernel_[ref]));
    }
    latest_.assign(needs_.size(), cycles);
    for (auto ref = kernel_.body.rbegin(); ref != kernel_.body.rend(); ++ref) {
      latest_[*ref] -= cycles_of(kernel_[*ref]);
      for (const Ref need : needs_[*ref]) latest_[need] = std::min(latest_[need], latest_[*ref]);
    }
    return cycles;
  }

  /// Gives `stage` all that comes before the narrowest place near `cycle`, if that is narrow
  /// enough.
  bool cut_at(int cycle, int stage) {
    // A value's first vertex is with the source if it comes before the cut, and its second if all
    // its users do.
    Network network;
    std::vector<int> made(needs_.size());
    std::vector<int> spent(needs_.size());
    // If `a` is before the cut, so is `b`.
    const auto implies = [&](int a, int b) { network.add_edge(a, b, Network::kUncuttable); };
    std::map<LoadedPiece, int> pieces;
    for (const Ref ref : kernel_.body) {
      if (is_repeated(ref)) continue;
      const Instruction& instruction = kernel_[ref];
      made[ref] =
          instruction.code == Code::result ? made[instruction.operands[0]] : network.add_vertex();
      // Components that arrive in one load stay together.
      if (pieces_.contains(ref)) {
        made[ref] = pieces.try_emplace(pieces_.at(ref), made[ref]).first->second;
      }
      spent[ref] = results_.contains(ref) ? Network::kSink : network.add_vertex();
      if (has_stage(ref) || latest_[ref] < cycle - kLeeway) implies(Network::kSource, made[ref]);
      if (earliest_[ref] > cycle + kLeeway && instruction.code != Code::result)
        implies(made[ref], Network::kSink);
      // What an earlier stage has left costs nothing more.
      if (!has_stage(ref)) network.add_edge(made[ref], spent[ref], 1);
      for (const Ref need : needs_[ref]) {
        if (is_repeated(need)) continue;
        implies(made[ref], made[need]);
        if (spent[need] != Network::kSink) implies(spent[need], made[ref]);
      }
    }
    const std::vector<bool> is_before = std::move(network).cut();
    std::vector<Ref> members;
    std::size_t crossing = 0;
    for (const Ref ref : kernel_.body) {
      if (is_repeated(ref) || has_stage(ref) || !is_before[made[ref]]) continue;
      members.push_back(ref);
      crossing += is_before[spent[ref]] ? 0 : 1;
    }
    if (members.empty() || crossing > kMostCrossing) return false;
    for (const Ref ref : members) stage_[ref] = stage;
    return true;
  }

  /// LLVM would sink the arithmetic before a loop to behind it, and spill all that it had loaded.
  void put_branches_first(std::vector<Ref>& body) const {
    std::set<Ref> first;
    for (auto ref = body.rbegin(); ref != body.rend(); ++ref) {
      const Instruction& instruction = kernel_[*ref];
      if (instruction.code == Code::loop && !is_unrolled(kernel_.loops[instruction.immediate])) {
        first.insert(*ref);
      }
      if (first.contains(*ref)) first.insert(needs_[*ref].begin(), needs_[*ref].end());
    }
    std::ranges::stable_partition(body, [&](Ref ref) { return first.contains(ref); });
  }

  bool has_stage(Ref ref) const { return stage_[ref] != kNone; }

  const Kernel& kernel_;
  const std::map<Ref, LoadedPiece> pieces_ = find_pieces(kernel_, kWidestPiece);
  std::vector<std::set<Ref>> needs_;
  /// What the stores and accumulations read.
  std::set<Ref> results_;
  /// The cycles between which each instruction can start without making the critical path longer.
  std::vector<int> earliest_, latest_;
  std::vector<int> stage_;
};

}  // namespace

void pipeline(Plan& plan) {
  for (Stage& stage : plan.stages) {
    for (Launch& launch : stage.launches) {
      // The trips of a nest do not wait for each other, so the processor overlaps them by itself.
      Kernel& kernel = launch.kernel;
      const bool has_nests = kernel.stores_early || !kernel.arrays.empty();
      if (!kernel.single_row && !has_nests) kernel.pipeline = Cutter{kernel}.run();
    }
  }
}

}  // namespace easier::codegen
