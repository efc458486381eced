#include "runtime/execution/executor.hpp"

#include <algorithm>
#include <deque>
#include <utility>

#include "runtime/execution/bound_launch.hpp"
#include "runtime/execution/chain.hpp"
#include "runtime/execution/exchange.hpp"
#include "runtime/execution/resident.hpp"
#include "runtime/execution/totals.hpp"
#include "runtime/execution/view_copier.hpp"

namespace easier::detail {
namespace {

using codegen::Move;
using codegen::Plan;
using codegen::Slot;
using Kind = codegen::Argument::Kind;

struct BoundStage {
  BoundStage(Machine& machine, const Plan& plan, const codegen::Stage& stage)
      : totals{machine, plan, stage} {}

  Totals totals;
  std::deque<Exchange> exchanges;
  std::vector<BoundLaunch> launches;
  Profile::Entry* of_totals = nullptr;
  Profile::Entry* of_tiles = nullptr;
};

struct BoundCopy {
  Slot input;
  ViewCopier copier;
  std::byte* address = nullptr;
};

/// Unlike the plan's text, this leaves out the user's lines, which may differ between ranks.
std::string code_of(const Plan& plan) {
  std::string code;
  for (const codegen::Stage& stage : plan.stages) {
    code += std::to_string(stage.exchanges.size());
    for (const codegen::Launch& launch : stage.launches) {
      code += title(plan, launch) + to_text(launch.kernel);
    }
  }
  return code;
}

class Executor final : public Executable {
 public:
  Executor(Machine& machine, std::unique_ptr<Plan> plan, int number)
      : machine_{machine}, device_{machine.device}, plan_{std::move(plan)}, number_{number} {
    if (machine.profile != nullptr)
      number_ = machine.profile->program_number(code_of(*plan_), number);
    bind();
  }

  void prepare(int input, Storage& storage) override {
    for (BoundCopy& copy : copies_) {
      if (copy.input == input) copy.copier.refresh(storage);
    }
    if (is_read_[input]) make_resident(storage, layout_, true);
  }

  void run(std::span<Storage* const> inputs, std::span<Storage* const> outputs) override {
    // Copies come first, because making one may add ghosts.
    for (BoundCopy& copy : copies_) copy.address = copy.copier.refresh(*inputs[copy.input]);
    if (layout_ != machine_.layout || layout_version_ != layout_->version()) bind();
    attach(inputs, outputs);
    if (machine_.ranks().size() == 1 && machine_.profile == nullptr) {
      device_.replay(key_, [this] { run_stages(); });
    } else {
      run_stages();
    }
    for (std::size_t i = 0; i < outputs.size(); ++i) {
      Storage& output = *outputs[i];
      const Slot slot = plan_->slot_of[plan_->graph.outputs[i]];
      if (slot != plan_->homes[i]) std::swap(output.resident->buffer, temporaries_[slot]);
      output.resident->current_halos.clear();
      ++output.version;
      output.is_resident_current = true;
      output.fill.reset();
      output.slab.reset();
    }
  }

  std::string describe() const override { return to_text(*plan_, false); }

 private:
  // Tying the plan to a layout.

  void bind() {
    stages_.clear();
    layout_ = machine_.layout;
    is_read_.assign(plan_->slots.size(), false);
    // Tables come first, because they add the ghosts that decide the strides.
    for (const codegen::Stage& stage : plan_->stages) {
      for (const codegen::Launch& launch : stage.launches) survey(launch);
    }
    layout_version_ = layout_->version();
    binding_ = ++machine_.bindings;

    // All ranks make the halos together, before each looks at them to tile.
    for (const codegen::Stage& stage : plan_->stages) {
      for (const codegen::Exchange& exchange : stage.exchanges) layout_->halo(exchange.paths);
    }
    chains_ = find_chains(machine_, *plan_);
    recycled_ = make_recycled_tables(*layout_, *plan_, chains_);

    entries_ = 0;
    for (const codegen::Stage& stage : plan_->stages) bind(stage);
    temporaries_.clear();
    temporaries_.resize(plan_->slots.size());
    for (Slot slot = plan_->first_temporary; slot < std::ssize(plan_->slots); ++slot) {
      temporaries_[slot] = allocate_buffer(*layout_, plan_->slots[slot]);
    }
    residents_.resize(plan_->slots.size());
    buffers_.resize(plan_->slots.size() + copies_.size());
    key_.resize(buffers_.size() + 1);
  }

