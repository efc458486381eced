#include "runtime/derivatives/local_jacobian.hpp"

#include <algorithm>
#include <map>
#include <ranges>
#include <set>

#include "runtime/derivatives/derive.hpp"
#include "runtime/derivatives/forward.hpp"
#include "runtime/derivatives/reverse.hpp"
#include "runtime/language/look_up.hpp"

namespace easier::detail {
namespace {

/// How a value depends on x, as bits.
enum Way : unsigned { kOwn = 1, kGathered = 2, kReduced = 4 };

bool is_node(const Operation& operation, Op op) {
  return operation.rule == nullptr && operation.node.op == op;
}

bool crosses(const Operation& operation) {
  return is_node(operation, Op::select) || is_node(operation, Op::reduce) ||
         is_node(operation, Op::global);
}

/// Whether a result was made with a map or a sum over a set, after the operands.
bool crosses_within(const Operation& operation) {
  std::set<const Expression*> seen;
  for (const Value& operand : operation.operands) seen.insert(operand.get());
  for (Values open = operation.results; !open.empty();) {
    const Value value = std::move(open.back());
    open.pop_back();
    if (!seen.insert(value.get()).second) continue;
    const Op op = value->node.op;
    if (op == Op::select || op == Op::reduce || op == Op::global) {
      const Flattened recipe = flatten({&value, 1}, value->context.get());
      const auto is_used = [&](const Value& x) { return std::ranges::count(recipe.nodes, x) != 0; };
      if (std::ranges::any_of(operation.operands, is_used)) return true;
    } else {
      open.insert(open.end(), value->operands.begin(), value->operands.end());
    }
  }
  return false;
}

Selector selector_of(const Value& crossing) {
  const std::shared_ptr<HeldMap>& map = crossing->map;
  return Access::selector(Access::set(map->source), Access::set(map->target), map);
}

}  // namespace

struct LocalJacobian::State {
  State(const TensorFunction& f, const Tensor& given, const Location& where)
      : build{where, "differentiate"}, x{alias(values_of({given}, where)[0], where)}, tape{{x}} {
    y = values_of({f(tensor(x))}, where)[0];
    tape.close();
  }

  unsigned way_of(const Value& value) const {
    const auto found = ways.find(value.get());
    return found == ways.end() ? 0 : found->second;
  }

  /// Lists the operations that y depends on, less those that only longer ways pass.
  void find_ways() {
    std::set<const Expression*> needed{y.get()};
    std::vector<const Operation*> used;
    for (const Operation& operation : std::views::reverse(tape.operations())) {
      const auto is_needed = [&](const Value& value) { return needed.contains(value.get()); };
      if (std::ranges::none_of(operation.results, is_needed)) continue;
      for (const Value& operand : operation.operands) needed.insert(operand.get());
      used.push_back(&operation);
    }
    ways[x.get()] = kOwn;
    for (const Operation* operation : std::views::reverse(used)) {
      unsigned in = 0;
      for (const Value& operand : operation->operands) in |= way_of(operand);
      unsigned out = in, passing = in;
      if (crosses(*operation) || (operation->rule != nullptr && crosses_within(*operation))) {
        const bool gathers = is_node(*operation, Op::select);
        const bool reduces = is_node(*operation, Op::reduce) &&
                             operation->node.type.set == x->type().set &&
                             operation->results[0]->map->source != nullptr;
        passing = in & (gathers ? kOwn : reduces ? kGathered : 0U);
        out = passing == 0 ? 0U : gathers ? kGathered : kReduced;
      }
      if (passing != in && !far_crossing) far_crossing = operation->node.where;
      for (const Value& result : operation->results) ways[result.get()] = out;
      if (out != 0) operations.push_back(operation);
    }
  }

  /// In the shape of one element of `model`, for a replicated index.
  Value unit(const Value& model, const Value& index) const {
    const graph::Type& type = model->type();
    const Value is_named = build.apply(Function::eq, {positions(build, type.components()), index});
    return build.broadcast(build.reshape(build.cast(is_named, type.dtype), type.shape), type.set,
                           type.shape, model->context);
  }

  /// Of all that an element makes from its own numbers, by one of them.
  Tangents own_tangents(const Value& index) const {
    Tangents tangents;
    tangents.set(x, unit(x, index));
    for (const Operation* operation : operations) {
      if (!crosses(*operation)) tangents.advance(*operation);
    }
    return tangents;
  }

  /// For each number of y, its derivatives by the results of the reducers.
  std::vector<std::map<const Operation*, Value>> weights_of_reducers() const {
    std::vector<std::map<const Operation*, Value>> weights(y->type().components());
    for (std::int64_t a = 0; a < std::ssize(weights); ++a) {
      Adjoints adjoints{tape};
      adjoints.add(y, {unit(y, position_constant(build, a)), nullptr, true}, build.where());
      for (const Operation* operation : std::views::reverse(operations)) {
        if (is_node(*operation, Op::reduce)) {
          weights[a][operation] = adjoints.take(operation->results[0], build.where()).value;
        } else if ((way_of(operation->results[0]) & kReduced) != 0) {
          adjoints.retreat(*operation);
        }
      }
    }
    return weights;
  }

