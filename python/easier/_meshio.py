"""Meshes from meshio."""
import collections
import re
from collections.abc import Iterator, Sequence
from typing import Any

import numpy

from ._core import refuse
from ._core.meshes import Mesh, PeriodicLink
from ._core.remeshing import make_mesh
from ._core.runtimes import Runtime
from ._types import Array

_CORNERS = {"line": 2, "triangle": 3, "quad": 4, "tetra": 4, "pyramid": 5, "wedge": 6,
            "hexahedron": 8}


def _corners(block: Any) -> Array:
    shape = re.sub(r"\d+$", "", block.type)
    if shape not in _CORNERS:
        refuse(f'a mesh cannot have cells of meshio\'s type "{block.type}"')
    return numpy.asarray(block.data)[:, :_CORNERS[shape]]


def _groups(mesh: Any, number: int) -> Iterator[tuple[str, Array]]:
    """The names in one block, each with its cells there."""
    sets = {name: cells[number] for name, cells in mesh.cell_sets.items()
            if not name.startswith("gmsh:") and cells[number] is not None}
    if "gmsh:physical" in mesh.cell_data:
        names = {tuple(numpy.ravel(group)): name for name, group in mesh.field_data.items()}
        tags = mesh.cell_data["gmsh:physical"][number]
        for tag in numpy.unique(tags[tags != 0]):
            name = names.get((tag, mesh.cells[number].dim), str(tag))
            sets.setdefault(name, numpy.flatnonzero(tags == tag))
    return ((name, numpy.asarray(cells, int)) for name, cells in sets.items() if len(cells))


def from_meshio(runtime: Runtime, mesh: Any, *, links: Sequence[PeriodicLink] = ()) -> Mesh:
    """Collective. A copy of a meshio.Mesh that every rank holds whole. Its cell sets and Gmsh's
    physical groups name boundaries and regions. Cells of a higher order keep their corners."""
    dimension = max((block.dim for block in mesh.cells), default=0)
    if dimension < 2:
        refuse("the mesh has no cells of two or three dimensions")
    cells: list[Array] = []
    boundaries: dict[str, list[Array]] = collections.defaultdict(list)
    regions: dict[str, list[Array]] = collections.defaultdict(list)
    for number, block in enumerate(mesh.cells):
        if block.dim == dimension:
            for name, members in _groups(mesh, number):
                regions[name].append(sum(map(len, cells)) + members)
            cells.append(_corners(block))
        elif block.dim == dimension - 1:
            for name, members in _groups(mesh, number):
                boundaries[name].append(_corners(block)[members])
    if runtime.rank != 0:
        return make_mesh(runtime, dimension, [], [], links=links)
    return make_mesh(runtime, dimension, mesh.points, cells, boundaries=boundaries, links=links,
                     regions={name: numpy.concatenate(parts) for name, parts in regions.items()})
