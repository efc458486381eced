"""The tutorial's step and its adjoint in JAX. It takes turns as common/turns.hpp says."""
import os
import pathlib
import sys
import time

import h5py
import jax
import numpy
from jax import numpy as jnp

jax.config.update("jax_enable_x64", True)
Mesh = dict[str, jax.Array]


def rate_of_change(mesh: Mesh, q: tuple[jax.Array, ...]) -> tuple[jax.Array, ...]:
    def gather(x: jax.Array, name: str) -> jax.Array:
        return x.at[mesh[name]].get(mode="promise_in_bounds", indices_are_sorted=name != "src")

    def add_into(x: jax.Array, name: str, terms: jax.Array) -> jax.Array:
        return x.at[mesh[name]].add(terms, mode="promise_in_bounds", indices_are_sorted=True)

    alpha, sx, sy = mesh["alpha"], mesh["sx"], mesh["sy"]
    h, u, v = ((1 - alpha) * gather(x, "src") + alpha * gather(x, "dst") for x in q)
    mass = u * sx + v * sy
    speed, pressure, wall = mass / h, h * h / 2, gather(q[0], "bcells") ** 2 / 2
    inflow = [add_into(jnp.zeros_like(q[0]), "dst", flux)
              for flux in (mass, u * speed + pressure * sx, v * speed + pressure * sy)]
    inflow[1] = add_into(inflow[1], "bcells", wall * mesh["bsx"])
    inflow[2] = add_into(inflow[2], "bcells", wall * mesh["bsy"])
    return tuple(x / mesh["area"] for x in inflow)


def main(folder: pathlib.Path, dt: float, form: str) -> None:
    data: dict[str, numpy.ndarray] = {}
    for name in ("mesh.hdf5", "fields.hdf5"):
        with h5py.File(folder / name) as file:
            data |= {key: file[key][:] for key in file}
    # JAX gets its faces and walls sorted by cell, and indices of 32 bits.
    mesh = {"area": jnp.asarray(data["area"])}
    for columns in (("dst", "src", "alpha", "sx", "sy"), ("bcells", "bsx", "bsy")):
        order = numpy.argsort(data[columns[0]], kind="stable")
        for key in columns:
            values = data[key][order]
            mesh[key] = jnp.asarray(values, "int32" if values.dtype.kind == "i" else "float64")
    rate = jax.checkpoint(rate_of_change) if form == "recomputing" else rate_of_change

    def step(mesh: Mesh, q: tuple[jax.Array, ...]) -> tuple[jax.Array, ...]:
        k1 = rate(mesh, q)
        k2 = rate(mesh, jax.tree.map(lambda x, k: x + dt / 2 * k, q, k1))
        k3 = rate(mesh, jax.tree.map(lambda x, k: x + dt / 2 * k, q, k2))
        k4 = rate(mesh, jax.tree.map(lambda x, k: x + dt * k, q, k3))
        return jax.tree.map(lambda x, a, b, c, d: x + dt / 6 * (a + 2 * b + 2 * c + d),
                            q, k1, k2, k3, k4)

    def with_adjoint(mesh: Mesh, q: tuple, seed: tuple) -> tuple:
        after, pull_back = jax.vjp(lambda y: step(mesh, y), q)
        return after, pull_back(seed)[0]

    compiled = jax.jit(with_adjoint, donate_argnums=(1, 2))
    q, seed = (tuple(jnp.asarray(data["h"] * part) for part in (1, 0, 0)) for _ in range(2))
    run_folder = pathlib.Path(os.environ["BENCHMARK_FOLDER"])
    with open(run_folder / "turns0") as turns:
        print("ready", flush=True)
        for steps in map(int, turns):
            start = time.perf_counter()
            for _ in range(steps):
                q, seed = compiled(mesh, q, seed)
            jax.block_until_ready(seed)
            print(f"ms_per_step={1e3 * (time.perf_counter() - start) / steps}", flush=True)
    with h5py.File(run_folder / "answer.hdf5", "w") as file:
        file["answer"] = numpy.stack(seed, axis=1)


if __name__ == "__main__":
    main(pathlib.Path(sys.argv[1]), float(sys.argv[2]), sys.argv[3])
