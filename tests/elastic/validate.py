#!/usr/bin/python3
"""Prints the table of docs/elastic.md. Its argument is the folder of the programs."""
import pathlib
import sys

sys.path.insert(0, str(pathlib.Path(__file__).parents[1]))
import beam_cases as cases  # noqa: E402
from support import plane_meshes  # noqa: E402


def row(title, values):
    print(f"| {title} | " + " | ".join(f"{value:.5g}" for value in values) + " |", flush=True)


def main(run):
    row("beam theory and the elastica", [-1e-3 / 3, *cases.elastica(1), *cases.elastica(5)])
    for dimension, thickness, cells, degree in (
            (2, 0.05, 2, 2), (2, 0.05, 4, 3), (2, 0.02, 1, 3), (3, 0.05, 2, 2)):
        flags = (f"--dimension={dimension}", f"--thickness={thickness}", f"--cells={cells}",
                 f"--degree={degree}")
        force = -1e-3 * cases.rigidity(dimension, thickness)
        (small,) = cases.steps(run("elastic", *flags, f"--force={force}", "--steps=1"))
        large = cases.steps(run("elastic", *flags))[::4]
        row(f"`{' '.join(flags)}`",
            [small["tip"][1], *(x for step in large for x in (*step["tip"][:2], step["degrees"]))])


if __name__ == "__main__":
    main(plane_meshes.launcher(sys.argv[1]))
