#include "codegen/plan.hpp"

#include <set>
#include <utility>

#include "graph/passes/passes.hpp"
#include "graph/verify.hpp"

namespace easier::codegen {
namespace {

/// Each output needs a buffer to itself, so one that is an input or another output becomes a copy.
void separate_outputs(Graph& graph) {
  std::set<NodeId> taken;
  for (NodeId& output : graph.outputs) {
    const graph::Node& node = graph[output];
    if (node.op != graph::Op::input && taken.insert(output).second) continue;
    output = graph.add({.op = graph::Op::strided,
                        .type = node.type,
                        .operands = {output},
                        .strides = graph::contiguous_strides(node.type.shape),
                        .where = node.where});
  }
}

}  // namespace

Plan make_plan(Graph graph, const Setting& setting) {
  Plan plan{graph::simplify(std::move(graph))};
  separate_outputs(plan.graph);
  const Fusion fusion = fuse(plan.graph);
  // The stages are those of the fusion each time, however values lie in memory.
  const auto make_kernels = [&] {
    plan.stages = lower(plan, fusion, setting);
    postpone_replicated(plan);
    assign_buffers(plan, setting);
  };
  make_kernels();
  join_chains(plan);
  if (setting.is_for_cpu) pack_gathered(plan);
  if (!plan.packed.empty()) make_kernels();
  if (setting.is_for_cpu && setting.is_repeated) recycle_short_lived(plan);
  if (!plan.recycled.empty()) make_kernels();
  graph::verify(plan.graph);
  place_halos(plan);
  if (setting.is_for_cpu) mark_cold_arrays(plan);
  return plan;
}

}  // namespace easier::codegen
