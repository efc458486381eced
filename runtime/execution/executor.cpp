#include "runtime/execution/executor.hpp"

#include <algorithm>
#include <atomic>
#include <deque>
#include <utility>

#include "runtime/execution/bound_launch.hpp"
#include "runtime/execution/exchange.hpp"
#include "runtime/execution/permuter.hpp"
#include "runtime/execution/resident.hpp"
#include "runtime/execution/schedule.hpp"
#include "runtime/execution/totals.hpp"

namespace easier::detail {
namespace {

using codegen::BufferId;
using codegen::Move;
using codegen::Plan;
using Kind = codegen::Argument::Kind;

struct BoundStage {
  BoundStage(Machine& machine, const Plan& plan, const codegen::Stage& stage)
      : totals{machine, plan, stage} {}

  Totals totals;
  std::deque<Exchange> exchanges;
  Profile::Entry* of_totals = nullptr;
  Profile::Entry* of_tiles = nullptr;
};

struct PermutedInput {
  BufferId input;
  Permuter permuter;
  std::byte* address = nullptr;
};

/// Unlike the plan's text, this leaves out the user's lines, which may differ between ranks.
std::string code_of(const Plan& plan) {
  std::string code;
  for (const codegen::Stage& stage : plan.stages) {
    code += std::to_string(stage.exchanges.size());
    for (const codegen::Launch& launch : stage.launches) {
      code += title(plan, launch.domain) + to_text(launch.kernel);
    }
  }
  return code;
}

class Executor final : public Executable {
 public:
  Executor(Machine& machine, Plan plan, int number, Dump dump)
      : machine_{machine},
        device_{machine.device},
        layout_{*machine.layout},
        plan_{std::move(plan)},
        dump_{std::move(dump)},
        number_{number} {
    if (machine.profile != nullptr)
      number_ = machine.profile->program_number(code_of(plan_), number);
    for (const graph::Type& type : plan_.buffers) orders_.push_back(plan_.tensor_order(type));
    bind();
  }

  void prepare(int input, Storage& storage) override {
    for (PermutedInput& one : permuted_) {
      if (one.input == input) one.permuter.refresh(storage);
    }
    if (is_read_[input]) make_resident(storage, layout_, true, orders_[input]);
  }

  void run(std::span<Storage* const> inputs, std::span<Storage* const> outputs) override {
    // Permuted inputs come first, because making one may add ghosts.
    for (PermutedInput& one : permuted_) one.address = one.permuter.refresh(*inputs[one.input]);
    if (version_ != layout_.version(sets_)) bind();
    attach(inputs, outputs);
    for (BoundStage& stage : stages_) stage.totals.recover();
    if (machine_.ranks().size() == 1 && machine_.profile == nullptr) {
      device_.replay(key_, [this] { run_steps(); });
    } else {
      run_steps();
    }
    for (std::size_t i = 0; i < outputs.size(); ++i) {
      Storage& output = *outputs[i];
      const BufferId buffer = plan_.buffer_of[plan_.graph.outputs[i]];
      if (buffer != plan_.homes[i]) std::swap(output.resident->buffer, temporaries_[buffer]);
      output.resident->current_halos.clear();
      ++output.version;
      output.is_resident_current = true;
      output.fill.reset();
      output.slab.reset();
    }
  }

  std::string describe() const override { return summary(plan_); }

 private:
  // Tying the plan to a layout.

  /// Makes all that the plan needs of the layout.
  void lay_out() {
    is_read_.assign(plan_.buffers.size(), false);
    // Tables come first, because they add the ghosts that decide the strides.
    for (const codegen::Stage& stage : plan_.stages) {
      for (const codegen::Launch& launch : stage.launches) survey(launch);
    }
    // All ranks make the halos together, before each looks at them to tile.
    for (const codegen::Stage& stage : plan_.stages) {
      for (const codegen::Exchange& exchange : stage.exchanges) layout_.halo(exchange.paths);
    }
  }