  /// What the terms of a reducer give to y, in the shape {k, b}.
  Value through_reducer(const Operation& operation, const Value& terms,
                        const Values& weights) const {
    const Value weighted = multiplied_out(build, times(build, {terms}, weight_of_terms(operation)));
    const std::int64_t size = operation.node.type.components();
    const Shape shape{weighted->type().components() / size, size};
    Values entries;
    for (const Value& weight : weights) {
      const Value spread =
          spread_as(operation, weight != nullptr ? weight : zero_like(build, operation.results[0]));
      const Value product =
          multiplied_out(build, times(build, {spread, nullptr, true}, {weighted}));
      const Value sum = build.fold(Function::add, build.reshape(product, shape), 1);
      entries.push_back(build.reshape(build.cast(sum, y->type().dtype), {shape[0], 1}));
    }
    return build.concat(entries, 1);
  }

  Build build;
  Value x;
  Tape tape;
  Value y;
  std::map<const Expression*, unsigned> ways;
  std::vector<const Operation*> operations;
  std::optional<Location> far_crossing;
};

LocalJacobian::LocalJacobian(const TensorFunction& f, const Tensor& x, const Location& where)
    : state_{std::make_unique<State>(f, x, where)} {
  state_->find_ways();
}

LocalJacobian::~LocalJacobian() = default;

std::optional<Location> LocalJacobian::far_crossing() const { return state_->far_crossing; }

Tensor LocalJacobian::diagonal() const {
  const Build& build = state_->build;
  const Value& y = state_->y;
  const std::int64_t size = y->type().components();
  Values columns;
  for (std::int64_t c = 0; c < size; ++c) {
    const Value column = state_->own_tangents(position_constant(build, c)).of(y);
    columns.push_back(build.reshape(column != nullptr ? column : zero_like(build, y), {size, 1}));
  }
  return tensor(build.concat(columns, 1));
}

std::vector<Selector> LocalJacobian::gathers() const {
  std::vector<Selector> maps;
  std::set<std::int64_t> seen;
  for (const Operation* operation : state_->operations) {
    if (is_node(*operation, Op::select) && seen.insert(operation->node.attribute).second) {
      maps.push_back(selector_of(operation->results[0]));
    }
  }
  return maps;
}

std::vector<LocalJacobian::Column> LocalJacobian::column(const Selector& gather,
                                                         const Tensor& index) const {
  const State& state = *state_;
  const Build& build = state.build;
  const Value both = build.index(index), size = build.like(both, state.x->type().components());
  const Value which = build.apply(Function::floor_div, {both, size});
  const Tangents own = state.own_tangents(build.apply(Function::mod, {both, size}));
  const auto weights = state.weights_of_reducers();

  Tangents tangents;
  std::map<std::int64_t, std::pair<Selector, Value>> sums;
  for (const Operation* operation : state.operations) {
    const Value& result = operation->results[0];
    if (!crosses(*operation)) {
      tangents.advance(*operation);
    } else if (is_node(*operation, Op::select)) {
      const Value given = own.of(operation->operands[0]);
      if (operation->node.attribute != Access::map(gather) || given == nullptr) continue;
      const std::int64_t numbers = given->type().components();
      const std::int64_t columns = result->type().components() / numbers;
      const Value is_named = build.apply(
          Function::eq, {build.reshape(positions(build, columns), {columns, 1}), which});
      const Value all = build.reshape(build.node(operation->node, {given}), {columns, numbers});
      const Value one = build.apply(Function::where, {is_named, all, build.like(all, 0)});
      tangents.set(result, build.reshape(one, result->type().shape));
    } else if (const Value terms = tangents.of(operation->operands[0])) {
      Values by_number;
      by_number.reserve(weights.size());
      for (const auto& of_number : weights) by_number.push_back(of_number.at(operation));
      const Value entries = state.through_reducer(*operation, terms, by_number);
      const auto [sum, is_new] =
          sums.try_emplace(operation->node.attribute, selector_of(result), entries);
      if (!is_new) sum->second.second = build.apply(Function::add, {sum->second.second, entries});
    }
  }
  std::vector<Column> columns;
  columns.reserve(sums.size() + 1);
  for (const auto& [map, sum] : sums) columns.push_back({sum.first, tensor(sum.second)});
  if (const Value direct = tangents.of(state.y)) {
    columns.push_back(
        {std::nullopt, tensor(build.reshape(direct, {1, direct->type().components()}))});
  }
  return columns;
}

}  // namespace easier::detail
