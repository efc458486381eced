// What one rank can hold. Most limits come from 32-bit local indices and MPI's int counts.
// narrow_set and small_matrix are no limits but thresholds, which are here for tests to lower.
#pragma once

#include <climits>
#include <cstdint>
#include <string_view>

#include "comm/communicator.hpp"

namespace easier::comm {

struct Limits {
  /// Of one set. As many again may be ghosts.
  std::int64_t elements = INT_MAX / 2;
  /// Of one set, with its ghosts; less a slice of padding.
  std::int64_t elements_and_ghosts = INT_MAX - 64;
  /// In one shuffle, such as the indices of a map.
  std::int64_t items = INT_MAX;
  /// Of an inverse map, padding included.
  std::int64_t slots = INT_MAX;
  /// The sources of a reducer, ghosts included, times the columns of its map.
  std::int64_t source_columns = UINT32_MAX;
  /// Indices into a larger set take 64 bits on the host.
  std::int64_t narrow_set = INT_MAX;
  /// A matrix of fewer rows is partitioned and ordered as any other graph.
  std::int64_t small_matrix = 30'000;
  std::int64_t message_bytes = INT_MAX;
  /// So that their sides can be counted in an int.
  std::int64_t mesh_cells = std::int64_t{1} << 28;
  /// Of the whole graph, which METIS gets on one rank.
  std::int64_t metis_links = std::int64_t{1} << 29;
  /// Of the whole graph. A PT-Scotch with 32-bit integers takes fewer.
  std::int64_t scotch_links = std::int64_t{1} << 59;
};

/// Only tests change them, since no test can afford the memory to reach the real ones.
Limits& limits();

/// Collective. Throws on all ranks if the `amount` of `what` is over the limit on any.
void require_within(const Communicator& ranks, std::int64_t amount, std::int64_t limit,
                    std::string_view what);

}  // namespace easier::comm
