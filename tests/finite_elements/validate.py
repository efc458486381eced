#!/usr/bin/python3
"""The figures of docs/finite-elements.md. Usage: validate.py BIN_DIR [grids] [gmsh] [bent] [ranks]

The parts `gmsh` and `bent` need Gmsh.
"""
import pathlib
import subprocess
import sys
import tempfile

import element_cases as cases

# Cells along an axis of the coarser mesh, for degrees 1 to 4.
SIZES = {"triangle": [8] * 4, "quadrilateral": [8] * 4, "mixed": [8] * 4,
         "tetrahedron": [8, 4, 4, 3], "hexahedron": [6, 4, 3, 3]}
# The dimension, Gmsh's script, and for each of two meshes its size of cells and its refinements.
DISC = "Disk(1) = {0, 0, 0, 1}; Physical Surface(1) = 1;"
ROUND = {
    "disc of triangles": (2, DISC, [(0.4, 2), (0.4, 3)]),
    "disc of quadrilaterals": (2, DISC + "Recombine Surface{1};", [(0.4, 2), (0.4, 3)]),
    "ball of tetrahedra": (3, "Sphere(1) = {0, 0, 0, 1}; Physical Volume(1) = 1;",
                           [(0.3, 0), (0.15, 0)])}
CUBE = ("Box(1) = {0, 0, 0, 1, 1, 1}; Physical Volume(1) = 1; Transfinite Curve{:} = %d; "
        "Transfinite Surface{:}; %s Transfinite Volume{1};")


class Checks:
    def __init__(self, bin_dir, folder):
        self.bin_dir, self.folder = bin_dir, folder

    def solve(self, degree, *arguments, ranks=1):
        return subprocess.check_output(
            [self.bin_dir / "easierrun", f"--nproc_per_node={ranks}", self.bin_dir / "convergence",
             f"--degree={degree}", *arguments], text=True, stderr=subprocess.STDOUT)

    def converges(self, name, degree, *arguments, loss=0):
        output = self.solve(degree, *arguments)
        order = cases.order(output)
        print(f"{name:24} p={degree} error={cases.errors(output)[-1]:.1e} order={order:.2f}",
              flush=True)
        return order > degree + 0.8 - loss

    def grid(self, shape, n):
        return cases.shuffled_grid(self.folder / f"{shape}{n}.msh", shape, n)

    def grids(self):
        for shape, sizes in SIZES.items():
            for degree, n in enumerate(sizes, 1):
                yield self.converges(shape, degree, self.grid(shape, n), self.grid(shape, 2 * n))
        discs = (cases.disc(self.folder / f"{n}.msh", n) for n in (16, 32))
        yield self.converges("curved disc", 2, "--disc", *discs)

    def from_gmsh(self, dim, solid, size, refinements, order, label=0):
        script = self.folder / f"{size}-{refinements}-{label}.geo"
        script.write_text(
            f'SetFactory("OpenCASCADE"); {solid} Mesh.MeshSizeMin = {size}; '
            f'Mesh.MeshSizeMax = {size}; Mesh {dim}; {"RefineMesh;" * refinements} '
            f'SetOrder {order}; Save "{script.stem}.msh";\n')
        subprocess.run(["gmsh", "-v", "1", "-format", "msh2", script, "-"], check=True)
        return script.with_suffix(".msh")

    def gmsh(self):
        for name, (dim, solid, levels) in ROUND.items():
            for degree in 2, 3, 4:
                meshes = [self.from_gmsh(dim, solid, *level, degree) for level in levels]
                # Where Gmsh puts the inner nodes of curved simplices costs up to an order.
                loss = 1 if degree > 2 and "quadrilaterals" not in name else 0
                yield self.converges(name, degree, "--disc", *meshes, loss=loss)

    def bent(self):
        """Gmsh's cubes, with all their nodes moved by a smooth map."""
        for name, how in ("bent tetrahedra", ""), ("bent hexahedra", "Recombine Surface{:};"):
            for degree in 2, 3, 4:
                meshes = [self.from_gmsh(3, CUBE % (n + 1, how), 1, 0, degree, n) for n in (3, 6)]
                for mesh in meshes:
                    cases.bend_nodes(mesh)
                yield self.converges(name, degree, *meshes)

    def ranks(self):
        meshes = [self.grid(shape, 2) for shape in SIZES] + [cases.disc(self.folder / "o.msh", 3)]
        for degree in 1, 2, 3, 4:
            found = {tuple(cases.errors(self.solve(degree, *meshes, ranks=n))) for n in (1, 3, 7)}
            print(f"p={degree}: {len(found)} result on 1, 3 and 7 ranks", flush=True)
            yield len(found) == 1 and len(found.pop()) == len(meshes)


def main(bin_dir, *parts):
    with tempfile.TemporaryDirectory() as folder:
        checks = Checks(pathlib.Path(bin_dir), pathlib.Path(folder))
        parts = parts or ("grids", "gmsh", "bent", "ranks")
        passed = [ok for part in parts for ok in getattr(checks, part)()]
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
