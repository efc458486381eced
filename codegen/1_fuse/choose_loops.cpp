#include <algorithm>

#include "codegen/1_fuse/passes.hpp"

namespace easier::codegen {
namespace {

using graph::Looping;
using graph::Node;
using graph::Op;

/// Lowering recurses through terms.
constexpr int kDeepestTerms = 100;

/// A small result is written out while its terms are at most this many unrolled values.
constexpr std::int64_t kValuesOfTerms = 4;

/// From here on, it pays to touch only the part of a value that an index or a count picks.
bool is_large(const graph::Shape& shape) {
  constexpr std::int64_t kMostComponents = 216;
  return graph::product(shape) > kMostComponents ||
         std::ranges::any_of(shape, [](auto length) { return length > kLongestUnrolled; });
}

/// Whether a node treats its operand as a history, such as a Krylov basis: it replaces a part of a
/// tensor, or reads a part that only the run knows.
bool picks_a_part(const Graph& graph, const Node& node) {
  switch (node.op) {
    case Op::put: return root_of_puts(graph, node).op == Op::input;
    case Op::take: return !is_look_up(graph, node) && graph.operand(node, 1).op != Op::constant;
    case Op::reduce_axis:
    case Op::global: return has_count(node);
    case Op::input:
    case Op::constant:
    case Op::apply:
    case Op::strided:
    case Op::select:
    case Op::reduce:
    case Op::pack: break;
  }
  return false;
}

class LoopChooser {
 public:
  LoopChooser(Graph& graph, const Setting& setting)
      : graph_{graph},
        tuning_{setting.tuning},
        scatters_{setting.optimisations.scattering},
        users_(graph.size()),
        is_output_(graph.size()) {
    for (NodeId id = 0; id < graph.size(); ++id) {
      for (const NodeId operand : graph[id].operands) users_[operand].push_back(id);
    }
    for (const NodeId id : graph.outputs) is_output_[id] = true;
  }

  void run() {
    choose_by_size();
    for (NodeId id = 0; id < graph_.size(); ++id) {
      const Node& node = graph_[id];
      if (picks_a_part(graph_, node)) spread_by_component(node.operands[0]);
      const bool takes_room = is_output_[id] || (!node.operands.empty() && node.op != Op::strided);
      if (node.looping == Looping::nest && takes_room &&
          node.type.components() > tuning_.most_in_scratch) {
        spread_by_component(id);
      }
    }
    separate_global_reductions();
  }

 private:
  void choose_by_size() {
    // For terms: the nodes between them and their reduction. 0 for all else.
    std::vector<int> depth(graph_.size());
    for (NodeId id = graph_.size() - 1; id >= 0; --id) {
      Node& node = graph_.nodes[id];
      bool is_terms = is_elementwise(node) && !is_output_[id];
      bool is_in_loop = false;
      for (const NodeId user_id : users_[id]) {
        const Node& user = graph_[user_id];
        const bool reduces =
            is_contraction(user) || (user.op == Op::reduce_axis && user.operands[0] == id);
        is_terms &= reduces || (depth[user_id] != 0 && reads_in_order(graph_, user));
        is_in_loop |=
            user.looping != Looping::unrolled ||
            (reduces && (node.type.shape[user.attribute] > kLongestUnrolled ||
                         node.type.components() > kValuesOfTerms * tuning_.most_unrolled));
        depth[id] = std::max(depth[id], reduces ? 1 : depth[user_id] + 1);
      }
      if (is_terms && depth[id] <= kDeepestTerms) {
        node.looping = is_in_loop ? Looping::terms : Looping::unrolled;
      } else {
        depth[id] = 0;
        if (node.type.components() > tuning_.most_unrolled) node.looping = Looping::nest;
      }
    }
  }

  static bool is_elementwise(const Node& node) {
    return node.op == Op::apply || node.op == Op::strided || node.op == Op::select;
  }

  /// All large values that are made from each other go the same way, so that they can be fused.
  void spread_by_component(NodeId first) {
    for (std::vector<NodeId> open{first}; !open.empty();) {
      const NodeId id = open.back();
      open.pop_back();
      Node& node = graph_.nodes[id];
      const bool is_huge = node.type.components() > tuning_.most_in_scratch;
      if (node.looping == Looping::by_component || !(is_huge || is_large(node.type.shape)))
        continue;
      node.looping = Looping::by_component;
      open.insert(open.end(), node.operands.begin(), node.operands.end());
      open.insert(open.end(), users_[id].begin(), users_[id].end());
    }
  }

  /// A record takes five registers, so those of many components are filled one after another. What
  /// only such a reduction wants goes with it.
  void separate_global_reductions() {
    for (NodeId id = graph_.size() - 1; id >= 0; --id) {
      Node& node = graph_.nodes[id];
      const bool only_serves = is_elementwise(node) && !is_output_[id] &&
                               std::ranges::all_of(users_[id], [&](NodeId user) {
                                 return is_by_component(graph_[user]);
                               });
      if (is_sum_by_index(node)) {
        node.looping = scatters_ ? Looping::by_term : Looping::by_component;
      } else if (node.looping == Looping::nest && (node.op == Op::global || only_serves)) {
        node.looping = Looping::by_component;
      }
    }
  }

  Graph& graph_;
  const Tuning& tuning_;
  bool scatters_;
  std::vector<std::vector<NodeId>> users_;
  std::vector<bool> is_output_;
};

}  // namespace

void choose_loops(Plan& plan) { LoopChooser{plan.graph, plan.setting}.run(); }

}  // namespace easier::codegen
