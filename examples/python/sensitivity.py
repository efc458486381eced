"""Heats a plate that conducts better where it is hot, and plots where heating it counts most.

    easierrun --nproc_per_node=2 sensitivity.py plate.msh plate.png
"""
import sys

from matplotlib import pyplot

import easier

runtime = easier.Runtime()
mesh = easier.read_mesh(runtime, sys.argv[1])
space, dx = easier.Space(mesh, degree=1), easier.Quadrature(mesh, degree=2)
phi = easier.Basis(space, dx)
u, source = easier.Tensor(space, 0.0), easier.Tensor(space, 10.0)


def residual(u: easier.Tensor) -> easier.Tensor:
    """Of -div((1 + u^2) grad u) = source."""
    flux = (1 + phi.value(u)[:, None]**2) * phi.gradient(u)
    return phi.integrate_gradient(flux) - phi.integrate(phi.value(source))


def stored_heat(heating: easier.Tensor) -> easier.Tensor:
    source[...] = heating
    result = newton.solve(u)
    assert result.converged, result
    return dx.integrate(phi.value(u))


newton = easier.Newton(runtime, residual, u, fixed=space.on_boundary(), multigrid=True)
heat, gradient = easier.value_and_grad(stored_heat, source)
points, corners = space.position.collect(), space.unknowns(easier.element_index(space))
triangles, per_area = corners.collect()[:, :3], (gradient / phi.integrate(1)).collect()
title = f"Gain in the stored heat of {heat.item():.4f}, per unit of heating"
if runtime.rank == 0:
    pyplot.colorbar(pyplot.tricontourf(*points.T, triangles, per_area))
    pyplot.gca().set(title=title, aspect="equal")
    pyplot.savefig(sys.argv[2])
