#include "codegen/kernel.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace easier::codegen {
namespace {

std::string times(std::size_t pitch) { return pitch == 1 ? "" : fmt::format("{} * ", pitch); }

std::string row(std::size_t pitch, Parameter places) {
  return times(pitch) + (places == kNone ? "row" : fmt::format("row placed by p{}", places));
}

std::string expression(const Instruction& instruction) {
  const std::vector<Ref>& operands = instruction.operands;
  const std::int64_t immediate = instruction.immediate;
  switch (instruction.code) {
    case Code::constant: return graph::to_string(immediate, instruction.dtype);
    case Code::parameter: return fmt::format("p{}", immediate);
    case Code::component: return "component";
    case Code::apply:
      return fmt::format("{}(v{})", name(instruction.function), fmt::join(operands, ", v"));
    case Code::load_row:
      return fmt::format("p{}[v{} + {}]", immediate, operands[0],
                         row(instruction.pitch, instruction.places));
    case Code::gather:
      if (instruction.is_scaled) {
        return fmt::format("p{}[v{} + v{}] of {}", immediate, operands[0], operands[1],
                           instruction.pitch);
      }
      return fmt::format("p{}[v{} + {}v{}]", immediate, operands[0], times(instruction.pitch),
                         operands[1]);
    case Code::load_slot: return fmt::format("p{}[v{} + slot]", immediate, operands[0]);
    case Code::counter: return "trip";
    case Code::side: return "side";
    default: return fmt::format("p{}[v{}]", immediate, operands[0]);
  }
}

std::string header(const Loop& loop) {
  if (loop.count != kNone) return fmt::format("for trip below v{}", loop.count);
  const ViewParameters& view = loop.view;
  return fmt::format("for slot in view({}, masks p{}{})",
                     view.fixed_width != 0
                         ? fmt::format("width {}", view.fixed_width)
                         : fmt::format("starts p{}, offsets p{}", view.starts, view.offsets),
                     view.masks, view.sides == kNone ? "" : fmt::format(", sides p{}", view.sides));
}

void print(const Kernel& kernel, const std::vector<Ref>& block, const std::string& indent,
           std::string& text) {
  for (const Ref ref : block) {
    const Instruction& instruction = kernel[ref];
    if (instruction.code == Code::result) continue;
    if (instruction.code != Code::loop) {
      text += fmt::format("{}v{}: {} = {}\n", indent, ref, name(instruction.dtype),
                          expression(instruction));
      continue;
    }
    const Loop& loop = kernel.loops[instruction.immediate];
    text += fmt::format("{}{}:\n", indent, header(loop));
    print(kernel, loop.body, indent + "  ", text);
    for (const Fold& fold : loop.folds) {
      text += fmt::format(
          "{}  v{} {}= v{}{}, from v{}\n", indent, fold.result, name(fold.function), fold.term,
          fold.side == kNone ? "" : fmt::format(" on side {}", fold.side), fold.start);
    }
  }
}

}  // namespace

bool is_unrolled(const Loop& loop) {
  constexpr std::size_t kMostInstructions = 400;
  return loop.view.fixed_width != 0 &&
         loop.view.fixed_width * (loop.body.size() + loop.folds.size()) <= kMostInstructions;
}

std::string to_text(const Kernel& kernel) {
  std::string text = fmt::format("kernel of {} parameters:\n", kernel.parameters);
  if (!kernel.cold.empty()) text += fmt::format("  cold p{}\n", fmt::join(kernel.cold, ", p"));
  print(kernel, kernel.prologue, "  ", text);
  if (kernel.guard != kNone) text += fmt::format("  return unless v{}\n", kernel.guard);
  text += kernel.single_row ? "  once:\n" : "  for row:\n";
  print(kernel, kernel.body, "    ", text);
  for (const Store& store : kernel.stores) {
    text += fmt::format("    p{}[v{} + {}] = v{}\n", store.buffer, store.offset,
                        row(store.values.size(), store.places), fmt::join(store.values, ", v"));
  }
  for (const Accumulate& sum : kernel.accumulates) {
    text += fmt::format("    record p{}[v{}] {}= v{}\n", sum.records, sum.offset,
                        name(sum.function), sum.term);
  }
  return text;
}

}  // namespace easier::codegen
