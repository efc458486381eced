// VTK's legacy format, 2.0 to 5.1. Keywords are text; the numbers between them may be binary.
#include "mesh/formats/formats.hpp"
#include "mesh/formats/scanner.hpp"
#include "mesh/formats/vtk_grid.hpp"

namespace easier::detail::mesh {
namespace {

class LegacyVtkParser {
 public:
  LegacyVtkParser(const std::string& path, std::string_view contents)
      : in_{path, contents}, path_{path} {}

  Description parse() && {
    read_start();
    while (in_.try_line()) read_section(lower_case(in_.word("a keyword")));
    if (!point_count_) in_.cut_short("POINTS");
    if (!cell_count_) in_.cut_short("CELLS");
    if (piece_.types.size() != piece_.ends.size()) in_.cut_short("CELL_TYPES");
    grid_.pieces.push_back(std::move(piece_));
    return describe_grid(path_, in_.is_binary() ? "legacy VTK, binary" : "legacy VTK, ASCII",
                         std::move(grid_));
  }

 private:
  static constexpr VtkNumber kInt{VtkNumber::Kind::signed_integer, 4};

  /// Whether the next line starts with a keyword, given in lower case.
  bool comes(std::string_view keyword) const {
    Lines ahead = in_.lines;
    return ahead.next() && lower_case(ahead.words()[0]) == keyword;
  }

  void read_start() {
    in_.line("the version");
    in_.line("the title");
    // A blank title has been passed already.
    if (!comes("dataset")) in_.line("ASCII or BINARY");
    const std::string encoding = lower_case(in_.peek());
    if (encoding != "ascii" && encoding != "binary") {
      in_.fail("expected ASCII or BINARY, but found {}", in_quotes(in_.peek()));
    }
    expect("DATASET");
    if (const std::string_view kind = in_.word("the kind of dataset");
        lower_case(kind) != "unstructured_grid") {
      in_.fail("a dataset of the kind {} is not read; {}", in_quotes(kind), kToUnstructured);
    }
    if (encoding == "binary") in_.become_binary();
  }

  void expect(std::string_view keyword) {
    in_.line(keyword);
    if (const std::string_view found = in_.word(keyword);
        lower_case(found) != lower_case(keyword)) {
      in_.fail("expected {}, but found {}", keyword, in_quotes(found));
    }
  }

  Index read_count(std::string_view things) {
    return in_.plausible(in_.integer(fmt::format("the number of {}", things)), things);
  }
  int read_width() {
    return static_cast<int>(in_.integer("the number of components", 1, kMostComponents));
  }
  VtkNumber read_type() { return type_named(in_.word("a type")); }
  VtkNumber type_named(std::string_view name) const {
    const std::optional<VtkNumber> type = vtk_number(name);
    if (!type) in_.fail("expected a type such as float, but found {}", in_quotes(name));
    return *type;
  }

  /// Blanks and other bytes are written as %20.
  std::string read_name() {
    const std::string_view word = in_.word("a name");
    std::string name;
    for (std::size_t i = 0; i < word.size(); ++i) {
      unsigned char byte = 0;
      const bool is_escape =
          word[i] == '%' && i + 2 < word.size() &&
          std::from_chars(&word[i + 1], &word[i + 2] + 1, byte, 16).ptr == &word[i + 2] + 1;
      name += is_escape ? static_cast<char>(byte) : word[i];
      if (is_escape) i += 2;
    }
    return name;
  }

  std::vector<double> read_values(Index count, VtkNumber type) {
    std::vector<double> values;
    if (in_.is_binary()) {
      const Index bytes = in_.plausible(type.bytes_of(count), "bytes");
      if (bytes > static_cast<Index>(in_.lines.bytes_left())) in_.cut_short("an array's end");
      values = decode(in_.lines.take(bytes), count, type, true);
    } else {
      values.resize(in_.plausible(count, "numbers"));
      in_.let_flow(true);
      for (double& value : values) {
        value =
            type.kind == VtkNumber::Kind::real ? in_.value("a number") : in_.whole("an integer");
      }
      in_.let_flow(false);
      in_.end_line("the numbers that were announced");
    }
    skip_metadata();
    return values;
  }

  /// It ends with a blank line, but may hold some too. So this goes by the look of its lines.
  void skip_metadata() {
    if (!comes("metadata")) return;
    for (Lines ahead = in_.lines; ahead.next(); in_.lines = ahead) {
      const std::vector<std::string_view>& words = ahead.words();
      const std::string first = lower_case(words[0]);
      const bool is_array = first == "null_array" || (words.size() == 4 && vtk_number(words[3]));
      if (is_array) break;
      if (words.size() > 1 && first != "information" && first != "name" && first != "data") break;
    }
  }

  void skip_strings(Index count) {
    if (in_.is_binary()) {
      // The two highest bits tell how many bytes the length has.
      for (in_.plausible(count, "strings"); count > 0; --count) {
        const auto first = in_.binary<std::uint8_t>("a string");
        Index length = first & 63;
        for (int i = 1; i < 8 >> (first >> 6); ++i) {
          length = length * 256 + in_.binary<std::uint8_t>("a string");
        }
        in_.lines.take(in_.plausible(length, "bytes"));
      }
    } else {
      // Each is one word on a line, or none.
      for (Lines ahead = in_.lines; count-- > 0 && ahead.next() && ahead.words().size() == 1 &&
                                    lower_case(ahead.words()[0]) != "metadata";) {
        in_.lines = ahead;
      }
    }
    skip_metadata();
  }

