#include "runtime/derivatives/time_loop.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "runtime/derivatives/checkpointing.hpp"
#include "runtime/derivatives/derive.hpp"
#include "runtime/derivatives/step_derivatives.hpp"

namespace easier::detail {
namespace {

Variables joined(Variables first, const Variables& more) {
  std::ranges::copy_if(more, std::back_inserter(first), [](auto& x) { return x != nullptr; });
  return first;
}

/// All that the derivative of a step borrows.
Variables variables_of(const Routine& step, const StepDerivative& derivative) {
  return joined(joined(joined(step.parameters(), step.outputs()), derivative.of_parameters),
                derivative.of_outputs);
}

void hold_or_zero(const Variables& variables, const Values& values, const Location& where) {
  for (std::size_t i = 0; i < variables.size(); ++i) {
    if (const auto& x = variables[i]) {
      x->hold(values[i] != nullptr ? values[i]
                                   : Build{where, "fill"}.constant(0, x->type, x->context));
    }
  }
}

Variables state_of(const Routine& step) {
  Variables state;
  for (std::size_t i = 0; i < step.outputs().size(); ++i) {
    if (step.parameter_of_output(i)) state.push_back(step.outputs()[i]);
  }
  return state;
}

std::int64_t states_within(const Budget& budget, const Variables& state, const Location& where) {
  double bytes = 0;
  for (const auto& x : state) {
    const std::int64_t rows = x->type.replicated() ? 1 : x->context->topology.size(x->type.set);
    bytes += static_cast<double>(rows) * static_cast<double>(x->type.row_bytes());
  }
  if (!(budget.bytes > 0) || bytes == 0) return budget.states;
  if (budget.bytes < bytes) {
    fail(where, fmt::format("a budget of {:.0f} bytes does not hold one state, which takes {:.0f}",
                            budget.bytes, bytes));
  }
  return static_cast<std::int64_t>(std::min(budget.bytes / bytes, 0x1p40));
}

/// Asks the condition, and refuses what the tapes that are open could not follow. They see nothing
/// of the outputs that are marked as `varying` until the loop has ended.
bool goes_on(const LoopLength& length, const Routine& step, const std::vector<bool>& varying,
             const Location& where) {
  if (!Tape::is_any_open()) return length.goes_on();
  const Values before = Borrowed::held_by(step.parameters());
  Values unseen;
  for (std::size_t i = 0; i < varying.size(); ++i) {
    if (const Value& value = step.outputs()[i]->value(); varying[i] && value)
      unseen.push_back(value);
  }
  const Tape watch{unseen, /*only_watches=*/true};
  const bool answer = length.goes_on();
  const auto is_assigned = [](const Operation& operation) {
    return operation.results[0]->owner != nullptr;
  };
  if (before != Borrowed::held_by(step.parameters()) ||
      std::ranges::any_of(watch.operations(), is_assigned)) {
    fail(where,
         "the condition of repeat_while() changed a tensor that the step reads, or assigned what "
         "varies with the state, which a derivative cannot follow; do that in the step");
  }
  return answer;
}

/// A run of steps, as one operation of a tape. Its operands are the program's parameters, and its
/// results the outputs that vary.
class Loop : public Rule {
 public:
  Loop(std::shared_ptr<Routine> step, const Budget& budget, std::vector<bool> results,
       const Location& where)
      : step_{std::move(step)},
        state_{state_of(*step_)},
        states_{states_within(budget, state_, where)},
        results_{std::move(results)} {}

  /// The first sweep, which keeps the states that the way back starts from.
  std::int64_t run(const LoopLength& length, const Location& where) {
    keep(0);
    if (!length.goes_on) {
      while (std::ssize(kept_) < states_ && length.count - count_ > 1) {
        const std::int64_t steps = stride(length.count - count_);
        for (std::int64_t i = 0; i < steps; ++i) step_->run(where);
        keep(count_ += steps);
      }
      for (; count_ < length.count; ++count_) step_->run(where);
      return count_;
    }
    OnlineCheckpoints online{states_};
    for (; goes_on(length, *step_, results_, where); ++count_) {
      if (count_ > 0) {
        keep(count_);
        if (const auto dropped = online.add()) kept_.erase(kept_.begin() + std::ptrdiff_t(dropped));
      }
      step_->run(where);
    }
    return count_;
  }

