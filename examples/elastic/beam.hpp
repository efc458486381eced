// A compressible neo-Hookean body under a dead load. At rest, its displacement u makes the energy
//
//     integral of W(I + grad u) over the body  -  force . (mean of u over the loaded boundary)
//
// stationary. No stress and no stiffness matrix is written down: they are its derivatives.
// In 2-D the strain is plane, and forces are per unit of width.
#pragma once

#include <cstdint>

#include <easier/finite_elements.hpp>
#include <easier/numeric.hpp>

namespace elastic {

namespace es = easier;

/// Of a matrix at each quadrature point.
inline es::Tensor determinant(const es::Tensor& F) {
  const es::Tensor area = es::cross(F[{es::each, 0}], F[{es::each, 1}]);
  return F.shape()[1] == 2 ? area : es::dot_along(area, F[{es::each, 2}]);
}

struct Beam {
  Beam(es::Runtime& runtime, const es::Mesh& mesh, int degree, const es::Names& loaded,
       double young, double poisson)
      : space{mesh, degree},
        dx{mesh, 2 * degree},
        ds{mesh, mesh.boundary(loaded), 2 * degree},
        body{space, dx},
        tip{space, ds},
        axes{runtime, es::zeros({mesh.dimension(), mesh.dimension()})},
        young{mesh.cells(), young},
        poisson{poisson},
        force{runtime, es::zeros({mesh.dimension()})} {
    for (int i = 0; i < mesh.dimension(); ++i) axes[{i, i}] = 1;
  }

  // 1. The energy per volume, of a deformation gradient F at each quadrature point.
  es::Tensor W(const es::Tensor& F) const {
    const es::Tensor mu = young / (2 * (1 + poisson));
    const es::Tensor lambda = 2 * poisson / (1 - 2 * poisson) * mu;
    const es::Tensor I1 = es::einsum("qij,qij->q", {F, F}), log_J = es::log(determinant(F));
    return mu / 2 * (I1 - space.mesh().dimension()) - mu * log_J + lambda / 2 * log_J * log_J;
  }

  // 2. The energy of the whole, and the forces that are out of balance.
  es::Tensor energy(const es::Tensor& u) const {
    return dx.integrate(W(axes + body.gradient(u))) - es::dot_along(force, tip_displacement(u));
  }
  es::Tensor residual(const es::Tensor& u) const {
    return es::grad([&](const es::Tensor& v) { return energy(v); }, u);
  }

  // 3. What an engineer reads off.
  es::Tensor tip_displacement(const es::Tensor& u) const {
    return ds.integrate(tip.value(u)) / ds.integrate(1);
  }

  /// The mean angle by which the fibres that stood normal to the loaded boundary have turned.
  es::Tensor tip_rotation(const es::Tensor& u) const {
    const es::Tensor N = ds.normals();
    const es::Tensor n = es::einsum("qij,qj->qi", {axes + tip.gradient(u), N});
    const es::Tensor along = es::dot_along(n, N);
    const es::Tensor across = es::norm_along(n - es::einsum("q,qi->qi", {along, N}));
    return ds.integrate(es::atan2(across, along)) / ds.integrate(1);
  }

  /// Each cell's mean of Cauchy's stress, dW/dF F^T / J.
  es::Tensor stress(const es::Tensor& u) const {
    const es::Tensor F = axes + body.gradient(u);
    const es::Tensor P = es::vjp([&](const es::Tensor& G) { return W(G); }, F, 1).derivative;
    return dx.integrate_each(es::einsum("qik,qjk->qij", {P, F})) /
           dx.integrate_each(determinant(F));
  }

  es::Space space;
  es::Quadrature dx, ds;
  es::Basis body, tip;
  es::Tensor axes;   // The identity.
  es::Tensor young;  // On the cells.
  double poisson;
  es::Tensor force;
};

}  // namespace elastic
