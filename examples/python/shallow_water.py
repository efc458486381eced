"""Waves on a mesh from EASIER's two files, with the bits of the C++ shallow_water.

    easierrun --nproc_per_node=3 shallow_water.py triangular_20.hdf5 SW_20.hdf5 --output res

docs/tutorial.md has the equations and the files' datasets.
"""
import argparse
import math
import pathlib
import time

import numpy

import easier
from easier import Tensor

STEPS_PER_FRAME = 10


class ShallowWater:
    """Each cell holds q = (h, U, V): its depth, and its momentum along x and y."""

    def __init__(self, runtime: easier.Runtime, mesh: pathlib.Path, fields: pathlib.Path,
                 dt: float):
        # 1. The mesh. A side between two cells is a face twice, once in each direction.
        faces = easier.Set(runtime, "faces", easier.hdf5_shape(runtime, mesh, "src")[0])
        walls = easier.Set(runtime, "walls", easier.hdf5_shape(runtime, mesh, "bcells")[0])
        self.cells = easier.Set(runtime, "cells", easier.hdf5_shape(runtime, fields, "area")[0])
        self.behind = easier.Selector(faces, self.cells, easier.hdf5(mesh, "src"))
        self.ahead = easier.Selector(faces, self.cells, easier.hdf5(mesh, "dst"))
        self.inside = easier.Selector(walls, self.cells, easier.hdf5(mesh, "bcells"))
        self.into_cell = easier.Reducer(self.ahead)
        self.wall_into_cell = easier.Reducer(self.inside)

        def read(place: easier.Set, *names: str) -> list[Tensor]:
            return [Tensor(place, easier.hdf5(fields, name), dtype=float) for name in names]

        self.alpha, self.sx, self.sy = read(faces, "alpha", "sx", "sy")
        self.bsx, self.bsy = read(walls, "bsx", "bsy")
        self.area, depth = read(self.cells, "area", "h")
        self.q = easier.stack([depth, 0, 0])
        self.dt = dt

    # 2. What crosses each face in unit time: gather q from both sides, and interpolate.
    def face_flux(self, q: Tensor) -> Tensor:
        h, u, v = (1 - self.alpha) * self.behind(q) + self.alpha * self.ahead(q)
        mass = u * self.sx + v * self.sy
        speed = mass / h
        pressure = h * h / 2
        return easier.stack([mass, u * speed + pressure * self.sx, v * speed + pressure * self.sy])

    # 3. No water crosses a wall, which only pushes back.
    def wall_flux(self, q: Tensor) -> Tensor:
        h = self.inside(q[0])
        pressure = h * h / 2
        return easier.stack([0, pressure * self.bsx, pressure * self.bsy])

    # 4. dq/dt: all that flows into a cell, per unit of its area.
    def rate(self, q: Tensor) -> Tensor:
        inflow = self.into_cell(self.face_flux(q)) + self.wall_into_cell(self.wall_flux(q))
        return inflow * (1 / self.area)

    # 5. One step of the classical Runge-Kutta method, as one program.
    @easier.compile
    def step(self) -> None:
        q, dt = self.q, self.dt
        k1 = self.rate(q)
        k2 = self.rate(q + dt / 2 * k1)
        k3 = self.rate(q + dt / 2 * k2)
        k4 = self.rate(q + dt * k3)
        q += dt / 6 * (k1 + 2 * k2 + 2 * k3 + k4)

    def mass(self) -> float:
        return float(easier.sum(self.q[0] * self.area))

    def check(self, steps: int) -> None:
        if not easier.all(easier.isfinite(self.q).all(axis=0)):
            raise easier.Error(f"the state is not finite after {steps} steps; try a smaller --dt")


class Frames:
    """data000.npz and on, each with the centroids x and y and the depth z, for swe_plot.py."""

    def __init__(self, runtime: easier.Runtime, folder: pathlib.Path, cells: easier.Set,
                 fields: pathlib.Path):
        folder.mkdir(parents=True, exist_ok=True)
        self.folder, self.lock = folder, easier.OutputLock(runtime, folder)
        self.x, self.y = (Tensor(cells, easier.hdf5(fields, name), dtype=float).collect_on(0)
                          for name in "xy")

    def write(self, number: int, depth: Tensor) -> None:
        z = depth.collect_on(0)
        if self.x is None or self.y is None or z is None:
            return
        draft = self.folder / "new-frame.partial"
        with draft.open("wb") as file:
            numpy.savez(file, x=self.x, y=self.y, z=z)
        draft.replace(self.folder / f"data{number:03}.npz")


def parse_flags() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description="Simulates shallow water on a mesh from files.")
    add = parser.add_argument
    add("mesh", type=pathlib.Path, help="HDF5 file with src, dst and bcells")
    add("fields", type=pathlib.Path, help="HDF5 file with area, h, x, y, alpha, sx, sy, bsx, bsy")
    add("--dt", type=float, default=0.005, help="time step")
    add("--steps", type=int, default=1000, help="number of time steps")
    add("--output", type=pathlib.Path, help="folder for the frames data000.npz, data001.npz, ...")
    add("--save", type=pathlib.Path, help="HDF5 file for the final h, uh and vh")
    add("--backend", help="cpu, cuda, hip, auto or none")
    flags = parser.parse_args()
    if not 0 < flags.dt < math.inf or flags.steps < 0:
        parser.error("--dt must be above 0, and --steps 0 or more")
    return flags


def main() -> None:
    flags = parse_flags()
    runtime = easier.Runtime(backend=flags.backend)
    if flags.save:
        easier.check_can_save(runtime, flags.save)
    water = ShallowWater(runtime, flags.mesh, flags.fields, flags.dt)
    frames = flags.output and Frames(runtime, flags.output, water.cells, flags.fields)
    first_mass, step, seconds = water.mass(), water.step, 0.0

    interval = STEPS_PER_FRAME if frames else max(flags.steps, 1)
    for done in range(0, flags.steps + 1, interval):
        water.check(done)
        if frames:
            frames.write(done // interval, water.q[0])
        start = time.perf_counter()
        for _ in range(min(interval, flags.steps - done)):
            step()
        runtime.wait()
        seconds += time.perf_counter() - start

    water.check(flags.steps)
    if flags.save:
        easier.save(flags.save, dict(zip(("h", "uh", "vh"), water.q)))
    drift = abs(water.mass() / first_mass - 1)
    if runtime.rank == 0:
        print(f"cells={water.cells.size} ranks={runtime.rank_count} steps={flags.steps} "
              f"ms_per_step={1e3 * seconds / max(flags.steps, 1):.4f} mass_drift={drift:.2e}")


if __name__ == "__main__":
    main()
