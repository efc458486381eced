// The Lagrange element of one shape and degree, on its reference cell.
#pragma once

#include <vector>

#include "finite_elements/table.hpp"
#include "mesh/geometry.hpp"

namespace easier::detail::fe {

using mesh::Few;
using mesh::operator+;
using mesh::operator-;
using mesh::operator*;
using mesh::operator/;
using Index = std::int64_t;

inline bool is_simplex(CellShape shape) {
  return shape == CellShape::triangle || shape == CellShape::tetrahedron;
}

/// The corners of a side, in the mesh's order.
inline Few<int> side_ring(CellShape shape, int side) {
  Few<int> ring;
  for (const int corner : mesh::info(shape).sides[side]) ring.push_back(corner);
  return ring;
}

enum class Spacing { lobatto, even };

/// The nodes are numbered along the lattice, with x running fastest. Those on an edge or a face are
/// the nodes of that edge's or face's own element, and have its symmetries.
class Element {
 public:
  Element(CellShape shape, int degree, Spacing spacing = Spacing::lobatto);

  CellShape shape() const { return shape_; }
  int dimension() const { return mesh::info(shape_).dimension; }
  int degree() const { return degree_; }
  int size() const { return static_cast<int>(lattice_.size()); }
  const Few<Lattice>& corners() const { return corners_; }
  const std::vector<Lattice>& lattice() const { return lattice_; }
  const std::vector<Point>& points() const { return points_; }

  /// The node at a place of the lattice, or -1 outside the cell.
  int node_at(const Lattice& place) const;
  int node_at_corner(int corner) const;

  /// The nodes of the corner, edge or face that has this ring of corners, with or without those of
  /// its rim. Two cells that list the same ring get the same nodes in the same order.
  void nodes_of(const Few<int>& ring, bool with_rim, std::vector<int>& nodes) const;

  Table tabulate(const std::vector<Point>& points) const;

 private:
  CellShape shape_;
  Few<Lattice> corners_;
  int degree_;
  /// The nodes of an edge.
  std::vector<double> line_;
  std::vector<Lattice> lattice_;
  std::vector<Point> points_;
  /// For the whole cube of the lattice.
  std::vector<int> node_at_;
};

/// Lagrange's polynomials for some nodes of a line, at the points' x.
Table line_basis(const std::vector<double>& nodes, const std::vector<Point>& points);

}  // namespace easier::detail::fe