  void bind() {
    version_.reset();  // Until all of this has been done.
    lay_out();
    stages_.clear();
    launches_.clear();
    binding_ = ++machine_.bindings;
    schedule_ = make_schedule(machine_, plan_);
    folded_ = make_folded_tables(layout_, plan_, schedule_.places);

    entries_ = 0;
    for (const codegen::Stage& stage : plan_.stages) bind(stage);
    temporaries_.clear();
    temporaries_.resize(plan_.buffers.size());
    for (BufferId buffer = plan_.first_temporary; buffer < std::ssize(plan_.buffers); ++buffer) {
      temporaries_[buffer] = allocate_buffer(layout_, plan_.buffers[buffer], orders_[buffer]);
    }
    residents_.resize(plan_.buffers.size());
    buffers_.resize(plan_.buffers.size() + permuted_.size());
    key_.resize(buffers_.size() + 1);
    if (dump_.is_wanted()) dump_.write(".schedule", to_text(schedule_));
    version_ = layout_.version(sets_);
  }

  void survey(const codegen::Launch& launch) {
    depend_on(launch.domain.rows);
    for (const codegen::Argument& argument : launch.arguments) {
      if (!argument.path.inverse.empty()) layout_.inverse(argument.path.inverse);
      if (argument.kind == Kind::permuted) bind_permuted(argument.node, argument.path);
    }
    const auto note = [&](graph::NodeId id) {
      if (plan_.graph[id].op == graph::Op::input) is_read_[plan_.buffer_of[id]] = true;
    };
    for (const codegen::Read& read : launch.reads) {
      if (!read.path.stays()) layout_.table(read.path);
      depend_on(plan_.graph[read.node].type.set);
      note(read.node);
    }
    for (const graph::NodeId id : launch.writes) {
      if (codegen::is_update(plan_.graph, plan_.graph[id])) note(plan_.graph[id].operands[0]);
    }
  }

  void depend_on(graph::SetId set) {
    layout_.placed(set);
    if (std::ranges::count(sets_, set) == 0) sets_.push_back(set);
  }

  std::vector<graph::Type> types_of(const codegen::Exchange& exchange) const {
    std::vector<graph::Type> types;
    types.reserve(exchange.values.size());
    for (const graph::NodeId id : exchange.values) types.push_back(plan_.graph[id].type);
    return types;
  }

  /// Its place in buffers_.
  std::size_t bind_permuted(graph::NodeId input, const graph::Path& path) {
    const BufferId buffer = plan_.buffer_of[input];
    const auto known = std::ranges::find_if(permuted_, [&](const PermutedInput& one) {
      return one.input == buffer && one.permuter.path() == path;
    });
    const std::size_t position = known - permuted_.begin();
    if (known == permuted_.end()) permuted_.push_back({buffer, {machine_, path}});
    return plan_.buffers.size() + position;
  }

  void bind(const codegen::Stage& stage) {
    BoundStage& bound = stages_.emplace_back(machine_, plan_, stage);
    for (const codegen::Exchange& exchange : stage.exchanges) {
      const std::string& set = plan_.graph.schema->sets[exchange.set].name;
      bound.exchanges.emplace_back(machine_, layout_.halo(exchange.paths), types_of(exchange),
                                   next_entry("halo of " + set, exchange.values));
    }
    const auto buffer_of = [&](const codegen::Argument& argument) -> std::size_t {
      if (argument.kind == Kind::permuted) return bind_permuted(argument.node, argument.path);
      return plan_.buffer_of[argument.node];
    };
    std::vector<graph::NodeId> globals;
    for (std::size_t i = 0; i < stage.launches.size(); ++i) {
      const codegen::Launch& launch = stage.launches[i];
      launches_.emplace_back(machine_, launch, bound.totals.area(i), folded_, buffer_of,
                             next_entry(title(plan_, launch.domain), launch.nodes));
      globals.insert(globals.end(), launch.globals.begin(), launch.globals.end());
    }
    bound.of_totals = next_entry("allreduce", globals);
    bound.of_tiles = next_entry("tiled kernels", {}, /*is_listed=*/false);
  }

