// Numbering the distinct keys of all ranks in ascending order, by a sample sort.
#pragma once

#include "comm/shuffle.hpp"
#include "mesh/sorting.hpp"

namespace easier::detail::mesh {

/// Collective. On every rank, about 32 of all ranks' items for each rank. Such a sample may decide
/// where work is done, but never a result.
template <class T>
std::vector<T> sample_of(const Communicator& ranks, const std::vector<T>& items) {
  const Index step = 1 + ranks.sum(std::ssize(items)) / (32 * ranks.size());
  std::vector<T> sample;
  for (Index i = step / 2; i < std::ssize(items); i += step) sample.push_back(items[i]);
  sample = ranks.gather(sample);
  ranks.broadcast(sample);
  return sample;
}

/// Every call but count() is collective.
template <class Key>
class Places {
 public:
  Places(const Communicator& ranks, std::vector<Key> keys) : ranks_{ranks} {
    sort_distinct(keys);
    std::vector<Key> sample = sample_of(ranks, keys);
    std::ranges::sort(sample);
    for (int rank = 1; rank < ranks.size() && !sample.empty(); ++rank) {
      splitters_.push_back(sample[sample.size() * rank / ranks.size()]);
    }
    const comm::Shuffle to_holders = shuffle_of(keys);
    held_ = to_holders.forward(std::move(keys));
    if (!to_holders.is_idle()) sort_distinct(held_);
    held_.shrink_to_fit();
    first_ = ranks.sum_before(std::ssize(held_));
    count_ = ranks.sum(std::ssize(held_));
  }

  Index count() const { return count_; }

  /// kNone for what is no key.
  std::vector<Index> of(std::vector<Key> keys) const {
    const comm::Shuffle to_holders = shuffle_of(keys);
    std::vector<Index> places;
    places.reserve(to_holders.received());
    for (const Key& key : to_holders.forward(std::move(keys))) {
      const auto found = std::ranges::lower_bound(held_, key);
      places.push_back(found != held_.end() && *found == key ? first_ + (found - held_.begin())
                                                             : kNone);
    }
    return to_holders.backward(std::move(places));
  }

 private:
  comm::Shuffle shuffle_of(const std::vector<Key>& keys) const {
    return {ranks_, std::ssize(keys), [&](Index i) {
              return static_cast<int>(std::ranges::upper_bound(splitters_, keys[i]) -
                                      splitters_.begin());
            }};
  }

  const Communicator& ranks_;
  std::vector<Key> splitters_, held_;
  Index first_ = 0, count_ = 0;
};

/// Collective. Sends each item whose place is not kNone to the even slab that has the place. What
/// arrives is sorted by row, and within a row by rank and then as it was given.
template <class T>
std::vector<std::pair<Index, T>> to_rows(const Communicator& ranks, Index count,
                                         std::vector<Index> places, std::vector<T> items) {
  std::size_t kept = 0;
  for (std::size_t i = 0; i < places.size(); ++i) {
    if (places[i] == kNone) continue;
    items[kept] = items[i];
    places[kept++] = places[i];
  }
  places.resize(kept);
  items.resize(kept);
  const comm::Route to_slabs{ranks, count, places};
  items = to_slabs.shuffle().forward(std::move(items));
  std::vector<std::pair<Index, T>> rows;
  rows.reserve(items.size());
  for (std::size_t i = 0; i < items.size(); ++i) rows.emplace_back(to_slabs.rows()[i], items[i]);
  items = std::vector<T>();
  const auto row = &std::pair<Index, T>::first;
  if (!std::ranges::is_sorted(rows, {}, row)) std::ranges::stable_sort(rows, {}, row);
  return rows;
}

}  // namespace easier::detail::mesh
