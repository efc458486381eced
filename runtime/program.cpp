// Compiling programs, and calling them once or many times.
#include <fmt/format.h>

#include "runtime/derivatives/time_loop.hpp"

namespace easier {

using namespace detail;

namespace {

void check_budget(const Budget& budget, const Location& where) {
  if (budget.states >= 1 && budget.bytes >= 0) return;
  fail(where, fmt::format("a budget needs at least 1 state and 0 bytes, not {} and {}",
                          budget.states, budget.bytes));
}

}  // namespace

void Program::operator()(Location where) const {
  if (routine_ == nullptr) return;
  routine_->require_tensors_in_place(where);
  if (is_recording()) return routine_->record(where);
  run_loop(routine_, {1}, {}, where);
}

std::string Program::plan() const { return routine_ == nullptr ? "" : routine_->describe(); }

Program compile(const std::function<void()>& statements, Location where) {
  return Access::program(record_routine(statements, where));
}

void repeat(const Program& step, std::int64_t count, const Budget& budget, Location where) {
  check_budget(budget, where);
  if (count < 0) fail(where, fmt::format("cannot repeat a step {} times", count));
  const std::shared_ptr<Routine>& routine = Access::routine(step);
  if (routine == nullptr) return;
  routine->require_tensors_in_place(where);
  if (is_recording()) {
    for (std::int64_t i = 0; i < count; ++i) routine->record(where);
  } else {
    run_loop(routine, {count}, budget, where);
  }
}

std::int64_t repeat_while(const Program& step, const std::function<bool()>& goes_on,
                          const Budget& budget, Location where) {
  require_not_recording("repeat_while()", where);
  check_budget(budget, where);
  const std::shared_ptr<Routine>& routine = Access::routine(step);
  if (routine == nullptr || !goes_on) {
    fail(where, "repeat_while() needs a condition, and a step that changes some tensor");
  }
  routine->require_tensors_in_place(where);
  return run_loop(routine, {0, goes_on}, budget, where);
}

}  // namespace easier
