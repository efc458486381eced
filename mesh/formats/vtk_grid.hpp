// An unstructured grid as both of VTK's formats have it: arrays of points, cells and values.
#pragma once

#include <span>

#include "mesh/description.hpp"

namespace easier::detail::mesh {

struct VtkNumber {
  enum class Kind { signed_integer, unsigned_integer, real };
  Kind kind = Kind::real;
  /// 0 for single bits.
  int bytes = 0;

  Index bytes_of(Index count) const { return bytes == 0 ? (count + 7) / 8 : count * bytes; }
};

/// By its name in either format.
std::optional<VtkNumber> vtk_number(std::string_view name);

/// Integers too are held as doubles, which is exact for every index.
struct VtkArray {
  std::string name;
  int width = 1;
  bool is_integer = false;
  std::vector<double> values;
};

std::vector<double> decode(std::string_view bytes, Index count, VtkNumber type, bool is_big_endian);

/// The readers see to it that each array has a row for each point or cell.
struct VtkPiece {
  std::vector<double> points, connectivity, types;
  /// Where each cell's nodes end in `connectivity`.
  std::vector<double> ends;
  std::vector<VtkArray> point_data, cell_data;
};

struct VtkGrid {
  std::vector<VtkPiece> pieces;
  std::vector<VtkArray> field_data;
};

/// How a grid of another kind becomes one that is read.
inline constexpr std::string_view kToUnstructured =
    "apply Append Datasets or Merge Blocks in ParaView, and save that as .vtu";

Description describe_grid(const std::string& path, std::string format, VtkGrid grid);

}  // namespace easier::detail::mesh