  void read_array(std::string name, int width, Index rows, std::string_view type_name) {
    const std::string kind = lower_case(type_name);
    if (kind == "string" || kind == "utf8_string") return skip_strings(rows * width);
    const VtkNumber type = type_named(type_name);
    VtkArray array{std::move(name), width, type.kind != VtkNumber::Kind::real,
                   read_values(rows * width, type)};
    (arrays_ != nullptr ? *arrays_ : grid_.field_data).push_back(std::move(array));
  }

  void read_cells() {
    if (cell_count_) in_.fail("the file has CELLS twice");
    const Index count = read_count("cells"), size = read_count("nodes of cells");
    if (comes("offsets")) {
      expect("OFFSETS");
      piece_.ends = read_values(count, read_type());
      if (count > 0 && piece_.ends[0] != 0) in_.fail("the first offset must be 0");
      if (count > 0) piece_.ends.erase(piece_.ends.begin());
      expect("CONNECTIVITY");
      piece_.connectivity = read_values(size, read_type());
    } else {
      const std::vector<double> rows = read_values(size, kInt);
      for (auto row = rows.begin(); row != rows.end(); row += 1 + static_cast<Index>(*row)) {
        if (*row < 0 || *row >= static_cast<double>(rows.end() - row)) {
          in_.fail("cell {} claims {} nodes, which CELLS has no room for", piece_.ends.size(),
                   *row);
        }
        std::copy_n(row + 1, static_cast<Index>(*row), std::back_inserter(piece_.connectivity));
        piece_.ends.push_back(static_cast<double>(piece_.connectivity.size()));
      }
      if (std::ssize(piece_.ends) != count) {
        in_.fail("CELLS announces {} cells, but lists {}", count, piece_.ends.size());
      }
    }
    cell_count_ = std::ssize(piece_.ends);
  }

  Index read_rows(const std::optional<Index>& known, std::string_view things) {
    const Index count = in_.integer(fmt::format("the number of {}", things));
    if (count != known)
      in_.fail("this is for {} {}, but {} came before", count, things, known.value_or(0));
    return count;
  }

  void read_field() {
    in_.word("a name");
    for (Index left = read_count("arrays"); left > 0; --left) {
      in_.line("an array");
      std::string name = read_name();
      if (lower_case(name) == "null_array") continue;
      const int width = read_width();
      const Index rows = in_.integer("the number of rows", 0, Index{1} << 40);
      if (arrays_ != nullptr && rows != rows_) {
        in_.fail("the array {} has {} rows, but needs {}", in_quotes(name), rows, rows_);
      }
      read_array(std::move(name), width, rows, in_.word("a type"));
    }
  }

  /// They are bytes in a binary file, and else run from 0 to 1.
  std::vector<double> read_colours(Index count) {
    if (!in_.is_binary()) return read_values(count, {VtkNumber::Kind::real, 4});
    std::vector<double> values = read_values(count, {VtkNumber::Kind::unsigned_integer, 1});
    for (double& value : values) value /= 255;
    return values;
  }

  /// False if the keyword is none.
  bool read_attribute(const std::string& keyword) {
    constexpr std::pair<std::string_view, int> widths[]{
        {"scalars", 1},      {"vectors", 3},      {"normals", 3},
        {"tensors", 9},      {"tensors6", 6},     {"global_ids", 1},
        {"edge_flags", 1},   {"pedigree_ids", 1}, {"texture_coordinates", 0},
        {"lookup_table", 4}, {"color_scalars", 0}};
    const auto* known = std::ranges::find(widths, keyword, [](auto pair) { return pair.first; });
    if (known == std::end(widths)) return false;
    if (arrays_ == nullptr) in_.fail("POINT_DATA or CELL_DATA must come before this");
    std::string name = read_name();
    int width = known->second == 0 ? read_width() : known->second;
    if (keyword == "lookup_table") {
      read_colours(width * read_count("colours"));
    } else if (keyword == "color_scalars") {
      arrays_->push_back({name, width, false, read_colours(rows_ * width)});
    } else {
      const std::string_view type = in_.word("a type");
      if (keyword == "scalars" && in_.has_word()) width = read_width();
      if (keyword == "scalars" && comes("lookup_table")) {
        in_.line("LOOKUP_TABLE");
        in_.rest();
      }
      read_array(std::move(name), width, rows_, type);
    }
    return true;
  }

  void read_section(const std::string& keyword) {
    if (keyword == "points") {
      if (point_count_) in_.fail("the file has POINTS twice");
      point_count_ = read_count("points");
      piece_.points = read_values(3 * *point_count_, read_type());
    } else if (keyword == "cells") {
      read_cells();
    } else if (keyword == "cell_types") {
      piece_.types = read_values(read_rows(cell_count_, "cells"), kInt);
    } else if (keyword == "point_data") {
      rows_ = read_rows(point_count_, "points");
      arrays_ = &piece_.point_data;
    } else if (keyword == "cell_data") {
      rows_ = read_rows(cell_count_, "cells");
      arrays_ = &piece_.cell_data;
    } else if (keyword == "field") {
      read_field();
    } else if (!read_attribute(keyword)) {
      in_.fail("expected a keyword such as CELLS, but found {}; a count before it may be wrong",
               in_quotes(in_.lines.words()[0]));
    }
  }

  Scanner in_;
  const std::string& path_;
  VtkGrid grid_;
  VtkPiece piece_;
  std::optional<Index> point_count_, cell_count_;
  /// The point or cell data that is being read, and the rows that each of its arrays has.
  std::vector<VtkArray>* arrays_ = nullptr;
  Index rows_ = 0;
};

}  // namespace

Description parse_legacy_vtk(const std::string& path, std::string_view contents) {
  return LegacyVtkParser{path, contents}.parse();
}

}  // namespace easier::detail::mesh
