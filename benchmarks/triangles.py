"""The geometry that the baselines of flood and airfoil share, for common/triangles.hpp."""
import pathlib
from collections.abc import Iterator

import h5py
import numpy

import by_hand
import harness
from tub import meshes

SOURCES = (__file__, meshes.__file__, by_hand.__file__)


class Triangles:
    """The Delaunay mesh of the unit square. Arrays have a row per cell, and then one per side."""

    def __init__(self, bench: harness.Bench, n: int) -> None:
        self.points, self.corners = meshes.kept_triangles(bench, n)
        p = self.points[self.corners]
        self.side = numpy.roll(p, -1, axis=1) - p
        self.length = numpy.hypot(self.side[..., 0], self.side[..., 1])
        self.area = meshes.cross(self.side[:, 0], self.side[:, 1]) / 2
        self.centroid = p.mean(axis=1)
        self.to_side = p + self.side / 2 - self.centroid[:, None]
        self.normal = self.side[..., ::-1] * [1, -1] / self.length[..., None]

        first, second, walls = meshes.pair_sides(self.corners)
        self.faces, self.rim = numpy.column_stack([first, second]), numpy.column_stack([walls] * 2)
        across = numpy.arange(self.corners.size)
        across[first], across[second] = second, first
        self.neighbours = across.reshape(-1, 3) // 3

    def gradient_weights(self) -> numpy.ndarray:
        """Least squares as in finite_volumes/reconstruction.cpp, solved for each jump."""
        d = self.centroid[self.neighbours] - self.centroid[:, None]
        d.reshape(-1, 2)[self.rim[:, 0]] = self.normal.reshape(-1, 2)[self.rim[:, 0]]
        dx, dy = d[..., 0], d[..., 1]
        wx, wy = dx / (dx * dx + dy * dy), dy / (dx * dx + dy * dy)
        xx, xy, yy = (m.sum(axis=1, keepdims=True) for m in (wx * dx, wx * dy, wy * dy))
        xx, yy = xx + 1e-6, yy + 1e-6
        return numpy.dstack([yy * wx - xy * wy, xx * wy - xy * wx]) / (xx * yy - xy * xy)[..., None]

    def write(self, folder: pathlib.Path, **fields: numpy.ndarray) -> Iterator[by_hand.Part]:
        """Writes our mesh and its fields, and the mesh of each part, which it then yields."""
        with h5py.File(folder / "mesh.hdf5", "w") as file:
            file.update(points=self.points, cells=self.corners, **fields)
        weights = self.gradient_weights()
        for part in by_hand.split(folder, self.centroid[:, 0], self.faces // 3):
            part.write("stencils", part.local[self.neighbours[part.own]],
                       weights[part.own].reshape(-1, 6), self.to_side[part.own].reshape(-1, 6))
            inner, cut = part.select(self.faces // 3)
            self.write_faces(part, "faces", self.faces[inner])
            self.write_faces(part, "cut_faces", self.faces[cut])
            self.write_faces(part, "rim", self.rim[part.select(self.rim // 3)[0]])
            yield part

    def write_faces(self, part: by_hand.Part, name: str, sides: numpy.ndarray) -> None:
        numbers = 4 * part.local[sides // 3] + sides % 3
        left = numpy.where(numbers[:, 0] < numbers[:, 1], sides[:, 0], sides[:, 1])
        part.write(name, numpy.sort(numbers), self.normal.reshape(-1, 2)[left],
                   self.length.ravel()[left])
