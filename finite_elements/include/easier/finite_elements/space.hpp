// The unknowns of piecewise polynomials on a mesh.
#pragma once

#include <memory>

#include <easier/mesh/mesh.hpp>

namespace easier {

namespace detail {
struct SpaceState;
}

enum class Continuity { continuous, discontinuous };

/// A Lagrange space: the Set of the points at whose values a field is known. A field is a tensor on
/// it, of any shape. A copy names the same space.
///
///     const es::Space space{mesh, 2};
///     es::Tensor displacement{space, es::zeros({3})};
class Space : public Set {
 public:
  static constexpr int max_degree = 10;

  /// Collective. Only a discontinuous space can have degree 0.
  Space(const Mesh& mesh, int degree, Continuity continuity = Continuity::continuous,
        Location where = Location::current());

  const Mesh& mesh() const;
  int degree() const;
  Continuity continuity() const;

  /// Of each unknown. The formula of these positions is the field that interpolates the formula.
  const Tensor& position() const;

  /// From the mesh's cells to their k unknowns. Among quadrilaterals a triangle repeats its last,
  /// with a basis function of 0.
  const Selector& unknowns() const;
  const Reducer& into_unknowns() const;

  /// Collective. Booleans: the unknowns on the boundary, or on faces that have any of the names.
  Tensor on_boundary(Location where = Location::current()) const;
  Tensor on_boundary(const Names& names, Location where = Location::current()) const;

 private:
  friend struct detail::SpaceState;
  explicit Space(std::shared_ptr<const detail::SpaceState> state);
  std::shared_ptr<const detail::SpaceState> state_;
};

/// The linear map that gives each unknown of `to` the value of a field of `from` at its position.
/// Where the field jumps, the lowest cell decides. Making it is collective, and compile() can
/// record a call.
class Interpolation {
 public:
  Interpolation(const Space& from, const Space& to, Location where = Location::current());

  Tensor operator()(const Tensor& field, Location where = Location::current()) const;

 private:
  struct State;
  std::shared_ptr<const State> state_;
};

}  // namespace easier
