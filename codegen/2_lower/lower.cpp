#include <algorithm>
#include <functional>
#include <map>
#include <set>
#include <stdexcept>
#include <tuple>
#include <utility>

#include "codegen/2_lower/choose_inverses.hpp"
#include "codegen/2_lower/nests.hpp"
#include "codegen/2_lower/passes.hpp"
#include "codegen/ir/launch_builder.hpp"

namespace easier::codegen {
namespace {

using graph::InverseKey;
using graph::Looping;
using graph::MapId;
using graph::Node;
using graph::Op;
using graph::Path;
using Kind = Argument::Kind;

/// The element that a value is wanted at.
struct Site {
  Path path;
  /// Which column of the path's table.
  Ref column = kNone;
  /// The loop over the path's inverse map.
  int loop = kNone;

  auto operator<=>(const Site&) const = default;
};

/// A component split around one axis of its shape.
struct Position {
  Ref outer;
  Ref along;
  Ref inner;
};

/// Takes a component and its value.
using Sink = std::function<void(Ref, Ref)>;

/// The innermost loop of the nest that is being made.
struct Trip {
  NodeId host = kNone;
  std::vector<Ref> components;
};

/// Makes one kernel, by asking for each component of its values and following the question back
/// through the inlined values to loads.
class Lowering {
 public:
  /// `stored` says which values later kernels load, and gains those that this one does.
  Lowering(const Plan& plan, int group, const std::vector<bool>& arrays, std::vector<bool>& stored)
      : plan_{plan},
        graph_{plan.graph},
        fusion_{plan.fusion},
        group_{group},
        stored_{stored},
        nests_{plan, group, arrays, stored} {
    launch_.domain = fusion_.groups[group].domain;
    launch_.nodes = fusion_.groups[group].nodes;
    launch_.kernel.single_row = launch_.domain.rows == graph::kReplicated;
    own_ = {{launch_.domain.rows}, build_.constant(0)};
  }

