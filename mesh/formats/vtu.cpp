// VTK's XML files of an unstructured grid. pugixml knows no entities but XML's own five, so nothing
// is fetched or expanded.
#include <filesystem>
#include <pugixml.hpp>
#include <set>

#include "mesh/formats/formats.hpp"
#include "mesh/formats/scanner.hpp"
#include "mesh/formats/vtu_bytes.hpp"

namespace easier::detail::mesh {
namespace {

class VtuParser {
 public:
  VtuParser(const std::string& path, std::string_view contents) : path_{path}, text_{contents} {
    load();
    read_encoding();
  }

  bool is_parallel() const { return type() == "PUnstructuredGrid"; }

  void add_to(VtkGrid& grid) {
    const pugi::xml_node whole = root_.child("UnstructuredGrid");
    if (!whole) {
      fail(root_, fmt::format("a VTK file of the type {} is not read; {}", in_quotes(type()),
                              kToUnstructured));
    }
    std::ranges::move(read_arrays(whole.child("FieldData"), std::nullopt),
                      std::back_inserter(grid.field_data));
    for (const pugi::xml_node piece : whole.children("Piece")) {
      grid.pieces.push_back(read_piece(piece));
    }
  }

  void add_sources_to(VtkGrid& grid) const {
    namespace fs = std::filesystem;
    std::set<fs::path> seen;
    for (const pugi::xml_node piece : root_.child("PUnstructuredGrid").children("Piece")) {
      const std::string path = fs::path{path_}.parent_path() / piece.attribute("Source").value();
      if (std::error_code no; !fs::is_regular_file(path, no)) {
        fail(piece,
             fmt::format("there is no file {}", in_quotes(piece.attribute("Source").value())));
      }
      if (!seen.insert(fs::canonical(path)).second) fail(piece, "this piece was listed before");
      try {
        VtuParser{path, contents_of(path)}.add_to(grid);
      } catch (const Error& error) {
        fail(piece, error.what());
      }
    }
  }

 private:
  /// A mesh packs to a tenth of its size or so. This bounds memory by the file's size, also where
  /// arrays share their bytes.
  static constexpr Index kMostValuesPerByte = 128;

  std::string_view type() const { return root_.attribute("type").value(); }

  [[noreturn]] void fail_at(std::size_t offset, Index lines_on, std::string_view cause) const {
    const std::string_view before = text_.substr(0, offset);
    const char end = text_.substr(0, kTellingBytes).find('\n') == std::string::npos ? '\r' : '\n';
    throw Error(fmt::format("{}, line {}: {}", path_,
                            1 + std::ranges::count(before, end) + lines_on, cause));
  }
  [[noreturn]] void fail(pugi::xml_node node, std::string_view cause, Index lines_on = 0) const {
    fail_at(std::max<std::ptrdiff_t>(node.offset_debug(), 0), lines_on, cause);
  }

  /// Appended data may be raw bytes, which are no XML.
  void load() {
    std::string head;
    std::string_view xml = text_;
    if (const std::size_t at = text_.find("<AppendedData"); at != std::string::npos) {
      const std::size_t start = text_.find('>', at), end = text_.rfind("</AppendedData");
      if (end == std::string::npos || end < start) {
        throw Error(fmt::format("{}, byte {}: the file is truncated: it ends in its appended data",
                                path_, text_.size()));
      }
      appended_ = text_.substr(start, end - start);
      appended_.remove_prefix(std::min(appended_.find('_'), appended_.size() - 1) + 1);
      xml = head = std::string{text_.substr(0, start + 1)} + "</AppendedData></VTKFile>";
    }
    const pugi::xml_parse_result result = document_.load_buffer(
        xml.data(), xml.size(), pugi::parse_default & ~pugi::parse_eol, pugi::encoding_utf8);
    if (!result) {
      fail_at(result.offset, 0,
              fmt::format("the XML is damaged or truncated: {}", lower_case(result.description())));
    }
    root_ = document_.child("VTKFile");
    if (!root_) fail(document_.first_child(), "the outermost element must be VTKFile");
  }

  /// The place of an attribute's value among `values`, or 0 if there is none.
  int choice(pugi::xml_node node, const char* name,
             std::initializer_list<std::string_view> values) const {
    const std::string value = lower_case(trimmed(node.attribute(name).value()));
    const auto* found = std::ranges::find(values, value, lower_case);
    if (!value.empty() && found == values.end()) {
      fail(node,
           fmt::format("the {} {} is unknown", name, in_quotes(node.attribute(name).value())));
    }
    return value.empty() ? 0 : static_cast<int>(found - values.begin());
  }

  void read_encoding() {
    encoding_ = {VtuEncoding::Compressor(choice(root_, "compressor",
                                                {"", "vtkZLibDataCompressor",
                                                 "vtkLZ4DataCompressor", "vtkLZMADataCompressor"})),
                 4 << choice(root_, "header_type", {"UInt32", "UInt64"}),
                 choice(root_, "byte_order", {"LittleEndian", "BigEndian"}) == 1,
                 choice(root_.child("AppendedData"), "encoding", {"base64", "raw"}) == 0};
  }

  Index number(pugi::xml_node node, const char* name, Index low = 0,
               Index high = Index{1} << 40) const {
    const std::string_view text = trimmed(node.attribute(name).value());
    const Index value = to_integer(text).value_or(kNone);
    if (value >= low && value <= high) return value;
    fail(node, fmt::format("{} must be a number from {} to {}, but is {}", name, low, high,
                           in_quotes(text)));
  }

