"""Flows with known solutions, run through airfoil's own files and flags."""
import dataclasses

import numpy

from support import plane_meshes


def conformal_mesh(around, quads=True, first_layer=1.0):
    """An O-grid around a Karman-Trefftz airfoil, 13% thick, out to 50 chords.

    Returns the mesh and the slope of cl with the sine of the angle of attack, at Mach 0.
    `first_layer` is the height of the cells on the wall over their length.
    """
    centre, radius, power = -0.07, 1.07, 1.92
    step = 2 * numpy.pi / around
    heights = [0, first_layer * step]
    while heights[-1] < numpy.log(180):
        widest = step * (1 + heights[-1])
        heights.append(heights[-1] + min(1.3 * (heights[-1] - heights[-2]), widest))
    circle = centre + radius * numpy.exp(numpy.add.outer(heights, 1j * step * numpy.arange(around)))
    ratio = ((circle - 1) / (circle + 1)) ** power
    z = power * (1 + ratio) / (1 - ratio)
    index = numpy.arange(z.size).reshape(z.shape)
    index = numpy.column_stack([index, index[:, 0]])
    cells = plane_meshes.quadrilaterals(index)
    if not quads:
        cells = numpy.concatenate([cells[:, :3], cells[:, [0, 2, 3]]])
    mesh = plane_meshes.Mesh(numpy.column_stack([z.real.ravel(), z.imag.ravel()]), cells,
                             {"airfoil": index[0], "farfield": index[-1]})
    return mesh, 8 * numpy.pi * radius / numpy.ptp(z[0].real)


def subsonic(run, folder, around, quads=True):
    """At Mach 0.2 the lift is the conformal map's, by Prandtl and Glauert's rule, with no drag."""
    mesh, slope = conformal_mesh(around, quads)
    result = run("airfoil", mesh.write_su2(folder / "wing.su2"), "--mach=0.2", "--alpha=2")
    lift = slope * numpy.sin(numpy.radians(2)) / numpy.sqrt(1 - 0.2 ** 2)
    return plane_meshes.summary(result) | {"exact_cl": lift, "cells": len(mesh.cells)}


def sod_solution(x, t):
    """Density, velocity and pressure."""
    speed, c = (x - 0.5) / t, numpy.sqrt(1.4)
    pressure, velocity = 0.30313, 0.92745
    u = numpy.clip((c + speed) / 1.2, 0, velocity)
    ratio = 1 - 0.2 * u / c
    regions = [speed < velocity, speed < 1.75216]
    return (numpy.select(regions, [ratio ** 5, 0.26557], 0.125), numpy.select(regions, [u, u], 0),
            numpy.select(regions, [ratio ** 7, pressure], 0.1))


def sod(run, folder, n, quads=False):
    """Sod's tube at t = 0.2. Returns the L1 `error` of the density, and the final state."""
    mesh = plane_meshes.rectangle(n, 4, 1, 4 / n, quads)
    x = mesh.mean(mesh.points)[:, 0]
    start = plane_meshes.write_fields(
        folder / "start.h5", density=numpy.where(x < 0.5, 1, 0.125),
        velocity=numpy.zeros((len(x), 2)), pressure=numpy.where(x < 0.5, 1, 0.1))
    run("airfoil", mesh.write_su2(folder / "tube.su2"), "--initial", start, "--duration=0.2",
        "--output", folder, "--airfoil", *mesh.boundaries)
    last = plane_meshes.read_frames(folder / "airfoil.xdmf")[0.2]
    error = numpy.average(abs(last["density"] - sod_solution(x, 0.2)[0]), weights=mesh.area)
    return last | {"x": x, "area": mesh.area, "cells": len(x), "error": error}


def read_su2(path):
    """A mesh of triangles whose boundaries are closed loops, each listed in order."""
    rows = [line.split() for line in path.read_text().splitlines()]
    headings = ["NELEM="], ["NPOIN="], ["MARKER_ELEMS="]
    parts = [(rows[i - 1][-1], numpy.array(rows[i + 1:][:int(row[1])], float))
             for i, row in enumerate(rows) if row[:1] in headings]
    loops = {name: numpy.append(part[:, 1], part[-1, 2]).astype(int) for name, part in parts[2:]}
    return plane_meshes.Mesh(parts[1][1][:, :2], parts[0][1][:, 1:4].astype(int), loops)


def forces(run, folder, mesh, alpha, mach):
    """cl and cd of a whole run for a chord of 1, from surface.csv, which has more digits."""
    run("airfoil", mesh.write_su2(folder / "moved.su2"), f"--alpha={alpha}", f"--mach={mach}",
        "--tolerance=1e-11", "--output", folder)
    x, y, cp = numpy.loadtxt(folder / "surface.csv", delimiter=",", skiprows=1).T
    wall = mesh.points[mesh.boundaries["airfoil"]] @ [1, 1j]
    middles, sides = (wall[1:] + wall[:-1]) / 2, numpy.diff(wall)
    inward = 1j * sides * numpy.sign((middles.conj() * sides).imag.sum())
    face = abs(numpy.subtract.outer(x + 1j * y, middles)).argmin(axis=1)
    force = cp @ inward[face] / numpy.exp(1j * numpy.radians(alpha))
    return numpy.array([force.imag, force.real])


def bump(mesh):
    """A move of the upper surface's nodes alone, up and to the rear, by 1 at most."""
    wall = mesh.boundaries["airfoil"]
    x, y = mesh.points[wall].T
    move = numpy.zeros_like(mesh.points)
    move[wall] = numpy.outer((y > 0) * numpy.sin(numpy.pi * (x - x.min()) / numpy.ptp(x)) ** 4,
                             [0.6, 0.8])
    return move


def central_difference(run, folder, mesh, alpha, mach, change):
    """Half of what cl and cd differ by between two whole runs, with and against a change."""
    def at(sign):
        moved = dataclasses.replace(mesh, points=mesh.points + sign * change.get("position", 0))
        return forces(run, folder, moved, alpha + sign * change.get("alpha", 0),
                      mach + sign * change.get("mach", 0))
    return (at(1) - at(-1)) / 2


def predicted(result, folder, change):
    """The same from a run's sensitivities."""
    line = dict(word.split("=") for word in result.stdout.splitlines()[1].split())
    total = sum(change.get(by, 0) * numpy.array([line[f"dcl_d{by}"], line[f"dcd_d{by}"]], float)
                for by in ("alpha", "mach"))
    if "position" in change:
        table = numpy.loadtxt(folder / "sensitivities.csv", delimiter=",", skiprows=1)
        move = change["position"][table[:, 0].astype(int)]
        total += numpy.einsum("nfd,nd->f", table[:, 3:].reshape(-1, 2, 2), move)
    return total
