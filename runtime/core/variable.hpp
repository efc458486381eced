#pragma once

#include <memory>
#include <optional>
#include <set>
#include <unordered_map>
#include <vector>

#include "runtime/core/expression.hpp"
#include "runtime/core/pointer_watch.hpp"

namespace easier::detail {

class Recording;

/// What a Tensor names.
class Variable {
 public:
  explicit Variable(Value first);
  Variable(const Variable&) = delete;
  Variable& operator=(const Variable&) = delete;
  ~Variable() { hold(nullptr); }

  /// Null if a program will give the first value and has not run yet.
  const Value& value() const { return value_; }
  void hold(Value value);
  /// Marks the value as declared for this variable or assigned to it, and not just passing through.
  void own() const { value_->owner = this; }

  graph::Type type;
  std::shared_ptr<Context> context;
  /// Null if it is replicated.
  std::shared_ptr<HeldSet> set;
  /// Where its Tensor is.
  const void* address = nullptr;
  /// The recording that made it, while that lasts.
  const Recording* local_to = nullptr;
  /// Whether its Tensor has gone over to another variable, which programs cannot follow.
  bool is_abandoned = false;
  /// Whether its Tensor is gone, so that only programs hold it.
  bool is_destroyed = false;
  /// Whether a Recording::Script made it, so that it is no result.
  bool is_temporary = false;
  /// The line of such a one, once its recording has ended.
  std::optional<Location> expired;
  /// Assignments outside compile() since it last had storage.
  int pending_writes = 0;

 private:
  Value value_;
};

/// Whether a program is being recorded that the variable is older than.
bool is_recorded(const Variable& variable);

std::shared_ptr<Variable> make_variable(Value value);
Value read(const std::shared_ptr<Variable>& variable, const Location& where);
/// The value has the variable's type.
void write(const std::shared_ptr<Variable>& variable, Value value);

/// While one exists, this thread's reads and writes of older variables go to it, and leave those as
/// they are.
class Recording {
 public:
  struct Write {
    std::shared_ptr<Variable> variable;
    Value value;
    /// Whether the variable is older than the program, and its Tensor must outlive the calls.
    bool is_older = false;
  };

  /// While one exists, the statements come from a language whose collector may destroy a tensor at
  /// any time, and at another on each rank. What they make is then never a result, and the program
  /// takes no notice of which tensors live. Outside a recording it does nothing.
  class Script {
   public:
    Script();
    Script(const Script&) = delete;
    Script& operator=(const Script&) = delete;
    ~Script();

   private:
    Recording* recording_;
  };

  /// `frame` is that of compile().
  Recording(const Location& where, const void* frame);
  Recording(const Recording&) = delete;
  Recording& operator=(const Recording&) = delete;
  ~Recording();

  static Recording* current();

  void add_local(const std::shared_ptr<Variable>& variable);
  void note_destroyed(const Variable& older) { destroyed_.insert(older.type); }
  PointerWatch& pointers() { return pointers_; }
  /// What an older variable holds at this point of the program.
  Value& present(const std::shared_ptr<Variable>& variable, const Location& where);
  /// The last values of the older variables that changed, and of the new ones that are still alive.
  std::vector<Write> writes(const Location& where) const;

 private:
  struct Use {
    std::shared_ptr<Variable> variable;
    Value first;
    Value last;
    /// A program that is called inside this one may read what has no Tensor any more.
    bool was_destroyed = false;
  };

  void require_repeatable(const Location& where) const;

  std::vector<Use> uses_;
  std::unordered_map<const Variable*, std::size_t> positions_;
  std::vector<std::weak_ptr<Variable>> locals_;
  std::set<graph::Type> destroyed_;
  PointerWatch pointers_;
  int scripts_ = 0;
  bool is_scripted_ = false;
};

}  // namespace easier::detail
