#include "codegen/1_fuse/levels.hpp"

#include <algorithm>
#include <climits>
#include <map>
#include <optional>
#include <tuple>

namespace easier::codegen {
namespace {

using graph::MapId;
using graph::Node;
using graph::Op;

constexpr MapId kOwnRow = -1;

/// With so many global reductions in a kernel, further ones go to a later one. Their records have
/// long since left the registers, and LLVM's time grows faster than their number.
constexpr std::int64_t kMostRecords = 16;

/// A materialised value that something reads in a way that may let both share a kernel.
struct Nearby {
  Domain domain;
  /// The selector that it is read through. A reducer on the same map leads back to the own row.
  MapId via = kOwnRow;
  int level = 0;
  /// How many loops must run, one after another, before it is known.
  int loops = 0;
  /// Whether it stays in registers unless a later kernel asks for it.
  bool is_transient = false;
};

/// What must have run before a value can be computed.
struct Needs {
  int earliest = 0;
  std::vector<Nearby> nearby;

  void add(const Nearby& need) {
    const auto same = std::ranges::find_if(nearby, [&](const Nearby& other) {
      return other.domain == need.domain && other.via == need.via;
    });
    if (same == nearby.end()) {
      nearby.push_back(need);
    } else if (same->level < need.level) {
      *same = need;
    } else if (same->level == need.level) {
      same->loops = std::max(same->loops, need.loops);
      same->is_transient |= need.is_transient;
    }
  }
  void wait_for(const Nearby& need) { earliest = std::max(earliest, need.level + 1); }
};

/// Whether the operation computes anything, or only says where to look.
bool computes(const Node& node) {
  switch (node.op) {
    case Op::input:
    case Op::constant:
    case Op::strided:
    case Op::select:
    case Op::pack: return false;
    case Op::apply:
    case Op::take:
    case Op::put:
    case Op::reduce_axis:
    case Op::reduce:
    case Op::global: break;
  }
  return true;
}

Domain domain_of(const Graph& graph, const Node& node) {
  const Node& looped = is_update(graph, node) ? graph.operand(node, 2) : node;
  const graph::Type& type = node.op == Op::global ? graph.operand(node).type : looped.type;
  if (!is_by_component(looped)) return {type.set};
  if (is_sum_by_index(node) && node.looping == graph::Looping::by_component) {
    return {type.set, node.type.components()};
  }
  if (node.op != Op::global || !has_count(node)) return {type.set, type.components()};
  return {type.set, type.components(), node.operands[1], type.components() / type.shape[0]};
}

/// Whether a kernel that holds this operand in registers has the components that the node reads.
bool reads_in_step(const Graph& graph, const Node& node, int position) {
  const graph::Type& operand = graph.operand(node, position).type;
  if (is_update(graph, node)) return position == 2;
  if (is_sum_by_index(node)) return false;
  if (!is_by_component(graph.operand(node, position)))
    return !is_indexed_at_run_time(graph, node, position);
  switch (node.op) {
    case Op::apply:
    case Op::global: return true;
    case Op::strided: return is_by_component(node) && keeps_order(node, operand);
    case Op::input:
    case Op::constant:
    case Op::take:
    case Op::put:
    case Op::reduce_axis:
    case Op::select:
    case Op::reduce:
    case Op::pack: break;
  }
  return false;
}

Needs collect_needs(const Graph& graph, const Node& node, const std::vector<Needs>& known) {
  const bool crosses = node.op == Op::select || node.op == Op::reduce;
  const auto map = static_cast<MapId>(node.attribute);
  Needs needs;
  for (int position = 0; position < std::ssize(node.operands); ++position) {
    const Needs& operand = known[node.operands[position]];
    needs.earliest = std::max(needs.earliest, operand.earliest);
    for (Nearby need : operand.nearby) {
      const bool passes = !crosses || (graph.schema->maps[map].columns() == 1 &&
                                       need.via == (node.op == Op::select ? kOwnRow : map));
      if (!passes || !reads_in_step(graph, node, position)) {
        needs.wait_for(need);
        continue;
      }
      if (crosses) need.via = node.op == Op::select ? map : kOwnRow;
      needs.add(need);
    }
  }
  return needs;
}

/// The earliest kernel that can compute a value. Replicated kernels have the even levels, so that
/// the arithmetic on a time step does not push a kernel apart from others that could join it.
Place earliest_place(Needs needs, const Domain& domain) {
  std::optional<Nearby> beside;
  for (const Nearby& need : needs.nearby) {
    if (need.domain == domain && need.via == kOwnRow) {
      beside = need;
    } else {
      needs.wait_for(need);
    }
  }
  int level = std::max(needs.earliest, beside ? beside->level : 0);
  if ((level % 2 == 0) != (domain.rows == graph::kReplicated)) ++level;
  if (!beside || beside->level != level) return {level, domain};
  return {level, domain, beside->loops, beside->is_transient};
}

/// Places every materialised value as early as possible. An inlined value that can be computed
/// beside a transient operand is materialised there too: k1 + 2 * k2 is then stored, and not both
/// k1 and k2.
Levels place_all(const Graph& graph, std::vector<Materialise> materialised,
                 const std::vector<int>& not_before) {
  std::vector<std::optional<Place>> places(graph.size());
  std::vector<Needs> needs(graph.size());
  std::map<std::pair<int, Domain>, int> firsts;
  std::map<std::pair<int, Domain>, std::int64_t> records;
  std::vector<int> kernels(graph.size()), earliest(graph.size());
  for (NodeId id = 0; id < graph.size(); ++id) {
    const Node& node = graph[id];
    needs[id] = collect_needs(graph, node, needs);
    needs[id].earliest = std::max(needs[id].earliest, not_before[id]);
    Place place = earliest_place(needs[id], domain_of(graph, node));
    while (node.op == Op::global && !is_by_component(node)) {
      std::int64_t& taken = records[{place.level, place.domain}];
      if (taken < kMostRecords) {
        taken += node.type.components();
        break;
      }
      place = {place.level + 2, place.domain};
    }
    kernels[id] = firsts.try_emplace({place.level, place.domain}, id).first->second;
    earliest[id] = place.level;
    const bool joins =
        place.is_beside_transient && computes(node) && node.looping != graph::Looping::terms;
    if (joins) materialised[id] = std::max(materialised[id], Materialise::if_needed);
    if (materialised[id] == Materialise::no) continue;

    places[id] = place;
    if (node.op == Op::global || is_update(graph, node)) {
      needs[id] = {place.level + 1};
      continue;
    }
    const bool is_loop = node.op == Op::reduce || is_looped_reduction(graph, node);
    const int loops = place.loops_before.value_or(0) + (is_loop ? 1 : 0);
    needs[id] = {
        0,
        {{place.domain, kOwnRow, place.level, loops, materialised[id] == Materialise::if_needed}}};
  }
  return {std::move(places), std::move(materialised), std::move(kernels), std::move(earliest)};
}

/// The levels that reducers should wait for. One whose result only a later kernel wants runs there
/// and saves a store, unless it reads registers here or shares its sources with one that has to
/// stay.
std::vector<int> delay_reducers(const Graph& graph, const std::vector<Materialise>& materialised,
                                const Levels& early) {
  // The first level that wants each value at its own row; 0 if one wants it in any other way.
  std::vector<int> wanted(graph.size(), INT_MAX);
  std::map<std::tuple<int, Domain, graph::SetId, int>, std::vector<NodeId>> loops;
  for (NodeId id = graph.size() - 1; id >= 0; --id) {
    const Node& node = graph[id];
    if (materialised[id] == Materialise::always) wanted[id] = 0;
    const int level = materialised[id] == Materialise::no ? wanted[id] : early.places[id]->level;
    for (int position = 0; position < std::ssize(node.operands); ++position) {
      const bool is_here =
          node.op != Op::select && node.op != Op::reduce && reads_in_step(graph, node, position) &&
          domain_of(graph, node) == domain_of(graph, graph.operand(node, position));
      int& first = wanted[node.operands[position]];
      first = std::min(first, is_here ? level : 0);
    }
    if (node.op != Op::reduce) continue;
    const Place& place = *early.places[id];
    if (place.is_beside_transient) wanted[id] = 0;
    const int round = place.loops_before.value_or(0);
    loops[{place.level, place.domain, graph.operand(node).type.set, round}].push_back(id);
  }
  std::vector<int> levels(graph.size());
  for (const auto& [loop, reducers] : loops) {
    const NodeId first = std::ranges::min(reducers, {}, [&](NodeId id) { return wanted[id]; });
    for (const NodeId id : reducers) levels[id] = wanted[first];
  }
  return levels;
}

}  // namespace

Levels find_levels(const Graph& graph, const std::vector<Materialise>& materialised) {
  const Levels early = place_all(graph, materialised, std::vector<int>(graph.size()));
  return place_all(graph, materialised, delay_reducers(graph, materialised, early));
}

Levels unfused_levels(const Graph& graph, std::vector<Materialise> materialised) {
  std::vector<int> not_before(graph.size());
  for (NodeId id = 0; id < graph.size(); ++id) {
    const bool is_terms = graph[id].looping == graph::Looping::terms;
    if ((computes(graph[id]) && !is_terms) || materialised[id] != Materialise::no) {
      materialised[id] = Materialise::always;
    }
    not_before[id] = 2 * id;
  }
  return place_all(graph, std::move(materialised), not_before);
}

}  // namespace easier::codegen
