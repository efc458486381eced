#include "runtime/core/recipe.hpp"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>
#include <utility>

namespace easier::detail {
namespace {

Values ingredients(const Expression& value) {
  if (value.ruled == nullptr) return value.operands;
  Values all = value.ruled->results;
  all.insert(all.end(), value.ruled->operands.begin(), value.ruled->operands.end());
  return all;
}

}  // namespace

Recipe::Recipe(Values results, Values arguments)
    : results_{std::move(results)}, arguments_{std::move(arguments)} {
  std::unordered_set<const Expression*> seen;
  for (const Value& argument : arguments_) seen.insert(argument.get());
  // Each entry is a value, and whether all that it is made from is in the order.
  std::vector<std::pair<Value, bool>> open;
  for (auto result = results_.rbegin(); result != results_.rend(); ++result) {
    open.emplace_back(*result, false);
  }
  while (!open.empty()) {
    const auto [value, is_ready] = std::move(open.back());
    open.pop_back();
    if (is_ready) order_.push_back(value);
    if (!seen.insert(value.get()).second) continue;
    if (value->variable != nullptr) {
      parameters_.push_back(value->variable);
      inputs_.push_back(value);
      continue;
    }
    open.emplace_back(value, true);
    const Values parts = ingredients(*value);
    for (auto part = parts.rbegin(); part != parts.rend(); ++part) open.emplace_back(*part, false);
  }
}

Values Recipe::read_parameters(const Location& where) const {
  Values values;
  for (const auto& parameter : parameters_) values.push_back(read(parameter, where));
  return values;
}

Values Recipe::follow(const Values& parameters, const Values& arguments) const {
  std::unordered_map<const Expression*, Value> made;
  for (std::size_t i = 0; i < inputs_.size(); ++i) made[inputs_[i].get()] = parameters[i];
  for (std::size_t i = 0; i < arguments_.size(); ++i) made[arguments_[i].get()] = arguments[i];
  const auto anew = [&](Values values) {
    for (Value& value : values) value = made.at(value.get());
    return values;
  };
  std::unordered_map<const Ruled*, Values> ruled_results;
  for (const Value& old : order_) {
    Value& value = made[old.get()];
    if (old->storage) {
      value = old;
    } else if (const Ruled* ruled = old->ruled.get()) {
      Values& results = ruled_results[ruled];
      if (results.empty()) {
        results =
            with_rule({ruled->rule, anew(ruled->operands), anew(ruled->results)}, old->node.where);
      }
      value = results[std::ranges::find(ruled->results, old->operands[0]) - ruled->results.begin()];
    } else {
      value = std::make_shared<Expression>(old->context, old->node);
      value->operands = anew(old->operands);
      for (const Value& operand : value->operands) {
        if (value->context == nullptr) value->join(operand->context);
        value->depth = std::max(value->depth, operand->depth + 1);
      }
      Tape::note(value);
    }
  }
  return anew(results_);
}

std::vector<bool> Recipe::reach(const std::vector<bool>& parameters) const {
  std::unordered_set<const Expression*> reached;
  const auto is_reached = [&](const Value& value) { return reached.contains(value.get()); };
  for (std::size_t i = 0; i < inputs_.size(); ++i) {
    if (parameters[i]) reached.insert(inputs_[i].get());
  }
  for (const Value& value : order_) {
    // Also through what a rule's function reads, so that Rule::check() gets to see it.
    const bool is_constant = value->ruled != nullptr && value->ruled->rule == nullptr;
    if (!is_constant && passes_derivatives(value->node) &&
        std::ranges::any_of(ingredients(*value), is_reached)) {
      reached.insert(value.get());
    }
  }
  std::vector<bool> results;
  results.reserve(results_.size());
  for (const Value& result : results_) results.push_back(is_reached(result));
  return results;
}

Borrowed::Borrowed(Variables variables)
    : variables_{std::move(variables)}, own_{held_by(variables_)} {}

void Borrowed::hold(const Variables& variables, const Values& values) {
  for (std::size_t i = 0; i < variables.size(); ++i) variables[i]->hold(values[i]);
}

Values Borrowed::held_by(const Variables& variables) {
  Values values;
  for (const auto& variable : variables) values.push_back(variable->value());
  return values;
}

}  // namespace easier::detail
