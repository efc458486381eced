#pragma once

#include <functional>
#include <span>
#include <utility>
#include <vector>

#include "runtime/execution/recycled_tables.hpp"
#include "runtime/execution/totals.hpp"

namespace easier::detail {

/// A kernel with its arguments filled in for one layout.
class BoundLaunch {
 public:
  /// Gives an argument that is a buffer its number among the addresses that prepare() gets.
  using BufferOf = std::function<std::size_t(const codegen::Argument&)>;

  BoundLaunch(Machine& machine, const codegen::Launch& launch, const Totals::Area& area,
              const RecycledTables& recycled, const BufferOf& buffer_of, Profile::Entry* entry);

  std::int64_t rows() const { return extent_.end; }
  /// Rows before this one need no ghosts. It is the start of a slice, or the end of the rows.
  std::int64_t interior() const { return interior_; }

  /// Once in each call of the program, before any rows run.
  void prepare(std::span<std::byte* const> buffers);
  /// On as many of the team's threads as the rows are worth.
  void run(std::int64_t begin, std::int64_t end) const;
  /// On the calling thread, which is number `thread` of `threads` that are at work.
  void run_on(int thread, int threads, std::int64_t begin, std::int64_t end) const;

 private:
  void launch(int thread, std::int64_t begin, std::int64_t end) const;

  Machine* machine_;
  backends::Function kernel_;
  backends::Extent extent_;
  std::int64_t interior_;
  /// Per thread, since each accumulates in records of its own.
  std::vector<std::vector<Word>> words_;
  /// The words that are addresses of buffers, which may change between calls: (word, buffer).
  std::vector<std::pair<std::size_t, std::size_t>> buffer_words_;
  Profile::Entry* entry_;
  std::int64_t bytes_;
};

}  // namespace easier::detail
