// Writes the Matrix Market exchange format. Each rank prints its slab of rows, and rank 0 writes
// the text as it arrives, a piece at a time.
#include <array>
#include <cerrno>
#include <charconv>
#include <cstring>
#include <fstream>
#include <optional>

#include <easier/numeric/matrix_market.hpp>

#include "comm/agree.hpp"
#include "comm/text_messages.hpp"
#include "entries.hpp"
#include "runtime/in_slabs.hpp"
#include "runtime/io/draft.hpp"
#include "runtime/ranks.hpp"
#include "support.hpp"

namespace easier {
namespace {

/// Lines of numbers.
class Printout {
 public:
  template <class... Numbers>
  void add_line(Numbers... numbers) {
    constexpr std::size_t piece_bytes = 1 << 20;
    if (pieces_.empty() || pieces_.back().size() > piece_bytes) {
      pieces_.emplace_back().reserve(piece_bytes + 100);
    }
    std::string& text = pieces_.back();
    std::array<char, 32> word{};
    const auto add = [&](auto number) {
      text.append(word.data(), std::to_chars(word.begin(), word.end(), number).ptr) += ' ';
    };
    (add(numbers), ...);
    text.back() = '\n';
    ++lines_;
  }

  std::int64_t lines() const { return lines_; }
  /// None is empty.
  const std::vector<std::string>& pieces() const { return pieces_; }

 private:
  std::vector<std::string> pieces_;
  std::int64_t lines_ = 0;
};

/// Every call is collective.
class TextDraft {
 public:
  TextDraft(Runtime& runtime, const std::string& path)
      : ranks_{static_cast<MPI_Comm>(detail::ranks_of(runtime))} {
    on_first_rank([&] { stream_.open(draft_.emplace(path).path(), std::ios::binary); });
  }

  void append_once(const std::string& text) {
    on_first_rank([&] { stream_ << text; });
  }

  /// What `print` adds to a Printout on each rank, in the order of the ranks.
  template <class Print>
  Printout printed(const Print& print) const {
    Printout printout;
    agree(ranks_, [&] { print(printout); });
    return printout;
  }

  void append(const Printout& own) {
    // After a failure rank 0 still takes all pieces, or their senders would wait for ever.
    int error = 0;
    const auto write = [&](const std::string& piece) {
      if (error == 0 && !(stream_ << piece)) error = errno;
    };
    for (const std::string& piece : own.pieces()) {
      ranks_.rank() == 0 ? write(piece) : detail::send_text(ranks_, 0, piece);
    }
    if (ranks_.rank() != 0) detail::send_text(ranks_, 0, "");
    for (int rank = 1; ranks_.rank() == 0 && rank < ranks_.size();) {
      const std::string piece = detail::receive_text(ranks_, rank);
      write(piece);
      if (piece.empty()) ++rank;
    }
    on_first_rank([&] { errno = error; });
  }

  void commit() {
    on_first_rank([&] { stream_.close(); });
    on_first_rank([&] { draft_->commit(); });
  }

 private:
  template <class Work>
  void on_first_rank(const Work& work) {
    agree(ranks_, [&] {
      if (ranks_.rank() != 0) return;
      work();
      if (!stream_) draft_->refuse(std::strerror(errno));
    });
  }

