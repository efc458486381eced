// Between a space's unknowns and the points of a quadrature.
#pragma once

#include <array>
#include <memory>

#include <easier/finite_elements/quadrature.hpp>
#include <easier/finite_elements/space.hpp>

namespace easier {

/// The k basis functions of each cell or face, at its q points. With `phi` on cells:
///
///     const es::Tensor g = phi.gradients();
///     es::element_terms(phi.unknowns(), es::einsum("q,qid,qjd->ij", {dx.weights(), g, g}));
///     phi.integrate_gradient(phi.gradient(u));  // That matrix times u, without the matrix.
///
/// Below, `...` is the shape of a field's value. compile() can record every call but the
/// constructor.
class Basis {
 public:
  /// Collective.
  Basis(const Space& space, const Quadrature& quadrature, Location where = Location::current());

  /// From the quadrature's set to the k unknowns of the cell. An interior face has those of its
  /// left cell and then those of its right one.
  const Selector& unknowns() const;
  const Reducer& into_unknowns() const;

  /// On interior faces, the calls below need one of these four. All have the same unknowns().
  Basis left(Location where = Location::current()) const;
  Basis right(Location where = Location::current()) const;
  /// Left less right.
  Basis jump(Location where = Location::current()) const;
  Basis mean(Location where = Location::current()) const;

  /// {q, k}, replicated where it is the same for all.
  Tensor values(Location where = Location::current()) const;
  /// {q, k, d}.
  Tensor gradients(Location where = Location::current()) const;

  /// A field at the points: {q, ...}.
  Tensor value(const Tensor& field, Location where = Location::current()) const;
  /// {q, ..., d}. Entry (i, j) of a vector's is the derivative of component i along axis j.
  Tensor gradient(const Tensor& field, Location where = Location::current()) const;

  /// For each unknown, the integral of its basis function times a value of shape {q, ...} or {}.
  Tensor integrate(const Operand& integrand) const;
  /// The same of its basis function's gradient, contracted with the last axis of {q, ..., d}.
  Tensor integrate_gradient(const Tensor& flux, Location where = Location::current()) const;

 private:
  struct State;
  Basis mixed(double of_left, double of_right, Location where) const;
  /// Throws if this is of interior faces, and none of their four kinds.
  const std::array<double, 2>& factors(Location where) const;

  std::shared_ptr<const State> state_;
  /// Of the left cell's functions, and of the right one's.
  std::array<double, 2> factors_{};
};

}  // namespace easier
