"""Runs random statements, and prints a hash of their results for each seed.

    easierrun --nproc_per_node=3 random_programs.py FIRST_SEED SEEDS [--litter]

With --litter, each rank keeps other objects in cycles, and collects them at other moments.
"""
import gc
import hashlib
import random
import sys

import numpy

import easier
from easier import Tensor

runtime = easier.Runtime()
own = random.Random(runtime.rank)


def litter(value):
    if "--litter" in sys.argv:
        cycle = [value, value.copy() if isinstance(value, Tensor) else None]
        if own.random() < 0.5:
            cycle.append(cycle)
        del cycle
        if own.random() < 0.1:
            gc.collect()
    return value


class Scenario:
    def __init__(self, seed):
        self.random, self.numbers = random.Random(seed), numpy.random.default_rng(seed)
        self.hash = hashlib.sha256()
        self.make_set()

    def make_set(self):
        # Large enough that a sum which is put off counts as keeping much alive.
        self.cells = litter(easier.Set(runtime, "cells", 600))
        self.fields = [litter(Tensor(self.cells, self.numbers.random(600))) for _ in range(3)]
        self.table = Tensor(runtime, self.numbers.random(600))
        self.scalars, self.programs = [Tensor(runtime, 0.5)], []
        self.make_map()

    def make_map(self):
        self.gather = litter(easier.Selector(self.cells, self.cells,
                                             self.numbers.integers(600, size=600)))
        self.reduce = litter(easier.Reducer(self.gather, "mean"))

    def field(self):
        return litter(self.random.choice(self.fields))

    def formula(self):
        return litter(self.random.choice([
            lambda: self.gather(self.field()), lambda: self.reduce(self.field()),
            lambda: (self.field() + self.field()) / 2, self.field,
            lambda: self.field() * 0.5 + self.random.choice(self.scalars)])())

    def assign(self):
        self.field()[...] = self.formula()

    def fill(self):
        self.field()[...] = 0.25

    def load(self):
        self.field().load(self.numbers.random(600))

    def rebind(self):
        self.fields[self.random.randrange(3)] = self.formula().copy()

    def keep_scalar(self):
        self.scalars.append(litter(easier.mean(self.field())))

    def look_up(self):
        self.scalars.append(litter(litter(self.table)[7] * 0.5))
        self.table = Tensor(runtime, self.numbers.random(600))

    def compile(self):
        self.programs.append(litter(easier.compile(
            lambda: [self.assign(), self.assign(), easier.max(self.formula())][-1])))

    def call(self):
        if self.programs:
            self.scalars.append(litter(self.random.choice(self.programs)()))

    def solve(self):
        x = self.field()
        solver = litter(easier.Solver(runtime, lambda v: 3 * litter(v) - litter(self.gather(v)), x))
        solver.solve(self.formula(), x, max_iterations=2, monitor=lambda *_: litter(x))

    def read(self):
        self.hash.update(self.formula().collect().tobytes())

    def run(self):
        weights = {self.assign: 8, self.fill: 6, self.load: 6, self.rebind: 4, self.keep_scalar: 4,
                   self.look_up: 8, self.compile: 3, self.call: 12, self.read: 8, self.make_map: 2,
                   self.solve: 0.5, self.make_set: 0.5}
        for statement in self.random.choices(list(weights), list(weights.values()), k=60):
            statement()
        for tensor in self.fields + self.scalars:
            self.hash.update(tensor.collect().tobytes())
        return self.hash.hexdigest()


def fill_what_one_rank_has_a_copy_of():
    u = Tensor(easier.Set(runtime, "cells", 6), 1.0)
    easier.compile(lambda: u.__iadd__(1))()
    copies = [u.copy()][runtime.rank:]
    u[...] = 3
    assert easier.sum(u * u).item() == 54 and len(copies) == (runtime.rank == 0)


fill_what_one_rank_has_a_copy_of()
gc.disable()
gc.freeze()
first, count = map(int, sys.argv[1:3])
for seed in range(first, first + count):
    digest = Scenario(seed).run()
    if runtime.rank == 0:
        print(seed, digest)
