#!/usr/bin/python3
"""Prints the tables of docs/flow.md, and fails if a figure is out of its bounds. It needs gmsh."""
import argparse
import pathlib
import subprocess
import sys
import tempfile

import h5py
import numpy
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure

sys.path.append(str(pathlib.Path(__file__).parents[1]))
import flow_cases as cases  # noqa: E402
from support import plane_meshes  # noqa: E402

EXAMPLE = pathlib.Path(__file__).parents[2] / "examples/flow"
misses = []


def judged(value, low, high, what):
    if not low <= value <= high:
        misses.append(f"{what} is {value:.5g}, not from {low:.5g} to {high:.5g}")
    return value


def report(case, what, value, low, high):
    judged(value, low, high, f"{case}: {what}")
    print(f"| {case} | {what} | {value:.5g} | {low:.5g} to {high:.5g} |", flush=True)


def mesh_of(script, folder, dimension):
    path = folder / "mesh.msh"
    subprocess.run(["gmsh", f"-{dimension}", script, "-v", "1", "-o", path], check=True)
    return path


def vortex(run, folder):
    for shape, quads in ("triangles", False), ("squares", True):
        runs = [cases.taylor_green(run, folder, n, quads) for n in (16, 32, 64, 128)]
        for title, key in ("velocity", "error"), ("rate of decay", "rate"):
            errors = [r | {"error": r[key]} for r in runs]
            plane_meshes.print_refinement(f"{title}, {shape}", errors)
            judged(numpy.log2(runs[-2][key] / runs[-1][key]), 1.9, 2.3, f"order, {title}, {shape}")


def cavity(run, folder):
    for reynolds, n in (100, 32), (1000, 80):
        line = cases.cavity(run, reynolds, f"--box={n},{n}")
        report(f"Cavity, Re {reynolds}, {n} x {n}", "furthest from Ghia", line["error"], 0, 0.02)


def steady_cylinder(run, folder):
    line = plane_meshes.summary(run("flow", mesh_of(EXAMPLE / "cylinder.geo", folder, 2),
                                    "--config", EXAMPLE / "cylinder.ini"))
    for what, value, known, share in [
            ("drag", line["cylinder_cx"], 5.5795, 0.01),
            ("lift", line["cylinder_cy"], 0.010619, 0.1),
            ("pressure difference", line["front_p"] - line["back_p"], 0.11752, 0.01)]:
        report("Cylinder 2D-1", what, value, known * (1 - share), known * (1 + share))


def shedding(run, folder):
    run("flow", mesh_of(EXAMPLE / "cylinder.geo", folder, 2), "--config", EXAMPLE / "shedding.ini",
        "--output", folder)
    rows = numpy.genfromtxt(folder / "history.csv", delimiter=",", names=True)
    time, lift = rows["time"], rows["cylinder_cy"]
    i = numpy.flatnonzero((lift[:-1] < 0) & (lift[1:] >= 0))[-4:]
    rises = time[i] - lift[i] * (time[i + 1] - time[i]) / (lift[i + 1] - lift[i])
    periods = numpy.diff(rises)
    judged(numpy.ptp(periods) / periods.mean(), 0, 0.003, "the spread of the last periods")
    report("Cylinder 2D-2", "Strouhal number", 0.1 / periods.mean(), 0.295, 0.305)
    for what, column in ("drag", "cylinder_cx"), ("lift", "cylinder_cy"):
        print(f"| Cylinder 2D-2 | largest {what} | {rows[column][i[-2]:].max():.5g} | |")


def sphere(run, folder):
    known = 24 / 100 * (1 + 0.15 * 100 ** 0.687)  # Schiller and Naumann's fit to measurements.
    mesh = mesh_of(pathlib.Path(__file__).with_name("sphere.geo"), folder, 3)
    line = plane_meshes.summary(run(
        "flow", mesh, "--viscosity=0.01", "--inflow=inlet=1,0,0", "--outflow=outlet",
        "--slip=sides", "--duration=100", "--steady=1e-3", "--cfl=50", "--force=sphere",
        "--reference-speed=1", f"--reference-area={numpy.pi / 4}"))
    report("Sphere, Re 100, tetrahedra", "drag", line["sphere_cx"], 0.95 * known, 1.05 * known)


def draw(folder, picture):
    """The vorticity of the last run."""
    with h5py.File(folder / "flow.frames/mesh.h5") as file:
        points, words = file["points"][:, :2], iter(file["cells"][()].ravel())
    # XDMF lists each cell as its type, which for these is one more than its corners, and its nodes.
    cells = [points[[next(words) for _ in range(kind - 1)]] for kind in words]
    figure = Figure(figsize=(10, 2), layout="constrained")
    axes = figure.subplots()
    axes.add_collection(PolyCollection(cells, array=cases.last_frame(folder)["vorticity"],
                                       cmap="RdBu_r", clim=(-30, 30), edgecolors="face"))
    axes.set(aspect=1, xlim=(0, 2.2), ylim=(0, 0.41), xticks=[], yticks=[])
    figure.savefig(picture, dpi=90)


def main():
    known = {f.__name__: f for f in (vortex, cavity, steady_cylinder, shedding, sphere)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bin", default="build/bin", help="the folder with flow and easierrun")
    parser.add_argument("--only", action="append", choices=known, help="may be repeated")
    parser.add_argument("--picture", help="a PNG file for the street of vortices")
    arguments = parser.parse_args()
    for name in arguments.only or known:
        with tempfile.TemporaryDirectory() as folder:
            known[name](plane_meshes.launcher(arguments.bin), pathlib.Path(folder))
            if name == "shedding" and arguments.picture:
                draw(pathlib.Path(folder), arguments.picture)
    sys.exit("\n".join(misses) or None)


if __name__ == "__main__":
    main()
