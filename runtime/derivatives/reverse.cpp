#include "runtime/derivatives/reverse.hpp"

#include <algorithm>
#include <ranges>
#include <tuple>

#include "runtime/core/evaluate.hpp"
#include "runtime/derivatives/forward.hpp"
#include "runtime/language/look_up.hpp"

namespace easier::detail {
namespace {

/// Whether a start is a C++ number within the axis. Any other is left for the run to report.
bool is_fixed(const Value& start, const Value& whole, const Shape& part, std::int64_t axis) {
  return start->node.op == Op::constant && start->context == nullptr &&
         start->node.attribute >= 0 &&
         start->node.attribute + part[axis] <= whole->type().shape[axis];
}

/// Whether a value is what concat() has joined so far, all of it before `start`.
bool ends_before(const Expression* value, std::int64_t axis, std::int64_t start) {
  for (; value->node.op == Op::put; value = value->operands[0].get()) {
    const graph::Node& first = value->operands[1]->node;
    if (value->node.attribute != axis || first.op != Op::constant ||
        first.attribute + value->operands[2]->type().shape[axis] > start) {
      return false;
    }
  }
  return value->node.op == Op::constant;
}

Value with_axes_swapped(const Build& build, const Value& x, std::int64_t axis) {
  Shape shape = x->type().shape, strides = graph::contiguous_strides(shape);
  std::swap(shape[0], shape[axis]);
  std::swap(strides[0], strides[axis]);
  return axis == 0 ? x : build.strided(x, shape, strides);
}

Value transposed_look_up(const Operation& operation, const Value& seed) {
  const Build build = build_for(operation);
  const graph::Type& table = operation.operands[0]->type();
  const Value& indices = operation.operands[1];
  const std::int64_t axis = operation.node.attribute, length = table.shape[axis];
  const Value terms = with_axes_swapped(build, seed, axis);
  const Value sums =
      table.set == terms->type().set
          ? sum_by_along(build, indices, terms, length)
          : sum_by_over_set(build, indices, build.cast(terms, graph::DType::float64), length);
  return with_axes_swapped(build, build.cast(sums, table.dtype), axis);
}

}  // namespace

Adjoints::Adjoints(const Tape& tape) {
  // Users write from(u) wherever they need it, and each would become a reducer of its own.
  std::map<std::tuple<int, Op, std::int64_t, Shape, graph::Type>, int> views;
  for (const Operation& operation : tape.operations()) {
    const graph::Node& node = operation.node;
    const int next = number(operation.results[0]);
    if (operation.rule != nullptr || (node.op != Op::select && node.op != Op::strided)) continue;
    const auto [first, is_new] = views.try_emplace(
        {number(operation.operands[0]), node.op, node.attribute, node.strides, node.type}, next);
    if (is_new) continue;
    numbers_[operation.results[0].get()] = first->second;
    repeats_.insert(operation.results[0].get());
  }
}

int Adjoints::number(const Value& value) {
  return numbers_.try_emplace(value.get(), numbers_.size()).first->second;
}

Contributions& Adjoints::of(const Value& value) {
  return live_.try_emplace(number(value), Entry{value}).first->second.sum;
}

void Adjoints::add(const Value& value, const Cotangent& cotangent, const Location& where) {
  if (cotangent.value != nullptr) of(value).add(Build{where, "differentiate"}, cotangent);
}

Cotangent Adjoints::take_product(const Value& value, const Build& build) {
  const auto entry = live_.extract(number(value));
  return entry.empty() ? Cotangent{} : entry.mapped().sum.total(build, value);
}

Cotangent Adjoints::take(const Value& value, const Location& where) {
  const Build build{where, "differentiate"};
  const Cotangent sum = take_product(value, build);
  return {multiplied_out(build, sum), nullptr, sum.has_holes};
}

void Adjoints::compute_all() const {
  Values pending;
  for (const auto& [number, entry] : live_) {
    std::ranges::copy_if(entry.sum.parts(), std::back_inserter(pending),
                         [](const Value& x) { return x->depth > 0; });
  }
  evaluate(context_of(pending).get(), pending);
}

void Adjoints::retreat(const Operation& operation) {
  if (operation.rule != nullptr) return through_rule(operation);
  const Value& result = operation.results[0];
  if (repeats_.contains(result.get())) return;
  const auto entry = live_.find(number(result));
  if (entry == live_.end()) return;
  const Build build = build_for(operation);
  const auto is_due = [&](const Value& part) { return ends_a_piece(operation, part); };
  if (std::ranges::any_of(entry->second.sum.parts(), is_due)) compute_all();
  through_node(operation, take_product(result, build));
}

void Adjoints::through_rule(const Operation& operation) {
  Cotangents seeds;
  for (const Value& result : operation.results) seeds.push_back(take(result, operation.node.where));
  if (std::ranges::count(seeds, nullptr, &Cotangent::value) == std::ssize(seeds)) return;
  const Cotangents cotangents = operation.rule->backward(operation, seeds);
  for (std::size_t i = 0; i < cotangents.size(); ++i) {
    if (operation.is_followed[i] && cotangents[i].value != nullptr) {
      of(operation.operands[i]).add(build_for(operation), cotangents[i]);
    }
  }
}

void Adjoints::through_node(const Operation& operation, const Cotangent& seed) {
  const Build build = build_for(operation);
  const graph::Node& node = operation.node;
  const Value& x = operation.operands[0];
  switch (node.op) {
    case Op::apply: return through_elementwise(operation, seed);
    case Op::strided: return of(x).add_view(build, x, node.strides, node.attribute, seed);
    case Op::take: return through_take(operation, seed);
    case Op::put: return through_put(operation, seed);
    case Op::select: {
      // No Reducer is declared, so the map gains no say in the partition.
      const Value sum =
          build.node({.op = Op::reduce, .type = x->type(), .attribute = node.attribute},
                     {multiplied_out(build, seed)});
      return of(x).add(build, {sum, nullptr, seed.has_holes});
    }
    case Op::reduce_axis:
    case Op::reduce:
    case Op::global: return through_reduction(operation, seed);
    case Op::input:
    case Op::constant:
    case Op::pack: break;
  }
  graph::unreachable();
}

void Adjoints::through_elementwise(const Operation& operation, const Cotangent& seed) {
  const Build build = build_for(operation);
  const Values& x = operation.operands;
  if (operation.node.function == Function::cast) {
    const Value converted = build.cast(multiplied_out(build, seed), x[0]->type().dtype);
    return of(x[0]).add(build, {converted, nullptr, seed.has_holes});
  }
  const Cotangent shared = times(build, seed, shared_partial(operation));
  for (int i = 0; i < (is_square(operation) ? 1 : std::ssize(x)); ++i) {
    if (operation.is_followed[i])
      of(x[i]).add(build, times(build, shared, elementwise_partial(operation, i)));
  }
}

void Adjoints::through_take(const Operation& operation, const Cotangent& seed) {
  const Build build = build_for(operation);
  const Value &whole = operation.operands[0], &start = operation.operands[1];
  const auto axis = static_cast<int>(operation.node.attribute);
  if (!start->type().shape.empty()) {
    const Value sums = transposed_look_up(operation, multiplied_out(build, seed));
    // An entry that no index names is like a branch that is not taken.
    return of(whole).add(build, {sums, nullptr, true});
  }
  if (is_fixed(start, whole, operation.node.type.shape, axis)) {
    const Shape strides = graph::contiguous_strides(whole->type().shape);
    return of(whole).add_view(build, whole, strides, start->node.attribute * strides[axis], seed);
  }
  const Value padded = build.put(zero_like(build, whole), start, multiplied_out(build, seed), axis);
  of(whole).add(build, {padded, nullptr, seed.has_holes});
}

void Adjoints::through_put(const Operation& operation, const Cotangent& seed) {
  const Build build = build_for(operation);
  const Value &whole = operation.operands[0], &start = operation.operands[1],
              &part = operation.operands[2];
  const auto axis = static_cast<int>(operation.node.attribute);
  const Value all = multiplied_out(build, seed);
  const bool has_place = is_fixed(start, whole, part->type().shape, axis);
  if (operation.is_followed[2]) {
    const Shape strides = graph::contiguous_strides(whole->type().shape);
    const Value own =
        has_place
            ? build.strided(all, part->type().shape, strides, start->node.attribute * strides[axis])
            : build.node({.op = Op::take, .type = part->type(), .attribute = axis}, {all, start});
    of(part).add(build, {own, nullptr, seed.has_holes});
  }
  if (!operation.is_followed[0]) return;
  // The parts before it take only their own entries, so these need not be cleared.
  const bool is_unread = has_place && ends_before(whole.get(), axis, start->node.attribute);
  of(whole).add(build, {is_unread ? all : build.put(all, start, zero_like(build, part), axis),
                        nullptr, seed.has_holes});
}

void Adjoints::through_reduction(const Operation& operation, const Cotangent& seed) {
  const Build build = build_for(operation);
  const Cotangent spread{spread_as(operation, multiplied_out(build, seed)), nullptr,
                         seed.has_holes};
  if (!is_contraction(operation.node)) {
    return of(operation.operands[0]).add(build, times(build, spread, weight_of_terms(operation)));
  }
  for (const int i : {0, 1}) {
    if (!operation.is_followed[i]) continue;
    of(operation.operands[i]).add(build, times(build, spread, {operation.operands[1 - i]}));
  }
}

Cotangents pull_back(const Tape& tape, const Values& results, const Cotangents& seeds,
                     const Values& sources, const Location& where) {
  Adjoints adjoints{tape};
  for (std::size_t i = 0; i < results.size(); ++i) adjoints.add(results[i], seeds[i], where);
  for (const Operation& operation : std::views::reverse(tape.operations()))
    adjoints.retreat(operation);
  Cotangents cotangents;
  for (const Value& source : sources) cotangents.push_back(adjoints.take(source, where));
  return cotangents;
}

}  // namespace easier::detail
