#include "runtime/core/tape.hpp"

#include <algorithm>
#include <utility>

namespace easier::detail {
namespace {

thread_local Tape* innermost_tape = nullptr;

}  // namespace

Tape::Tape(const Values& sources, bool only_watches)
    : sources_{sources}, only_watches_{only_watches}, outer_{std::exchange(innermost_tape, this)} {
  for (const Value& source : sources) followed_.insert(source.get());
}

void Tape::close() {
  if (innermost_tape == this) innermost_tape = outer_;
}

bool Tape::guards(const Value& value) { return follows(value) && !innermost_tape->only_watches_; }

bool Tape::is_any_open() { return innermost_tape != nullptr; }

int Tape::following(std::span<const Value> values) {
  int count = 0;
  for (const Tape* tape = innermost_tape; tape != nullptr; tape = tape->outer_) {
    const auto is_followed = [&](const Value& x) { return tape->followed_.contains(x.get()); };
    count += std::ranges::any_of(values, is_followed) ? 1 : 0;
  }
  return count;
}

void Tape::note(const Value& result) {
  if (following(result->operands) == 0 || !passes_derivatives(result->node)) return;
  note(Operation{
      .node = result->node, .operands = result->operands, .results = {result}, .map = result->map});
}

void Tape::note(Operation operation) {
  for (Tape* tape = innermost_tape; tape != nullptr; tape = tape->outer_) {
    operation.is_followed.clear();
    for (const Value& x : operation.operands)
      operation.is_followed.push_back(tape->followed_.contains(x.get()));
    if (std::ranges::count(operation.is_followed, true) == 0) continue;
    for (const Value& result : operation.results) {
      if (result != nullptr && is_float(result->type().dtype)) tape->followed_.insert(result.get());
    }
    tape->operations_.push_back(operation);
  }
}

Tape::Pause::Pause() : innermost_{std::exchange(innermost_tape, nullptr)} {}
Tape::Pause::~Pause() { innermost_tape = innermost_; }

bool passes_derivatives(const graph::Node& node) {
  const bool rounds =
      node.function == graph::Function::floor || node.function == graph::Function::ceil;
  return is_float(node.type.dtype) && !rounds;
}

Value alias(const Value& value, const Location& where) {
  auto result = std::make_shared<Expression>(
      value->context, graph::Node{.op = graph::Op::strided,
                                  .type = value->type(),
                                  .strides = graph::contiguous_strides(value->type().shape),
                                  .where = where});
  result->operands = {value};
  result->depth = value->depth + 1;
  result->largest_source = value->largest_source;
  Tape::note(result);
  return result;
}

Values with_rule(Ruled ruled, const Location& where) {
  if (ruled.rule != nullptr) ruled.rule->check(ruled.results, where);
  Values results;
  {
    const Tape::Pause pause;
    for (const Value& value : ruled.results) results.push_back(alias(value, where));
  }
  Tape::note(Operation{{.where = where}, ruled.operands, results, ruled.rule});
  if (is_recording()) {
    const auto shared = std::make_shared<const Ruled>(std::move(ruled));
    for (const Value& result : results) result->ruled = shared;
  }
  return results;
}

}  // namespace easier::detail
