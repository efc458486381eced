// Distributed sparse matrices on the host, for set-up.
//
// Each rank numbers its rows after those of the lower ranks, so the numbers follow the partition
// and must decide nothing. What keeps the bits is that the entries of a row always stand in an
// order that does not, and that all sums follow that order.
#pragma once

#include <cstdint>
#include <span>
#include <unordered_map>
#include <vector>

#include "comm/shuffle.hpp"
#include "support/huge_pages.hpp"

namespace easier::detail::amg {

using comm::GlobalIndex;
using comm::LocalIndex;
using Numbers = LargeArray<double>;

/// A set as one rank indexes it: its own slab, and then the ghosts that it has met.
class Numbering {
 public:
  Numbering(const comm::Communicator& ranks, comm::Slabs slabs)
      : ranks_{&ranks}, slabs_{std::move(slabs)} {}

  const comm::Communicator& ranks() const { return *ranks_; }
  const comm::Slabs& slabs() const { return slabs_; }
  std::int64_t total() const { return slabs_.begin(ranks_->size()); }
  LocalIndex owned() const { return static_cast<LocalIndex>(slabs_.count()); }
  LocalIndex size() const { return owned() + static_cast<LocalIndex>(ghosts_.size()); }
  const std::vector<GlobalIndex>& ghosts() const { return ghosts_; }
  Numbering without_ghosts() const { return {*ranks_, slabs_}; }

  GlobalIndex global(LocalIndex index) const {
    return index < owned() ? slabs_.begin() + index : ghosts_[index - owned()];
  }
  /// Makes it a ghost if need be.
  LocalIndex local(GlobalIndex index) {
    return slabs_.own().contains(index) ? static_cast<LocalIndex>(index - slabs_.begin())
                                        : ghost(index);
  }

 private:
  LocalIndex ghost(GlobalIndex index);

  const comm::Communicator* ranks_;
  comm::Slabs slabs_;
  std::vector<GlobalIndex> ghosts_;
  std::unordered_map<GlobalIndex, LocalIndex> ghost_indices_;
};

/// Fills the ghosts that a Numbering had when this was made. Every call is collective.
class Halo {
 public:
  explicit Halo(const Numbering& set)
      : route_{set.ranks(), set.slabs(), set.ghosts()}, owned_{set.owned()}, size_{set.size()} {}

  /// `values` has `width` items for each owned element, and grows if it lacks room for the ghosts.
  template <class Array>
  void fill(Array& values, std::size_t width = 1) const {
    values.resize(size_ * width);
    route_.fetch(values.data(), width * sizeof values[0], values.data() + owned_ * width);
  }

 private:
  comm::Route route_;
  LocalIndex owned_, size_;
};

/// This rank's rows, compressed. Each entry is a block of `height` x `width`.
struct Sparse {
  Numbering rows;
  Numbering columns;
  int height = 1;
  int width = 1;
  LargeArray<std::int64_t> starts{0};
  LargeArray<LocalIndex> indices;
  Numbers values;

  int area() const { return height * width; }
  LocalIndex row_count() const { return rows.owned(); }
  std::int64_t entry_count() const { return starts[row_count()]; }
  const double* block(std::int64_t entry) const { return values.data() + entry * area(); }
  double* block(std::int64_t entry) { return values.data() + entry * area(); }
  /// Gives room for so many entries at least.
  void make_room(std::int64_t entries) {
    if (entries > std::ssize(indices)) grow(entries);
  }
  void grow(std::int64_t entries);
};

// All of these are collective. A row's key is a number that does not depend on the partition.

/// Each row lists its columns in the order in which the product first meets them.
Sparse multiply(const Sparse& a, const Sparse& b);

/// Each row lists its columns in ascending order of `keys`, which are those of a's rows.
Sparse transpose(const Sparse& a, std::span<const GlobalIndex> keys);

/// Each row has the columns of a, and then those that only b has.
Sparse add(const Sparse& a, const Sparse& b);

/// Multiplies each row by its block of `left`, and each column by its block of `right`, if given.
/// Not collective.
void scale(Sparse& a, const Numbers& left, const Numbers* right = nullptr);

/// For a square matrix that has all of its diagonal. Not collective.
void put_diagonal_first(Sparse& a);

}  // namespace easier::detail::amg