  Profile::Entry* next_entry(std::string what, const std::vector<graph::NodeId>& nodes,
                             bool is_listed = true) {
    if (machine_.profile == nullptr) return nullptr;
    return machine_.profile->entry(number_, entries_++, std::move(what), source_lines(plan_, nodes),
                                   is_listed);
  }

  // Tying it to tensors.

  void attach(std::span<Storage* const> inputs, std::span<Storage* const> outputs) {
    std::ranges::fill(residents_, nullptr);
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      if (is_read_[i]) residents_[i] = &make_resident(*inputs[i], layout_, true, orders_[i]);
    }
    for (std::size_t i = 0; i < outputs.size(); ++i) {
      residents_[plan_.homes[i]] =
          &make_resident(*outputs[i], layout_, false, orders_[plan_.homes[i]]);
    }
    for (std::size_t buffer = 0; buffer < residents_.size(); ++buffer) {
      const Resident* resident = residents_[buffer];
      buffers_[buffer] =
          (resident != nullptr ? resident->buffer : temporaries_[buffer]).memory.get();
    }
    for (std::size_t i = 0; i < permuted_.size(); ++i) {
      buffers_[residents_.size() + i] = permuted_[i].address;
    }
    std::ranges::transform(buffers_, key_.begin(), word);
    key_.back() = binding_;
  }

  // Running.

  void run_steps() {
    for (BoundLaunch& launch : launches_) launch.prepare(buffers_);
    for (const Step& step : schedule_.steps) run(step);
  }

  void run(const Step& step) {
    BoundStage& stage = stages_[step.stage];
    switch (step.kind) {
      case Step::Kind::copy: return make_copies(plan_.stages[step.stage]);
      case Step::Kind::clear: return stage.totals.clear();
      case Step::Kind::fill: return fill_messages(plan_.stages[step.stage], stage);
      case Step::Kind::post:
        if (!travelling_.empty()) device_.wait_for_mark();
        for (Exchange* exchange : travelling_) exchange->post();
        return;
      case Step::Kind::finish:
        for (Exchange* exchange : travelling_) exchange->finish();
        return;
      case Step::Kind::kernel:
      case Step::Kind::interior:
      case Step::Kind::rim: return run(step, launches_[step.runs[0][0].kernel].entry());
      case Step::Kind::tiles:
      case Step::Kind::seams: return run(step, stage.of_tiles);
      case Step::Kind::allreduce: return stage.totals.complete(buffers_, stage.of_totals);
    }
  }

  /// The time goes to `entry`, and that of each run also to its kernel's entry if that is another.
  void run(const Step& step, Profile::Entry* entry) const {
    const Profile::Span span{entry};
    const auto threads = static_cast<int>(step.runs.size());
    const auto work = [&](int thread) {
      auto turn = step.turns[thread].begin();
      for (std::size_t i = 0; i < step.runs[thread].size(); ++i) {
        const auto& [kernel, begin, end] = step.runs[thread][i];
        if (turn != step.turns[thread].end() && turn->first_run == i) start(*turn++, thread);
        if (!step.turns[thread].empty()) {
          machine_.fetchers[thread].set_interval(schedule_.intervals[kernel]);
        }
        const BoundLaunch& launch = launches_[kernel];
        const bool is_timed = launch.entry() != entry;
        const std::int64_t start = is_timed ? Profile::now() : 0;
        launch.run(thread, begin, end);
        if (is_timed) launch.entry()->nanoseconds += (Profile::now() - start) / threads;
      }
      // Nothing less puts the stores past the caches in order.
      std::atomic_thread_fence(std::memory_order_seq_cst);
    };
    in_parallel(threads, std::cref(work));  // A reference, so that nothing is allocated.
  }

  void start(const Turn& turn, int thread) const {
    machine_.fetchers[thread].start(turn, [this](const ByteRange& range) {
      return launches_[range.kernel].argument(range.array);
    });
  }

