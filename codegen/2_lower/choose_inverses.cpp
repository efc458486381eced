#include "codegen/2_lower/choose_inverses.hpp"

#include <algorithm>
#include <set>

namespace easier::codegen {
namespace {

using graph::MapId;
using graph::Node;
using graph::Op;

/// The values on a reducer's source set that its kernel reads or computes for it.
void find_sources(const Graph& graph, const Fusion& fusion, NodeId id, std::set<NodeId>& found) {
  const Node& node = graph[id];
  if (node.op == Op::constant || node.type.replicated() || !found.insert(id).second) return;
  if (fusion.group_of[id] != -1 || node.op == Op::select) return;
  for (const NodeId operand : node.operands) find_sources(graph, fusion, operand, found);
}

bool are_regular_apart(const Plan& plan, const graph::InverseKey& both) {
  // Shorter loops gain too little from knowing their side.
  constexpr int kFewestSteps = 3;
  const auto& widths = plan.setting.fixed_widths;
  const int first = widths.at({both[0]}), second = widths.at({both[1]});
  return std::min(first, second) >= kFewestSteps && first + second == widths.at(both);
}

}  // namespace

std::map<NodeId, graph::InverseKey> choose_inverses(const Plan& plan,
                                                    const std::vector<NodeId>& nodes) {
  const Graph& graph = plan.graph;
  const Fusion& fusion = plan.fusion;
  std::map<NodeId, graph::InverseKey> inverses;
  std::map<graph::SetId, std::map<MapId, std::set<NodeId>>> sources;
  for (const NodeId id : nodes) {
    const Node& node = graph[id];
    if (node.op != Op::reduce) continue;
    const auto map = static_cast<MapId>(node.attribute);
    inverses[id] = {map};
    const graph::MapInfo& info = graph.schema->maps[map];
    if (info.columns() == 1 && fusion.round[id] == 0) {
      find_sources(graph, fusion, node.operands[0], sources[info.source][map]);
    }
  }
  for (auto& [id, inverse] : inverses) {
    const auto& maps = sources[graph.schema->maps[inverse[0]].source];
    if (maps.size() != 2 || !maps.contains(inverse[0]) || fusion.round[id] != 0) continue;
    const graph::InverseKey both{maps.begin()->first, maps.rbegin()->first};
    if (are_regular_apart(plan, both)) continue;
    const std::set<NodeId>& others = maps.rbegin()->second;
    if (std::ranges::any_of(maps.begin()->second, [&](NodeId x) { return others.contains(x); })) {
      inverse = both;
    }
  }
  return inverses;
}

std::vector<graph::InverseKey> possible_inverses(const Graph& graph) {
  std::set<MapId> maps;
  for (const Node& node : graph.nodes) {
    if (node.op == Op::reduce) maps.insert(static_cast<MapId>(node.attribute));
  }
  std::vector<graph::InverseKey> keys;
  for (const MapId second : maps) {
    keys.push_back({second});
    for (const MapId first : maps) {
      const graph::MapInfo &a = graph.schema->maps[first], &b = graph.schema->maps[second];
      const bool are_alike = a.source == b.source && a.target == b.target;
      if (first < second && are_alike && a.columns() == 1 && b.columns() == 1) {
        keys.push_back({first, second});
      }
    }
  }
  return keys;
}

}  // namespace easier::codegen
