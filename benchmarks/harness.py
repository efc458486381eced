"""Runs the programs of a benchmark, in turns where they are timed, and compares their answers."""
import contextlib
import dataclasses
import os
import pathlib
import re
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Optional, TypeVar

import numpy

# No program outlives this, with all its turns and the waiting between them.
TIMEOUT = ("timeout", "--kill-after=10", "900")
T = TypeVar("T")


class Failure(Exception):
    """A program failed, or two sides disagree, so that their timings would mean nothing."""


def failure_of(command: Sequence[str], status: int, output: str) -> Failure:
    cause = "ran out of time" if status == 124 else f"failed with status {status}"
    return Failure(f"{shlex.join(command)} {cause}:\n{output}")


def execute(*command: object) -> subprocess.CompletedProcess[str]:
    words = [*TIMEOUT, *map(str, command)]
    result = subprocess.run(words, capture_output=True, text=True, stdin=subprocess.DEVNULL)
    if result.returncode != 0:
        raise failure_of(words, result.returncode, result.stdout + result.stderr)
    return result


def require_same(what: str, ours: numpy.ndarray, theirs: numpy.ndarray, tolerance: float) -> None:
    """Fails unless two answers agree to `tolerance` times the largest value of `theirs`."""
    if ours.shape != theirs.shape:
        raise Failure(f"{what}: the answers have shapes {ours.shape} and {theirs.shape}")
    difference = numpy.abs(ours - theirs).max()
    if not difference <= tolerance * numpy.abs(theirs).max():
        raise Failure(f"{what}: the answers differ by {difference:.3g}")


def ratios(numerators: Sequence[float], denominators: Sequence[float]) -> list[float]:
    """One ratio per round, from turns that were taken next to each other."""
    return [a / b for a, b in zip(numerators, denominators, strict=True)]


def cached(folder: pathlib.Path, write: Callable[[pathlib.Path], object],
           *sources: str) -> pathlib.Path:
    """Has `write` fill the folder, unless it has done so since the source files last changed."""
    stamp = folder / "complete"
    if not stamp.exists() or stamp.stat().st_mtime < max(map(os.path.getmtime, sources)):
        folder.mkdir(parents=True, exist_ok=True)
        stamp.unlink(missing_ok=True)
        write(folder)
        stamp.touch()
    return folder


@dataclasses.dataclass(frozen=True)
class Side:
    """A program that takes turns as common/turns.hpp says, and how to read its answer."""
    command: Sequence[object]
    ranks: int
    # Is given the program's own folder, after its end.
    answer: Callable[[pathlib.Path], numpy.ndarray]


class Player:
    """A running Side. Between its turns it sleeps."""

    def __init__(self, launcher: Sequence[str], side: Side, stack: contextlib.ExitStack) -> None:
        self.folder = pathlib.Path(stack.enter_context(tempfile.TemporaryDirectory()))
        self.pipes = []
        for rank in range(side.ranks):
            os.mkfifo(self.folder / f"turns{rank}")
            # Opened for reading too, it does not wait for the rank to open its end.
            self.pipes.append(stack.enter_context(open(self.folder / f"turns{rank}", "r+b", 0)))
        self.command = [*TIMEOUT, *launcher, *map(str, side.command)]
        self.process = stack.enter_context(subprocess.Popen(
            self.command, env={**os.environ, "BENCHMARK_FOLDER": str(self.folder)}, text=True,
            stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
            stderr=stack.enter_context(open(self.folder / "log", "w"))))
        stack.callback(self.process.terminate)

    def log(self) -> str:
        return (self.folder / "log").read_text()

    def wait_for(self, start: str) -> str:
        """The rest of the next line of output that starts so."""
        for line in self.process.stdout or ():
            if line.startswith(start):
                return line.removeprefix(start)
        raise failure_of(self.command, self.process.wait(), self.log())

    def turn(self, steps: int) -> float:
        """Returns the milliseconds per step."""
        for pipe in self.pipes:
            pipe.write(b"%d\n" % steps)
        return float(self.wait_for("ms_per_step="))

    def finish(self) -> None:
        for pipe in self.pipes:
            pipe.close()
        if self.process.wait() != 0:
            raise failure_of(self.command, self.process.returncode, self.log())