  void make_copies(const codegen::Stage& stage) {
    for (const codegen::Launch& launch : stage.launches) {
      for (const graph::NodeId id : launch.copies) {
        const graph::Node& update = plan_.graph[id];
        device_.copy(buffers_[plan_.buffer_of[id]], buffers_[plan_.buffer_of[update.operands[0]]],
                     layout_.stride(update.type.set) * update.type.row_bytes());
      }
    }
  }

  void fill_messages(const codegen::Stage& stage, BoundStage& bound) {
    travelling_.clear();
    for (std::size_t i = 0; i < stage.exchanges.size(); ++i) {
      Exchange& exchange = bound.exchanges[i];
      const std::vector<graph::NodeId>& values = stage.exchanges[i].values;
      for (std::size_t value = 0; value < values.size(); ++value) {
        const BufferId buffer = plan_.buffer_of[values[value]];
        const bool is_input = plan_.graph[values[value]].op == graph::Op::input;
        if (!is_input || residents_[buffer]->claim_exchange(exchange.halo()))
          exchange.include(value, buffers_[buffer], plan_.order(values[value]));
      }
      if (exchange.fill()) travelling_.push_back(&exchange);
    }
    if (!travelling_.empty()) device_.mark();
  }

  Machine& machine_;
  backends::Device& device_;
  Layout& layout_;
  const Plan plan_;
  Dump dump_;
  /// For the profile: the program's number, and how many entries it has so far.
  int number_;
  int entries_ = 0;

  /// Those that it has rows or buffers on, and their version when it was last bound.
  std::vector<graph::SetId> sets_;
  std::optional<std::size_t> version_;
  Word binding_ = 0;
  std::deque<BoundStage> stages_;
  /// Counted through all stages.
  std::vector<BoundLaunch> launches_;
  Schedule schedule_;
  FoldedTables folded_;
  std::deque<PermutedInput> permuted_;
  /// Per buffer.
  std::vector<bool> is_read_;
  /// That of the tensors of its type, with which it may be swapped.
  std::vector<codegen::Order> orders_;
  std::vector<Buffer> temporaries_;

  /// Per buffer, during a run; null for temporaries.
  std::vector<Resident*> residents_;
  /// The addresses of the plan's buffers, then of the permuted inputs.
  std::vector<std::byte*> buffers_;
  std::vector<Word> key_;
  std::vector<Exchange*> travelling_;
};

}  // namespace

std::vector<codegen::Routine> routines_of(const Plan& plan, const Machine& machine) {
  std::vector<codegen::Routine> routines;
  std::vector<codegen::Routine> helpers;
  const auto add_moves = [&](graph::NodeId id) {
    const std::size_t size = bytes(plan.graph[id].type.dtype);
    helpers.emplace_back(Move{Move::to_list, size});
    if (machine.ranks().size() > 1) helpers.emplace_back(Move{Move::from_list, size});
  };
  for (const codegen::Stage& stage : plan.stages) {
    for (const codegen::Exchange& exchange : stage.exchanges) {
      if (machine.ranks().size() > 1) std::ranges::for_each(exchange.values, add_moves);
    }
    for (const codegen::Launch& launch : stage.launches) {
      routines.emplace_back(&launch.kernel);
      for (const codegen::Read& read : launch.permuted_reads) add_moves(read.node);
      for (const graph::NodeId id : launch.globals) {
        const graph::Node& node = plan.graph[id];
        const codegen::Routine finish = codegen::FinishRecords{node.function, node.type.dtype};
        helpers.push_back(machine.is_gpu() ? codegen::MergeRecords{} : finish);
      }
    }
  }
  routines.insert(routines.end(), helpers.begin(), helpers.end());
  return routines;
}

std::unique_ptr<Executable> make_executor(Machine& machine, Plan plan, int number,
                                          const Dump& dump) {
  return std::make_unique<Executor>(machine, std::move(plan), number, dump);
}

}  // namespace easier::detail
