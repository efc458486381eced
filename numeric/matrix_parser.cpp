#include "matrix_parser.hpp"

#include <fmt/core.h>

#include <cerrno>
#include <cstring>

#include "support/text.hpp"

namespace easier::detail {
namespace {

/// Beyond these, a size is taken for a slip that would otherwise fill the memory.
constexpr std::int64_t most_empty_rows = 1'000'000, most_vectors = 1000;
/// What one message between ranks takes.
constexpr std::size_t longest_line = std::size_t{1} << 30;

[[noreturn]] void fail_at(const std::string& path, std::int64_t line, const std::string& cause) {
  throw Error(fmt::format("{}, line {}: {}", path, std::max<std::int64_t>(line, 1), cause));
}

void refuse_other_formats(const std::string& path, std::string_view text) {
  const auto refuse = [&](const char* format, const char* reader) {
    fail_at(path, 1,
            fmt::format(
                "this is {}, not Matrix Market; load it with {}, and save it with scipy.io.mmwrite",
                format, reader));
  };
  if (text.starts_with("MATLAB ")) refuse("a MATLAB file", "scipy.io.loadmat");
  if (text.starts_with("\x93NUMPY")) refuse("NumPy's .npy", "numpy.load");
  if (text.starts_with("PK") && path.ends_with(".npz")) {
    refuse("SciPy's .npz", "scipy.sparse.load_npz");
  }
  // The numbers of its classes of matrices and vectors.
  for (const char* start : {"\0\x12\x7B\x50", "\0\x12\x7B\x4E"}) {
    if (text.starts_with(std::string_view{start, 4})) {
      refuse("PETSc's binary format", "PETSc's PetscBinaryIO.py");
    }
  }
  // Its third line starts with a type, such as RUA.
  Lines lines{text};
  if (text.starts_with('%') || !lines.next() || !lines.next() || !to_number(lines.words()[0]) ||
      !lines.next()) {
    return;
  }
  const std::string type = lower_case(lines.words()[0]);
  if (type.size() == 3 && type.find_first_of("rcip") == 0 && type.back() == 'a') {
    refuse("the Harwell-Boeing or Rutherford-Boeing format", "scipy.io.hb_read");
  }
}

/// The words of each line of a chunk, and messages about them.
class LineParser {
 protected:
  LineParser(const std::string& path, std::string_view text, std::int64_t lines_before)
      : path_{path}, lines_{text}, line_{lines_before} {}

  void start_chunk(std::string_view text) {
    lines_ = Lines{text};
    counted_ = 0;
  }

  bool next_line() {
    if (lines_.bytes_left() == 0) return false;
    const bool is_found = lines_.next();
    line_ += lines_.number() - std::exchange(counted_, lines_.number());
    return is_found;
  }

  template <class... Arguments>
  [[noreturn]] void fail(fmt::format_string<Arguments...> format, Arguments&&... arguments) const {
    fail_at(path_, line_, fmt::format(format, std::forward<Arguments>(arguments)...));
  }

  void expect_words(std::size_t count, const char* what) const {
    const std::size_t found = lines_.words().size();
    if (found == count) return;
    fail("expected {}, separated by spaces, but found {} word{}, starting with {}", what, found,
         found == 1 ? "" : "s", in_quotes(lines_.words()[0]));
  }

  std::int64_t whole(std::size_t word, const char* what, std::int64_t low,
                     std::int64_t high) const {
    const double number = to_number(lines_.words()[word]).value_or(-1);
    if (number != std::floor(number) || number < low || number > high) {
      fail("the {} must be a whole number from {} to {}, but is {}", what, low, high,
           in_quotes(lines_.words()[word]));
    }
    return static_cast<std::int64_t>(number);
  }

  const std::string& path_;
  Lines lines_;
  /// The present line's number in the file.
  std::int64_t line_;

