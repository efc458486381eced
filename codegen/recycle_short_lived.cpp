#include <algorithm>
#include <map>
#include <set>

#include "codegen/plan.hpp"

namespace easier::codegen {
namespace {

/// A recycled value needs tables of its own. Where they come on top of shared ones, it must be this
/// many times their size.
constexpr double kLeastGain = 8;

double bytes_of_table(const graph::Schema& schema, const graph::Path& path) {
  double bytes = sizeof(std::int32_t);
  for (const graph::MapId map : path.selects)
    bytes *= static_cast<double>(schema.maps[map].columns());
  if (path.view.empty()) return bytes * static_cast<double>(schema.sets[path.rows].size);
  const graph::MapInfo& map = schema.maps[path.view[0]];
  return bytes *
         static_cast<double>(schema.sets[map.source].size * map.columns() * std::ssize(path.view));
}

/// For each gathered value: the bytes of the tables that it shares with other values, if all of
/// them had their own.
std::map<NodeId, double> shared_tables(const Plan& plan) {
  std::map<graph::Path, std::set<NodeId>> gathered;
  for (const Stage& stage : plan.stages) {
    for (const Launch& launch : stage.launches) {
      for (const auto& [id, path] : launch.reads) {
        if (!path.stays()) gathered[path].insert(id);
      }
    }
  }
  std::map<NodeId, double> bytes;
  for (const auto& [path, values] : gathered) {
    const auto more = static_cast<double>(values.size() - 1);
    for (const NodeId id : values) bytes[id] += more * bytes_of_table(*plan.graph.schema, path);
  }
  return bytes;
}

/// Per value, the last stage that reads it. Outputs outlive all stages.
std::vector<std::size_t> last_readers(const Plan& plan) {
  std::vector<std::size_t> last(plan.graph.size());
  for (std::size_t stage = 0; stage < plan.stages.size(); ++stage) {
    for (const Launch& launch : plan.stages[stage].launches) {
      for (const Read& read : launch.reads) last[read.node] = stage;
    }
  }
  for (const NodeId output : plan.graph.outputs) last[output] = plan.stages.size();
  return last;
}

}  // namespace

void recycle_short_lived(Plan& plan) {
  const std::vector<std::size_t> last_reader = last_readers(plan);
  std::map<NodeId, double> shared = shared_tables(plan);
  for (const Chain& chain : plan.chains) {
    if (chain.first == chain.last) continue;
    for (const Stage& stage : plan.stages_of(chain)) {
      for (const Launch& launch : stage.launches) {
        for (const NodeId id : launch.writes) {
          const graph::Node& node = plan.graph[id];
          if (last_reader[id] > chain.last) continue;
          if (node.op != graph::Op::pack && is_long(node.type.shape)) continue;
          const double bytes = static_cast<double>(node.type.row_bytes()) *
                               static_cast<double>(plan.graph.schema->sets[node.type.set].size);
          if (bytes >= kLeastGain * shared[id]) plan.recycled[id] = chain;
        }
      }
    }
  }
}

}  // namespace easier::codegen
