#include "mesh/formats/vtk_grid.hpp"

#include <bit>
#include <cstring>
#include <set>

#include "mesh/formats/listing.hpp"
#include "mesh/formats/vtk_cells.hpp"
#include "support/text.hpp"

namespace easier::detail::mesh {
namespace {

template <class T>
std::vector<double> decode_as(std::string_view bytes, Index count, bool is_big_endian) {
  const bool swaps = is_big_endian != (std::endian::native == std::endian::big);
  std::vector<double> values(count);
  for (Index i = 0; i < count; ++i) {
    std::array<char, sizeof(T)> one{};
    std::memcpy(one.data(), &bytes[i * sizeof(T)], sizeof(T));
    if (swaps) std::ranges::reverse(one);
    values[i] = static_cast<double>(std::bit_cast<T>(one));
  }
  return values;
}

template <class T>
std::vector<double> decode_integers(std::string_view bytes, Index count, VtkNumber type,
                                    bool is_big_endian) {
  return type.kind == VtkNumber::Kind::signed_integer
             ? decode_as<T>(bytes, count, is_big_endian)
             : decode_as<std::make_unsigned_t<T>>(bytes, count, is_big_endian);
}

constexpr Index kEmptyCell = 0, kPolyVertex = 2, kPolyLine = 4, kPolygon = 7, kPixel = 8,
                kVoxel = 11;

/// The ordinary type that a cell of so many nodes is, or is made of.
Index plain_type(Index number, Index nodes) {
  if (number == kPolyVertex || number == kPolyLine) return number - 1;
  if (number == kPixel || number == kVoxel) return number + 1;
  return number == kPolygon && nodes == 3 ? 5 : number == kPolygon && nodes == 4 ? 9 : number;
}

constexpr std::string_view kGhostArray = "vtkGhostType";

/// The cell data in which meshio, Gmsh and others keep groups, in lower case.
constexpr std::array<std::string_view, 11> kGroupArrays{
    "gmsh:physical", "cellentityids", "medit:ref",   "su2:tag",    "cell_tags", "nastran:ref",
    "netgen:index",  "tetgen:ref",    "materialids", "materialid", "material"};

class GridLister {
 public:
  GridLister(const std::string& path, std::string format, VtkGrid grid)
      : listing_{path, std::move(format)}, grid_{std::move(grid)} {
    listing_.header.origin_unit = "cell";
  }

  Description run() && {
    read_field_data();
    groups_ = find_groups();
    for (VtkPiece& piece : grid_.pieces) {
      const std::vector<Index> nodes = add_points(piece, &piece == &grid_.pieces.back());
      add_fields(piece.point_data, true, nodes);
      add_fields(piece.cell_data, false, add_cells(piece, nodes));
      piece = {};
    }
    for (const auto& [key, label] : labels_) {
      const auto named = names_.find(key);
      listing_.name(static_cast<int>(key.first), label,
                    named == names_.end() ? std::to_string(key.second) : named->second);
    }
    return std::move(listing_).finish();
  }

 private:
  /// A dimension and the number of a group.
  using Key = std::pair<Index, Index>;

  static std::optional<Index> whole(double value) {
    return is_exact_integer(value) ? std::optional{static_cast<Index>(value)} : std::nullopt;
  }

  /// meshio gives a group's name to an array of its number and its dimension.
  void read_field_data() {
    for (const VtkArray& array : grid_.field_data) {
      const std::vector<double>& values = array.values;
      if (values.size() == 2 && whole(values[0]) && whole(values[1])) {
        names_[{*whole(values[1]), *whole(values[0])}] = array.name;
      } else if (values.size() == 1 && std::isfinite(values[0]) &&
                 (array.name == "TimeValue" || array.name == "TIME")) {
        time_ = values[0];
      }
    }
  }

  /// Pieces repeat the points between them, so a point where an earlier piece has one is that one.
  std::vector<Index> add_points(const VtkPiece& piece, bool is_last) {
    std::vector<Index> nodes(piece.points.size() / 3);
    const auto point = [&](std::size_t i) {
      return Point{piece.points[3 * i], piece.points[3 * i + 1], piece.points[3 * i + 2]};
    };
    for (std::size_t i = 0; i < nodes.size(); ++i, ++point_count_) {
      if (!std::ranges::all_of(point(i), [](double x) { return std::isfinite(x); })) {
        throw Error(fmt::format("{}, point {}: a coordinate is not finite", listing_.header.source,
                                point_count_));
      }
      const auto known = earlier_.find(point(i));
      nodes[i] = known == earlier_.end() ? listing_.node_count() : known->second;
      if (known == earlier_.end()) listing_.add_node({point(i), 0, point_count_}, point_count_);
    }
    for (std::size_t i = 0; i < nodes.size() && !is_last; ++i) earlier_.emplace(point(i), nodes[i]);
    return nodes;
  }