  /// A duplicate, for the pieces' messages.
  comm::Communicator ranks_;
  std::optional<detail::Draft> draft_;
  std::ofstream stream_;
};

void start_writing(Runtime& runtime, Location where) {
  detail::require_not_recording("write_matrix_market()", where);
  detail::enter_collective(runtime, "write_matrix_market()");
}

std::vector<double> numbers_of(const Tensor& x) {
  return x.collect_slab(detail::slabs_of(x.set()).count());
}

void require_plain_entries(const Linsys& matrix, Location where) {
  const Selector &row = matrix.into_row().selector(), &column = matrix.column();
  if (!matrix.has_blocks() && !(matrix.diagonal().shape().empty() &&
                                matrix.coefficients().shape() == detail::shape_of(row))) {
    detail::refuse(where, "a matrix to write has a number or a block for each entry, not {} and {}",
                   detail::in_words(matrix.diagonal()), detail::in_words(matrix.coefficients()));
  }
  if (matrix.into_row().how() != Reduce::sum || row.source() != column.source() ||
      row.target() != column.target() || detail::shape_of(row) != detail::shape_of(column) ||
      (matrix.has_blocks() && !detail::shape_of(row).empty())) {
    detail::refuse(where, "a matrix to write has one row and one column for each entry, and sums");
  }
}

/// Collective. Those of this rank's slab of rows, with the diagonal's first and the others in the
/// order of their set.
detail::EntryBatches expanded_entries(const Linsys& matrix, int b) {
  const auto append = [b](std::vector<MatrixEntry>& entries, std::int64_t row, std::int64_t column,
                          const double* block, bool is_diagonal) {
    for (int i = 0; i < b; ++i) {
      for (int j = 0; j < b; ++j, ++block) {
        if (*block == 0 && !(is_diagonal && i == j)) continue;
        entries.push_back({row * b + i, column * b + j, *block});
      }
    }
  };
  const comm::Communicator& ranks = detail::ranks_of(matrix.rows());
  const comm::Slabs slabs = detail::slabs_of(matrix.rows());
  const std::vector<double> diagonal = numbers_of(matrix.diagonal());
  const std::vector<double> coefficients = numbers_of(matrix.coefficients());
  const auto rows = detail::targets_of(matrix.into_row().selector()).widened();
  const auto columns = detail::targets_of(matrix.column()).widened();
  detail::EntryBatches batches(2);
  agree(ranks, [&] {
    for (std::int64_t i = 0; i < slabs.count(); ++i) {
      append(batches[0], slabs.begin() + i, slabs.begin() + i, &diagonal[i * b * b], true);
    }
    batches[1].reserve(coefficients.size());
    for (std::size_t i = 0; i < rows.size(); ++i) {
      append(batches[1], rows[i], columns[i], &coefficients[i * b * b], false);
    }
  });
  batches[1] = detail::sent_to_rows(ranks, slabs, b, std::move(batches[1]));
  return batches;
}

}  // namespace

void write_matrix_market(Runtime& runtime, const std::string& path, const Linsys& matrix,
                         Location where) {
  const detail::OnBehalfOf caller{where};
  start_writing(runtime, where);
  require_plain_entries(matrix, where);
  TextDraft file{runtime, path};
  const int b = matrix.has_blocks() ? static_cast<int>(matrix.diagonal().shape()[0]) : 1;
  const comm::Slab own = detail::slabs_of(matrix.rows()).own();
  detail::EntryBatches entries = expanded_entries(matrix, b);
  const Printout lines = file.printed([&](Printout& out) {
    detail::SortedRows sorted{
        {own.first * b, own.end * b}, std::move(entries), detail::Repeats::keep};
    for (std::int64_t row = own.first * b; row < own.end * b; ++row) {
      for (const auto& [column, value] : sorted[row]) out.add_line(row + 1, column + 1, value);
    }
  });
  file.append_once(fmt::format("%%MatrixMarket matrix coordinate real general\n{0} {0} {1}\n",
                               matrix.rows().size() * b,
                               detail::ranks_of(runtime).sum(lines.lines())));
  file.append(lines);
  file.commit();
}

void write_matrix_market(Runtime& runtime, const std::string& path, const Tensor& vectors,
                         int block, Location where) {
  const detail::OnBehalfOf caller{where};
  start_writing(runtime, where);
  detail::check_block(detail::ranks_of(runtime), block, where);
  Shape shape = vectors.has_value() ? vectors.shape() : Shape{};
  if (block == 1) shape.insert(shape.begin(), 1);
  if (!vectors.has_value() || vectors.is_replicated() || shape.empty() || shape.size() > 2 ||
      shape[0] != block) {
    detail::refuse(where, "vectors to write must be on a set and have shape {}, but got {}",
                   block == 1 ? "() or (k)" : fmt::format("({0}) or ({0}, k)", block),
                   detail::in_words(vectors));
  }
  TextDraft file{runtime, path};
  const std::int64_t k = shape.size() == 2 ? shape[1] : 1;
  const std::vector<double> values = numbers_of(vectors);
  file.append_once(fmt::format("%%MatrixMarket matrix array real general\n{} {}\n",
                               vectors.set().size() * block, k));
  for (std::int64_t column = 0; column < k; ++column) {
    file.append(file.printed([&](Printout& out) {
      for (std::size_t i = column; i < values.size(); i += k) out.add_line(values[i]);
    }));
  }
  file.commit();
}

void check_can_write_matrix_market(Runtime& runtime, const std::string& path) {
  detail::enter_collective(runtime, "check_can_write_matrix_market()");
  const TextDraft trial{runtime, path};
}

}  // namespace easier
