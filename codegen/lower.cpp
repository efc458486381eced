#include <algorithm>
#include <map>
#include <set>
#include <stdexcept>
#include <tuple>

#include "codegen/choose_views.hpp"
#include "codegen/kernel_builder.hpp"
#include "codegen/plan.hpp"

namespace easier::codegen {
namespace {

using graph::MapId;
using graph::Node;
using graph::Op;
using graph::Path;
using graph::ViewKey;
using Kind = Argument::Kind;

/// The element that a value is wanted at.
struct Site {
  Path path;
  /// Which column of the path's table.
  Ref column = kNone;
  /// The loop over the path's view.
  int loop = kNone;

  auto operator<=>(const Site&) const = default;
};

/// A component split around one axis of its shape.
struct Position {
  Ref outer;
  Ref along;
  Ref inner;
};

/// Makes one kernel, by asking for each component of its values and following the question back
/// through the floating values to loads.
class Lowering {
 public:
  /// `stored` says which values later kernels load, and gains those that this one does.
  Lowering(const Plan& plan, const Fusion& fusion, const Setting& setting, int group,
           std::vector<bool>& stored)
      : plan_{plan},
        graph_{plan.graph},
        fusion_{fusion},
        setting_{setting},
        group_{group},
        stored_{stored} {
    launch_.domain = fusion.groups[group].domain;
    launch_.nodes = fusion.groups[group].nodes;
    launch_.kernel.single_row = launch_.domain.rows == graph::kReplicated;
    own_ = {{launch_.domain.rows}, build_.constant(0)};
  }

  Launch run() && {
    views_ = choose_views(graph_, fusion_, launch_.nodes);
    if (const Domain& domain = launch_.domain; domain.count != -1) {
      const Ref entry = build_.quotient(components(domain.components)[0], domain.count_stride);
      launch_.kernel.guard = build_.less(entry, scalar(domain.count));
    }
    for (const NodeId id : launch_.nodes) {
      if (graph_[id].op == Op::global) {
        accumulate(id);
      } else if (is_update(graph_, graph_[id])) {
        update(id);
      } else {
        define(id);
      }
    }
    for (auto& [id, results] : packs_) {
      store(id, build_.constant(0), std::move(results));
      launch_.writes.push_back(id);
    }
    merge_sides(launch_.kernel);
    launch_.kernel.parameters = static_cast<int>(launch_.arguments.size());
    launch_.nodes.insert(launch_.nodes.end(), floating_.begin(), floating_.end());
    launch_.reads.assign(reads_.begin(), reads_.end());
    launch_.copied_reads.assign(copied_reads_.begin(), copied_reads_.end());
    return std::move(launch_);
  }

 private:
  // What the kernel produces.

  /// The components of a value that one run of the kernel computes.
  std::vector<Ref> components(std::int64_t count) {
    if (launch_.domain.components != 0) {
      return {build_.below(build_.add({.code = Code::component}), count)};
    }
    std::vector<Ref> all(count);
    for (int i = 0; i < count; ++i) all[i] = build_.constant(i);
    return all;
  }

  void store(NodeId id, Ref component, std::vector<Ref> results) {
    const Ref offset = offset_of(component, id);
    launch_.kernel.stores.push_back(
        {parameter({Kind::value, id}), offset, std::move(results), places_of(id)});
  }

  void define(NodeId id) {
    const auto packed = plan_.packed.find(id);
    for (const Ref component : components(graph_[id].type.components())) {
      const Ref result = value(id, component, own_);
      if (packed != plan_.packed.end()) packs_[packed->second.pack].push_back(result);
      if (stored_[id]) store(id, component, {result});
    }
    if (stored_[id]) launch_.writes.push_back(id);
  }

