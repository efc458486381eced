// Reads the Matrix Market exchange format. Rank 0 deals the text out in chunks, so that a pipe or a
// file on its own disk will do. All ranks parse, and send each entry to the slab of its row.
#include <cerrno>
#include <cstring>
#include <filesystem>
#include <fstream>

#include <easier/numeric/matrix_market.hpp>

#include "comm/agree.hpp"
#include "comm/text_messages.hpp"
#include "entries.hpp"
#include "matrix_parser.hpp"
#include "runtime/in_slabs.hpp"
#include "runtime/ranks.hpp"
#include "support.hpp"

namespace easier {
namespace {

/// Every call but header() is collective.
class MatrixFile {
 public:
  /// Reads the header, of vectors if their `length` is given.
  MatrixFile(Runtime& runtime, const std::string& path, std::optional<std::int64_t> length)
      : ranks_{static_cast<MPI_Comm>(detail::ranks_of(runtime))},
        path_{path},
        chunks_{path, stream_} {
    agreed([&] {
      if (ranks_.rank() != 0) return;
      stream_.open(path, std::ios::binary);
      if (!stream_) throw Error(fmt::format("cannot open {}: {}", path, std::strerror(errno)));
      if (std::filesystem::is_directory(path)) {
        throw Error(path + " is a folder, not a " + (length ? "vector" : "matrix"));
      }
      header_ = detail::parse_matrix_header(path, chunks_, length);
    });
    ranks_.broadcast(header_);
    position_.lines = header_.lines;
  }

  const detail::MatrixHeader& header() const { return header_; }

  /// The entries of this rank's slab in the file's order, and then those that the file leaves out.
  detail::EntryBatches read(const comm::Slabs& slabs, int block, bool is_transposed = false) {
    detail::EntryBatches listed, mirrored;
    while (const std::optional<std::string> text = deal()) {
      std::vector<MatrixEntry> entries = parse(*text), images;
      agreed([&] {
        if (header_.mirror != 0) images.reserve(entries.size());
        for (auto& [row, column, value] : entries) {
          if (is_transposed) std::swap(row, column);
          if (header_.mirror == 0 || row == column) continue;
          images.push_back({column, row, header_.mirror * value});
        }
      });
      listed.push_back(detail::sent_to_rows(ranks_, slabs, block, std::move(entries)));
      if (header_.mirror == 0) continue;
      mirrored.push_back(detail::sent_to_rows(ranks_, slabs, block, std::move(images)));
    }
    agreed([&] { detail::check_matrix_end(path_, header_, position_); });
    agreed([&] { require_one_triangle(listed, mirrored); });
    std::ranges::move(mirrored, std::back_inserter(listed));
    return listed;
  }

 private:
  template <class Work>
  void agreed(const Work& work) const {
    agree(ranks_, [&] {
      try {
        work();
      } catch (const std::bad_alloc&) {
        throw Error(fmt::format("cannot read {}: out of memory", path_));
      }
    });
  }

  /// The next chunks, one for each rank in their order. Nothing at the end of the file.
  std::optional<std::string> deal() {
    std::string own;
    std::optional<std::string> failure;
    if (ranks_.rank() != 0) own = detail::receive_text(ranks_, 0);
    for (int rank = 0; ranks_.rank() == 0 && rank < ranks_.size(); ++rank) {
      std::string chunk;
      if (!failure) failure = comm::failure_of([&] { chunk = chunks_.next(); });
      if (rank != 0) detail::send_text(ranks_, rank, chunk);
      if (rank == 0) own = std::move(chunk);
    }
    if (const auto first = ranks_.first_of(failure)) throw Error(*first);
    return ranks_.any(!own.empty()) ? std::optional{std::move(own)} : std::nullopt;
  }