  /// `count` is kNone if the text is to tell.
  std::vector<double> read_text(pugi::xml_node array, Index count, bool is_integer) const {
    std::vector<double> values;
    for (const pugi::xml_node text : array.children()) {
      for (Lines lines{text.value()}; lines.next();) {
        for (const std::string_view word : lines.words()) {
          const std::optional<double> value = to_value(word);
          if (!value || (is_integer && *value != std::floor(*value))) {
            fail(text,
                 fmt::format("expected {}, but found {}", is_integer ? "an integer" : "a number",
                             in_quotes(word)),
                 lines.number() - 1);
          }
          values.push_back(*value);
        }
      }
    }
    if (count == kNone || std::ssize(values) == count) return values;
    fail(array,
         fmt::format("{} has {} numbers, but should have {}", called(array), values.size(), count));
  }

  std::vector<double> read_binary(pugi::xml_node array, Index count, VtkNumber type,
                                  bool is_appended) {
    room_ -= count;
    if (room_ < 0) {
      fail(array, fmt::format("{} claims {} numbers, which a file of {} bytes has no room for; a "
                              "count is wrong, or else save it without compression",
                              called(array), count, text_.size()));
    }
    VtuEncoding encoding = encoding_;
    std::string inner;
    std::string_view stored;
    if (is_appended) {
      stored = appended_.substr(number(array, "offset", 0, std::ssize(appended_)));
    } else {
      for (const pugi::xml_node text : array.children()) inner += text.value();
      std::erase_if(inner, [](unsigned char c) { return c <= ' '; });
      stored = inner;
      encoding.is_base64 = true;
    }
    if (count == 0) return {};
    try {
      return decode(unpack_array(stored, type.bytes_of(count), encoding), count, type,
                    encoding.is_big_endian);
    } catch (const Error& error) {
      fail(array,
           fmt::format("{}{} {}", called(array),
                       is_appended ? fmt::format(" at byte {}", stored.data() - text_.data()) : "",
                       error.what()));
    }
  }

  static std::string called(pugi::xml_node array) {
    return "the array " + in_quotes(array.attribute("Name").as_string(array.parent().name()));
  }

  VtkArray read_array(pugi::xml_node node, Index rows) {
    const std::optional<VtkNumber> type = vtk_number(trimmed(node.attribute("type").value()));
    if (!type)
      fail(node, fmt::format("the type {} is unknown", in_quotes(node.attribute("type").value())));
    VtkArray array{node.attribute("Name").value(), 1, type->kind != VtkNumber::Kind::real};
    if (*node.attribute("NumberOfComponents").value() != '\0') {
      array.width = static_cast<int>(number(node, "NumberOfComponents", 1, kMostComponents));
    }
    const int format = choice(node, "format", {"ascii", "binary", "appended"});
    const Index count = rows == kNone ? kNone : rows * array.width;
    if (format > 0 && rows == kNone) return array;
    array.values = format == 0 ? read_text(node, count, array.is_integer)
                               : read_binary(node, count, *type, format == 2);
    return array;
  }

  /// Without `rows`, each tells its own.
  std::vector<VtkArray> read_arrays(pugi::xml_node parent, std::optional<Index> rows) {
    std::vector<VtkArray> arrays;
    for (const pugi::xml_node node : parent.children("DataArray")) {
      if (lower_case(node.attribute("type").value()) == "string") continue;
      const bool tells = !node.attribute("NumberOfTuples").empty();
      arrays.push_back(read_array(node, rows    ? *rows
                                        : tells ? number(node, "NumberOfTuples")
                                                : kNone));
    }
    return arrays;
  }

  std::vector<double> read_required(pugi::xml_node piece, pugi::xml_node node,
                                    std::string_view name, Index rows, int width) {
    if (rows == 0) return {};
    if (!node) fail(piece, fmt::format("the piece has no array of {}", name));
    VtkArray array = read_array(node, rows);
    if (array.width != width) {
      fail(node, fmt::format("{} has {} components, but should have {}", called(node), array.width,
                             width));
    }
    return std::move(array.values);
  }

  VtkPiece read_piece(pugi::xml_node node) {
    const Index points = number(node, "NumberOfPoints"), cells = number(node, "NumberOfCells");
    const auto of_cells = [&](const char* name, Index rows) {
      return read_required(node,
                           node.child("Cells").find_child_by_attribute("DataArray", "Name", name),
                           name, rows, 1);
    };
    VtkPiece piece;
    piece.points =
        read_required(node, node.child("Points").child("DataArray"), "points", points, 3);
    piece.types = of_cells("types", cells);
    piece.ends = of_cells("offsets", cells);
    const double size = cells == 0 ? 0 : piece.ends.back();
    if (!(size >= 0 && size <= 0x1p40)) {
      fail(node.child("Cells"), fmt::format("the last offset cannot be {}", size));
    }
    piece.connectivity = of_cells("connectivity", static_cast<Index>(size));
    piece.point_data = read_arrays(node.child("PointData"), points);
    piece.cell_data = read_arrays(node.child("CellData"), cells);
    return piece;
  }

  const std::string& path_;
  std::string_view text_, appended_;
  pugi::xml_document document_;
  pugi::xml_node root_;
  /// With that of the appended data.
  VtuEncoding encoding_;
  /// How many more numbers may be unpacked.
  Index room_ = kMostValuesPerByte * std::ssize(text_);
};

}  // namespace

Description parse_vtu(const std::string& path, std::string_view contents) {
  VtkGrid grid;
  const bool is_parallel = [&] {
    VtuParser parser{path, contents};
    parser.is_parallel() ? parser.add_sources_to(grid) : parser.add_to(grid);
    return parser.is_parallel();
  }();
  return describe_grid(path, is_parallel ? "PVTU" : "VTU", std::move(grid));
}

}  // namespace easier::detail::mesh
