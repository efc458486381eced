#include "runtime/derivatives/forward.hpp"

#include <algorithm>

#include "runtime/core/evaluate.hpp"
#include "runtime/derivatives/partials.hpp"

namespace easier::detail {
namespace {

constexpr int kLeastDepthOfPiece = 32;

/// For an operation that is linear in its floats, the operation itself on their tangents.
Value linear_tangent(const Operation& operation, const Values& tangents) {
  const Build build = build_for(operation);
  Values operands = operation.operands;
  for (std::size_t i = 0; i < operands.size(); ++i) {
    if (!is_float(operands[i]->type().dtype)) continue;
    operands[i] = tangents[i] != nullptr ? tangents[i] : zero_like(build, operands[i]);
  }
  Value tangent = build.node(operation.node, std::move(operands));
  if (tangent->context == nullptr) tangent->join(operation.results[0]->context);
  return tangent;
}

Value contraction_tangent(const Operation& operation, const Values& tangents) {
  const Build build = build_for(operation);
  Cotangent sum;
  for (const int i : {0, 1}) {
    if (tangents[i] == nullptr) continue;
    Values factors = operation.operands;
    factors[i] = tangents[i];
    sum = plus(build, sum, {build.node(operation.node, std::move(factors))});
  }
  return sum.value;
}

Value reduction_tangent(const Operation& operation, const Values& tangents) {
  if (is_contraction(operation.node)) return contraction_tangent(operation, tangents);
  if (operation.node.function == Function::add) return linear_tangent(operation, tangents);
  const Build build = build_for(operation);
  return sum_as(operation,
                multiplied_out(build, times(build, {tangents[0]}, weight_of_terms(operation))));
}

Value tangent_of_node(const Operation& operation, const Values& tangents) {
  switch (operation.node.op) {
    case Op::apply:
    case Op::strided:
    case Op::take:
    case Op::put:
    case Op::select: return linear_tangent(operation, tangents);
    case Op::reduce_axis:
    case Op::reduce:
    case Op::global: return reduction_tangent(operation, tangents);
    case Op::input:
    case Op::constant:
    case Op::pack: break;
  }
  graph::unreachable();
}

}  // namespace

Cotangent Tangents::product_of(const Value& value) const {
  const auto found = known_.find(value.get());
  return found == known_.end() ? Cotangent{} : found->second;
}

Value Tangents::of(const Value& value) const {
  return multiplied_out(Build{value->node.where, "differentiate"}.for_terms(), product_of(value));
}

Cotangent Tangents::through_elementwise(const Operation& operation) const {
  const Build build = build_for(operation);
  Cotangent sum;
  for (int i = 0; i < (is_square(operation) ? 1 : std::ssize(operation.operands)); ++i) {
    const Cotangent tangent = product_of(operation.operands[i]);
    if (tangent.value == nullptr) continue;
    sum = plus(build, sum, times(build, tangent, elementwise_partial(operation, i)));
  }
  return times(build, sum, shared_partial(operation));
}

void Tangents::advance(const Operation& operation) {
  const auto is_known = [&](const Value& x) { return product_of(x).value != nullptr; };
  if (std::ranges::none_of(operation.operands, is_known)) return;
  const graph::Node& node = operation.node;
  if (operation.rule == nullptr && node.op == Op::apply && node.function != Function::cast &&
      node.function != Function::where) {
    known_[operation.results[0].get()] = through_elementwise(operation);
  } else {
    Values given;
    for (const Value& operand : operation.operands) given.push_back(of(operand));
    const Values tangents = operation.rule != nullptr ? operation.rule->forward(operation, given)
                                                      : Values{tangent_of_node(operation, given)};
    for (std::size_t i = 0; i < tangents.size(); ++i) set(operation.results[i], tangents[i]);
  }
  const Value tangent = product_of(operation.results[0]).value;
  if (tangent != nullptr && ends_a_piece(operation, tangent))
    evaluate(tangent->context.get(), {tangent});
}

bool ends_a_piece(const Operation& operation, const Value& derivative) {
  const Value& result = operation.results[0];
  return !is_recording() && result->storage && !result->type().replicated() &&
         derivative->depth > kLeastDepthOfPiece;
}

}  // namespace easier::detail