  /// A chunk's place in the file is known only once those before it are parsed. So each is parsed
  /// as if it came first, and again in the few cases where its place matters.
  std::vector<MatrixEntry> parse(std::string_view text) {
    detail::ParsedChunk chunk;
    const auto parse_from = [&](detail::FilePosition start) {
      chunk = detail::parse_matrix_chunk(path_, header_, text, start);
    };
    const bool has_failed = comm::failure_of([&] { parse_from(position_); }).has_value();
    const detail::FilePosition start{position_.lines + ranks_.sum_before(chunk.size.lines),
                                     position_.entries + ranks_.sum_before(chunk.size.entries)};
    agreed([&] {
      if (has_failed || start.entries + chunk.size.entries > header_.count ||
          (header_.dense && start.entries != position_.entries)) {
        parse_from(start);
      }
    });
    position_.lines += ranks_.sum(chunk.size.lines);
    position_.entries += ranks_.sum(chunk.size.entries);
    return std::move(chunk.entries);
  }

  /// A file may give either of two mirrored entries. If it gives both, it may mean their sum or
  /// either one.
  void require_one_triangle(const detail::EntryBatches& listed,
                            const detail::EntryBatches& mirrored) const {
    using Places = std::vector<std::pair<std::int64_t, std::int64_t>>;
    const auto below_diagonal = [](const detail::EntryBatches& batches) {
      Places places;
      for (const auto& batch : batches) {
        for (const auto& [row, column, value] : batch) {
          if (row > column) places.emplace_back(row, column);
        }
      }
      return places;
    };
    Places images = below_diagonal(mirrored), given, both;
    if (!images.empty()) given = below_diagonal(listed);
    if (given.empty()) return;
    std::ranges::sort(images);
    std::ranges::sort(given);
    std::ranges::set_intersection(images, given, std::back_inserter(both));
    if (both.empty()) return;
    throw Error(fmt::format(
        "{0}: the entry in row {1}, column {2} is also given in row {2}, column {1}; a "
        "symmetric file lists one triangle, so remove the other or declare it \"general\"",
        path_, both[0].first + 1, both[0].second + 1));
  }

  /// A duplicate, for the chunks' messages.
  comm::Communicator ranks_;
  const std::string& path_;
  std::ifstream stream_;
  detail::TextChunks chunks_;
  detail::MatrixHeader header_;
  /// Of the next chunk.
  detail::FilePosition position_;
};

void start_reading(Runtime& runtime, int block, Location where) {
  detail::require_not_recording("read_matrix_market()", where);
  detail::enter_collective(runtime, "read_matrix_market()");
  detail::check_block(detail::ranks_of(runtime), block, where);
}

}  // namespace

Linsys read_matrix_market(Runtime& runtime, const std::string& path, Location where) {
  return read_matrix_market(runtime, path, 1, where);
}

Linsys read_matrix_market(Runtime& runtime, const std::string& path, int block, Location where) {
  const detail::OnBehalfOf caller{where};
  start_reading(runtime, block, where);
  MatrixFile file{runtime, path, std::nullopt};
  const std::int64_t size = file.header().rows;
  if (size % block != 0) {
    detail::refuse(where, "{} has {} rows, which do not make blocks of {}", path, size, block);
  }
  detail::EntryBatches entries = file.read({detail::ranks_of(runtime), size / block}, block);
  return detail::matrix_of_slab(runtime, {runtime, "rows", size / block, where}, block,
                                std::move(entries),
                                block == 1 ? detail::Repeats::keep : detail::Repeats::add, where);
}

Tensor read_matrix_market(Runtime& runtime, const std::string& path, const Set& rows, int block,
                          Location where) {
  const detail::OnBehalfOf caller{where};
  start_reading(runtime, block, where);
  MatrixFile file{runtime, path, rows.size() * block};
  const bool is_row = file.header().rows != rows.size() * block;
  const std::int64_t k = is_row ? 1 : file.header().columns;
  const comm::Slabs own = detail::slabs_of(rows);
  const detail::EntryBatches entries = file.read(own, block, is_row);

  std::vector<double> values;
  agree(detail::ranks_of(runtime), [&] { values.resize(own.count() * block * k); });
  for (const auto& batch : entries) {
    for (const auto& [row, column, value] : batch) {
      values[(row - own.begin() * block) * k + column] += value;
    }
  }
  Shape shape{block, k};
  std::erase(shape, 1);
  return {rows, slabs(values, shape), where};
}

}  // namespace easier
