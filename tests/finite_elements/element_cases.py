"""Gmsh files for the example `convergence`, and the order of its errors on them."""
import itertools
import math
import re

import numpy

SQUARE = [(0, 0), (1, 0), (1, 1), (0, 1)]
CUBE = [(*corner, z) for z in (0, 1) for corner in SQUARE]
GMSH_TYPES = {"triangle": 2, "quadrilateral": 3, "tetrahedron": 4, "hexahedron": 5}


def write_msh(path, points, cells):
    """Cells are pairs of Gmsh's type and their nodes."""
    nodes = (" ".join(map(repr, [i + 1, *map(float, point), 0.0][:4]))
             for i, point in enumerate(points))
    elements = (" ".join(map(str, [i + 1, kind, 2, 1, 1, *(node + 1 for node in cell)]))
                for i, (kind, cell) in enumerate(cells))
    path.write_text("\n".join([
        "$MeshFormat\n2.2 0 8\n$EndMeshFormat\n$Nodes", str(len(points)), *nodes,
        "$EndNodes\n$Elements", str(len(cells)), *elements, "$EndElements\n"]))
    return path


def pieces(shape, random):
    """The cells of the unit square or cube, each from a random corner and in a random direction."""
    dim = 2 if shape in ("triangle", "quadrilateral") else 3
    if shape in ("quadrilateral", "hexahedron"):
        corners = numpy.array(SQUARE if dim == 2 else CUBE)
        return [corners[:, random.permutation(dim)] ^ random.integers(2, size=dim)]
    paths = (numpy.cumsum([[0] * dim, *steps], axis=0)
             for steps in itertools.permutations(numpy.eye(dim, dtype=int)))
    return [random.permutation(path) for path in paths]


def bent(x):
    return x + 0.1 * x * numpy.sin(2 * numpy.roll(x, 1, axis=1))


def bend_nodes(path):
    """Of a file in format 2."""
    lines = path.read_text().splitlines()
    rows = slice(lines.index("$Nodes") + 2, lines.index("$EndNodes"))
    table = numpy.loadtxt(lines[rows])
    lines[rows] = [f"{tag:.0f} {x:.17g} {y:.17g} {z:.17g}"
                   for tag, (x, y, z) in zip(table[:, 0], bent(table[:, 1:]))]
    path.write_text("\n".join(lines) + "\n")


def shuffled_grid(path, shape, n):
    """A bent grid of n cells along each axis, with nodes and cells in random order."""
    random = numpy.random.default_rng(n)
    dim = 3 if shape.endswith("hedron") else 2
    numbers = random.permutation((n + 1) ** dim).reshape([n + 1] * dim)
    x = numpy.empty((numbers.size, dim))
    x[numbers.ravel()] = numpy.array(list(numpy.ndindex(numbers.shape))) / n
    cells = []
    for box in numpy.ndindex(*[n] * dim):
        own = ("triangle", "quadrilateral")[sum(box) % 2] if shape == "mixed" else shape
        cells += [(GMSH_TYPES[own], numbers[tuple((corners + box).T)])
                  for corners in pieces(own, random)]
    return write_msh(path, bent(x), [cells[i] for i in random.permutation(len(cells))])


def disc(path, n, is_curved=True):
    """A hexagon of six-node triangles, n along each side, whose outer nodes lie on a circle."""
    random = numpy.random.default_rng(n)
    numbers, points, cells = {}, [], []

    def place(sector, i, j):
        angle = (sector + j / max(i + j, 1)) * math.pi / 3
        return (i + j) / n * numpy.array([math.cos(angle), math.sin(angle)])

    def node(point):
        key = tuple(numpy.round(point, 9) + 0.0)
        if key not in numbers:
            numbers[key] = len(points)
            points.append(point)
        return numbers[key]

    for sector, i, j, up in itertools.product(range(6), range(n), range(n), (0, 1)):
        if i + j + up >= n:
            continue
        ring = random.permutation([(i + up, j + up), (i + 1, j), (i, j + 1)])
        corners = [place(sector, *corner) for corner in ring]
        middles = [(a + b) / 2 for a, b in zip(corners, corners[1:] + corners[:1])]
        for k in range(3):
            if is_curved and sum(ring[k]) == sum(ring[(k + 1) % 3]) == n:
                middles[k] /= numpy.linalg.norm(middles[k])
        cells.append((9, [node(point) for point in corners + middles]))
    return write_msh(path, points, cells)


def errors(output):
    return [float(error) for error in re.findall(r"error=(\S+)", output)]


def order(output):
    """From the last two meshes, of which the second has cells half as wide."""
    coarse, fine = errors(output)[-2:]
    return math.log2(coarse / fine)
