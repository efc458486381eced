// A mesh from the user's own arrays.
#pragma once

#include <map>

#include <easier/mesh/mesh.hpp>

namespace easier {

/// One rank's part of a mesh, which may be any part or none. A cell may name another rank's points.
struct MeshArrays {
  using Numbers = std::vector<std::int64_t>;

  int dimension = 2;
  std::vector<Point> points{};
  /// The nodes of each, in Gmsh's order or its mirror image. Their count tells the shape.
  std::vector<Numbers> cells{};
  /// For each name the nodes of its faces, in any order.
  std::map<std::string, std::vector<Numbers>> boundaries{};
  /// For each name the numbers of its cells.
  std::map<std::string, Numbers> regions{};

  /// A number from 0 up for each point and each cell, with any gaps. What several ranks give alike
  /// counts once. Without numbers they count from 0, through the ranks in turn.
  Numbers node_numbers{};
  Numbers cell_numbers{};
};

/// Collective. Nodes and cells are in the order of their numbers, and names in that of the
/// alphabet.
Mesh make_mesh(Runtime& runtime, const MeshArrays& arrays, const MeshOptions& options = {},
               Location where = Location::current());

}  // namespace easier
