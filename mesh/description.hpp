// A mesh as a file or a generator states it, before anything is derived from it.
#pragma once

#include <fmt/format.h>

#include <array>
#include <cmath>
#include <cstdint>
#include <string>
#include <vector>

#include <easier/mesh/mesh.hpp>

#include "comm/agree.hpp"
#include "comm/slabs.hpp"
#include "mesh/motion.hpp"

namespace easier::detail::mesh {

using comm::Communicator;
using comm::Slab;
using comm::Slabs;

using Index = std::int64_t;
inline constexpr Index kNone = -1;

/// Elements carry labels, and a label stands for any number of names. So a Gmsh entity that is in
/// many groups still costs one number per element.
struct Naming {
  std::vector<std::string> names;
  /// Pairs of a label and a position in `names`.
  std::vector<std::array<Index, 2>> labels;
};

/// Two boundaries that can be joined. The motion takes end 0 to end 1.
struct Link {
  Motion motion;
  /// 0 for the default.
  double tolerance = 0;
  bool is_joined = false;
};

/// The sides of each end of a link have a label below kNone.
constexpr Index link_label(Index link, int end) { return -2 - 2 * link - end; }
constexpr bool is_link_label(Index label) { return label < kNone; }
constexpr Index link_of(Index label) { return (-2 - label) / 2; }
constexpr Index end_of(Index label) { return (-2 - label) % 2; }

/// What every rank knows.
struct Header {
  /// The file's path, for messages.
  std::string source;
  std::string format;
  /// What the origins count: lines in a text file, or else elements.
  std::string origin_unit = "line";
  /// What those of listed faces count, if it is something else.
  std::string face_origin_unit;
  int dimension = 0;
  /// The most corners of any cell.
  int width = 0;
  bool has_depth = false;
  Index node_count = 0;
  Index cell_count = 0;
  /// With the points that are no cell's corner.
  Index listed_points = 0;
  Naming boundaries;
  Naming regions;
  Naming groups;
  std::vector<std::string> warnings;
  std::vector<Link> links;
  /// For messages, one for each link.
  std::vector<std::string> link_names;
  /// Why the file's links cannot be joined. It is an error only for those who ask for them.
  std::string link_fault;

  template <class... Arguments>
  [[noreturn]] void fail(Index origin, fmt::format_string<Arguments...> text,
                         Arguments&&... arguments) const {
    throw Error(fmt::format("{}, {} {}: {}", source, origin_unit, origin,
                            fmt::format(text, std::forward<Arguments>(arguments)...)));
  }
};

struct Node {
  /// z is 0 in 2-D.
  Point position{};
  double depth = 0;
  Index tag = 0;
};

struct Labelled {
  Index element = 0;
  Index label = 0;
  auto operator<=>(const Labelled&) const = default;
};

/// Coordinates in the reference cell, times the order.
using Steps = std::array<std::uint8_t, 3>;

/// A node of a cell of higher order that is no corner. Each cell has its own copy.
struct CurvedNode {
  Index cell = 0;
  Steps steps{};
  std::uint8_t order = 0;
  /// As the file has it.
  Point position{};
};

/// A face that the file lists.
struct ListedFace {
  std::array<Index, 4> nodes{kNone, kNone, kNone, kNone};
  Index label = kNone;
  Index origin = 0;
  /// Whether the file only implies it, so that it counts only if it lies on the boundary.
  bool is_implied = false;
};

/// A piece of a curve in a group, or a point, which is its own other end.
struct GroupEdge {
  std::array<Index, 2> nodes{};
  Index label = 0;
};

inline constexpr Index kMostComponents = 1 << 16;

inline bool is_exact_integer(double value) {
  return std::abs(value) < 0x1p53 && value == std::floor(value);
}

/// One time step of values on some or all of the nodes or cells. The steps of a name are together.
struct Field {
  std::string name;
  bool is_on_nodes = false;
  bool is_integer = false;
  int width = 1;
  double time = 0;
  /// Ascending through the ranks. Each has `width` of the values.
  std::vector<Index> rows;
  std::vector<double> values;
};

/// A parser's holds the whole mesh. Once it is spread, each rank has its even slab of the nodes and
/// of the cells, and any part of the lists.
struct Description {
  Header header;
  std::vector<Node> nodes;
  /// Rows of `header.width` nodes, filled up with kNone.
  std::vector<Index> corners;
  /// Where each cell stands in the file. If there are none, cells go by their index.
  std::vector<Index> origins;
  std::vector<Labelled> cell_labels;
  std::vector<ListedFace> faces;
  std::vector<CurvedNode> curved;
  std::vector<GroupEdge> group_edges;
  std::vector<Field> fields;
};

}  // namespace easier::detail::mesh
