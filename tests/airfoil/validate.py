#!/usr/bin/python3
"""Prints the tables of docs/airfoil.md, and draws its picture."""
import argparse
import os
import pathlib
import sys
import tempfile

import numpy
from matplotlib.figure import Figure

sys.path.append(str(pathlib.Path(__file__).parents[1]))
import airfoil_cases as cases  # noqa: E402
from support import plane_meshes  # noqa: E402


def print_tables(run, folder):
    print("| Sod's tube | coarse | | | fine | order |\n|---|---|---|---|---|---|")
    for shape, quads in ("triangles", False), ("squares", True):
        row = [cases.sod(run, folder, 100 << level, quads) for level in range(4)]
        plane_meshes.print_refinement(shape, row)

    print("\n| cells | iterations | cl | over the theory's | cd |\n|---|---|---|---|---|")
    for shape, quads in ("triangles", False), ("quadrilaterals", True):
        for around in 64, 128, 256:
            case = cases.subsonic(run, folder, around, quads)
            print(f"| {case['cells']} {shape} | {case['iterations']:.0f} | {case['cl']:.4f} |",
                  f"{case['cl'] / case['exact_cl']:.3f} | {case['cd']:.5f} |", flush=True)


def print_sensitivities(run, folder, naca, mach):
    def timed(*flags, ranks=1):
        start = os.times().children_user
        result = run("airfoil", naca, f"--mach={mach}", "--alpha=1.25", "--chord=1", "--output",
                     folder, *flags, ranks=ranks)
        return result, os.times().children_user - start

    def bits(result):
        fields = plane_meshes.read_frames(folder / "sensitivities.xdmf")[0]
        return result.stdout.splitlines()[:2], [values.tobytes() for values in fields.values()]

    print(f"\nMach {mach}:", timed("--taylor-test")[0].stdout)
    (_, flow_time), (result, whole_time) = timed(), timed("--sensitivities")
    print(f"The flow takes {flow_time:.1f} s, and the sensitivities {whole_time - flow_time:.1f}.")
    assert bits(result) == bits(timed("--sensitivities", ranks=3)[0])
    print("They have the same bits on 1 and 3 ranks.")

    print("\n| by | step | dcl | dcd |\n|---|---|---|---|")
    mesh = cases.read_su2(naca)
    for by, direction, steps in (("alpha", 1, (2e-5, 0.1)), ("mach", 1, (5e-7, 0.005)),
                                 ("position", cases.bump(mesh), (1e-7, 5e-4))):
        rows = {"adjoint": cases.predicted(result, folder, {by: direction})}
        for step in steps:
            change = {by: step * direction}
            rows[step] = cases.central_difference(run, folder, mesh, 1.25, mach, change) / step
        for step, (cl, cd) in rows.items():
            print(f"| {by} | {step} | {cl:.5g} | {cd:.5g} |", flush=True)


def draw(mesh, folder, picture):
    mach = plane_meshes.read_frames(folder / "airfoil.xdmf")[0]["mach"]
    x, y, cp = numpy.loadtxt(folder / "surface.csv", delimiter=",", skiprows=1).T

    figure = Figure(figsize=(10, 3.8), layout="constrained")
    field, surface = figure.subplots(1, 2, width_ratios=(4, 3))
    shades = field.tripcolor(*mesh.points.T, mesh.cells, facecolors=mach, cmap="RdYlBu_r", vmin=0.5,
                             vmax=1.4)
    figure.colorbar(shades, label="Mach number")
    field.set(aspect=1, xlim=(-0.4, 1.4), ylim=(-0.6, 0.9))
    for name, side in ("upper", y > 0), ("lower", y < 0):
        order = x[side].argsort()
        surface.plot(x[side][order], cp[side][order], ".-", markersize=4, label=name)
    surface.set(xlabel="x", ylabel="cp", ylim=(1.3, -1.4))
    surface.legend()
    figure.savefig(picture, dpi=90)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bin", default="build/bin", help="the folder with airfoil and easierrun")
    parser.add_argument("--naca", type=pathlib.Path, help="SU2's mesh_NACA0012_inv.su2")
    parser.add_argument("--picture", help="a PNG file for the flow on that mesh")
    arguments = parser.parse_args()
    run = plane_meshes.launcher(arguments.bin)
    with tempfile.TemporaryDirectory() as name:
        folder = pathlib.Path(name)
        print_tables(run, folder)
        if arguments.naca:
            flow = run("airfoil", arguments.naca, "--mach=0.8", "--alpha=1.25", "--output", folder)
            print("\nNACA 0012:", flow.stdout, end="")
            if arguments.picture:
                draw(cases.read_su2(arguments.naca), folder, arguments.picture)
            for mach in 0.8, 0.5:
                print_sensitivities(run, folder, arguments.naca, mach)


if __name__ == "__main__":
    main()