  void update(NodeId id) {
    const Node& node = graph_[id];
    const graph::Type& part = graph_.operand(node, 2).type;
    const auto whole = graph::around(node.type.shape, node.attribute);
    const std::int64_t length = part.shape[node.attribute];
    const Ref first = build_.clamp(scalar(node.operands[1]), whole.length - length);
    for (const Ref component : components(part.components())) {
      Position at = split(component, length, whole.inner);
      at.along = build_.plus(at.along, first);
      store(id, join(at, whole.length, whole.inner), {value(node.operands[2], component, own_)});
    }
    launch_.writes.push_back(id);
  }

  void accumulate(NodeId id) {
    const Node& node = graph_[id];
    const Ref stride = number({Kind::record_stride});
    for (const Ref component : components(node.type.components())) {
      Ref term = value(node.operands[0], component, own_);
      if (node.operands.size() == 2 && launch_.kernel.guard == kNone) {
        const Ref entry = build_.quotient(component, graph::around(node.type.shape, 0).inner);
        term = build_.where(build_.less(entry, scalar(node.operands[1])), term, start(node));
      }
      const Ref record = build_.plus(component, build_.constant(records_));
      launch_.kernel.accumulates.push_back(
          {node.function, term, parameter({Kind::records}), build_.times(record, stride)});
    }
    records_ += node.type.components();
    launch_.globals.push_back(id);
  }

  // One component of a value at one element.

  Ref value(NodeId id, Ref component, const Site& wanted) {
    const Site& site = graph_[id].type.replicated() ? own_ : wanted;
    const auto key = std::tuple{id, component, site};
    if (const auto entry = values_.find(key); entry != values_.end()) return entry->second;
    const Ref result = compute(id, component, site);
    values_.emplace(key, result);
    return result;
  }

  Ref scalar(NodeId id) { return value(id, build_.constant(0), own_); }

  Ref start(const Node& node) { return build_.constant(start_of_fold(node), node.type.dtype); }

  Ref compute(NodeId id, Ref component, const Site& site) {
    const Node& node = graph_[id];
    if (node.op == Op::constant) return build_.constant(node.attribute, node.type.dtype);
    const int group = fusion_.group_of[id];
    if (node.op == Op::input || (group != -1 && group != group_)) return load(id, component, site);
    if (group == group_ && site != own_) {
      throw std::logic_error("internal error: a kernel gathers a value that it computes");
    }
    if (group == -1) floating_.insert(id);
    switch (node.op) {
      case Op::apply: {
        std::vector<Ref> operands;
        operands.reserve(node.operands.size());
        for (const NodeId operand : node.operands)
          operands.push_back(value(operand, component, site));
        return build_.apply(node.function, node.type.dtype, std::move(operands));
      }
      case Op::strided: return value(node.operands[0], strided_component(node, component), site);
      case Op::take: return take(node, component, site);
      case Op::put: return put(node, component, site);
      case Op::reduce_axis: return fold_axis(node, component, site);
      case Op::select: return select(node, component, site);
      default: return reduce(id, component);
    }
  }

  Position split(Ref component, std::int64_t length, std::int64_t inner) {
    const Ref rest = build_.quotient(component, inner);
    return {build_.quotient(rest, length), build_.remainder(rest, length),
            build_.remainder(component, inner)};
  }

  Ref join(Position at, std::int64_t length, std::int64_t inner) {
    const Ref rest = build_.plus(build_.times(at.outer, length), at.along);
    return build_.plus(build_.times(rest, inner), at.inner);
  }

  Ref strided_component(const Node& node, Ref component) {
    if (keeps_order(node, graph_.operand(node).type)) return component;
    const graph::Shape steps = graph::contiguous_strides(node.type.shape);
    Ref result = build_.constant(node.attribute);
    for (std::size_t axis = 0; axis < steps.size(); ++axis) {
      if (node.strides[axis] == 0) continue;
      const Ref index =
          build_.remainder(build_.quotient(component, steps[axis]), node.type.shape[axis]);
      result = build_.plus(result, build_.times(index, node.strides[axis]));
    }
    return result;
  }

