#pragma once

#include <functional>
#include <vector>

#include "codegen/fetch_list.hpp"
#include "runtime/execution/streams.hpp"

namespace easier::detail {

/// Some of a thread's runs, and what their kernels fetch meanwhile.
struct Turn {
  std::size_t first_run = 0;
  std::vector<ByteRange> fetched;
  /// Entries of the list for each instruction of the runs.
  double pace = 0;
};

inline std::int64_t entries_of(const ByteRange& range) {
  return (range.end - range.begin + codegen::kFetchedBytes - 1) / codegen::kFetchedBytes;
}

/// Keeps the FetchList of one thread.
class alignas(codegen::kCacheLine) Fetcher {
 public:
  const codegen::FetchList* list() const { return &list_; }

  /// `start_of` gives the address of a range's array.
  void start(const Turn& turn, const std::function<Word(const ByteRange&)>& start_of);
  /// Before each run, whose kernel looks at the list once in so many instructions.
  void set_interval(double instructions);

 private:
  codegen::FetchList list_;
  std::vector<Word> entries_;
  double pace_ = 0;
};

}  // namespace easier::detail
