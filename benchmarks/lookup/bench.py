"""A look-up in a table of 4,096 entries for each element, beside the loop in hand_loop.cpp."""
import pathlib

import h5py
import numpy

import by_hand
import harness
from pairs import Pair, Size

ENTRIES = 4096


def write_inputs(_: harness.Bench, n: int, folder: pathlib.Path) -> None:
    random = numpy.random.default_rng(5)
    table, index = random.uniform(-1, 1, ENTRIES), random.integers(ENTRIES, size=n, dtype="i4")
    with h5py.File(folder / "mesh.hdf5", "w") as file:
        file.update(table=table, index=index)
    for ranks in (1, 2):
        for rank, own in enumerate(numpy.array_split(numpy.arange(n), ranks)):
            part = by_hand.Part.start(folder / f"{ranks}/{rank}", n, own, own[:0], own[:0])
            part.write("table", table)
            part.write("index", index[own])


def variants(bench: harness.Bench) -> list[Pair]:
    sizes = bench.pick({"in the cache": (100_000, 4000), "beyond it": (20_000_000, 20)},
                       {"": (1000, 2)})
    return [Pair("lookup", "Table look-up", 0, write_inputs, [__file__, by_hand.__file__],
                 Size(n, n, steps), variant) for variant, (n, steps) in sizes.items()]