 private:
  std::int64_t counted_ = 0;
};

class HeaderParser : LineParser {
 public:
  HeaderParser(const std::string& path, TextChunks& chunks, std::optional<std::int64_t> length)
      : LineParser{path, {}, 0}, chunks_{chunks}, length_{length} {}

  MatrixHeader parse() {
    read_banner();
    read_sizes();
    header_.lines = line_;
    chunks_.put_back(lines_.take(lines_.bytes_left()));
    return header_;
  }

 private:
  /// Comments may fill any number of chunks.
  bool next_line_of_file(std::string_view comment) {
    while (true) {
      lines_.start_comments_at(comment);
      if (next_line()) return true;
      text_ = chunks_.next();
      if (text_.empty()) return false;
      start_chunk(text_);
    }
  }

  std::string keyword(std::size_t word, std::initializer_list<std::string_view> known,
                      const char* choices) const {
    std::string lower = lower_case(lines_.words()[word]);
    if (std::ranges::count(known, lower) == 0) {
      fail("expected {}, but found {}", choices, in_quotes(lines_.words()[word]));
    }
    return lower;
  }

  void read_banner() {
    // Without a banner there is no telling whether half of the matrix is left out.
    while (true) {
      const std::string first = next_line_of_file("") ? lower_case(lines_.words()[0]) : "";
      if (first == "%%matrixmarket" || first == "%matrixmarket") break;
      if (first.starts_with('%')) continue;
      fail("expected a banner, such as \"%%MatrixMarket matrix {}\", before the sizes",
           length_ ? "array real general" : "coordinate real general\" or \"... real symmetric");
    }
    if (lines_.words().size() < 5) expect_words(5, "a banner of five words");
    keyword(1, {"matrix"}, "\"matrix\"");
    header_.dense = keyword(2, {"coordinate", "array"}, "coordinate or array") == "array";
    const std::string field =
        keyword(3, {"real", "double", "float", "integer", "unsigned-integer", "complex", "pattern"},
                "real, integer, unsigned-integer, complex or pattern");
    header_.value_words = field == "pattern" ? 0 : field == "complex" ? 2 : 1;
    const std::string symmetry = keyword(4, {"general", "symmetric", "hermitian", "skew-symmetric"},
                                         "general, symmetric or skew-symmetric");
    header_.mirror = symmetry == "general" ? 0 : symmetry == "skew-symmetric" ? -1 : 1;
    if (header_.dense && field == "pattern") fail("an array has values, so it cannot be a pattern");
    // SciPy finds a matrix skew-symmetric if its entries are so when they wrap around.
    if (header_.mirror < 0 && field == "unsigned-integer") {
      fail("unsigned entries cannot be skew-symmetric; save the matrix as \"general\"");
    }
  }

  void read_sizes() {
    constexpr std::int64_t most_rows = INT32_MAX, most_entries = std::int64_t{1} << 53;
    const int mirror = header_.mirror;
    if (!next_line_of_file("%")) fail("the file ends before the sizes of the matrix");
    if (header_.dense) expect_words(2, "the numbers of rows and columns");
    if (!header_.dense) expect_words(3, "the numbers of rows, columns and entries");
    const std::int64_t n = header_.rows = whole(0, "number of rows", 0, most_rows);
    const std::int64_t columns = header_.columns = whole(1, "number of columns", 0, most_rows);
    if (length_) check_vectors(n, columns);
    if (!length_ && columns != n) fail("the matrix is {} x {}, but must be square", n, columns);
    if (header_.dense) {
      header_.count = mirror == 0 ? n * columns : n * (n + mirror) / 2;
      return;
    }
    const std::int64_t count = header_.count = whole(2, "number of entries", 0, most_entries);
    if (!length_ && n - count * (mirror == 0 ? 1 : 2) > most_empty_rows) {
      fail("{} entries leave more than {} of the {} rows empty", count, most_empty_rows, n);
    }
  }

