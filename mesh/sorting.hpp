// Finding equal numbers and equal rows, in linear time for the input that meshers write.
#pragma once

#include <algorithm>
#include <numeric>
#include <span>
#include <vector>

#include "mesh/description.hpp"

namespace easier::detail::mesh {

template <class T>
void sort_distinct(std::vector<T>& values) {
  if (!std::ranges::is_sorted(values)) std::ranges::sort(values);
  values.erase(std::unique(values.begin(), values.end()), values.end());
}

/// Gives the distinct values of a list their places in ascending order. Negative values have none.
class Numbering {
 public:
  explicit Numbering(std::span<const Index> values = {}) {
    Index highest = kNone;
    for (const Index value : values) {
      if (value < 0) continue;
      lowest_ = highest == kNone ? value : std::min(lowest_, value);
      highest = std::max(highest, value);
    }
    if ((highest - lowest_) / 2 < std::ssize(values)) {
      table_.assign(highest - lowest_ + 1, kNone);
      for (const Index value : values) {
        if (value >= 0) table_[value - lowest_] = 0;
      }
      for (Index i = 0; i < std::ssize(table_); ++i) {
        if (table_[i] == kNone) continue;
        table_[i] = std::ssize(distinct_);
        distinct_.push_back(lowest_ + i);
      }
      has_gaps_ = distinct_.size() < table_.size();
      if (!has_gaps_) table_ = std::vector<Index>();
      return;
    }
    std::ranges::copy_if(values, std::back_inserter(distinct_), [](Index v) { return v >= 0; });
    sort_distinct(distinct_);
  }

  const std::vector<Index>& distinct() const { return distinct_; }

  /// kNone for a value that was not in the list.
  Index place(Index value) const {
    if (value < lowest_) return kNone;
    if (!has_gaps_) return value - lowest_ < std::ssize(distinct_) ? value - lowest_ : kNone;
    if (value - lowest_ < std::ssize(table_)) return table_[value - lowest_];
    const auto found = std::ranges::lower_bound(distinct_, value);
    return found != distinct_.end() && *found == value ? found - distinct_.begin() : kNone;
  }

 private:
  Index lowest_ = 0;
  std::vector<Index> distinct_;
  bool has_gaps_ = true;
  /// The places of all values from the lowest on, if there are gaps but not many.
  std::vector<Index> table_;
};

/// Sorts the nodes of an element, and leaves the kNone that fill it up at the end.
inline void sort_nodes(std::span<Index> nodes) {
  for (std::size_t i = 1; i < nodes.size() && nodes[i] != kNone; ++i) {
    for (std::size_t j = i; j > 0 && nodes[j] < nodes[j - 1]; --j)
      std::swap(nodes[j], nodes[j - 1]);
  }
}

/// Calls `visit` with the numbers, ascending, of each group of rows that agree in their first
/// `key_width` entries. The first entry of every row lies in [first, end).
template <class Visit>
void for_equal_rows(std::span<const Index> rows, int width, int key_width, Index first, Index end,
                    Visit visit) {
  const Index count = std::ssize(rows) / width;
  std::vector<Index> ends(end - first + 1), order(count);
  for (Index row = 0; row < count; ++row) ++ends[rows[row * width] - first + 1];
  std::partial_sum(ends.begin(), ends.end(), ends.begin());
  for (Index row = 0; row < count; ++row) order[ends[rows[row * width] - first]++] = row;

  // A bucket's keys are copied first, in a loop whose misses of the cache overlap.
  std::vector<Index> keys, sorted, group;
  const auto compare = [&](Index a, Index b) {
    const Index *x = &keys[a * key_width], *y = &keys[b * key_width];
    return std::lexicographical_compare_three_way(x, x + key_width, y, y + key_width);
  };
  Index start = 0;
  for (const Index stop : ends) {
    keys.resize((stop - start) * key_width);
    for (Index i = 0; i < stop - start; ++i) {
      for (int k = 0; k < key_width; ++k)
        keys[i * key_width + k] = rows[order[start + i] * width + k];
    }
    sorted.resize(stop - start);
    std::iota(sorted.begin(), sorted.end(), 0);
    std::ranges::sort(sorted, [&](Index a, Index b) {
      const auto ordering = compare(a, b);
      return std::is_eq(ordering) ? a < b : std::is_lt(ordering);
    });
    for (std::size_t i = 0; i < sorted.size(); ++i) {
      group.push_back(order[start + sorted[i]]);
      if (i + 1 < sorted.size() && std::is_eq(compare(sorted[i], sorted[i + 1]))) continue;
      visit(std::span<const Index>{group});
      group.clear();
    }
    start = stop;
  }
}

}  // namespace easier::detail::mesh