  /// The name of the cell field that holds the groups, or "".
  std::string find_groups() {
    std::set<std::string> candidates;
    int lowest = 3, highest = 0;
    for (const VtkPiece& piece : grid_.pieces) {
      for (const VtkArray& array : piece.cell_data) {
        if (array.width != 1 || array.name.starts_with("vtk")) continue;
        const bool is_known = std::ranges::count(kGroupArrays, lower_case(array.name)) > 0;
        if (array.is_integer || is_known) candidates.insert(array.name);
      }
      for (const double number : piece.types) {
        const VtkCellType type = vtk_cell_type(plain_type(whole(number).value_or(0), 3));
        if (type.corners == 0) continue;
        lowest = std::min(lowest, type.dimension);
        highest = std::max(highest, type.dimension);
      }
    }
    for (const std::string_view name : kGroupArrays) {
      const auto found = std::ranges::find(candidates, name, lower_case);
      if (found != candidates.end()) return *found;
    }
    // Cells of a lower dimension are there to be named, so their only integers must be groups.
    if (lowest >= highest || candidates.empty()) return "";
    if (candidates.size() == 1) return *candidates.begin();
    listing_.warn(
        "several cell fields could be the groups, so none is; name that one \"cell_tags\"");
    return "";
  }

  Index label_of(int dimension, double value) {
    // MED's families of cells, which meshio calls cell_tags, are negative.
    const Index lowest = groups_ == "gmsh:physical" ? 1 : 0;
    const std::optional<Index> group = whole(value);
    if (!group || (*group < lowest && groups_ != "cell_tags")) return kNone;
    const auto [entry, is_new] = labels_.try_emplace({dimension, *group});
    if (is_new) entry->second = listing_.new_label();
    return entry->second;
  }

  /// Returns each cell's element of the listing, or kNone.
  std::vector<Index> add_cells(const VtkPiece& piece, const std::vector<Index>& points) {
    const Header& header = listing_.header;
    const auto groups = std::ranges::find(piece.cell_data, groups_, &VtkArray::name);
    const bool has_groups = !groups_.empty() && groups != piece.cell_data.end();
    const auto ghosts = std::ranges::find(piece.cell_data, kGhostArray, &VtkArray::name);
    std::vector<Index> elements(piece.types.size(), kNone), nodes;
    Index start = 0;
    for (std::size_t i = 0; i < elements.size(); ++i, ++cell_count_) {
      const Index end = whole(piece.ends[i]).value_or(kNone);
      if (end < start || end > std::ssize(piece.connectivity)) {
        header.fail(cell_count_, "its offset is {}, but must lie between {} and {}", piece.ends[i],
                    start, piece.connectivity.size());
      }
      for (nodes.clear(); start < end; ++start) {
        const Index node = whole(piece.connectivity[start]).value_or(kNone);
        if (node < 0 || node >= std::ssize(points)) {
          header.fail(cell_count_, "unknown node {}: there are {} points, numbered from 0",
                      piece.connectivity[start], points.size());
        }
        nodes.push_back(points[node]);
      }
      // The lowest bit marks a cell that another piece owns.
      if (ghosts != piece.cell_data.end() && whole(ghosts->values[i]).value_or(0) % 2 == 1) {
        if (grid_.pieces.size() == 1) listing_.warn_of_ghosts();
        continue;
      }
      elements[i] = add_cell(whole(piece.types[i]).value_or(kNone), nodes,
                             has_groups ? groups->values[i] : std::nan(""));
    }
    return elements;
  }