  void survey(const codegen::Launch& launch) {
    layout_->rows(launch.domain.rows);
    const auto note = [&](graph::NodeId id) {
      if (plan_->graph[id].op == graph::Op::input) is_read_[plan_->slot_of[id]] = true;
    };
    for (const codegen::Read& read : launch.reads) {
      if (!read.path.stays()) layout_->table(read.path);
      note(read.node);
    }
    for (const graph::NodeId id : launch.writes) {
      if (codegen::is_update(plan_->graph, plan_->graph[id])) note(plan_->graph[id].operands[0]);
    }
  }

  /// Its place in buffers_.
  std::size_t bind_copy(graph::NodeId input, const graph::Path& path) {
    const Slot slot = plan_->slot_of[input];
    const auto known = std::ranges::find_if(copies_, [&](const BoundCopy& copy) {
      return copy.input == slot && copy.copier.path() == path;
    });
    const std::size_t position = known - copies_.begin();
    if (known == copies_.end()) copies_.push_back({slot, {machine_, path}});
    return plan_->slots.size() + position;
  }

  void bind(const codegen::Stage& stage) {
    BoundStage& bound = stages_.emplace_back(machine_, *plan_, stage);
    for (const codegen::Exchange& exchange : stage.exchanges) {
      std::vector<graph::Type> types;
      types.reserve(exchange.values.size());
      for (const graph::NodeId id : exchange.values) types.push_back(plan_->graph[id].type);
      const std::string& set = plan_->graph.schema->sets[exchange.set].name;
      bound.exchanges.emplace_back(machine_, layout_->halo(exchange.paths), types,
                                   next_entry("halo of " + set, exchange.values));
    }
    const auto buffer_of = [&](const codegen::Argument& argument) -> std::size_t {
      if (argument.kind == Kind::copy) return bind_copy(argument.node, argument.path);
      return plan_->slot_of[argument.node];
    };
    std::vector<graph::NodeId> globals;
    for (const codegen::Launch& launch : stage.launches) {
      bound.launches.emplace_back(machine_, launch, bound.totals.area(bound.launches.size()),
                                  recycled_, buffer_of,
                                  next_entry(title(*plan_, launch), launch.nodes));
      globals.insert(globals.end(), launch.globals.begin(), launch.globals.end());
    }
    bound.of_totals = next_entry("allreduce", globals);
    bound.of_tiles = next_entry("tiled kernels", {}, /*is_listed=*/false);
  }

  Profile::Entry* next_entry(std::string what, const std::vector<graph::NodeId>& nodes,
                             bool is_listed = true) {
    if (machine_.profile == nullptr) return nullptr;
    return machine_.profile->entry(number_, entries_++, std::move(what),
                                   source_lines(*plan_, nodes), is_listed);
  }

  // Tying it to tensors.

  void attach(std::span<Storage* const> inputs, std::span<Storage* const> outputs) {
    std::ranges::fill(residents_, nullptr);
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      if (is_read_[i]) residents_[i] = &make_resident(*inputs[i], layout_, true);
    }
    for (std::size_t i = 0; i < outputs.size(); ++i) {
      residents_[plan_->homes[i]] = &make_resident(*outputs[i], layout_, false);
    }
    for (std::size_t slot = 0; slot < residents_.size(); ++slot) {
      const Resident* resident = residents_[slot];
      buffers_[slot] = (resident != nullptr ? resident->buffer : temporaries_[slot]).memory.get();
    }
    for (std::size_t i = 0; i < copies_.size(); ++i) {
      buffers_[residents_.size() + i] = copies_[i].address;
    }
    std::ranges::transform(buffers_, key_.begin(), word);
    key_.back() = binding_;
  }

  // Running.

  void run_stages() {
    for (const Chain& chain : chains_) {
      for (std::size_t stage = chain.first; stage <= chain.last; ++stage) begin(stage);
      pack(chain.first);
      if (chain.tiles) {
        run_tiled(chain);
        continue;
      }
      BoundStage& stage = stages_[chain.first];
      if (travelling_.empty()) {
        for (const BoundLaunch& launch : stage.launches) launch.run(0, launch.rows());
      } else {
        overlap(stage);
      }
      stage.totals.complete(buffers_, stage.of_totals);
    }
  }

  void begin(std::size_t stage) {
    for (const codegen::Launch& launch : plan_->stages[stage].launches) {
      for (const codegen::Copy& copy : launch.copies) {
        const graph::Type& type = plan_->slots[copy.to];
        device_.copy(buffers_[copy.to], buffers_[copy.from],
                     layout_->stride(type.set) * type.row_bytes());
      }
    }
    for (BoundLaunch& launch : stages_[stage].launches) launch.prepare(buffers_);
    stages_[stage].totals.clear();
  }

