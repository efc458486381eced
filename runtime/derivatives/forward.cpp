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

Value elementwise_tangent(const Operation& operation, const Values& tangents) {
  const Function function = operation.node.function;
  if (function == Function::cast || function == Function::where) {
    return linear_tangent(operation, tangents);
  }
  const Build build = build_for(operation);
  Cotangent sum;
  for (int i = 0; i < std::ssize(tangents); ++i) {
    if (tangents[i] == nullptr) continue;
    sum = plus(build, sum, times(build, {tangents[i]}, elementwise_partial(operation, i)));
  }
  return multiplied_out(build, sum);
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
    case Op::apply: return elementwise_tangent(operation, tangents);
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

Value Tangents::of(const Value& value) const {
  const auto found = known_.find(value.get());
  return found == known_.end() ? nullptr : found->second;
}

void Tangents::advance(const Operation& operation) {
  Values given;
  for (const Value& operand : operation.operands) given.push_back(of(operand));
  if (std::ranges::count(given, nullptr) == std::ssize(given)) return;
  const Values tangents = operation.rule != nullptr ? operation.rule->forward(operation, given)
                                                    : Values{tangent_of_node(operation, given)};
  for (std::size_t i = 0; i < tangents.size(); ++i) {
    if (tangents[i] == nullptr) continue;
    set(operation.results[i], tangents[i]);
    if (ends_a_piece(operation, tangents[i])) evaluate(tangents[i]->context.get(), {tangents[i]});
  }
}

bool ends_a_piece(const Operation& operation, const Value& derivative) {
  const Value& result = operation.results[0];
  return !is_recording() && result->storage && !result->type().replicated() &&
         derivative->depth > kLeastDepthOfPiece;
}

}  // namespace easier::detail