  void check_vectors(std::int64_t rows, std::int64_t columns) const {
    if (header_.mirror != 0 && rows != columns) {
      fail("a file of {} x {} cannot be symmetric; declare it \"general\"", rows, columns);
    }
    if (rows == 1 && columns == *length_) return;
    if (rows != *length_) {
      fail("expected a vector of {0} numbers ({0} x 1), but the file is {1} x {2}", *length_, rows,
           columns);
    }
    if (columns < 1 || columns > most_vectors) {
      fail("expected from 1 to {} vectors as columns, but the file is {} x {}", most_vectors, rows,
           columns);
    }
  }

  TextChunks& chunks_;
  std::optional<std::int64_t> length_;
  std::string text_;
  MatrixHeader header_;
};

class EntryParser : LineParser {
 public:
  EntryParser(const std::string& path, const MatrixHeader& header, std::string_view text,
              FilePosition start)
      : LineParser{path, text, start.lines},
        header_{header},
        end_{text.data() + text.size()},
        start_{start},
        read_{start.entries} {
    lines_.start_comments_at("%");
    if (read_ >= header.count) return;
    if (header.dense) find_place();
    entries_.reserve(std::min<std::int64_t>(std::ranges::count(text, '\n') + 1, header.count));
  }

  ParsedChunk parse() && {
    while (true) {
      if (!header_.dense && header_.value_words == 1) read_plain_entries();
      if (!next_line()) break;
      const bool is_surplus = read_ >= header_.count;
      if (!is_surplus) header_.dense ? read_values() : read_entry();
      if (is_surplus || read_ > header_.count) {
        fail("there is more after the {} entries that the file announced", header_.count);
      }
    }
    return {{line_ - start_.lines, read_ - start_.entries}, std::move(entries_)};
  }

 private:
  /// Reads lines as programs write them, for speed, and stops before the first of any other kind.
  void read_plain_entries() {
    const char* at = end_ - lines_.bytes_left();
    const auto pass_blanks = [&] {
      while (at != end_ && (*at == ' ' || *at == '\t')) ++at;
    };
    const auto read_index = [&](std::int64_t& index, std::int64_t size) {
      pass_blanks();
      for (; at != end_ && *at >= '0' && *at <= '9' && index <= size; ++at) {
        index = 10 * index + (*at - '0');
      }
      --index;
      return index >= 0 && index < size && at != end_ && (*at == ' ' || *at == '\t');
    };
    for (; read_ < header_.count; ++read_, ++line_) {
      const char* const start = at;
      MatrixEntry entry;
      if (!read_index(entry.row, header_.rows) || !read_index(entry.column, header_.columns))
        return;
      pass_blanks();
      const auto [stop, error] = std::from_chars(at, end_, entry.value);
      at = stop;
      pass_blanks();
      if (at != end_ && *at == '\r') ++at;
      if (error != std::errc{} || !std::isfinite(entry.value) || at == end_ || *at != '\n' ||
          (header_.mirror < 0 && entry.row == entry.column)) {
        return;
      }
      lines_.take(++at - start);
      entries_.push_back(entry);
    }
  }

  void read_entry() {
    constexpr std::array layouts{"a row and a column", "a row, a column and a value",
                                 "a row, a column, a real and an imaginary part"};
    expect_words(2 + header_.value_words, layouts[header_.value_words]);
    const MatrixEntry entry{whole(0, "row", 1, header_.rows) - 1,
                            whole(1, "column", 1, header_.columns) - 1, value(2)};
    if (header_.mirror < 0 && entry.row == entry.column && entry.value != 0) {
      fail("a skew-symmetric matrix has only zeros on its diagonal");
    }
    entries_.push_back(entry);
    ++read_;
  }

