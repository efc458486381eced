#include "codegen/share.hpp"

#include <algorithm>
#include <map>
#include <optional>
#include <set>

#include "codegen/min_cut.hpp"

namespace easier::codegen {
namespace {

using graph::Function;
using graph::Node;
using graph::Op;

// What one number costs, in additions. A load comes from the last-level cache at best, and a store
// includes its line's way from and back to memory.
constexpr std::int64_t kLoad = 12;
constexpr std::int64_t kGather = 18;
constexpr std::int64_t kStore = 32;
constexpr std::int64_t kDivision = 12;
constexpr std::int64_t kLibraryFunction = 80;

/// Where floating values are evaluated: a kernel's rows, or the sources of one map in it.
struct Workplace {
  int kernel = 0;
  std::optional<graph::MapId> loop;

  auto operator<=>(const Workplace&) const = default;
};

using Workplaces = std::set<Workplace>;

/// A value that only has to be fetched.
struct Load {
  std::int64_t numbers = 0;
  bool is_input = false;
  std::optional<graph::MapId> selector;

  /// A loop reads inputs from copies in its own order, and its own selector leads back to the row.
  std::int64_t cost(const Workplace& where) const {
    if (selector) return where.loop == selector ? 0 : kGather * numbers;
    return (where.loop && !is_input ? kGather : kLoad) * numbers;
  }
};

std::vector<std::optional<Load>> find_loads(const Graph& graph, const std::vector<Pin>& pins) {
  std::vector<std::optional<Load>> loads(graph.size());
  for (NodeId id = 0; id < graph.size(); ++id) {
    const Node& node = graph[id];
    if (pins[id] != Pin::floating || node.operands.empty()) {
      const bool is_free = node.op == Op::constant || node.type.replicated();
      loads[id] = {is_free ? 0 : node.type.components(), node.op == Op::input};
    } else if (const std::optional<Load>& whole = loads[node.operands[0]]; !whole) {
      continue;
    } else if (node.op == Op::select) {
      const auto map = static_cast<graph::MapId>(node.attribute);
      loads[id] = {whole->numbers * graph.schema->maps[map].columns(), false, map};
    } else if (node.op == Op::strided) {
      loads[id] = whole;
      loads[id]->numbers = std::min(whole->numbers, node.type.components());
    }
  }
  return loads;
}

/// Per node, where its operands are evaluated. The reducers of a face's two sides share a loop,
/// which evaluates the terms of both for either side.
std::vector<Workplaces> find_workplaces(const Graph& graph, const std::vector<Pin>& pins,
                                        const std::vector<int>& homes) {
  std::map<std::pair<int, graph::SetId>, Workplaces> loops;
  const auto loops_beside = [&](NodeId id) -> Workplaces& {
    return loops[{homes[id], graph.operand(graph[id]).type.set}];
  };
  std::vector<Workplaces> workplaces(graph.size());
  for (NodeId id = 0; id < graph.size(); ++id) {
    if (graph[id].op == Op::reduce) {
      workplaces[id] = {{homes[id], graph[id].attribute}};
      loops_beside(id).insert(*workplaces[id].begin());
    } else if (pins[id] != Pin::floating) {
      workplaces[id] = {{homes[id]}};
    }
  }
  for (NodeId id = graph.size() - 1; id >= 0; --id) {
    const Node& node = graph[id];
    if (node.op == Op::reduce && loops_beside(id).size() == 2) workplaces[id] = loops_beside(id);
    for (const NodeId operand : node.operands) {
      if (pins[operand] != Pin::floating || graph[operand].operands.empty()) continue;
      workplaces[operand].insert(workplaces[id].begin(), workplaces[id].end());
    }
  }
  return workplaces;
}

std::int64_t cost_of_arithmetic(const Graph& graph, const Node& node) {
  if (node.op == Op::reduce_axis) return graph.operand(node).type.components();
  if (node.op != Op::apply) return 0;
  const bool is_slow = node.function == Function::div || node.function == Function::sqrt ||
                       node.function == Function::floor_div || node.function == Function::mod;
  return node.type.components() * (is_library(node.function) ? kLibraryFunction
                                   : is_slow                 ? kDivision
                                                             : 1);
}

/// What it costs to do something in each of these places, over doing it at home alone.
template <class Cost>
std::int64_t cost_of_repeating(const Workplaces& places, Cost cost) {
  std::int64_t total = -cost(Workplace{});
  for (const Workplace& place : places) total += cost(place);
  return std::max<std::int64_t>(total, 0);
}

}  // namespace

// A value is two vertices. The first stays with the source if the value is computed at home alone,
// and the second if so are all that use it. Between them lies its way through memory.
std::vector<NodeId> worth_storing(const Graph& graph, const std::vector<Pin>& pins,
                                  const std::vector<int>& homes) {
  const std::vector<std::optional<Load>> loads = find_loads(graph, pins);
  const std::vector<Workplaces> workplaces = find_workplaces(graph, pins, homes);
  Network network;
  std::vector<int> at_home(graph.size(), Network::kSink);
  std::vector<int> unstored = at_home;
  // Fetching a value elsewhere is spared only if all its users with one home stay there. One from
  // another home counts as fetched.
  std::map<std::pair<NodeId, int>, std::pair<int, Workplaces>> fetches;

  for (NodeId id = 0; id < graph.size(); ++id) {
    const Workplaces& places = workplaces[id];
    const Workplace home{homes[id]};
    const bool is_away = places.size() > places.count(home);
    if (!loads[id] && is_away) {
      at_home[id] = network.add_vertex();
      unstored[id] = network.add_vertex();
      network.add_edge(Network::kSource, at_home[id], cost_of_repeating(places, [&](auto) {
                         return cost_of_arithmetic(graph, graph[id]);
                       }));
      const Load load{graph[id].type.components()};
      std::int64_t cost = kStore * load.numbers;
      for (const Workplace& place : places) cost += place == home ? 0 : load.cost(place);
      network.add_edge(at_home[id], unstored[id], cost);
    }
    for (const NodeId operand : graph[id].operands) {
      const bool is_beside = homes[operand] == homes[id];
      if ((loads[operand] || !is_beside) && at_home[id] != Network::kSink) {
        auto& [vertex, users] = fetches[{operand, homes[id]}];
        if (users.empty()) vertex = network.add_vertex();
        users.insert(places.begin(), places.end());
        network.add_edge(vertex, at_home[id], Network::kUncuttable);
      }
      if (unstored[operand] == Network::kSink || (is_beside && !is_away)) continue;
      network.add_edge(unstored[operand], is_beside ? at_home[id] : Network::kSink,
                       Network::kUncuttable);
    }
  }
  for (const auto& [key, fetch] : fetches) {
    const Load load = loads[key.first].value_or(Load{graph[key.first].type.components()});
    network.add_edge(Network::kSource, fetch.first,
                     cost_of_repeating(fetch.second, [&](auto place) { return load.cost(place); }));
  }

  const std::vector<bool> stays = std::move(network).cut();
  std::vector<NodeId> stored;
  for (NodeId id = 0; id < graph.size(); ++id) {
    if (stays[at_home[id]] && !stays[unstored[id]]) stored.push_back(id);
  }
  return stored;
}

}  // namespace easier::codegen
