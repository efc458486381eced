#include "runtime/language/routine.hpp"

#include <algorithm>
#include <utility>

#include "runtime/core/bounds_checks.hpp"
#include "runtime/core/evaluate.hpp"

namespace easier::detail {

Routine::Routine(const std::vector<Recording::Write>& writes, const Location& where) {
  Values values;
  for (const Recording::Write& write : writes) {
    outputs_.push_back(write.variable);
    values.push_back(write.value);
    if (write.is_older) state_.push_back(write.variable.get());
    if (write.variable->context == nullptr) continue;
    if (context_ != nullptr && context_ != write.variable->context) {
      fail(where, "one program cannot change tensors of different runtimes");
    }
    context_ = write.variable->context;
  }
  if (context_ == nullptr) fail(where, "this program changes no tensor of a runtime");
  recipe_ = Recipe{values};
  Flattened flat = flatten(values, context_.get());
  for (const Value& input : flat.inputs) {
    // Values that were loaded while recording become variables that only this program knows.
    inputs_.push_back(input->variable != nullptr ? input->variable : make_variable(input));
  }
  for (const auto* variables : {&inputs_, &outputs_}) {
    for (const auto& variable : *variables) variable->context = context_;
  }
  context_->meet("compile()", where);
  require_same_on_all_ranks(*context_, flat.graph, where);
  compile(std::move(flat.graph));
}

void Routine::run(const Location& where) {
  context_->meet_if_checking("the program call", where);
  for (const auto& input : inputs_) {
    if (input->value() == nullptr) read(input, where);  // Throws.
  }
  evaluate_inputs();
  work_off_backlog(*context_, outputs_);
  output_storage_.clear();
  for (std::size_t i = 0; i < outputs_.size(); ++i) output_storage_.push_back(&unshare(i, where));
  input_storage_.clear();
  for (const auto& input : inputs_) input_storage_.push_back(&*input->value()->storage);
  if (checks_ != nullptr) {
    suspect(context_->faults, checks_);
    input_storage_.push_back(&checks_->first_code);
    input_storage_.push_back(&context_->faults.flag);
    output_storage_.push_back(&context_->faults.flag);
  }
  executable_->run(input_storage_, output_storage_);
  if (checks_ != nullptr) watch_faults(*context_);
}

void Routine::record(const Location& where) const {
  const Values values = recipe_.follow(recipe_.read_parameters(where));
  for (std::size_t i = 0; i < outputs_.size(); ++i) write(outputs_[i], values[i]);
}

std::optional<std::size_t> Routine::parameter_of_output(std::size_t output) const {
  const auto found = std::ranges::find(parameters(), outputs_[output]);
  if (found == parameters().end()) return std::nullopt;
  return found - parameters().begin();
}

void Routine::require_tensors_in_place(const Location& where) const {
  if (std::ranges::any_of(state_, &Variable::is_destroyed)) {
    fail(where,
         "a tensor that this program changes has been destroyed, as when its vector is replaced "
         "or its struct is copied; keep it alive, or compile the program again");
  }
  const auto is_abandoned = [](const auto& variable) { return variable->is_abandoned; };
  if (std::ranges::any_of(inputs_, is_abandoned) || std::ranges::any_of(outputs_, is_abandoned)) {
    fail(where,
         "a tensor of this program was replaced by a move; assign to it without std::move, or "
         "use swap()");
  }
}

void Routine::compile(graph::Graph graph) {
  Job job{std::move(graph)};
  for (const auto& input : inputs_) job.inputs.push_back(input->type);
  for (const auto& output : outputs_) {
    const auto input = std::ranges::find(inputs_, output);
    replaces_.push_back(input == inputs_.end() ? std::nullopt
                                               : std::optional<int>{input - inputs_.begin()});
  }
  job.replaces = replaces_;
  checks_ = add_bounds_checks(job, context_->faults);
  evaluate_inputs();
  executable_ = context_->engine->compile(std::move(job));
  for (int i = 0; i < std::ssize(inputs_); ++i) {
    if (inputs_[i]->value() != nullptr) executable_->prepare(i, *inputs_[i]->value()->storage);
  }
}

void Routine::evaluate_inputs() const {
  Values pending;
  for (const auto& input : inputs_) {
    if (input->value() == nullptr) continue;
    input->value()->context = context_;
    if (!input->value()->storage) pending.push_back(input->value());
  }
  evaluate(context_.get(), pending);
}

/// Storage for an output that no other tensor or pending expression can see change.
Storage& Routine::unshare(std::size_t output, const Location& where) const {
  const Value& value = outputs_[output]->value();
  if (value.use_count() != 1 || !value->storage) {
    Storage own = replaces_[output] ? context_->engine->clone(*value->storage)
                                    : Storage{outputs_[output]->type, 0};
    outputs_[output]->hold(
        stored_value(context_, std::move(own), value != nullptr ? value->node.where : where));
  }
  value->context = context_;
  return *value->storage;
}

std::shared_ptr<Routine> record_routine(const std::function<void()>& statements,
                                        const Location& where) {
  // Compiling changes no tensor, so a derivative that is being taken has nothing to see.
  const Tape::Pause pause;
  std::vector<Recording::Write> writes;
  {
    Recording recording{where, __builtin_frame_address(0)};
    statements();
    writes = recording.writes(where);
  }
  return writes.empty() ? nullptr : std::make_shared<Routine>(writes, where);
}

}  // namespace easier::detail