  /// Fortran's free format puts several values on a line.
  void read_values() {
    const std::size_t words = lines_.words().size();
    if (words % header_.value_words != 0) expect_words(2, "a real and an imaginary part");
    for (std::size_t word = 0; word < words; word += header_.value_words, ++read_) {
      place_.value = value(word);
      if (place_.value != 0) entries_.push_back(place_);
      if (++place_.row == header_.rows) place_.row = top_of(++place_.column);
    }
  }

  /// An array lists its columns in turn, and of a symmetric matrix only the lower triangle.
  std::int64_t top_of(std::int64_t column) const {
    return header_.mirror == 0 ? 0 : column + (header_.mirror < 0 ? 1 : 0);
  }

  void find_place() {
    if (header_.mirror == 0) {
      place_ = {read_ % header_.rows, read_ / header_.rows};
      return;
    }
    place_.row = top_of(0) + read_;
    while (place_.row >= header_.rows) place_.row += top_of(++place_.column) - header_.rows;
  }

  double value(std::size_t word) const {
    if (header_.value_words == 2 && real(word + 1) != 0) {
      fail("the matrix must be real, but this entry has the imaginary part {}", real(word + 1));
    }
    return header_.value_words == 0 ? 1 : real(word);
  }

  double real(std::size_t word) const {
    const std::optional<double> number = to_number(lines_.words()[word]);
    if (!number) fail("{} is not a finite number, such as -1.5e3", in_quotes(lines_.words()[word]));
    return *number;
  }

  const MatrixHeader& header_;
  const char* end_;
  FilePosition start_;
  std::int64_t read_;
  /// Of an array's next value.
  MatrixEntry place_;
  std::vector<MatrixEntry> entries_;
};

}  // namespace

std::string TextChunks::next() {
  // A return at the very end may be the first half of a line's end.
  std::size_t last = std::string::npos;
  while (last == std::string::npos && !stream_.eof()) {
    if (held_.size() > longest_line) throw Error(path_ + " has a line of more than 1 GiB");
    const std::size_t known = held_.size();
    read_more();
    const std::string_view fresh = std::string_view{held_}.substr(known);
    last = fresh.substr(0, fresh.size() - (fresh.ends_with('\r') ? 1 : 0)).find_last_of("\r\n");
    if (last != std::string::npos) last += known;
  }
  if (stream_.eof()) return std::exchange(held_, {});
  std::string chunk = std::exchange(held_, held_.substr(last + 1));
  chunk.resize(last + 1);
  return chunk;
}

void TextChunks::read_more() {
  const std::size_t known = held_.size();
  held_.resize(known + bytes_);
  stream_.read(&held_[known], static_cast<std::streamsize>(bytes_));
  if (stream_.bad()) throw Error(fmt::format("cannot read {}: {}", path_, std::strerror(errno)));
  held_.resize(known + stream_.gcount());
  const std::string_view fresh = std::string_view{held_}.substr(known);
  const std::size_t zero = fresh.find('\0');
  if (std::exchange(is_at_start_, false)) {
    refuse_other_formats(path_, fresh);
    if (const auto cause = why_wrapped(fresh)) fail_at(path_, 1, *cause);
    if (zero < fresh.find('\n')) fail_at(path_, 1, *why_not_text(fresh.substr(zero)));
  }
  if (zero != std::string_view::npos) {
    throw Error(path_ + " has a NUL byte after its first line, so it is damaged or binary");
  }
}

MatrixHeader parse_matrix_header(const std::string& path, TextChunks& chunks,
                                 std::optional<std::int64_t> length) {
  return HeaderParser{path, chunks, length}.parse();
}

ParsedChunk parse_matrix_chunk(const std::string& path, const MatrixHeader& header,
                               std::string_view text, FilePosition start) {
  return EntryParser{path, header, text, start}.parse();
}

void check_matrix_end(const std::string& path, const MatrixHeader& header, FilePosition end) {
  if (end.entries == header.count) return;
  fail_at(path, end.lines,
          fmt::format("the file ends after {} of its {} entries", end.entries, header.count));
}

}  // namespace easier::detail
