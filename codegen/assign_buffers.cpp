#include <algorithm>
#include <climits>

#include "codegen/plan.hpp"

namespace easier::codegen {
namespace {

constexpr int kForever = INT_MAX;

/// Time is counted in stages: the kernels of one stage are interleaved around its exchanges, so a
/// buffer can be overwritten within a stage only by its one reader there.
class Assignment {
 public:
  Assignment(Plan& plan, const Setting& setting)
      : plan_{plan}, graph_{plan.graph}, last_use_(graph_.size(), -1), home_(graph_.size(), kNone) {
    plan.slots = setting.inputs;
    plan.homes.clear();
    plan.slot_of.assign(graph_.size(), kNone);
    for (std::size_t i = 0; i < graph_.outputs.size(); ++i) {
      const NodeId output = graph_.outputs[i];
      if (!setting.replaces[i]) plan.slots.push_back(graph_[output].type);
      home_[output] = setting.replaces[i].value_or(plan.slots.size() - 1);
      plan.homes.push_back(home_[output]);
    }
    plan_.first_temporary = static_cast<Slot>(plan.slots.size());
    occupants_.assign(plan.slots.size(), kNone);
    for (NodeId id = graph_.size() - 1; id >= 0; --id) {
      const graph::Node& node = graph_[id];
      if (node.op == graph::Op::input) occupy(static_cast<Slot>(node.attribute), id);
      // A chain of updates heads for the tensor that its last link is assigned to.
      if (is_update(graph_, node) && home_[node.operands[0]] == kNone) {
        home_[node.operands[0]] = home_[id];
      }
    }
  }

  void run() {
    find_last_uses();
    for (now_ = 0; now_ < std::ssize(plan_.stages); ++now_) {
      for (Launch& launch : plan_.stages[now_].launches) {
        launch.copies.clear();
        for (const NodeId id : launch.writes) {
          if (is_update(graph_, graph_[id])) place_update(launch, id);
        }
        for (const NodeId id : launch.writes) {
          if (plan_.slot_of[id] == kNone) occupy(choose(id, &launch), id);
        }
      }
      for (const Launch& launch : plan_.stages[now_].launches) {
        for (const NodeId id : launch.globals) occupy(choose(id, nullptr), id);
      }
    }
  }

 private:
  void find_last_uses() {
    for (int stage = 0; stage < std::ssize(plan_.stages); ++stage) {
      for (const Launch& launch : plan_.stages[stage].launches) {
        for (const Read& read : launch.reads) last_use_[read.node] = stage;
        for (const NodeId id : launch.globals) last_use_[id] = stage;
        for (const NodeId id : launch.writes) {
          last_use_[id] = stage;
          if (is_update(graph_, graph_[id])) last_use_[graph_[id].operands[0]] = stage;
        }
      }
    }
    for (const auto& [id, chain] : plan_.recycled) last_use_[id] = static_cast<int>(chain.last);
    for (const NodeId output : graph_.outputs) last_use_[output] = kForever;
  }

  void occupy(Slot slot, NodeId id) {
    occupants_[slot] = id;
    plan_.slot_of[id] = slot;
  }

  /// Whether `launch` may write over a value that this stage is the last to use. `update` is the
  /// value that will continue it in place, if any.
  bool can_overwrite(NodeId old, const Launch& launch, NodeId update) const {
    if (last_use_[old] != now_ || plan_.recycled.contains(old)) return false;
    for (const Launch& other : plan_.stages[now_].launches) {
      for (const Read& read : other.reads) {
        const bool is_safe = &other == &launch && read.path.stays() && other.domain.components == 0;
        if (read.node == old && !is_safe) return false;
      }
      for (const NodeId id : other.writes) {
        const bool continues_it = is_update(graph_, graph_[id]) && graph_[id].operands[0] == old;
        if (id == old || (continues_it && id != update)) return false;
      }
    }
    return true;
  }

  /// The tensor's own buffer if it is free; or else, for the cache's sake, one that `writer` reads.
  /// The rows of a recycled value move, so nothing else may use its buffer during its chain.
  Slot choose(NodeId id, const Launch* writer) {
    const auto recycled = plan_.recycled.find(id);
    const bool needs_it_alone = recycled != plan_.recycled.end();
    const int start = needs_it_alone ? static_cast<int>(recycled->second.first) : now_;
    const auto is_free = [&](Slot slot) {
      return occupants_[slot] == kNone || last_use_[occupants_[slot]] < start;
    };
    const auto is_reusable = [&](Slot slot) {
      return writer != nullptr && !needs_it_alone && !is_free(slot) &&
             can_overwrite(occupants_[slot], *writer, kNone);
    };
    if (home_[id] != kNone && (is_free(home_[id]) || is_reusable(home_[id]))) return home_[id];

    const graph::Type& type = graph_[id].type;
    Slot free = kNone;
    for (Slot slot = plan_.first_temporary; slot < std::ssize(plan_.slots); ++slot) {
      const graph::Type& held = plan_.slots[slot];
      if (held.set != type.set || held.dtype != type.dtype) continue;
      if (held.components() != type.components()) continue;
      // Kernels wait for each other row by row, so a buffer's rows must stay where they are.
      if (plan_.pitch(occupants_[slot]) != plan_.pitch(id)) continue;
      if (is_reusable(slot)) return slot;
      if (is_free(slot)) free = slot;
    }
    if (free != kNone) return free;
    plan_.slots.push_back(type);
    occupants_.push_back(kNone);
    return static_cast<Slot>(plan_.slots.size()) - 1;
  }

  void place_update(Launch& launch, NodeId id) {
    const NodeId base = graph_[id].operands[0];
    const Slot slot = plan_.slot_of[base];
    if ((slot >= plan_.first_temporary || slot == home_[id]) && can_overwrite(base, launch, id)) {
      return occupy(slot, id);
    }
    occupy(choose(id, nullptr), id);
    launch.copies.push_back({slot, plan_.slot_of[id]});
  }

  Plan& plan_;
  const Graph& graph_;
  std::vector<int> last_use_;
  /// Per value, the tensor's buffer that it should end in. No other value may use that.
  std::vector<Slot> home_;
  std::vector<NodeId> occupants_;
  int now_ = 0;
};

}  // namespace

void assign_buffers(Plan& plan, const Setting& setting) { Assignment{plan, setting}.run(); }

}  // namespace easier::codegen
