#include "runtime/derivatives/step_derivatives.hpp"

#include <algorithm>
#include <map>
#include <tuple>

#include "runtime/derivatives/derive.hpp"
#include "runtime/derivatives/forward.hpp"
#include "runtime/derivatives/reverse.hpp"

namespace easier::detail {

struct StepDerivatives {
  std::map<std::vector<bool>, StepDerivative> tangents;
  /// By what varies and whether the first cotangents have holes, with whether the last ones do.
  std::map<std::pair<std::vector<bool>, bool>, std::pair<StepDerivative, bool>> adjoints;
};

namespace {

StepDerivatives& known_for(Routine& step) {
  if (step.derivatives == nullptr) step.derivatives = std::make_shared<StepDerivatives>();
  return *step.derivatives;
}

StepDerivative declare_derivatives(const Routine& step, const Activity& activity,
                                   const Location& where) {
  const auto zero_for = [&](const Variable& x) {
    return make_variable(Build{where, "fill"}.constant(0, x.type, x.context));
  };
  StepDerivative result{nullptr, Variables(activity.parameters.size()),
                        Variables(activity.outputs.size())};
  for (std::size_t i = 0; i < activity.parameters.size(); ++i) {
    if (activity.parameters[i]) result.of_parameters[i] = zero_for(*step.parameters()[i]);
  }
  for (std::size_t i = 0; i < activity.outputs.size(); ++i) {
    if (const auto parameter = step.parameter_of_output(i)) {
      result.of_outputs[i] = result.of_parameters[*parameter];
    } else if (activity.outputs[i]) {
      result.of_outputs[i] = zero_for(*step.outputs()[i]);
    }
  }
  return result;
}

/// One call of the step within a recording, on a tape.
struct TapedStep {
  TapedStep(const Routine& step, const Activity& activity, const Location& where)
      : parameters{step.recipe().read_parameters(where)} {
    for (std::size_t i = 0; i < parameters.size(); ++i) {
      if (activity.parameters[i]) parameters[i] = sources.emplace_back(alias(parameters[i], where));
    }
    tape.emplace(sources);
    outputs = step.recipe().follow(parameters);
    tape->close();
  }

  Values parameters;
  Values sources;
  std::optional<Tape> tape;
  Values outputs;
};

void write_derivative(const std::shared_ptr<Variable>& variable, const Value& value,
                      const Location& where) {
  write(variable, value != nullptr
                      ? value
                      : Build{where, "fill"}.constant(0, variable->type, variable->context));
}

void record_tangent(const Routine& step, const Activity& activity, const StepDerivative& result,
                    const Location& where) {
  const TapedStep taped{step, activity, where};
  Tangents tangents;
  for (std::size_t i = 0; i < taped.parameters.size(); ++i) {
    if (activity.parameters[i]) {
      tangents.set(taped.parameters[i], read(result.of_parameters[i], where));
    }
  }
  for (const Operation& one : taped.tape->operations()) tangents.advance(one);
  for (std::size_t i = 0; i < taped.outputs.size(); ++i) {
    if (step.parameter_of_output(i)) write(step.outputs()[i], taped.outputs[i]);
    if (const auto& variable = result.of_outputs[i]) {
      write_derivative(variable, tangents.of(taped.outputs[i]), where);
    }
  }
}

/// Returns whether the new cotangents have holes.
bool record_adjoint(const Routine& step, const Activity& activity, const StepDerivative& result,
                    bool has_holes, const Location& where) {
  const TapedStep taped{step, activity, where};
  Cotangents seeds(taped.outputs.size());
  for (std::size_t i = 0; i < seeds.size(); ++i) {
    if (activity.outputs[i]) seeds[i] = {read(result.of_outputs[i], where), nullptr, has_holes};
  }
  const auto back = [&] {
    return pull_back(*taped.tape, taped.outputs, seeds, taped.sources, where);
  };
  Cotangents cotangents = back();
  // What this call gives, the next one takes. An output that no step reads is a hole in all but the
  // last.
  bool are_stale = false;
  const bool makes_holes = std::ranges::any_of(cotangents, &Cotangent::has_holes);
  for (std::size_t i = 0; i < seeds.size(); ++i) {
    if (seeds[i].has_holes || (!makes_holes && step.parameter_of_output(i))) continue;
    seeds[i].has_holes = true;
    are_stale |= activity.outputs[i];
  }
  if (are_stale) cotangents = back();

  for (const auto& variable : result.of_outputs) {
    if (variable != nullptr) write_derivative(variable, nullptr, where);
  }
  auto cotangent = cotangents.begin();
  for (const auto& variable : result.of_parameters) {
    if (variable == nullptr) continue;
    const bool is_state = std::ranges::count(result.of_outputs, variable) != 0;
    const Cotangent before{is_state ? nullptr : read(variable, where)};
    write_derivative(variable, plus({where, "add"}, before, *cotangent++).value, where);
  }
  return has_holes || std::ranges::any_of(cotangents, &Cotangent::has_holes);
}

}  // namespace

Activity::Activity(const Routine& step, std::vector<bool> given) : parameters{std::move(given)} {
  for (std::vector<bool> before; before != parameters;) {
    before = parameters;
    outputs = step.recipe().reach(parameters);
    for (std::size_t i = 0; i < outputs.size(); ++i) {
      const auto parameter = step.parameter_of_output(i);
      if (parameter && outputs[i]) parameters[*parameter] = true;
    }
  }
}

const StepDerivative& tangent_of(Routine& step, const Activity& activity, const Location& where) {
  auto& known = known_for(step).tangents;
  if (!known.contains(activity.parameters)) {
    StepDerivative result = declare_derivatives(step, activity, where);
    result.routine = record_routine([&] { record_tangent(step, activity, result, where); }, where);
    known[activity.parameters] = std::move(result);
  }
  return known[activity.parameters];
}

const StepDerivative& adjoint_of(Routine& step, const Activity& activity, bool& has_holes,
                                 const Location& where) {
  auto& known = known_for(step).adjoints;
  const std::pair key{activity.parameters, has_holes};
  if (!known.contains(key)) {
    StepDerivative result = declare_derivatives(step, activity, where);
    result.routine = record_routine(
        [&] { has_holes = record_adjoint(step, activity, result, key.second, where); }, where);
    known[key] = {std::move(result), has_holes};
  }
  has_holes = known[key].second;
  return known[key].first;
}

}  // namespace easier::detail
