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
  component,  ///< (): which component a kernel that goes by component is working on.
  apply,      ///< (x...): `function`.
  counter,    ///< (): the trip of the enclosing counted loop.
  side,       ///< (): whether the enclosing loop's source points here by the second map of a pair.
  loop,       ///< (); runs that loop, which defines the results of its reductions.
  result,     ///< (loop); a number that tells the results apart.

  load_scratch,   ///< (component); the index of an Array.
  store_scratch,  ///< (component, value); the same.

  // These last until storage is flattened.
  read,         ///< (component, column of the path's table); the Parameter of a value and a path.
  read_column,  ///< (component); the same, within the column through which the source points here.
  write,        ///< (component, value); the Parameter of a value.

  load,       ///< (offset); the buffer's Parameter.
  load_row,   ///< The same, at offset + pitch * row.
  load_slot,  ///< The same, at offset + the slot of the enclosing loop.
  gather,     ///< (offset, index): the same, at offset + pitch * index.
  store_row,  ///< (offset, value): writes where load_row reads.
};

/// Whether Instruction::immediate is a Parameter.
inline bool has_parameter(Code code) { return code == Code::parameter || code >= Code::read; }

inline bool is_store(Code code) {
  return code == Code::store_scratch || code == Code::write || code == Code::store_row;
}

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
  /// Elements from one row of the buffer to the next: 1 by component, or else the components.
  int pitch = 1;
  /// Whether the buffer lies slice after slice. The offset is then a component.
  bool is_sliced = false;
  /// For a gather: whether its indices have been multiplied by the pitch already.
  bool is_scaled = false;
  /// For the rows of a folded value: per slice, the row of the buffer where it lies.
  Parameter places = kNone;

  auto operator<=>(const Instruction&) const = default;
};

inline bool is_by_element(const Instruction& access) {
  return access.pitch > 1 && !access.is_sliced;
}

/// result = function(... function(function(start, term), term) ..., term), over a loop's trips.
/// With Function::where it is the last term, or `start` if there is none.
struct Reduction {
  Function function = Function::add;
  Ref start = kNone;
  Ref term = kNone;
  /// 0 or 1 to take only the sources on that side of a pair.
  int side = kNone;
  Ref result = kNone;
  /// For Function::fma: what multiplies the term.
  Ref factor = kNone;
};

/// The arrays of a partition::InverseMap.
struct InverseParameters {
  int fixed_width = 0;
  Parameter starts = kNone;
  Parameter offsets = kNone;
  Parameter masks = kNone;
  Parameter sides = kNone;
};

/// Runs `count` times; or once, for the rows that meet a condition; or else over the row's sources
/// in an inverse map.
struct Loop {
  Ref count = kNone;
  Ref condition = kNone;
  bool is_negated = false;
  InverseParameters inverse;
  std::vector<Ref> body;
  std::vector<Reduction> reductions;
  /// The loop that this one is nested in, which has a lower index; or kNone.
  int parent = kNone;
};

/// A value in a row's scratch. On a vector target, all sizes are times the lanes.
struct Array {
  std::int64_t bytes = 0;
  std::int64_t start = 0;
};

/// Whether a loop over an inverse map is short enough to be written out, step by step.
inline bool is_unrolled(const Loop& loop) {
  constexpr std::size_t kMostInstructions = 400;
  return loop.inverse.fixed_width != 0 &&
         loop.inverse.fixed_width * (loop.body.size() + loop.reductions.size()) <=
             kMostInstructions;
}

/// On a CPU, the first mask of a slice has from this bit on how many steps in a row have all lanes.
inline constexpr int kFullStepsShift = 16;

/// Adds each row's term to the record of a global reduction. On a CPU, the offset may differ by
/// row.
struct Accumulate {
  Function function = Function::add;
  Ref term = kNone;
  Parameter records = kNone;
  Ref offset = kNone;
};

/// A part of the body. In each trip, it works on the slice that the stage before it has just left.
struct PipelineStage {
  /// What it takes over from earlier stages.
  std::vector<Ref> taken;
  /// A plain load is repeated in each stage that needs it.
  std::vector<Ref> body;
  /// What later stages take from it.
  std::vector<Ref> left;
};

struct Kernel {
  /// Whether there is only the one row of replicated values.
  bool single_row = false;
  int parameters = 0;
  std::set<Parameter> prefetched;
  /// If not 0, each access to those has a prefetch beside it, for so many rows further on.
  std::int64_t rows_ahead = 0;
  /// Otherwise this is the thread's FetchList, which goes into that level of the cache.
  Parameter fetch_list = kNone;
  int fetch_level = 0;
  /// Gathers within loops over inverse maps that also prefetch the elements of later slots.
  std::set<Ref> prefetched_gathers;
  /// Buffers that are written past the caches.
  std::set<Parameter> streamed;
  std::vector<Instruction> instructions;
  /// Runs once, before the rows.
  std::vector<Ref> prologue;
  /// If there is one and it is false, the kernel does nothing.
  Ref guard = kNone;
  std::vector<Ref> body;
  /// If not empty, these run in place of the body. Stores and accumulations belong to the last.
  std::vector<PipelineStage> pipeline;
  std::vector<Loop> loops;
  /// These follow all of a row's loads, so a kernel may overwrite what it reads from its own row.
  std::vector<Instruction> stores;
  std::vector<Accumulate> accumulates;
  /// Whether a nest writes to a buffer, before the last of the row's loads.
  bool stores_early = false;
  std::vector<Array> arrays;
  std::int64_t scratch_bytes = 0;
  /// Where a vector target has that room. A thread has it in its own memory.
  Parameter scratch = kNone;

  const Instruction& operator[](Ref ref) const { return instructions[ref]; }
};

/// What a loop reads, beside the operands of its body.
std::vector<Ref> operands_of(const Loop& loop);

inline bool is_nest(const Loop& loop) { return loop.reductions.empty(); }

/// Where a loop looks at the FetchList. Beside that, a kernel looks once for each slice.
enum class Look { never, before_loop, in_each_trip };

Look look_of(const Kernel& kernel, const Loop& loop);

bool has_nests(const Kernel& kernel);

/// Per instruction, how often its value is read.
std::vector<int> count_uses(const Kernel& kernel);

/// Complete: two kernels with the same text are the same kernel.
std::string to_text(const Kernel& kernel);

/// Whether a loop over an inverse map of no fixed width has a second copy without masks, for the
/// full steps. That pays where the masks are a good part of a step's work.
bool has_full_steps_apart(const Kernel& kernel, const Loop& loop);

}  // namespace easier::codegen
