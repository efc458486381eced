#pragma once

#include <mpi.h>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace easier::comm {

/// An MPI datatype of so many bytes, which lets counts be rows and so stay within an int.
class RowType {
 public:
  explicit RowType(std::size_t bytes);
  RowType(const RowType&) = delete;
  RowType& operator=(const RowType&) = delete;
  ~RowType();
  operator MPI_Datatype() const { return type_; }

 private:
  MPI_Datatype type_ = MPI_DATATYPE_NULL;
};

/// A private duplicate of a communicator. Every call but rank() and size() is collective.
class Communicator {
 public:
  explicit Communicator(MPI_Comm ranks);
  /// Those of `all` that pass the same `group`, which is not negative.
  Communicator(const Communicator& all, int group);
  Communicator(const Communicator&) = delete;
  Communicator& operator=(const Communicator&) = delete;
  ~Communicator();

  operator MPI_Comm() const { return handle_; }
  int rank() const { return rank_; }
  int size() const { return size_; }

  /// This rank's position among those on its node.
  int local_rank() const;
  /// Modulo 2^64.
  std::int64_t sum(std::int64_t value) const;
  /// The exclusive scan: the sum over the lower ranks.
  std::int64_t sum_before(std::int64_t value) const;
  std::int64_t exclusive_or(std::int64_t value) const;
  std::int64_t max(std::int64_t value) const;
  /// Of lists that are equally long, item by item.
  std::vector<std::int64_t> sums(std::vector<std::int64_t> values) const;
  std::vector<std::int64_t> minima(std::vector<std::int64_t> values) const;
  std::vector<double> minima(std::vector<double> values) const;
  double maximum(double value) const { return -minima(std::vector{-value})[0]; }
  bool any(bool value) const { return max(value ? 1 : 0) != 0; }
  bool all_equal(std::int64_t value) const;
  /// Compares hashes.
  bool all_equal(std::string_view text) const;
  /// The message of the lowest rank that has one.
  std::optional<std::string> first_of(const std::optional<std::string>& message) const;

  /// Of plain data, or of strings and vectors of what can be broadcast.
  template <class T>
  void broadcast(T& value, int root = 0) const {
    if constexpr (std::is_trivially_copyable_v<T>) {
      broadcast_bytes(&value, sizeof value, root);
    } else {
      std::size_t count = value.size();
      broadcast(count, root);
      value.resize(count);
      if constexpr (std::is_trivially_copyable_v<typename T::value_type>) {
        broadcast_bytes(value.data(), count * sizeof value[0], root);
      } else {
        for (auto& item : value) broadcast(item, root);
      }
    }
  }

  /// Concatenates the ranks' bytes into `all`, on `root` alone or without one on every rank.
  void gather(std::span<const std::byte> mine, std::byte* all, std::optional<int> root) const;

  /// The concatenation on rank 0; empty elsewhere.
  template <class T>
  std::vector<T> gather(const std::vector<T>& mine) const {
    const std::int64_t total = sum(std::ssize(mine));
    std::vector<T> all(rank_ == 0 ? total : 0);
    gather(std::as_bytes(std::span(mine)), reinterpret_cast<std::byte*>(all.data()), 0);
    return all;
  }

 private:
  void broadcast_bytes(void* data, std::size_t bytes, int root) const;

  MPI_Comm handle_ = MPI_COMM_NULL;
  int rank_ = 0;
  int size_ = 1;
};

bool mpi_is_finalized();

}  // namespace easier::comm
