#include "runtime/core/backlog.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <utility>

#include "runtime/core/evaluate.hpp"
#include "runtime/core/variable.hpp"

namespace easier::detail {
namespace {

/// An expression itself takes a tenth of this.
constexpr double kLeastSavedBytes = 4096;
/// More are computed whatever they hold, so that looking through them stays cheap.
constexpr std::ptrdiff_t kMostWaiting = 32;
/// Set-up leaves a few loaded values behind, and computing there might partition the sets before
/// their maps are declared. Only a loop leaves more.
constexpr std::size_t kMostStaleInSetUp = 2;

/// The ranks go by the lowest of theirs.
enum Standing : std::int64_t { kGone, kWaiting, kDue };

/// On all ranks together. The terms of a contraction may have more than an integer can count.
double total_bytes(const Expression& value) {
  const graph::Type& type = value.type();
  const std::int64_t rows = type.replicated() ? 1 : value.context->topology.size(type.set);
  return static_cast<double>(rows) * static_cast<double>(type.row_bytes());
}

/// A value on a set that has no name is a step towards another, which is in the list if it is
/// small.
bool is_kept(const Value& value) {
  return value != nullptr && !value->storage && (value->type().replicated() || value->names > 0);
}

/// Computes the values that hold stale storage, which no variable will have once `replaced` have
/// changed, if there are more than `most_stale` pieces of it.
void work_off_on_sets(Context& context, std::size_t most_stale,
                      std::span<const std::shared_ptr<Variable>> replaced = {}) {
  Backlog& backlog = context.backlog_on_sets;
  if (backlog.values.empty()) return;
  std::vector<Value> values;
  values.reserve(backlog.values.size());
  for (const auto& entry : std::exchange(backlog.values, {})) values.push_back(entry.lock());
  const bool is_crowded = std::ranges::count_if(values, is_kept) > kMostWaiting;

  std::vector<std::int64_t> standings(values.size(), kGone);
  std::set<const Expression*> stale;
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (!is_kept(values[i])) continue;
    standings[i] = kWaiting;
    const Flattened recipe = flatten({&values[i], 1}, &context);
    if (is_crowded) standings[i] = kDue;
    for (const Value& input : recipe.inputs) {
      const bool is_stale = input->names == std::ranges::count(replaced, input, &Variable::value);
      if (!is_stale || total_bytes(*input) <= total_bytes(*values[i])) continue;
      stale.insert(input.get());
      standings[i] = kDue;
    }
  }
  if (!is_crowded && stale.size() <= most_stale) std::ranges::replace(standings, kDue, kWaiting);
  // Ranks may keep different copies, and a value can be computed only if all still have it.
  context.meet(fmt::format("the computing of {} results that were put off", values.size()), {});
  standings = context.ranks().minima(std::move(standings));

  std::vector<Value> due;
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (standings[i] == kWaiting) backlog.values.emplace_back(values[i]);
    if (standings[i] == kDue) due.push_back(values[i]);
  }
  compute(&context, due);
}

}  // namespace

void note_pending(const Value& value) {
  const auto is_on_set = [](const Value& x) { return !x->type().replicated(); };
  const bool reads_sets = std::ranges::any_of(value->operands, is_on_set);
  if (value->context == nullptr || (is_on_set(value) && !reads_sets)) return;
  double source = 0;
  for (const Value& operand : value->operands) {
    if (is_on_set(operand) != reads_sets) continue;
    source = std::max({source, total_bytes(*operand), operand->largest_source});
  }
  if (is_on_set(value)) value->largest_source = source;
  if (source < total_bytes(*value) + kLeastSavedBytes) return;
  Backlog& backlog = reads_sets ? value->context->backlog_on_sets : value->context->backlog_on_host;
  backlog.values.emplace_back(value);
  backlog.has_news = true;
}

void work_off_backlog(Context& context, std::span<const std::shared_ptr<Variable>> outputs) {
  if (std::exchange(context.backlog_on_sets.has_news, false)) work_off_on_sets(context, 0, outputs);
  if (std::exchange(context.backlog_on_host.has_news, false)) work_off_backlog_on_host(context);
}

void work_off_backlog(Context& context) {
  work_off_on_sets(context, kMostStaleInSetUp);
  work_off_backlog_on_host(context);
}

// The ranks do not meet here, so nothing may go by which tensors one of them still has: a value
// that only some had computed would set their programs apart.
void work_off_backlog_on_host(Context& context) {
  std::vector<Value> due;
  for (const auto& entry : std::exchange(context.backlog_on_host.values, {})) {
    const Value value = entry.lock();
    if (!is_kept(value)) continue;
    if (flatten({&value, 1}, &context).is_replicated()) {
      due.push_back(value);
    } else {
      context.backlog_on_host.values.push_back(entry);
    }
  }
  compute(&context, due);
}

}  // namespace easier::detail
