// From one mesh to another.
#pragma once

#include <optional>

#include <easier/mesh/mesh.hpp>

namespace easier {

/// `parent(u)` carries a field of the coarse cells here, and `Reducer{parent}` goes back.
struct Refined : Mesh {
  Selector parent;
};

/// Collective. Halves every edge. The old nodes come first, and children follow their parents'
/// order.
Refined refine_mesh(const Mesh& mesh);

/// Carries fields between two meshes that need not be related:
///
///     const es::Transfer carry{coarse, fine};
///     v = carry(u);
///
/// A point outside the first mesh counts as the nearest point of it.
class Transfer {
 public:
  /// `cells` gives each the value of the cell that holds its centroid. `nodes` interpolates between
  /// the corners of the cell that holds each node.
  enum class Of { cells, nodes };

  /// Collective.
  Transfer(const Mesh& from, const Mesh& to, Of fields = Of::cells);

  Tensor operator()(const Operand& field) const;

  /// From the cells or nodes of `to`, to the lowest cell of `from` that holds each or is nearest.
  const Selector& cell() const { return *cell_; }
  /// How far each lies outside `from`, or 0.
  const Tensor& distance() const { return distance_; }

 private:
  std::optional<Selector> cell_;
  std::optional<Corners> corners_;
  Tensor distance_;
};

}  // namespace easier