  Ref take(const Node& node, Ref component, const Site& site) {
    const auto whole = graph::around(graph_.operand(node).type.shape, node.attribute);
    const std::int64_t length = node.type.shape[node.attribute];
    Position at = split(component, length, whole.inner);
    at.along = build_.plus(at.along, build_.clamp(scalar(node.operands[1]), whole.length - length));
    return value(node.operands[0], join(at, whole.length, whole.inner), site);
  }

  Ref put(const Node& node, Ref component, const Site& site) {
    const auto whole = graph::around(node.type.shape, node.attribute);
    const std::int64_t length = graph_.operand(node, 2).type.shape[node.attribute];
    Position at = split(component, whole.length, whole.inner);
    const Ref offset =
        build_.minus(at.along, build_.clamp(scalar(node.operands[1]), whole.length - length));
    at.along = build_.clamp(offset, length - 1);
    const auto part = [&] { return value(node.operands[2], join(at, length, whole.inner), site); };
    if (build_.known(offset)) {
      return offset == at.along ? part() : value(node.operands[0], component, site);
    }
    const Ref inside = build_.apply(Function::eq, DType::boolean, {offset, at.along});
    const Ref replaced = part();
    return build_.where(inside, replaced, value(node.operands[0], component, site));
  }

  Ref fold_axis(const Node& node, Ref component, const Site& site) {
    const auto whole = graph::around(graph_.operand(node).type.shape, node.attribute);
    Position at = split(component, 1, whole.inner);
    const Ref count = node.operands.size() == 2
                          ? build_.clamp(scalar(node.operands[1]), whole.length)
                          : build_.constant(whole.length);
    const auto term = [&](Ref along) {
      at.along = along;
      return value(node.operands[0], join(at, whole.length, whole.inner), site);
    };
    if (is_long_fold(graph_, node)) {
      const int loop = build_.open_loop({.count = count});
      const Ref trip =
          build_.below(build_.add({.code = Code::counter, .loop = loop}), whole.length);
      return build_.close_loop(loop, {{node.function, start(node), term(trip)}})[0];
    }
    Ref result = start(node);
    for (std::int64_t i = 0; i < whole.length; ++i) {
      const Ref along = build_.constant(i);
      const Ref next = build_.apply(node.function, node.type.dtype, {result, term(along)});
      result = build_.where(build_.less(along, count), next, result);
    }
    return result;
  }

  Ref select(const Node& node, Ref component, const Site& site) {
    const auto map = static_cast<MapId>(node.attribute);
    const std::int64_t columns = graph_.schema->maps[map].columns();
    const NodeId operand = node.operands[0];
    const ViewKey& view = site.path.view;
    if (site.path.ends_at_sources() && columns == 1 && std::ranges::count(view, map) != 0) {
      // A selector on the reducer's own map leads back to the row.
      const Ref here = value(operand, component, own_);
      if (view.size() == 1) return here;
      Site across = site;
      across.path.opposite = true;
      const Ref there = value(operand, component, across);
      const Ref side = build_.add(
          {.code = Code::side, .dtype = DType::boolean, .loop = site.loop, .varying = true});
      return map == view[1] ? build_.where(side, here, there) : build_.where(side, there, here);
    }
    const std::int64_t size = graph_[operand].type.components();
    Site next = site;
    next.path.selects.push_back(map);
    next.column = build_.plus(build_.times(site.column, columns), build_.quotient(component, size));
    return value(operand, build_.remainder(component, size), next);
  }

  // Reducers.

  int open_view(const Path& path) {
    ViewParameters view{.fixed_width = setting_.fixed_width(path.view)};
    if (view.fixed_width == 0) {
      view.starts = parameter({Kind::view_starts, -1, path});
      view.offsets = parameter({Kind::view_offsets, -1, path});
    }
    view.masks = parameter({Kind::view_masks, -1, path});
    if (path.view.size() == 2) view.sides = parameter({Kind::view_sides, -1, path});
    return build_.open_loop({.view = view});
  }

