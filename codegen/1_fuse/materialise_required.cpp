#include <algorithm>

#include "codegen/1_fuse/passes.hpp"

namespace easier::codegen {
namespace {

using graph::Node;
using graph::Op;

/// Selectors of selectors are composed into one index table, whose width is the product of theirs.
constexpr int kMostComposed = 2;

/// Lowering recurses through inlined values, so their depth is bounded.
constexpr int kDeepestInlined = 400;

class Materialiser {
 public:
  explicit Materialiser(const Graph& graph)
      : graph_{graph},
        materialised_(graph.size()),
        reindexed_(graph.size()),
        depth_(graph.size()) {}

  std::vector<Materialise> run() {
    for (const NodeId output : graph_.outputs) materialise(output, Materialise::always);
    for (NodeId id = 0; id < graph_.size(); ++id) visit(id);
    // A slice need not be stored if the whole has come to be, after all.
    for (const NodeId id : slices_) {
      if (!is_direct(id)) materialise(id, Materialise::always);
    }
    store_arrays_of_sources();
    return std::move(materialised_);
  }

 private:
  /// A kernel has scratch for its own row only, so the sources of a reducer cannot use any.
  void store_arrays_of_sources() {
    const std::vector<bool> arrays = find_arrays(graph_);
    std::vector<bool> is_at_sources(graph_.size());
    for (NodeId id = graph_.size() - 1; id >= 0; --id) {
      const Node& node = graph_[id];
      if (node.op == Op::select) continue;
      if (is_at_sources[id] && arrays[id] && !is_leaf(id)) materialise(id, Materialise::always);
      if (node.op == Op::reduce || (is_at_sources[id] && !is_leaf(id))) {
        for (const NodeId operand : node.operands) is_at_sources[operand] = true;
      }
    }
  }

  void materialise(NodeId id, Materialise how) {
    materialised_[id] = std::max(materialised_[id], how);
  }

  bool is_leaf(NodeId id) const {
    return materialised_[id] != Materialise::no || graph_[id].operands.empty();
  }

  /// Whether the value is only loads, from whichever place.
  bool is_direct(NodeId id) const {
    while (!is_leaf(id) && graph_[id].op == Op::strided) id = graph_[id].operands[0];
    return is_leaf(id) || graph_[id].op == Op::select;
  }

  /// Materialises as little as makes a value direct.
  void expose(NodeId id, bool is_gathered) {
    for (int composed = 1; !is_leaf(id); id = graph_[id].operands[0]) {
      const Node& node = graph_[id];
      if (node.op == Op::select && (!is_gathered || ++composed <= kMostComposed)) continue;
      if (node.op != Op::strided) return materialise(id, Materialise::always);
      const graph::Type& whole = graph_.operand(node).type;
      if (node.type.components() >= whole.components()) continue;
      // Neither compute all of a value to read a part, nor send a large value's halo for one
      // column.
      if (is_gathered && !whole.replicated() &&
          graph_.operand(node).looping != graph::Looping::unrolled)
        return materialise(id, Materialise::always);
      if (!is_direct(id)) return slices_.push_back(id);
    }
  }

  /// Whether an operand that goes by component is read at other components than the node's own.
  bool reindexes(const Node& node, int position) const {
    const graph::Type& operand = graph_.operand(node, position).type;
    if (!is_by_component(graph_.operand(node, position))) return false;
    switch (node.op) {
      case Op::strided: return !keeps_order(node, operand);
      case Op::put: return position == 2;
      case Op::take:
      case Op::reduce_axis: return true;
      case Op::input:
      case Op::constant:
      case Op::apply:
      case Op::select:
      case Op::reduce:
      case Op::global:
      case Op::pack: break;
    }
    return false;
  }

  /// What the operation asks for by itself, whoever reads it.
  Materialise own_need(const Node& node) const {
    switch (node.op) {
      case Op::global: return Materialise::always;
      case Op::put: return is_update(graph_, node) ? Materialise::always : Materialise::no;
      case Op::reduce: return Materialise::if_needed;
      case Op::reduce_axis:
        return is_looped_reduction(graph_, node) ? Materialise::if_needed : Materialise::no;
      case Op::input:
      case Op::constant:
      case Op::apply:
      case Op::strided:
      case Op::take:
      case Op::select:
      case Op::pack: break;
    }
    return Materialise::no;
  }

  bool needs_direct(const Node& node, int position) const {
    const NodeId operand = node.operands[position];
    const graph::Type& type = graph_[operand].type;
    const bool has_rows = node.op == Op::global || !node.type.replicated();
    if ((has_rows && type.replicated()) || is_sum_by_index(node)) return true;
    if (node.op == Op::reduce && graph_.schema->maps[node.attribute].columns() > 1) return true;
    if (!is_by_component(graph_[operand])) return is_indexed_at_run_time(graph_, node, position);
    // A broadcast repeats the work, and layer upon layer of re-indexing multiplies the code.
    return reindexes(node, position) &&
           (reindexed_[operand] || node.type.components() > type.components());
  }

  void visit(NodeId id) {
    const Node& node = graph_[id];
    for (int position = 0; position < std::ssize(node.operands); ++position) {
      const NodeId operand = node.operands[position];
      const bool is_exposed = node.op == Op::select || needs_direct(node, position);
      if (is_exposed) expose(operand, node.op == Op::select);
      if (is_leaf(operand)) continue;
      depth_[id] = std::max(depth_[id], depth_[operand] + 1);
      // What is exposed is only loads, whatever it was before.
      if (is_exposed) continue;
      if (reindexed_[operand] || (reindexes(node, position) && !is_direct(operand))) {
        reindexed_[id] = is_by_component(node);
      }
    }
    materialise(id, own_need(node));
    if (depth_[id] > kDeepestInlined) materialise(id, Materialise::if_needed);
  }

  const Graph& graph_;
  std::vector<Materialise> materialised_;
  std::vector<bool> reindexed_;
  std::vector<int> depth_;
  /// Slices of inlined values that have to be direct.
  std::vector<NodeId> slices_;
};

}  // namespace

void materialise_required(Plan& plan) { plan.materialised = Materialiser{plan.graph}.run(); }

}  // namespace easier::codegen