  void run_tiled(const Chain& chain) {
    tiled_.clear();
    for (std::size_t stage = chain.first; stage <= chain.last; ++stage) {
      for (const BoundLaunch& launch : stages_[stage].launches) tiled_.push_back(&launch);
    }
    auto rest = chain.tiles->rest.begin();
    for (std::size_t stage = chain.first; stage <= chain.last; ++stage) {
      if (stage != chain.first) pack(stage);
      for (Exchange* exchange : travelling_) exchange->post();
      if (stage == chain.first) run(chain.tiles->inside, stages_[stage].of_tiles);
      for (Exchange* exchange : travelling_) exchange->finish();
      for (std::size_t i = 0; i < stages_[stage].launches.size(); ++i) {
        run(*rest++, stages_[stage].of_tiles);
      }
      stages_[stage].totals.complete(buffers_, stages_[stage].of_totals);
    }
  }

  void run(const partition::Shift& shift, Profile::Entry* entry) const {
    if (shift.empty()) return;
    const Profile::Span span{entry};
    in_parallel(static_cast<int>(shift.size()), [&](int thread) {
      for (const partition::Run& part : shift[thread]) {
        tiled_[part.kernel]->run_on(thread, static_cast<int>(shift.size()), part.begin, part.end);
      }
    });
  }

  void pack(std::size_t index) {
    const codegen::Stage& stage = plan_->stages[index];
    BoundStage& bound = stages_[index];
    travelling_.clear();
    for (std::size_t i = 0; i < stage.exchanges.size(); ++i) {
      Exchange& exchange = bound.exchanges[i];
      const std::vector<graph::NodeId>& values = stage.exchanges[i].values;
      for (std::size_t value = 0; value < values.size(); ++value) {
        const Slot slot = plan_->slot_of[values[value]];
        const bool is_input = plan_->graph[values[value]].op == graph::Op::input;
        if (!is_input || residents_[slot]->claim_exchange(exchange.halo()))
          exchange.include(value, buffers_[slot], plan_->pitch(values[value]));
      }
      if (exchange.pack()) travelling_.push_back(&exchange);
    }
  }

  /// A device that runs by itself gets its interior work before the host waits for the packing; the
  /// host's own processor has to post the messages first.
  void overlap(const BoundStage& bound) {
    const auto run_interior = [&] {
      for (const BoundLaunch& launch : bound.launches) launch.run(0, launch.interior());
    };
    device_.mark();
    if (machine_.is_gpu()) run_interior();
    device_.wait_for_mark();
    for (Exchange* exchange : travelling_) exchange->post();
    if (!machine_.is_gpu()) run_interior();
    for (Exchange* exchange : travelling_) exchange->finish();
    for (const BoundLaunch& launch : bound.launches) launch.run(launch.interior(), launch.rows());
  }

  Machine& machine_;
  backends::Device& device_;
  std::unique_ptr<Plan> plan_;
  /// For the profile: the program's number, and how many entries it has so far.
  int number_;
  int entries_ = 0;

  std::shared_ptr<Layout> layout_;
  std::size_t layout_version_ = 0;
  Word binding_ = 0;
  std::deque<BoundStage> stages_;
  std::vector<Chain> chains_;
  RecycledTables recycled_;
  std::deque<BoundCopy> copies_;
  /// Per slot.
  std::vector<bool> is_read_;
  std::vector<Buffer> temporaries_;

  /// Per slot, during a run; null for temporaries.
  std::vector<Resident*> residents_;
  /// The addresses of the slots, then of the copies.
  std::vector<std::byte*> buffers_;
  std::vector<Word> key_;
  std::vector<Exchange*> travelling_;
  std::vector<const BoundLaunch*> tiled_;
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
      for (const codegen::Read& read : launch.copied_reads) add_moves(read.node);
      for (const graph::NodeId id : launch.globals) {
        const graph::Node& node = plan.graph[id];
        helpers.emplace_back(codegen::FinishRecords{node.function, node.type.dtype});
        if (machine.is_gpu()) helpers.emplace_back(codegen::FoldRecords{});
      }
    }
  }
  routines.insert(routines.end(), helpers.begin(), helpers.end());
  return routines;
}

std::unique_ptr<Executable> make_executor(Machine& machine, std::unique_ptr<Plan> plan,
                                          int number) {
  return std::make_unique<Executor>(machine, std::move(plan), number);
}

}  // namespace easier::detail