  Values forward(const Operation& loop, const Values& tangents) const override {
    const Location& where = loop.node.where;
    const StepDerivative& tangent = tangent_of(*step_, {*step_, loop.is_followed}, where);
    const Borrowed borrowed{variables_of(*step_, tangent)};
    Borrowed::hold(step_->parameters(), loop.operands);
    hold_or_zero(tangent.of_parameters, tangents, where);
    run_loop(tangent.routine, {count_}, {states_}, where);
    Values products;
    for (std::size_t i = 0; i < results_.size(); ++i) {
      const auto& variable = tangent.of_outputs[i];
      if (results_[i]) products.push_back(variable != nullptr ? variable->value() : nullptr);
    }
    return products;
  }

  Cotangents backward(const Operation& loop, const Cotangents& cotangents) const override {
    const Location& where = loop.node.where;
    bool has_holes = std::ranges::any_of(
        cotangents, [](const Cotangent& seed) { return seed.has_holes || seed.value == nullptr; });
    const StepDerivative& adjoint =
        adjoint_of(*step_, {*step_, loop.is_followed}, has_holes, where);
    const Borrowed borrowed{variables_of(*step_, adjoint)};
    Borrowed::hold(step_->parameters(), loop.operands);
    Values seeds(results_.size());
    auto given = cotangents.begin();
    for (std::size_t i = 0; i < seeds.size(); ++i) {
      if (results_[i]) seeds[i] = given++->value;
    }
    hold_or_zero(adjoint.of_parameters, Values(loop.operands.size()), where);
    hold_or_zero(adjoint.of_outputs, seeds, where);
    // An outer tape has not seen the first sweep, and must see how each state is made.
    if (Tape::following(loop.operands) != 0) kept_.resize(1);
    go_back(adjoint.routine, where);
    Cotangents results;
    for (const auto& variable : adjoint.of_parameters) {
      results.push_back({variable != nullptr ? variable->value() : nullptr, nullptr, has_holes});
    }
    return results;
  }

 private:
  struct Kept {
    std::int64_t step = 0;
    Values state;
  };

  void keep(std::int64_t step) const { kept_.push_back({step, Borrowed::held_by(state_)}); }

  std::int64_t stride(std::int64_t steps) const {
    return steps_to_next_checkpoint(steps, states_ - std::ssize(kept_) + 1);
  }

  void go_back(const std::shared_ptr<Routine>& adjoint, const Location& where) const {
    for (std::int64_t last = count_ - 1; last >= 0; --last) {
      Borrowed::hold(state_, kept_.back().state);
      for (std::int64_t at = kept_.back().step; at < last;) {
        const std::int64_t steps = stride(last + 1 - at);
        run_loop(step_, {steps}, {states_}, where);
        at += steps;
        if (at < last) keep(at);
      }
      run_loop(adjoint, {1}, {}, where);
      if (last > 0 && kept_.back().step == last) kept_.pop_back();
    }
  }

  std::shared_ptr<Routine> step_;
  Variables state_;
  std::int64_t states_;
  /// Which outputs are results.
  std::vector<bool> results_;
  std::int64_t count_ = 0;
  /// The way back uses them up, all but the first.
  mutable std::vector<Kept> kept_;
};

}  // namespace

std::int64_t run_loop(const std::shared_ptr<Routine>& step, const LoopLength& length,
                      const Budget& budget, const Location& where) {
  // The derivative of a step may change nothing.
  if (step == nullptr) return 0;
  Values operands;
  if (Tape::is_any_open()) operands = step->recipe().read_parameters(where);
  if (Tape::following(operands) == 0) {
    operands.clear();
    std::int64_t count = 0;
    for (; length.goes_on ? goes_on(length, *step, {}, where) : count < length.count; ++count) {
      step->run(where);
    }
    return count;
  }

  std::vector<bool> given;
  for (const Value& x : operands) given.push_back(Tape::follows(x));
  const Activity activity{*step, given};
  const auto loop = std::make_shared<Loop>(step, budget, activity.outputs, where);
  const std::int64_t count = loop->run(length, where);
  Values results;
  for (std::size_t i = 0; i < activity.outputs.size(); ++i) {
    if (activity.outputs[i]) results.push_back(step->outputs()[i]->value());
  }
  if (count > 0 && !results.empty())
    Tape::note(Operation{{.where = where}, operands, results, loop});
  return count;
}

}  // namespace easier::detail
