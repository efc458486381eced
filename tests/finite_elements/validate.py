#!/usr/bin/python3
"""The whole table of docs/finite-elements.md. Usage: validate.py BIN_DIR [SHAPE...]"""
import pathlib
import subprocess
import sys
import tempfile

import element_cases as cases

# Cells along an axis of the coarser mesh, for degrees 1 to 4.
SIZES = {"triangle": [8] * 4, "quadrilateral": [8] * 4, "mixed": [8] * 4,
         "tetrahedron": [8, 4, 4, 3], "hexahedron": [6, 4, 3, 3]}


def main(bin_dir, *shapes):
    def run(degree, meshes, ranks=1):
        return subprocess.check_output(
            [f"{bin_dir}/easierrun", f"--nproc_per_node={ranks}", f"{bin_dir}/convergence",
             "--log-level=warning", f"--degree={degree}", *meshes], text=True)

    def check(name, degree, meshes):
        output = run(degree, meshes)
        order = cases.order(output)
        print(f"{name:14} p={degree} error={cases.errors(output)[-1]:.2e} order={order:.2f}",
              flush=True)
        return order > degree + 0.85

    with tempfile.TemporaryDirectory() as name:
        folder = pathlib.Path(name)
        passed = []
        for shape in shapes or SIZES:
            for degree, n in enumerate(SIZES[shape], 1):
                meshes = [cases.shuffled_grid(folder / f"{m}.msh", shape, m) for m in (n, 2 * n)]
                passed.append(check(shape, degree, meshes))
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