  Launch run() && {
    inverses_ = choose_inverses(plan_, launch_.nodes);
    if (const Domain& domain = launch_.domain; domain.count != -1) {
      const Ref entry = build_.quotient(components(domain.components)[0], domain.count_stride);
      launch_.kernel.guard = build_.less(entry, scalar(domain.count));
    }
    std::set<NodeId> wanted(nests_.roots().begin(), nests_.roots().end());
    wanted.insert(launch_.nodes.begin(), launch_.nodes.end());
    for (const NodeId id : wanted) {
      if (std::ranges::binary_search(nests_.roots(), id)) {
        define_whole(id);
      } else if (is_sum_by_index(graph_[id])) {
        accumulate_by_index(id);
      } else if (graph_[id].op == Op::global) {
        accumulate(id);
      } else if (is_update(graph_, graph_[id])) {
        update(id);
      } else if (graph_[id].looping == Looping::unrolled || is_by_component(graph_[id])) {
        define(id);
      }
    }
    launch_.nodes.insert(launch_.nodes.end(), inlined_.begin(), inlined_.end());
    launch_.reads.assign(reads_.begin(), reads_.end());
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

  Instruction writing(NodeId id, Ref component, Ref result) {
    return {.code = Code::write,
            .dtype = graph_[id].type.dtype,
            .operands = {component, result},
            .immediate = build_.parameter({Kind::value, id}),
            .varying = true};
  }

  void store(NodeId id, Ref component, Ref result) {
    launch_.kernel.stores.push_back(writing(id, component, result));
  }

  void define(NodeId id) {
    for (const Ref component : components(graph_[id].type.components())) {
      const Ref result = value(id, component, own_);
      if (stored_[id]) store(id, component, result);
    }
    if (stored_[id]) launch_.writes.push_back(id);
  }

  /// What takes the components of a put's part, given what takes those of the whole.
  Sink into_part(const Node& put, Sink whole_sink) {
    const auto whole = graph::around(put.type.shape, put.attribute);
    const std::int64_t length = graph_.operand(put, 2).type.shape[put.attribute];
    const Ref first = build_.clamp(scalar(put.operands[1]), whole.length - length);
    return [=, this, sink = std::move(whole_sink)](Ref component, Ref result) {
      Position at = split(component, length, whole.inner);
      at.along = build_.plus(at.along, first);
      sink(join(at, whole.length, whole.inner), result);
    };
  }

  void update(NodeId id) {
    const NodeId part = graph_[id].operands[2];
    const bool is_early =
        launch_.domain.components == 0 && graph_[part].looping != Looping::unrolled;
    for_components(part, into_part(graph_[id], [&](Ref component, Ref result) {
                     is_early ? write(id, component, result) : store(id, component, result);
                   }));
    launch_.writes.push_back(id);
  }

  /// To a component of the global reduction that is being made.
  void add_term(Function function, Ref component, Ref term) {
    const Ref record = build_.plus(component, build_.constant(records_));
    launch_.kernel.accumulates.push_back(
        {function, term, build_.parameter({Kind::records}),
         build_.times(record, build_.number({Kind::record_stride}))});
  }

  void finish_global(NodeId id) {
    records_ += graph_[id].type.components();
    launch_.globals.push_back(id);
  }

  void accumulate(NodeId id) {
    const Node& node = graph_[id];
    for (const Ref component : components(node.type.components())) {
      Ref term = value(node.operands[0], component, own_);
      if (node.operands.size() == 2 && launch_.kernel.guard == kNone) {
        const Ref entry = build_.quotient(component, graph::around(node.type.shape, 0).inner);
        term = build_.where(build_.less(entry, scalar(node.operands[1])), term, start(node));
      }
      add_term(node.function, component, term);
    }
    finish_global(id);
  }

  /// Either each term goes to its record, or each record looks through all terms for its own.
  void accumulate_by_index(NodeId id) {
    const Node& node = graph_[id];
    const std::int64_t inner = graph::around(node.type.shape, 0).inner;
    const Ref component = components(launch_.domain.components)[0];
    const Ref along = build_.quotient(component, inner);
    const Ref within = build_.remainder(component, inner);
    const auto entry = [&](Ref j) {
      return build_.clamp(value(node.operands[1], j, own_), node.attribute - 1);
    };
    const auto at = [&](Ref j) { return build_.plus(build_.times(j, inner), within); };
    if (node.looping == Looping::by_term) {
      const Ref record = at(entry(along));
      add_term(node.function, record, value(node.operands[0], component, own_));
      return finish_global(id);
    }
    for (std::int64_t position = 0; position < graph_.operand(node).type.shape[0]; ++position) {
      const Ref j = build_.constant(position);
      const Ref is_own = build_.apply(Function::eq, DType::boolean, {entry(j), along});
      const Ref term = value(node.operands[0], at(j), own_);
      add_term(node.function, component, build_.where(is_own, term, start(node)));
    }
    finish_global(id);
  }

  // Loop nests.

  void write(NodeId id, Ref component, Ref result) {
    launch_.kernel.stores_early = true;
    build_.add(writing(id, component, result));
  }

  /// To memory, to scratch, or both.
  void define_whole(NodeId id, bool is_on_demand = false) {
    const graph::Type& type = graph_[id].type;
    const bool is_stored = !is_on_demand && fusion_.group_of[id] == group_ && stored_[id];
    const bool is_kept = !arrays_.contains(id) && (is_on_demand || nests_.is_read_here(id));
    if (!is_stored && !is_kept) return;
    const int array = is_kept ? build_.add_array(type.row_bytes()) : kNone;
    defining_.insert(id);
    for_components(id, [&](Ref component, Ref result) {
      if (is_stored) write(id, component, result);
      if (is_kept)
        build_.add({Code::store_scratch, type.dtype, {component, result}, array, {}, kNone, true});
    });
    defining_.erase(id);
    if (is_kept) arrays_[id] = array;
    if (is_stored) launch_.writes.push_back(id);
  }

  /// Gives each component of a value at the own row to `sink`, some perhaps twice.
  void for_components(NodeId id, const Sink& sink) {
    const Node& node = graph_[id];
    if (node.looping == Looping::unrolled || node.type.components() == 1 ||
        launch_.domain.components != 0) {
      for (const Ref component : components(node.type.components())) {
        sink(component, value(id, component, own_));
      }
    } else if (is_in_pieces(id)) {
      for_pieces(id, sink);
    } else {
      for_nest(id, sink);
    }
  }

  bool is_in_pieces(NodeId id) const {
    return graph_[id].op == Op::put && graph_[id].looping == Looping::nest && !is_in_memory(id) &&
           !arrays_.contains(id) && (defining_.contains(id) || nests_.host(id) == id);
  }

  /// A run of puts, such as a stack, is written part by part, and no component has to choose one.
  void for_pieces(NodeId id, const Sink& sink) {
    std::vector<NodeId> puts;
    const Node& last = graph_[id];
    std::vector<bool> is_covered(last.type.shape[last.attribute]);
    for (; is_in_pieces(id); id = graph_[id].operands[0]) {
      const Node& put = graph_[puts.emplace_back(id)];
      const std::int64_t length = graph_.operand(put, 2).type.shape[put.attribute];
      if (put.attribute != last.attribute) continue;
      const auto first =
          build_.known(build_.clamp(scalar(put.operands[1]), std::ssize(is_covered) - length));
      if (first) std::fill_n(is_covered.begin() + *first, length, true);
    }
    if (std::ranges::count(is_covered, false) != 0) for_components(id, sink);
    for (auto put = puts.rbegin(); put != puts.rend(); ++put) {
      for_components(graph_[*put].operands[2], into_part(graph_[*put], sink));
    }
  }

  /// Where blocks do not divide their axis, the last one overlaps the one before.
  void for_nest(NodeId id, const Sink& sink) {
    const graph::Shape& shape = graph_[id].type.shape;
    const graph::Shape steps = graph::contiguous_strides(shape);
    const Block block = nests_.block(id);
    std::vector<int> loops;
    Ref first = build_.constant(0);
    for (int axis = 0; axis < std::ssize(shape); ++axis) {
      const std::int64_t length = axis == block.axis ? block.length : 1;
      const std::int64_t trips = (shape[axis] + length - 1) / length;
      if (trips == 1) continue;
      loops.push_back(build_.open_loop(
          {.count = build_.constant(trips), .parent = loops.empty() ? kNone : loops.back()}));
      const Ref counter =
          build_.below(build_.add({.code = Code::counter, .loop = loops.back()}), trips);
      const Ref along = build_.clamp(build_.times(counter, length), shape[axis] - length);
      first = build_.plus(first, build_.times(along, steps[axis]));
    }
    std::vector<Ref> block_components(block.length);
    for (std::int64_t i = 0; i < block.length; ++i) {
      block_components[i] = build_.plus(first, build_.constant(i * steps[block.axis]));
    }
    const Trip outer = std::exchange(trip_, {id, block_components});
    for (const Ref component : block_components) sink(component, value(id, component, own_));
    trip_ = outer;
    for (auto loop = loops.rbegin(); loop != loops.rend(); ++loop) build_.close_loop(*loop, {});
  }

  bool is_in_trip(NodeId id, Ref component) const {
    return (id == trip_.host || nests_.host(id) == trip_.host) &&
           std::ranges::count(trip_.components, component) != 0;
  }

  bool is_from_scratch(NodeId id, Ref component, const Site& site) const {
    if (site != own_ || defining_.contains(id)) return false;
    if (arrays_.contains(id)) return true;
    const Node& node = graph_[id];
    const bool is_computed = !node.operands.empty() && !is_in_memory(id);
    if (!is_computed || is_by_component(node) || node.looping == Looping::terms) return false;
    if (launch_.domain.components != 0 || is_in_trip(id, component)) return false;
    if (node.op == Op::reduce && node.looping == Looping::nest) return true;
    const int loop = launch_.kernel[component].loop;
    return node.op != Op::strided && loop != kNone && !launch_.kernel[component].varying;
  }

  Ref load_scratch(NodeId id, Ref component) {
    if (!arrays_.contains(id)) define_whole(id, /*is_on_demand=*/true);
    return build_.add(
        {Code::load_scratch, graph_[id].type.dtype, {component}, arrays_.at(id), {}, kNone, true});
  }

  /// The components that are worth a loop together with `wanted`.
  std::vector<Ref> companions(NodeId id, Ref wanted, const Site& site) {
    if (site == own_ && is_in_trip(id, wanted)) return trip_.components;
    const bool has_few = graph_[id].looping == Looping::unrolled && build_.known(wanted);
    return has_few || launch_.domain.components != 0 ? components(graph_[id].type.components())
                                                     : std::vector{wanted};
  }

  // One component of a value at one element.

  Ref value(NodeId id, Ref component, const Site& wanted) {
    const Site& site = graph_[id].type.replicated() ? own_ : wanted;
    const auto key = std::tuple{id, component, site};
    if (const auto entry = values_.find(key); entry != values_.end()) return entry->second;
    const Ref result = is_from_scratch(id, component, site) ? load_scratch(id, component)
                                                            : compute(id, component, site);
    values_.emplace(key, result);
    return result;
  }

  Ref scalar(NodeId id) { return value(id, build_.constant(0), own_); }

  Ref start(const Node& node) { return build_.constant(start_of_fold(node), node.type.dtype); }

  Ref compute(NodeId id, Ref component, const Site& site) {
    const Node& node = graph_[id];
    if (node.op == Op::constant) return build_.constant(node.attribute, node.type.dtype);
    if (is_in_memory(id)) return read(Code::read, id, {component, site.column}, site);
    const int group = fusion_.group_of[id];
    if (group == group_ && site != own_) {
      throw std::logic_error("internal error: a kernel gathers a value that it computes");
    }
    if (group == kNone) inlined_.insert(id);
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
      case Op::reduce_axis: return reduce_axis(id, component, site);
      case Op::select: return select(node, component, site);
      case Op::reduce: return reduce(id, component);
      case Op::input:
      case Op::constant:
      case Op::global:
      case Op::pack: break;
    }
    throw std::logic_error("internal error: a kernel computes a value that it should read");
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
    at.along =
        is_look_up(graph_, node)
            ? build_.clamp(value(node.operands[1], at.along, site), whole.length - 1)
            : build_.plus(at.along, build_.clamp(scalar(node.operands[1]), whole.length - length));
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

  Ref reduce_axis(NodeId id, Ref component, const Site& site) {
    const Node& node = graph_[id];
    const auto whole = graph::around(graph_.operand(node).type.shape, node.attribute);
    const Ref count = has_count(node) ? build_.clamp(scalar(node.operands[1]), whole.length)
                                      : build_.constant(whole.length);
    const auto term = [&](Ref of, Ref along) {
      Position at = split(of, 1, whole.inner);
      at.along = along;
      const Ref index = join(at, whole.length, whole.inner);
      Reduction step{node.function, start(node), value(node.operands[0], index, site)};
      if (!is_contraction(node)) return step;
      const Ref factor = value(node.operands[1], index, site);
      if (is_float(node.type.dtype)) {
        step.factor = factor;
        return step;
      }
      return Reduction{Function::add, step.start,
                       build_.apply(Function::mul, node.type.dtype, {step.term, factor})};
    };
    if (is_looped_reduction(graph_, node)) {
      const std::vector<Ref> all = companions(id, component, site);
      const int loop = build_.open_loop({.count = count, .parent = launch_.kernel[component].loop});
      const Ref trip =
          build_.below(build_.add({.code = Code::counter, .loop = loop}), whole.length);
      std::vector<Reduction> reductions;
      reductions.reserve(all.size());
      for (const Ref one : all) reductions.push_back(term(one, trip));
      const std::vector<Ref> results = build_.close_loop(loop, std::move(reductions));
      for (std::size_t i = 0; i < all.size(); ++i) values_[{id, all[i], site}] = results[i];
      return values_.at({id, component, site});
    }
    Ref result = start(node);
    for (std::int64_t i = 0; i < whole.length; ++i) {
      const Ref along = build_.constant(i);
      const Reduction step = term(component, along);
      const DType dtype = node.type.dtype;
      const Ref next =
          step.factor == kNone ? build_.apply(step.function, dtype, {result, step.term})
          : i == 0             ? build_.apply(Function::mul, dtype, {step.term, step.factor})
                   : build_.apply(Function::fma, dtype, {step.term, step.factor, result});
      result = build_.where(build_.less(along, count), next, result);
    }
    return result;
  }

  Ref select(const Node& node, Ref component, const Site& site) {
    const auto map = static_cast<MapId>(node.attribute);
    const std::int64_t columns = graph_.schema->maps[map].columns();
    const NodeId operand = node.operands[0];
    const InverseKey& inverse = site.path.inverse;
    if (site.path.ends_at_sources() && columns == 1 && std::ranges::count(inverse, map) != 0) {
      // A selector on the reducer's own map leads back to the row.
      const Ref here = value(operand, component, own_);
      if (inverse.size() == 1) return here;
      Site across = site;
      across.path.opposite = true;
      const Ref there = value(operand, component, across);
      const Ref side = build_.add(
          {.code = Code::side, .dtype = DType::boolean, .loop = site.loop, .varying = true});
      return map == inverse[1] ? build_.where(side, here, there) : build_.where(side, there, here);
    }
    const std::int64_t size = graph_[operand].type.components();
    Site next = site;
    next.path.selects.push_back(map);
    next.column = build_.plus(build_.times(site.column, columns), build_.quotient(component, size));
    return value(operand, build_.remainder(component, size), next);
  }

  // Reducers.

  int open_inverse(const Path& path, int parent) {
    InverseParameters inverse{.fixed_width = plan_.setting.fixed_widths.at(path.inverse)};
    if (inverse.fixed_width == 0) {
      inverse.starts = build_.parameter({Kind::inverse_starts, -1, path});
      inverse.offsets = build_.parameter({Kind::inverse_offsets, -1, path});
    }
    inverse.masks = build_.parameter({Kind::inverse_masks, -1, path});
    if (path.inverse.size() == 2) inverse.sides = build_.parameter({Kind::inverse_sides, -1, path});
    return build_.open_loop({.inverse = inverse, .parent = parent});
  }

  /// What the source in the site's slot gives to one component of a reducer.
  Ref term(const Node& reducer, Ref component, const Site& site) {
    NodeId id = reducer.operands[0];
    while (!is_in_memory(id) && is_reshape(graph_, graph_[id])) id = graph_[id].operands[0];
    const std::int64_t columns = graph_.schema->maps[reducer.attribute].columns();
    const std::int64_t size = reducer.type.components();
    if (columns == 1) return value(id, component, site);
    if (is_in_memory(id)) return read(Code::read_column, id, {component}, site);
    return value(id, build_.in_own_column(component, size, columns, site.path, site.loop), site);
  }

  /// Emits the loop of this reducer and of all that can share it.
  Ref reduce(NodeId wanted, Ref wanted_component) {
    const InverseKey& inverse = inverses_.at(wanted);
    Site site{{launch_.domain.rows, inverse}, build_.constant(0)};
    const bool is_nested = graph_[wanted].looping == Looping::nest;
    site.loop = open_inverse(site.path, is_nested ? launch_.kernel[wanted_component].loop : kNone);

    // Rounds 0 and 1 both need no other loop.
    const auto turn = [&](NodeId id) { return std::max(fusion_.round[id], 1); };
    std::vector<Reduction> reductions;
    std::vector<std::pair<NodeId, Ref>> defined;
    for (const auto& [id, its_inverse] : inverses_) {
      if (its_inverse != inverse || turn(id) != turn(wanted)) continue;
      const Node& node = graph_[id];
      if ((node.looping == Looping::nest) != is_nested) continue;
      if (is_nested && id != wanted && (id == trip_.host || !is_in_trip(id, wanted_component)))
        continue;
      const int side = inverse.size() == 1 ? kNone : node.attribute == inverse[0] ? 0 : 1;
      for (const Ref component :
           is_nested ? std::vector{trip_.components} : components(node.type.components())) {
        reductions.push_back({node.function, start(node), term(node, component, site), side});
        defined.emplace_back(id, component);
      }
    }
    const std::vector<Ref> results = build_.close_loop(site.loop, std::move(reductions));
    for (std::size_t i = 0; i < results.size(); ++i) {
      values_[{defined[i].first, defined[i].second, own_}] = results[i];
    }
    return values_.at({wanted, wanted_component, own_});
  }

  // Memory.

  bool is_in_memory(NodeId id) const {
    const int group = fusion_.group_of[id];
    const Op op = graph_[id].op;
    return op == Op::input || (op != Op::constant && group != kNone && group != group_);
  }

  Ref read(Code code, NodeId id, std::vector<Ref> operands, const Site& site) {
    stored_[id] = true;
    reads_.insert({id, site.path});
    return build_.add({.code = code,
                       .dtype = graph_[id].type.dtype,
                       .operands = std::move(operands),
                       .immediate = build_.parameter({Kind::value, id, site.path}),
                       .loop = site.loop,
                       .varying = !graph_[id].type.replicated()});
  }

  const Plan& plan_;
  const Graph& graph_;
  const Fusion& fusion_;
  int group_;
  std::vector<bool>& stored_;
  const Nests nests_;

  Launch launch_;
  LaunchBuilder build_{launch_};
  Site own_;
  std::int64_t records_ = 0;
  std::map<NodeId, InverseKey> inverses_;
  std::map<std::tuple<NodeId, Ref, Site>, Ref> values_;
  /// The values in scratch, and their arrays.
  std::map<NodeId, int> arrays_;
  std::set<NodeId> defining_;
  Trip trip_;
  std::set<NodeId> inlined_;
  std::set<Read> reads_;
};

}  // namespace

void lower(Plan& plan) {
  const Fusion& fusion = plan.fusion;
  const std::vector<bool> arrays = find_arrays(plan.graph);
  std::vector<bool> stored(plan.graph.size());
  for (const NodeId output : plan.graph.outputs) stored[output] = true;

  // Last kernel first, so that each knows which of its values are loaded later.
  std::map<int, Stage> stages;
  for (int group = static_cast<int>(fusion.groups.size()) - 1; group >= 0; --group) {
    Launch launch = Lowering{plan, group, arrays, stored}.run();
    if (launch.writes.empty() && launch.globals.empty()) continue;
    stages[fusion.groups[group].level].launches.push_back(std::move(launch));
  }
  for (auto& [level, stage] : stages) {
    plan.chains.push_back({plan.stages.size(), plan.stages.size()});
    plan.stages.push_back(std::move(stage));
  }
}

}  // namespace easier::codegen
