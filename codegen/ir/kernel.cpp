#include "codegen/ir/kernel.hpp"

#include <algorithm>

namespace easier::codegen {

std::vector<Ref> operands_of(const Loop& loop) {
  std::vector<Ref> operands;
  for (const Ref ref : {loop.count, loop.condition}) {
    if (ref != kNone) operands.push_back(ref);
  }
  for (const Reduction& reduction : loop.reductions) {
    operands.insert(operands.end(), {reduction.start, reduction.term});
    if (reduction.factor != kNone) operands.push_back(reduction.factor);
  }
  return operands;
}

Look look_of(const Kernel& kernel, const Loop& loop) {
  // A look takes about twenty.
  constexpr std::int64_t kMostInstructionsBetween = 600;
  constexpr std::size_t kFewestInStep = 12;
  if (loop.inverse.masks != kNone) {
    // Steps of a few instructions wait for the look of their slice.
    const bool is_long = loop.body.size() >= kFewestInStep && !is_unrolled(loop);
    return is_long && loop.parent == kNone ? Look::in_each_trip : Look::never;
  }
  const bool is_innermost =
      is_nest(loop) && std::ranges::none_of(loop.body, [&](Ref ref) {
        return kernel[ref].code == Code::loop && is_nest(kernel.loops[kernel[ref].immediate]);
      });
  if (!is_innermost) return Look::never;
  const bool has_loops =
      std::ranges::any_of(loop.body, [&](Ref ref) { return kernel[ref].code == Code::loop; });
  const bool is_short =
      kernel[loop.count].immediate * std::ssize(loop.body) <= kMostInstructionsBetween;
  return loop.parent != kNone && is_short && !has_loops ? Look::before_loop : Look::in_each_trip;
}

bool has_nests(const Kernel& kernel) { return std::ranges::any_of(kernel.loops, is_nest); }

std::vector<int> count_uses(const Kernel& kernel) {
  std::vector<int> uses(kernel.instructions.size());
  for (const auto* list : {&kernel.instructions, &kernel.stores}) {
    for (const Instruction& instruction : *list) {
      for (const Ref operand : instruction.operands) ++uses[operand];
    }
  }
  for (const Loop& loop : kernel.loops) {
    for (const Ref operand : operands_of(loop)) ++uses[operand];
  }
  for (const Accumulate& sum : kernel.accumulates) {
    ++uses[sum.term];
    ++uses[sum.offset];
  }
  return uses;
}

bool has_full_steps_apart(const Kernel& kernel, const Loop& loop) {
  constexpr std::size_t kMostInstructions = 24;
  return loop.inverse.sides == kNone && loop.body.size() <= kMostInstructions &&
         std::ranges::none_of(loop.body, [&](Ref ref) { return kernel[ref].code == Code::loop; });
}

}  // namespace easier::codegen