  /// What the source in the site's slot gives to one component of a reducer.
  Ref term(const Node& reducer, Ref component, const Site& site) {
    const NodeId id = reducer.operands[0];
    const std::int64_t columns = graph_.schema->maps[reducer.attribute].columns();
    const std::int64_t size = reducer.type.components();
    if (columns == 1) return value(id, component, site);
    const auto from_view = [&](Kind array, NodeId into) {
      return load_in_step({array, into, site.path}, DType::int32, build_.constant(0), site);
    };
    if (const auto packed = plan_.packed.find(id); packed != plan_.packed.end()) {
      // Such a value is alone in its pack, where each of its columns is like a row.
      const NodeId pack = packed->second.pack;
      note_read(pack, site.path);
      return build_.add({.code = Code::gather,
                         .dtype = reducer.type.dtype,
                         .operands = {component, from_view(Kind::entries, if_recycled(pack))},
                         .immediate = parameter({Kind::value, pack}),
                         .pitch = static_cast<int>(size),
                         .is_scaled = plan_.has_scaled_tables(pack)});
    }
    const Ref column =
        build_.apply(Function::cast, DType::int64, {from_view(Kind::view_columns, -1)});
    return value(id, build_.plus(build_.times(build_.below(column, columns), size), component),
                 site);
  }

  /// Emits the loop of this reducer and of all that can share it.
  Ref reduce(NodeId wanted, Ref wanted_component) {
    const ViewKey& view = views_.at(wanted);
    Site site{{launch_.domain.rows, view}, build_.constant(0)};
    site.loop = open_view(site.path);

    // Rounds 0 and 1 both need no other loop.
    const auto turn = [&](NodeId id) { return std::max(fusion_.round[id], 1); };
    std::vector<Fold> folds;
    std::vector<std::pair<NodeId, Ref>> defined;
    for (const auto& [id, its_view] : views_) {
      if (its_view != view || turn(id) != turn(wanted)) continue;
      const Node& node = graph_[id];
      const int side = view.size() == 1 ? kNone : node.attribute == view[0] ? 0 : 1;
      for (const Ref component : components(node.type.components())) {
        folds.push_back({node.function, start(node), term(node, component, site), side});
        defined.emplace_back(id, component);
      }
    }
    const std::vector<Ref> results = build_.close_loop(site.loop, std::move(folds));
    for (std::size_t i = 0; i < results.size(); ++i) {
      values_[{defined[i].first, defined[i].second, own_}] = results[i];
    }
    return values_.at({wanted, wanted_component, own_});
  }

  // Memory.

  Parameter parameter(const Argument& argument) {
    const auto [entry, is_new] = parameters_.try_emplace(argument, launch_.arguments.size());
    if (is_new) launch_.arguments.push_back(argument);
    return entry->second;
  }

  NodeId if_recycled(NodeId id) const { return plan_.recycled.contains(id) ? id : -1; }

  Parameter places_of(NodeId id) {
    return plan_.recycled.contains(id) ? parameter({Kind::places, id}) : kNone;
  }

  Ref number(const Argument& argument) {
    return build_.add({.code = Code::parameter, .immediate = parameter(argument)});
  }

  Ref scaled(Ref index, const Argument& stride) {
    return build_.known(index) == 0 ? index : build_.times(index, number(stride));
  }

  Ref offset_of(Ref component, NodeId id) {
    const graph::Type& type = graph_[id].type;
    if (type.replicated() || graph_[id].op == Op::pack) return component;
    return scaled(component, {Kind::stride, -1, {type.set}});
  }

