// The parts of a mesh. Each is a Set that brings its maps and its geometry along:
//
//     es::Tensor u{cells, 0.0};
//     const es::Tensor flux = faces.area * (faces.right(u) - faces.left(u));
//     u += dt * (faces.into_left(flux) - faces.into_right(flux)) / cells.volume;
//
// Points and vectors have shape {2} or {3}. In 2-D a volume is an area, and an area is a length.
#pragma once

#include <array>
#include <vector>

#include <easier/maps.hpp>
#include <easier/set.hpp>
#include <easier/tensor.hpp>

namespace easier {

/// In 2-D, write {x, y}.
using Point = std::array<double, 3>;

enum class CellShape { triangle, quadrilateral, tetrahedron, pyramid, prism, hexahedron };

/// The points that are a corner of some cell, in the file's order.
struct Nodes : Set {
  Tensor position;
  Tensor tag;     ///< The file's number for the node, as int64.
  Tensor depth;   ///< Positive downward. Holds nothing unless the file is a coastal grid.
  Tensor lonlat;  ///< In degrees. Holds nothing unless the mesh was projected.
};

/// In the file's order.
struct Cells : Set {
  Tensor volume;
  Tensor centroid;
};

/// Some of the cells, as a set of their own.
struct Block : Set {
  CellShape shape;
  Selector cell;
};

/// The faces between two cells, each stored once. A periodic face is as its left cell sees it.
struct Faces : Set {
  Selector left, right;
  Reducer into_left, into_right;
  Tensor area;
  Tensor normal;  ///< Of length 1, from left to right.
  Tensor centroid;
  /// From the left cell's centroid to the right cell's, so short across a periodic seam too.
  Tensor offset;
  /// Of shape {d, d}: turns the right cell's vectors into the left's frame. Holds nothing unless a
  /// periodic link rotates.
  Tensor rotation;
};

/// Faces that have only one cell.
struct Boundary : Set {
  Selector cell;
  Reducer into_cell;
  Tensor area;
  Tensor normal;  ///< Of length 1, out of the mesh.
  Tensor centroid;
};

/// Gathers from the nodes to the k corners of each cell or face, and `Reducer{corners}` assembles.
/// Corners are in Gmsh's order, turned so that volumes are positive and normals follow the right
/// hand. Where shapes are mixed, an element with fewer than k corners repeats its last.
struct Corners : Selector {
  /// Of shape {k}: one over the element's number of corners, or 0 for a repeat.
  Tensor weight;

  /// The mean over each element's corners of a tensor on the nodes.
  Tensor mean(const Operand& on_nodes) const;
};

/// For each side of a shape, its corners among the cell's. They run anticlockwise, seen from
/// outside the cell; in 2-D, anticlockwise around it.
std::vector<std::vector<int>> side_corners(CellShape shape);

/// Which side of its cells each face is, as int32 positions in side_corners(). The face's corners
/// are those of its left cell's side, in that order.
struct Sides {
  Tensor left;   ///< On a boundary, the side of the only cell.
  Tensor right;  ///< Holds nothing on a boundary, nor does the next.
  /// If it is r, corner i of the face's n is corner (r - i) mod n of the right cell's side. Only a
  /// tangled mesh has r >= 4, which stands for (r - 4 + i) mod n.
  Tensor orientation;
};

/// The cells of a block as Lagrange elements with k evenly spaced nodes.
struct Curved {
  /// 1 for straight cells.
  int order = 1;
  /// The nodes in the unit simplex, square or cube: the corners, and then the others with x running
  /// fastest.
  std::vector<Point> reference;
  Tensor position;  ///< Of shape {k, d}.
};

}  // namespace easier