  Index add_cell(Index number, std::span<Index> nodes, double group) {
    const Index count = std::ssize(nodes);
    if (number == kEmptyCell) return kNone;
    const VtkCellType type = vtk_cell_type(plain_type(number, count));
    if (number == kPolyVertex || number == kPolyLine) {
      for (Index i = 0; i + type.corners <= count; ++i) {
        listing_.add_element(type.dimension, nodes.subspan(i, type.corners),
                             label_of(type.dimension, group), cell_count_);
      }
      return kNone;
    }
    for (Index i = 3; i < count && (number == kPixel || number == kVoxel); i += 4) {
      std::swap(nodes[i - 1], nodes[i]);
    }
    if (type.corners == 0) {
      listing_.header.fail(cell_count_,
                           "cells of type {} are not read; if they are polygons, strips or "
                           "polyhedra, apply Tetrahedralize in ParaView",
                           number);
    }
    if (type.nodes == 0 ? count < type.corners : count != type.nodes) {
      listing_.header.fail(cell_count_, "a cell of type {} cannot have {} nodes", number, count);
    }
    listing_.add_element(type.dimension, nodes.first(type.corners), label_of(type.dimension, group),
                         cell_count_);
    if (!type.between.empty()) {
      const std::vector<Steps> steps = quadratic_steps(type);
      listing_.curve_last(*find_shape(type.dimension, type.corners), 2,
                          nodes.subspan(type.corners, steps.size()), steps);
    }
    if (count > type.corners) listing_.warn_of_high_order();
    return listing_.last_element(type.dimension);
  }

  void add_fields(const std::vector<VtkArray>& arrays, bool is_on_nodes,
                  const std::vector<Index>& rows) {
    for (const VtkArray& array : arrays) {
      if (array.name == kGhostArray || rows.empty()) continue;
      Field& field =
          listing_.field({array.name, is_on_nodes, array.is_integer, array.width, time_});
      field.rows.insert(field.rows.end(), rows.begin(), rows.end());
      field.values.insert(field.values.end(), array.values.begin(), array.values.end());
    }
  }

  Listing listing_;
  VtkGrid grid_;
  std::map<Key, std::string> names_;
  std::map<Key, Index> labels_;
  std::map<Point, Index> earlier_;
  double time_ = 0;
  /// Through all pieces.
  Index point_count_ = 0, cell_count_ = 0;
  std::string groups_;
};

}  // namespace

std::optional<VtkNumber> vtk_number(std::string_view name) {
  std::string rest = lower_case(name);
  if (rest == "bit") return VtkNumber{VtkNumber::Kind::unsigned_integer, 0};
  if (rest == "float" || rest == "float32") return VtkNumber{VtkNumber::Kind::real, 4};
  if (rest == "double" || rest == "float64") return VtkNumber{VtkNumber::Kind::real, 8};
  VtkNumber number{VtkNumber::Kind::signed_integer};
  for (const std::string_view prefix : {"vtktype", "signed_", "unsigned_", "u"}) {
    if (!rest.starts_with(prefix)) continue;
    rest.erase(0, prefix.size());
    if (prefix[0] == 'u') number.kind = VtkNumber::Kind::unsigned_integer;
  }
  // The legacy format writes a vtkIdType as an int.
  constexpr std::pair<std::string_view, int> sizes[]{{"char", 1},  {"short", 2}, {"int", 4},
                                                     {"long", 8},  {"int8", 1},  {"int16", 2},
                                                     {"int32", 4}, {"int64", 8}, {"vtkidtype", 4}};
  for (const auto& [known, bytes] : sizes) {
    if (rest == known) return VtkNumber{number.kind, bytes};
  }
  return std::nullopt;
}

std::vector<double> decode(std::string_view bytes, Index count, VtkNumber type,
                           bool is_big_endian) {
  if (type.kind == VtkNumber::Kind::real) {
    return type.bytes == 4 ? decode_as<float>(bytes, count, is_big_endian)
                           : decode_as<double>(bytes, count, is_big_endian);
  }
  switch (type.bytes) {
    case 1: return decode_integers<std::int8_t>(bytes, count, type, is_big_endian);
    case 2: return decode_integers<std::int16_t>(bytes, count, type, is_big_endian);
    case 4: return decode_integers<std::int32_t>(bytes, count, type, is_big_endian);
    case 8: return decode_integers<std::int64_t>(bytes, count, type, is_big_endian);
    default: break;
  }
  std::vector<double> bits(count);
  for (Index i = 0; i < count; ++i) bits[i] = bytes[i / 8] >> (7 - i % 8) & 1;
  return bits;
}

Description describe_grid(const std::string& path, std::string format, VtkGrid grid) {
  return GridLister{path, std::move(format), std::move(grid)}.run();
}

}  // namespace easier::detail::mesh
