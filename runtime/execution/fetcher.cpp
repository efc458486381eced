#include "runtime/execution/fetcher.hpp"

#include <algorithm>

namespace easier::detail {
namespace {

/// More entries at once would only wait for each other.
constexpr std::int64_t kLongestBurst = 32;
constexpr std::int64_t kWholeEntry = std::int64_t{1} << codegen::kFractionBits;

}  // namespace

void Fetcher::start(const Turn& turn, const std::function<Word(const ByteRange&)>& start_of) {
  entries_.clear();
  for (const ByteRange& range : turn.fetched) {
    const Word start = start_of(range);
    for (Word at = range.begin; at < range.end; at += codegen::kFetchedBytes) {
      entries_.push_back(start + at);
    }
  }
  const std::int64_t last = std::ssize(entries_);
  entries_.resize(last + kLongestBurst, reinterpret_cast<Word>(this));
  list_ = {.last = last, .entries = entries_.data()};
  pace_ = turn.pace;
}

void Fetcher::set_interval(double instructions) {
  list_.rate = static_cast<std::int64_t>(std::min<double>(pace_ * instructions, kLongestBurst) *
                                         kWholeEntry);
  list_.burst = (list_.rate + kWholeEntry - 1) / kWholeEntry;
}

}  // namespace easier::detail