@dataclasses.dataclass(frozen=True)
class Run:
    """A program that has run once, to its end."""
    figures: dict[str, float]  # The `name=number` pairs that it printed.
    peaks: list[int]  # The resident bytes of each rank, at their most.
    log: str


@dataclasses.dataclass(frozen=True)
class Bench:
    """The settings of one run of the benchmarks."""
    build: pathlib.Path
    repeats: int
    quick: bool
    cpu: str = "native"  # What the hand loops are built for.
    only: Sequence[str] = ()  # The variants to measure, if not all.
    cores: Sequence[int] = ()  # Likewise.

    def pick(self, full: T, quick: T) -> T:
        return quick if self.quick else full

    def data(self, name: str) -> pathlib.Path:
        """Where generated inputs and results are kept between runs."""
        return self.build / "benchmark-data" / self.pick("full", "quick") / name

    def program(self, name: str) -> pathlib.Path:
        return self.build / "bin" / name

    def launcher(self, ranks: int) -> list[str]:
        return [str(self.program("easierrun")), f"--nproc_per_node={ranks}"]

    def run(self, program: str, *arguments: object, ranks: int = 1) -> Run:
        """Runs a program of this build, which compiles anew unless it is given --cache."""
        return self.run_command(self.program(program), "--backend=cpu", *arguments, ranks=ranks)

    def run_command(self, *command: object, ranks: int = 1) -> Run:
        with tempfile.NamedTemporaryFile("r") as peaks:
            result = execute(
                "env", "EASIER_CACHE=off", "EASIER_LOG_LEVEL=info", *self.launcher(ranks),
                "/usr/bin/time", "-q", "--format=%M", "--append", f"--output={peaks.name}",
                *command)
            pairs = re.findall(r"(\w+)=(\S+)", result.stdout)
            return Run({name: float(value) for name, value in pairs},
                       [1024 * int(line) for line in peaks], result.stderr)

    @contextlib.contextmanager
    def start(self, sides: Mapping[str, Side]) -> Iterator[dict[str, Player]]:
        with contextlib.ExitStack() as stack:
            players = {}
            for name, side in sides.items():
                players[name] = Player(self.launcher(side.ranks), side, stack)
                # Ranks spin while they wait, so large set-ups would be slower side by side.
                if not self.quick:
                    players[name].wait_for("ready")
            yield players

    def compare(self, title: str, sides: Mapping[str, Side], steps: int, tolerance: float,
                last_steps: int = 1,
                logs: Optional[dict[str, str]] = None) -> dict[str, list[float]]:
        """The milliseconds per step of each side in each round. All must end with one answer.

        The sides take turns, so that a change in the machine's speed falls on all alike. None is
        timed until all have set up and touched their memory in a first turn. `logs` gets
        what each has logged.
        """
        print(f"{title}: {', '.join(sides)}", file=sys.stderr)
        times: dict[str, list[float]] = {name: [] for name in sides}
        with self.start(sides) as players:
            for player in players.values():
                player.turn(steps)
            for repeat in range(self.repeats):
                for name in list(sides)[::-1 if repeat % 2 else 1]:
                    times[name].append(players[name].turn(steps))
            for player in players.values():
                player.turn(last_steps)
                player.finish()
            if logs is not None:
                logs.update({name: player.log() for name, player in players.items()})
            first, *others = sides
            expected = sides[first].answer(players[first].folder)
            for name in others:
                require_same(f"{title}, {name} and {first}",
                             sides[name].answer(players[name].folder), expected, tolerance)
        return times

    def fastest(self, sides: Mapping[str, Side], steps: int) -> str:
        """By the best of three turns, so that a moment's noise cannot rule out the best side."""
        if len(sides) == 1:
            return next(iter(sides))
        with self.start(sides) as players:
            rounds = [{name: player.turn(steps) for name, player in players.items()}
                      for _ in range(4)]
        best = {name: min(times[name] for times in rounds[1:]) for name in sides}
        print("trial:", "; ".join(f"{name} {ms:.3g} ms" for name, ms in best.items()),
              file=sys.stderr)
        return min(best, key=best.__getitem__)
