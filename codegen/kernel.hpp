// The kernel IR: what happens to one row, as scalar code. It has no shapes, sets or maps left, and
// nothing in it depends on the rank.
#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <vector>

#include "graph/function.hpp"

namespace easier::codegen {

using graph::DType;
using graph::Function;

/// An instruction, by its index.
using Ref = int;
/// An argument of the kernel, by its index.
using Parameter = int;
inline constexpr int kNone = -1;

/// Each line gives the operands and the use of Instruction::immediate. Offsets count elements.
enum class Code {
  constant,   ///< (); a Literal.
  parameter,  ///< (); the Parameter, as int64.
  component,  ///< (): which component a kernel over a long shape is working on.
  apply,      ///< (x...): `function`.
  load,       ///< (offset); the buffer's Parameter.
  load_row,   ///< The same, at offset + pitch * row.
  load_slot,  ///< The same, at offset + the slot of the enclosing loop.
  gather,     ///< (offset, index): the same, at offset + pitch * index.
  counter,    ///< (): the trip of the enclosing counted loop.
  side,       ///< (): whether the enclosing loop's source points here by the second map of a pair.
  loop,       ///< (); runs that loop, which defines the results of its folds.
  result,     ///< (loop); a number that tells the results apart.
};

struct Instruction {
  Code code = Code::constant;
  DType dtype = DType::int64;
  std::vector<Ref> operands;
  std::int64_t immediate = 0;
  Function function = Function::add;
  /// The loop whose body this is part of, or kNone.
  int loop = kNone;
  /// Whether the value may differ between rows.
  bool varying = false;
  /// Elements from one row of the buffer to the next: 1, or a pack's components.
  int pitch = 1;
  /// For a gather: whether its indices have been multiplied by the pitch already.
  bool is_scaled = false;
  /// For the rows of a recycled value: per slice, the row of the buffer where it lies.
  Parameter places = kNone;

  auto operator<=>(const Instruction&) const = default;
};

/// result = function(... function(function(start, term), term) ..., term), over a loop's trips.
struct Fold {
  Function function = Function::add;
  Ref start = kNone;
  Ref term = kNone;
  /// 0 or 1 to take only the sources on that side of a pair.
  int side = kNone;
  Ref result = kNone;
};

/// The arrays of a partition::View.
struct ViewParameters {
  int fixed_width = 0;
  Parameter starts = kNone;
  Parameter offsets = kNone;
  Parameter masks = kNone;
  Parameter sides = kNone;
};

/// Runs `count` times or, without one, over the row's sources in a view.
struct Loop {
  Ref count = kNone;
  ViewParameters view;
  std::vector<Ref> body;
  std::vector<Fold> folds;
};

/// Whether a loop over a view is short enough to be written out, step by step.
bool is_unrolled(const Loop& loop);

/// Writes at offset + row or, with several values, a whole row of a pack.
struct Store {
  Parameter buffer = kNone;
  Ref offset = kNone;
  std::vector<Ref> values;
  /// As Instruction::places.
  Parameter places = kNone;
};

/// Adds each row's term to the record of a global reduction.
struct Accumulate {
  Function function = Function::add;
  Ref term = kNone;
  Parameter records = kNone;
  Ref offset = kNone;
};

struct Kernel {
  /// Whether there is only the one row of replicated values.
  bool single_row = false;
  int parameters = 0;
  /// The arrays that no cache is likely to hold.
  std::set<Parameter> cold;
  std::vector<Instruction> instructions;
  /// Runs once, before the rows.
  std::vector<Ref> prologue;
  /// If there is one and it is false, the kernel does nothing.
  Ref guard = kNone;
  std::vector<Ref> body;
  std::vector<Loop> loops;
  /// These follow all of a row's loads, so a kernel may overwrite what it reads from its own row.
  std::vector<Store> stores;
  std::vector<Accumulate> accumulates;

  const Instruction& operator[](Ref ref) const { return instructions[ref]; }
};

/// Folds both sides of a pair at once where only their common extremum is wanted, as in a limiter.
/// Unlike a sum, an extremum does not depend on the order of its terms.
void merge_sides(Kernel& kernel);

/// Complete: two kernels with the same text are the same kernel.
std::string to_text(const Kernel& kernel);

}  // namespace easier::codegen
