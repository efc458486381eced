#include "runtime/core/variable.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "runtime/core/evaluate.hpp"
#include "runtime/core/tape.hpp"

namespace easier::detail {
namespace {

/// Operators have no argument to carry the recording in. This is set only inside compile().
thread_local Recording* active = nullptr;

/// A pending value keeps alive every value that it is made from, so a loop must not pile them up.
constexpr int kDeepestPending = 64;
constexpr int kMostPendingWrites = 4;

/// Puts values that the host holds into the variable's own storage, which keeps its device buffer.
/// Ranks may keep different copies of a tensor, so only the buffer's fate may go by those.
bool overwrite(Variable& variable, Expression& value) {
  const bool is_constant = value.node.op == graph::Op::constant;
  if (!is_constant && !(value.storage && value.storage->is_on_host())) return false;
  if (variable.value() == nullptr || !variable.value()->storage) return false;
  const Storage& old = *variable.value()->storage;
  if (old.resident == nullptr && old.version == 0) return false;
  if (variable.value().use_count() != 1) {
    variable.hold(stored_value(variable.context, {variable.type}, value.node.where));
  }
  Storage& storage = *variable.value()->storage;
  if (is_constant) {
    storage.set_on_host(value.node.attribute, std::nullopt);
  } else {
    storage.set_on_host(value.storage->fill, value.storage->slab);
  }
  return true;
}

void refuse_if_expired(const Variable& variable, const Location& where) {
  if (!variable.expired) return;
  fail(where, fmt::format("this tensor was made at {}, inside a compiled function, and does not "
                          "outlive it; return it, or store its values in an older tensor with "
                          "x[...] = value",
                          graph::to_string(*variable.expired)));
}

}  // namespace

Variable::Variable(Value first) : type{first->type()}, context{first->context}, set{first->set} {
  hold(std::move(first));
}

void Variable::hold(Value value) {
  if (value != nullptr) ++value->names;
  if (value_ != nullptr) {
    --value_->names;
    if (value_->owner == this) value_->owner = nullptr;
  }
  value_ = std::move(value);
}

bool is_recorded(const Variable& variable) {
  return active != nullptr && variable.local_to != active;
}

std::shared_ptr<Variable> make_variable(Value value) {
  auto variable = std::make_shared<Variable>(std::move(value));
  if (active != nullptr) active->add_local(variable);
  return variable;
}

Value read(const std::shared_ptr<Variable>& variable, const Location& where) {
  refuse_if_expired(*variable, where);
  if (is_recorded(*variable)) return active->present(variable, where);
  if (variable->value() == nullptr) {
    fail(where, "this tensor was made inside compile(), and has no value until that program runs");
  }
  return variable->value();
}

void write(const std::shared_ptr<Variable>& variable, Value value) {
  refuse_if_expired(*variable, value->node.where);
  if (variable->context == nullptr) variable->context = value->context;
  if (is_recorded(*variable)) {
    Value& present = active->present(variable, value->node.where);
    present = std::move(value);
    return;
  }
  if (active != nullptr) return variable->hold(std::move(value));
  if (!Tape::follows(value) && overwrite(*variable, *value)) return;
  const bool was_pending = variable->value() != nullptr && variable->value()->depth > 0;
  variable->pending_writes = was_pending ? variable->pending_writes + 1 : 1;
  variable->hold(value);
  variable->own();
  if (value->depth > kDeepestPending || variable->pending_writes > kMostPendingWrites) {
    evaluate(variable->context.get(), {value});
  }
}

Recording::Recording(const Location& where, const void* frame) : pointers_{frame} {
  require_not_recording("compile()", where);
  active = this;
}

Recording::~Recording() {
  active = nullptr;
  for (const auto& local : locals_) {
    if (const auto variable = local.lock()) {
      if (variable->is_temporary) variable->expired = variable->value()->node.where;
      variable->local_to = nullptr;
      variable->hold(nullptr);
    }
  }
}

Recording* Recording::current() { return active; }

void Recording::add_local(const std::shared_ptr<Variable>& variable) {
  variable->local_to = this;
  variable->is_temporary = scripts_ > 0;
  locals_.push_back(variable);
}

Value& Recording::present(const std::shared_ptr<Variable>& variable, const Location& where) {
  const auto [entry, is_new] = positions_.try_emplace(variable.get(), uses_.size());
  if (is_new) {
    auto input = std::make_shared<Expression>(
        variable->context,
        graph::Node{.op = graph::Op::input, .type = variable->type, .where = where});
    input->variable = variable;
    uses_.push_back({variable, input, input, variable->is_destroyed});
  }
  return uses_[entry->second].last;
}

void Recording::require_repeatable(const Location& where) const {
  // One that the program does not use counts if a new tensor may have taken its place, as in a
  // queue of time levels.
  const auto is_lost = [&](const Use& use) {
    if (use.variable->is_destroyed && !use.was_destroyed) return true;
    const graph::Type& type = use.variable->type;
    return destroyed_.contains(type) && std::ranges::any_of(locals_, [&](const auto& local) {
             const auto variable = local.lock();
             return variable != nullptr && variable->type == type;
           });
  };
  if (std::ranges::any_of(uses_, is_lost)) {
    fail(where,
         "a tensor from outside was destroyed while this program was recorded, as when a whole "
         "vector of tensors is replaced; assign to its elements instead");
  }
  std::vector<const void*> tensors;
  for (const Use& use : uses_) {
    if (!use.was_destroyed) tensors.push_back(use.variable->address);
  }
  if (pointers_.saw_exchange(tensors)) {
    fail(where,
         "containers of tensors, or pointers to them, were exchanged while this program was "
         "recorded, which its calls cannot repeat; swap the tensors themselves, as with "
         "swap(a[i], b[i]) or swap(*p, *q)");
  }
}

std::vector<Recording::Write> Recording::writes(const Location& where) const {
  if (!is_scripted_) require_repeatable(where);
  std::vector<Write> writes;
  for (const Use& use : uses_) {
    if (use.last != use.first) writes.push_back({use.variable, use.last, !is_scripted_});
  }
  for (const auto& local : locals_) {
    const auto variable = local.lock();
    if (variable && !variable->is_temporary) writes.push_back({variable, variable->value()});
  }
  return writes;
}

Recording::Script::Script() : recording_{active} {
  if (recording_ == nullptr) return;
  recording_->is_scripted_ = true;
  ++recording_->scripts_;
}

Recording::Script::~Script() {
  if (recording_ != nullptr) --recording_->scripts_;
}

}  // namespace easier::detail
