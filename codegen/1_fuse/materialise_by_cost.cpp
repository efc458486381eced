// What to store is one choice for all inlined values, because they share their work: it is the
// cheapest cut between what is computed once, in its own kernel, and what is computed wherever it
// is needed. A value's own kernel is the earliest that could compute it.
#include <algorithm>
#include <map>
#include <optional>
#include <set>

#include "codegen/1_fuse/levels.hpp"
#include "codegen/1_fuse/passes.hpp"
#include "codegen/ir/min_cut.hpp"

namespace easier::codegen {
namespace {

using graph::Node;
using graph::Op;

/// Where inlined values are evaluated: a kernel's rows, or the sources of one map in it.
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
  std::int64_t cost(const Workplace& where, const Tuning& tuning) const {
    if (selector) return where.loop == selector ? 0 : tuning.gather_price * numbers;
    return (where.loop && !is_input ? tuning.gather_price : tuning.load_price) * numbers;
  }
};

std::vector<std::optional<Load>> find_loads(const Graph& graph,
                                            const std::vector<Materialise>& materialised) {
  std::vector<std::optional<Load>> loads(graph.size());
  for (NodeId id = 0; id < graph.size(); ++id) {
    const Node& node = graph[id];
    if (materialised[id] != Materialise::no || node.operands.empty()) {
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
std::vector<Workplaces> find_workplaces(const Graph& graph,
                                        const std::vector<Materialise>& materialised,
                                        const std::vector<int>& kernels) {
  std::map<std::pair<int, graph::SetId>, Workplaces> loops;
  const auto loops_beside = [&](NodeId id) -> Workplaces& {
    return loops[{kernels[id], graph.operand(graph[id]).type.set}];
  };
  std::vector<Workplaces> workplaces(graph.size());
  for (NodeId id = 0; id < graph.size(); ++id) {
    if (graph[id].op == Op::reduce) {
      workplaces[id] = {{kernels[id], graph[id].attribute}};
      loops_beside(id).insert(*workplaces[id].begin());
    } else if (materialised[id] != Materialise::no) {
      workplaces[id] = {{kernels[id]}};
    }
  }
  for (NodeId id = graph.size() - 1; id >= 0; --id) {
    const Node& node = graph[id];
    if (node.op == Op::reduce && loops_beside(id).size() == 2) workplaces[id] = loops_beside(id);
    for (const NodeId operand : node.operands) {
      if (materialised[operand] != Materialise::no || graph[operand].operands.empty()) continue;
      workplaces[operand].insert(workplaces[id].begin(), workplaces[id].end());
    }
  }
  return workplaces;
}

std::int64_t cost_of_arithmetic(const Graph& graph, const Node& node, const Tuning& tuning) {
  switch (node.op) {
    case Op::apply: return node.type.components() * tuning.price_of(node.function);
    case Op::reduce_axis: return graph.operand(node).type.components();
    case Op::take: return is_look_up(graph, node) ? node.type.components() * tuning.load_price : 0;
    // These only move numbers, or are never inlined.
    case Op::input:
    case Op::constant:
    case Op::strided:
    case Op::put:
    case Op::select:
    case Op::reduce:
    case Op::global:
    case Op::pack: break;
  }
  return 0;
}

/// A reducer's sources overflow the nearer caches if they wait for a much later kernel, as those of
/// an adjoint do. So they do where targets have many each, as nodes have edges in three dimensions,
/// and they wait for their second target.
std::int64_t price_of_store(const Graph& graph, NodeId id, const Workplaces& places,
                            const Levels& levels, const Tuning& tuning) {
  constexpr std::int64_t kManySources = 5;
  constexpr int kManyLevels = 6;
  const graph::Schema& schema = *graph.schema;
  const std::int64_t size = graph[id].type.replicated() ? 0 : schema.sets[graph[id].type.set].size;
  const bool waits_long = std::ranges::any_of(places, [&](const Workplace& place) {
    if (!place.loop) return false;
    return levels.earliest[place.kernel] - levels.earliest[id] >= kManyLevels ||
           size >= kManySources * schema.sets[schema.maps[*place.loop].target].size;
  });
  return tuning.store_price * (waits_long ? 2 : 1);
}

/// What it costs to do something in each of these places, over doing it once.
template <class Cost>
std::int64_t cost_of_repeating(const Workplaces& places, Cost cost) {
  std::int64_t total = -cost(Workplace{});
  for (const Workplace& place : places) total += cost(place);
  return std::max<std::int64_t>(total, 0);
}

// A value is two vertices. The first stays with the source if the value is computed in its own
// kernel alone, and the second if so are all that use it. Between them lies its way through memory.
std::vector<NodeId> worth_storing(const Graph& graph, const Levels& levels, const Tuning& tuning) {
  const std::vector<Materialise>& materialised = levels.materialised;
  const std::vector<int>& kernels = levels.kernels;
  const std::vector<std::optional<Load>> loads = find_loads(graph, materialised);
  const std::vector<Workplaces> workplaces = find_workplaces(graph, materialised, kernels);
  Network network;
  std::vector<int> once(graph.size(), Network::kSink);
  std::vector<int> unstored = once;
  // Fetching a value elsewhere is spared only if all its users of one kernel stay there. One from
  // another kernel counts as fetched.
  std::map<std::pair<NodeId, int>, std::pair<int, Workplaces>> fetches;

  for (NodeId id = 0; id < graph.size(); ++id) {
    const Workplaces& places = workplaces[id];
    const Workplace own{kernels[id]};
    const bool is_away = places.size() > places.count(own);
    if (!loads[id] && is_away) {
      once[id] = network.add_vertex();
      unstored[id] = network.add_vertex();
      network.add_edge(Network::kSource, once[id], cost_of_repeating(places, [&](auto) {
                         return cost_of_arithmetic(graph, graph[id], tuning);
                       }));
      const Load load{graph[id].type.components()};
      std::int64_t cost = price_of_store(graph, id, places, levels, tuning) * load.numbers;
      for (const Workplace& place : places) cost += place == own ? 0 : load.cost(place, tuning);
      network.add_edge(once[id], unstored[id], cost);
    }
    for (const NodeId operand : graph[id].operands) {
      const bool is_beside = kernels[operand] == kernels[id];
      if ((loads[operand] || !is_beside) && once[id] != Network::kSink) {
        auto& [vertex, users] = fetches[{operand, kernels[id]}];
        if (users.empty()) vertex = network.add_vertex();
        users.insert(places.begin(), places.end());
        network.add_edge(vertex, once[id], Network::kUncuttable);
      }
      if (unstored[operand] == Network::kSink || (is_beside && !is_away)) continue;
      network.add_edge(unstored[operand], is_beside ? once[id] : Network::kSink,
                       Network::kUncuttable);
    }
  }
  for (const auto& [key, fetch] : fetches) {
    const Load load = loads[key.first].value_or(Load{graph[key.first].type.components()});
    network.add_edge(
        Network::kSource, fetch.first,
        cost_of_repeating(fetch.second, [&](auto place) { return load.cost(place, tuning); }));
  }

  const std::vector<bool> stays = std::move(network).cut();
  std::vector<NodeId> stored;
  for (NodeId id = 0; id < graph.size(); ++id) {
    if (stays[once[id]] && !stays[unstored[id]]) stored.push_back(id);
  }
  return stored;
}

}  // namespace

void materialise_by_cost(Plan& plan) {
  // A flux that the first round stores gets a kernel, which may share its coefficients with others.
  for (int round = 0; round < 2; ++round) {
    const Levels levels = find_levels(plan.graph, plan.materialised);
    for (const NodeId id : worth_storing(plan.graph, levels, plan.setting.tuning)) {
      plan.materialised[id] = Materialise::always;
    }
  }
}

}  // namespace easier::codegen
