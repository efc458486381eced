"""Flows with known solutions, run through flow's own files and flags."""
import h5py
import numpy

from support import plane_meshes

# Tables I and II of U. Ghia, K. N. Ghia and C. T. Shin, J. Comput. Phys. 48 (1982) 387, without the
# walls: a place on a centre line, and the velocity across the line at Re 100 and 1,000. The numbers
# are those on which several public transcriptions agree.
GHIA_U = [(0.0547, -0.03717, -0.18109), (0.0625, -0.04192, -0.20196), (0.0703, -0.04775, -0.22220),
          (0.1016, -0.06434, -0.29730), (0.1719, -0.10150, -0.38289), (0.2813, -0.15662, -0.27805),
          (0.4531, -0.21090, -0.10648), (0.5000, -0.20581, -0.06080), (0.6172, -0.13641, 0.05702),
          (0.7344, 0.00332, 0.18719), (0.8516, 0.23151, 0.33304), (0.9531, 0.68717, 0.46604),
          (0.9609, 0.73722, 0.51117), (0.9688, 0.78871, 0.57492), (0.9766, 0.84123, 0.65928)]
GHIA_V = [(0.0625, 0.09233, 0.27485), (0.0703, 0.10091, 0.29012), (0.0781, 0.10890, 0.30353),
          (0.0938, 0.12317, 0.32627), (0.1563, 0.16077, 0.37095), (0.2266, 0.17507, 0.33075),
          (0.2344, 0.17527, 0.32235), (0.5000, 0.05454, 0.02526), (0.8047, -0.24533, -0.31966),
          (0.8594, -0.22445, -0.42665), (0.9063, -0.16914, -0.51550), (0.9453, -0.10313, -0.39188),
          (0.9531, -0.08864, -0.33714), (0.9609, -0.07391, -0.27669), (0.9688, -0.05906, -0.21388)]


def last_frame(folder):
    frames = plane_meshes.read_frames(folder / "flow.xdmf")
    return frames[max(frames)]


def centres(folder):
    """Of the cells of a run's output, which must have one shape."""
    with h5py.File(folder / "flow.frames/mesh.h5") as file:
        return file["points"][()][file["cells"][()]].mean(axis=1)


def cavity(run, reynolds, *flags):
    """The `error` is the largest distance from Ghia's velocities, with the lid's speed as 1."""
    column = {100: 1, 1000: 2}[reynolds]
    probes = [f"--probe=u{i}=0.5,{row[0]}" for i, row in enumerate(GHIA_U)]
    probes += [f"--probe=v{i}={row[0]},0.5" for i, row in enumerate(GHIA_V)]
    line = plane_meshes.summary(run("flow", *flags, f"--viscosity={1 / reynolds}", *probes,
                                    "--moving-wall=top=1,0", "--steady=1e-5", "--duration=500"))
    return line | {"error": max(abs(line[f"{name}{i}_{name}"] - row[column])
                                for name, table in (("u", GHIA_U), ("v", GHIA_V))
                                for i, row in enumerate(table))}


def vortex(x, time, viscosity, drift):
    """Taylor and Green's, with a period of 2 pi, in a uniform stream."""
    x, y = (x[:, :2] - numpy.multiply(drift, time)).T
    swirl = numpy.column_stack([numpy.sin(x) * numpy.cos(y), -numpy.cos(x) * numpy.sin(y)])
    return drift + swirl * numpy.exp(-2 * viscosity * time)


def taylor_green(run, folder, n, quads, steps=None):
    """Drifts across a periodic square until t = 1, by default in n / 2 steps.

    Returns the root mean square `error` of the velocity, and that of the energy's `rate` of decay.
    """
    viscosity, drift = 0.1, numpy.array([1, 0.5])
    mesh = plane_meshes.rectangle(n, n, 2 * numpy.pi, 2 * numpy.pi, quads)
    for name, axis in ("left", 1), ("right", 1), ("bottom", 0), ("top", 0):
        mesh.points[mesh.boundaries[name], axis] = numpy.linspace(0, 2 * numpy.pi, n + 1)
    x = mesh.mean(mesh.points)
    start = plane_meshes.write_fields(folder / "start.h5", velocity=vortex(x, 0, viscosity, drift))
    run("flow", mesh.write_gmsh(folder / "square.msh"), "--link", "left=right", "bottom=top",
        f"--viscosity={viscosity}", "--initial", start, "--duration=1",
        f"--dt={1 / (steps or n // 2)}", "--output", folder)
    frames = plane_meshes.read_frames(folder / "flow.xdmf")
    first, last = (frames[time]["velocity"][:, :2] for time in sorted(frames))

    def mean_square(v):
        return numpy.average((v ** 2).sum(axis=1), weights=mesh.area)
    rate = numpy.log(mean_square(first - drift) / mean_square(last - drift))
    return {"cells": len(x), "velocity": last, "rate": abs(rate / (4 * viscosity) - 1),
            "error": mean_square(last - vortex(x, 1, viscosity, drift)) ** 0.5}
