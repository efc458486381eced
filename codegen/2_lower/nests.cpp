#include "codegen/2_lower/nests.hpp"

#include <algorithm>
#include <set>

namespace easier::codegen {
namespace {

using graph::Looping;
using graph::Node;
using graph::Op;

/// Lowering recurses through the values of a nest.
constexpr int kDeepestInNest = 100;

/// A block's results stay in registers, and its code in the cache of decoded instructions.
constexpr std::int64_t kLongestBlock = 8;
constexpr std::int64_t kInstructionsOfBlock = 200;
constexpr std::int64_t kInstructionsOfReducer = 8;

}  // namespace

Nests::Nests(const Plan& plan, int group, const std::vector<bool>& arrays,
             const std::vector<bool>& stored)
    : plan_{plan}, graph_{plan.graph} {
  find_uses(group);
  for (auto entry = uses_.rbegin(); entry != uses_.rend(); ++entry) {
    auto& [id, use] = *entry;
    const Node& node = graph_[id];
    const bool is_stored = stored[id] && plan.fusion.group_of[id] == group;
    const bool is_large = node.looping == Looping::nest || node.looping == Looping::terms;
    const bool is_wanted_whole = use.host == kSeveral || use.depth > kDeepestInNest ||
                                 (arrays[id] && !(use.is_piece && node.op == Op::put)) ||
                                 (use.host == kNone && node.op == Op::reduce && use.is_read);
    if ((is_large && is_stored) ||
        (node.looping == Looping::nest && node.op != Op::strided && is_wanted_whole)) {
      roots_.push_back(id);
      use = {.host = id, .is_read = use.is_read};
    }
    claim_operands(id);
  }
  std::ranges::reverse(roots_);
}

void Nests::find_uses(int group) {
  // Each with whether it is wanted at the kernel's own row.
  std::vector<std::pair<NodeId, bool>> open;
  for (const NodeId id : plan_.fusion.groups[group].nodes) open.emplace_back(id, true);
  std::set seen(open.begin(), open.end());
  while (!open.empty()) {
    const auto [id, is_own] = open.back();
    open.pop_back();
    const Node& node = graph_[id];
    if (is_own) uses_[id];
    const bool stays = is_own && node.op != Op::select && node.op != Op::reduce;
    for (const NodeId operand : node.operands) {
      const int its_group = plan_.fusion.group_of[operand];
      if (graph_[operand].operands.empty() || (its_group != kNone && its_group != group)) continue;
      if (stays || its_group == group) uses_[operand].is_read = true;
      // A reducer's sources can come back to the row through its own selector.
      if (!stays && its_group == group) uses_[operand].host = kSeveral;
      if (its_group == kNone && seen.emplace(operand, stays).second)
        open.emplace_back(operand, stays);
    }
  }
}

void Nests::claim_operands(NodeId id) {
  const Node& node = graph_[id];
  const Use& use = uses_.at(id);
  if (use.host >= 0 && node.op != Op::strided) {
    sizes_[use.host] += node.op == Op::reduce ? kInstructionsOfReducer : 1;
  }
  if (node.op == Op::select || node.op == Op::reduce) return;
  const bool is_nest = node.looping == Looping::nest || use.host == id;
  const bool has_pieces = node.op == Op::put && is_nest && use.host == id;
  for (const NodeId operand : node.operands) {
    const auto entry = uses_.find(operand);
    // A look-up loads just the entries that it names.
    const bool is_table = is_look_up(graph_, node) && operand != node.operands[1];
    if (entry == uses_.end() || is_table) continue;
    NodeId host = kNone;
    if (has_pieces || is_update(graph_, node)) {
      host = operand;
    } else if (is_nest && reads_in_order(graph_, node)) {
      host = use.host;
    } else if ((is_nest && use.host != kNone) || node.looping == Looping::terms ||
               is_looped_reduction(graph_, node)) {
      host = kSeveral;
    }
    if (host == kNone) continue;
    Use& its = entry->second;
    its.is_piece = its.host == kNone && host == operand;
    its.host = its.host == kNone || (its.host == host && host != operand) ? host : kSeveral;
    if (host != operand) its.depth = std::max(its.depth, use.depth + 1);
  }
}

NodeId Nests::host(NodeId id) const {
  const auto entry = uses_.find(id);
  return entry == uses_.end() ? kNone : std::max(entry->second.host, kNone);
}

/// The axis of a contraction's result along which most of the row's own factors stay the same, so
/// that a block loads each of them once.
int Nests::most_shared_axis(const Node& contraction) const {
  const graph::Shape& shape = contraction.type.shape;
  std::vector<int> votes(shape.size());
  std::set<NodeId> seen;
  for (std::vector<NodeId> open = contraction.operands; !open.empty();) {
    const Node& node = graph_[open.back()];
    const bool is_new = seen.insert(open.back()).second;
    open.pop_back();
    if (!is_new || node.looping != Looping::terms) continue;
    if (node.op == Op::apply) open.insert(open.end(), node.operands.begin(), node.operands.end());
    if (node.op != Op::strided || graph_.operand(node).type.set != node.type.set) continue;
    for (int axis = 0; axis < std::ssize(shape); ++axis) {
      votes[axis] += node.strides[axis + (axis < contraction.attribute ? 0 : 1)] == 0 ? 1 : 0;
    }
  }
  int best = 0;
  for (int axis = 1; axis < std::ssize(shape); ++axis) {
    if (shape[best] == 1 || (shape[axis] > 1 && votes[axis] >= votes[best])) best = axis;
  }
  return best;
}

Block Nests::block(NodeId host) const {
  const Node& node = graph_[host];
  const graph::Shape& shape = node.type.shape;
  int axis = static_cast<int>(shape.size()) - 1;
  std::int64_t size = sizes_.contains(host) ? sizes_.at(host) : 1;
  if (node.op == Op::reduce_axis) {
    axis = most_shared_axis(node);
    size = is_looped_reduction(graph_, node)
               ? 2
               : (is_contraction(node) ? 1 : 2) * graph_.operand(node).type.shape[node.attribute];
  }
  while (axis > 0 && shape[axis] == 1) --axis;
  const std::int64_t longest =
      std::clamp<std::int64_t>(kInstructionsOfBlock / size, 1, kLongestBlock);
  const std::int64_t blocks = (shape[axis] + longest - 1) / longest;
  return {axis, (shape[axis] + blocks - 1) / blocks};
}

}  // namespace easier::codegen