  /// From an array that runs parallel to the site's slots or, outside a view, to the rows.
  Ref load_in_step(const Argument& array, DType dtype, Ref offset, const Site& site) {
    return build_.add({.code = site.loop == kNone ? Code::load_row : Code::load_slot,
                       .dtype = dtype,
                       .operands = {offset},
                       .immediate = parameter(array),
                       .loop = site.loop,
                       .varying = true});
  }

  /// Whether an input is worth a copy in the view's order, which turns a gather into a plain load.
  bool is_copied(const Node& node, const Path& path) const {
    return setting_.is_repeated && node.op == Op::input && path.ends_at_sources() &&
           !is_long(node.type.shape) && graph_.schema->maps[path.view[0]].columns() == 1 &&
           std::ranges::count(setting_.replaces, node.attribute) == 0;
  }

  void note_read(NodeId id, const Path& path) {
    stored_[id] = true;
    reads_.insert({id, path});
  }

  Ref load(NodeId id, Ref component, const Site& site) {
    if (const auto packed = plan_.packed.find(id); packed != plan_.packed.end()) {
      const auto [pack, offset, is_also_plain] = packed->second;
      if (!is_also_plain || !site.path.stays()) {
        return load(pack, build_.plus(component, build_.constant(offset)), site);
      }
    }
    const graph::Type& type = graph_[id].type;
    const Path& path = site.path;
    if (is_copied(graph_[id], path)) {
      copied_reads_.insert({id, path});
      const Ref offset = scaled(component, {Kind::view_slots, -1, path});
      return load_in_step({Kind::copy, id, path}, type.dtype, offset, site);
    }
    note_read(id, path);
    const Ref offset = offset_of(component, id);
    if (type.replicated()) {
      return build_.add({Code::load, type.dtype, {offset}, parameter({Kind::value, id})});
    }
    Instruction load{.code = Code::load_row,
                     .dtype = type.dtype,
                     .operands = {offset},
                     .immediate = parameter({Kind::value, id}),
                     .varying = true,
                     .pitch = plan_.pitch(id)};
    if (path.stays()) {
      load.places = places_of(id);
    } else {
      const Ref column = scaled(site.column, {Kind::table_length, -1, path});
      load.code = Code::gather;
      load.is_scaled = plan_.has_scaled_tables(id);
      load.operands.push_back(
          load_in_step({Kind::table, if_recycled(id), path}, DType::int32, column, site));
    }
    return build_.add(std::move(load));
  }

  const Plan& plan_;
  const Graph& graph_;
  const Fusion& fusion_;
  const Setting& setting_;
  int group_;
  std::vector<bool>& stored_;

  Launch launch_;
  KernelBuilder build_{launch_.kernel};
  Site own_;
  std::int64_t records_ = 0;
  std::map<NodeId, ViewKey> views_;
  std::map<std::tuple<NodeId, Ref, Site>, Ref> values_;
  std::map<Argument, Parameter> parameters_;
  std::map<NodeId, std::vector<Ref>> packs_;
  std::set<NodeId> floating_;
  std::set<Read> reads_;
  std::set<Read> copied_reads_;
};

}  // namespace

std::vector<Stage> lower(const Plan& plan, const Fusion& fusion, const Setting& setting) {
  std::vector<bool> stored(plan.graph.size());
  for (const NodeId output : plan.graph.outputs) stored[output] = true;

  // Last kernel first, so that each knows which of its values are loaded later.
  std::map<int, Stage> stages;
  for (int group = static_cast<int>(fusion.groups.size()) - 1; group >= 0; --group) {
    Launch launch = Lowering{plan, fusion, setting, group, stored}.run();
    if (launch.writes.empty() && launch.globals.empty()) continue;
    stages[fusion.groups[group].level].launches.push_back(std::move(launch));
  }
  std::vector<Stage> ordered;
  ordered.reserve(stages.size());
  for (auto& [level, stage] : stages) ordered.push_back(std::move(stage));
  return ordered;
}

}  // namespace easier::codegen
