// Integrals over the cells of a mesh, or over some of its faces.
#pragma once

#include <cstdint>
#include <memory>

#include <easier/mesh/mesh.hpp>

namespace easier {

namespace detail {
struct QuadratureState;
}

/// The q points in each cell or face. A value *at the points* is a tensor on set() whose first axis
/// has q entries; d is the mesh's dimension. A copy names the same quadrature, and compile() can
/// record every call but the constructors.
class Quadrature {
 public:
  static constexpr int max_degree = 40;

  /// Collective. Exact for polynomials of this degree on the reference cell or face, and on a
  /// square or a cube for that degree in each coordinate.
  Quadrature(const Mesh& mesh, int degree, Location where = Location::current());
  Quadrature(const Mesh& mesh, const Boundary& faces, int degree,
             Location where = Location::current());
  Quadrature(const Mesh& mesh, const Faces& faces, int degree,
             Location where = Location::current());

  const Set& set() const;
  /// q.
  std::int64_t point_count() const;

  /// {q, d}.
  Tensor points() const;
  /// {q}. They add up to the cell's volume, or the face's area.
  Tensor weights() const;
  /// {q, d}, of length 1: out of the mesh, or from left to right. Only faces have them.
  Tensor normals(Location where = Location::current()) const;
  /// {q, d, d}. Entry (i, j) is the derivative of coordinate i by the reference cell's coordinate
  /// j. A face has those of its left cell.
  Tensor jacobians() const;

  /// The integral over the whole set, as a replicated tensor. The integrand is a value at the
  /// points, whose first axis the result loses, or has shape {} and is the same at all of them.
  Tensor integrate(const Operand& integrand) const;
  /// The integral over each cell or face.
  Tensor integrate_each(const Operand& integrand) const;

 private:
  friend struct detail::QuadratureState;
  std::shared_ptr<const detail::QuadratureState> state_;
};

}  // namespace easier
