"""The example flow beside OpenFOAM's icoFoam, on a cavity whose lid has just started."""
import pathlib
import shutil
import statistics
import sys
import tempfile
import time

import h5py
import numpy

import harness
from flow import openfoam
from flow.openfoam import Cavity, Timing
from harness import Bench, ratios
from report import number, spread
from results import Results, Table, hardware

HEADER = ("cores | our whole run, s | our steps, s | theirs, s | whole run | steps alone | cold | "
          "our iterations | theirs | our leak | theirs | difference")


def ours(bench: Bench, cavity: Cavity, ranks: int, tolerance: float) -> Timing:
    with tempfile.TemporaryDirectory() as name:
        start = time.monotonic()
        figures = bench.run(
            "flow", f"--box={cavity.n},{cavity.n}", f"--viscosity={cavity.viscosity}",
            "--moving-wall=top=1,0", "--upwind=0", f"--dt={cavity.dt}",
            f"--duration={cavity.steps * cavity.dt}", f"--tolerance={tolerance}",
            f"--output={name}", f"--cache={bench.data('flow/cache')}", ranks=ranks).figures
        whole = time.monotonic() - start
        with h5py.File(pathlib.Path(name) / "flow.frames/000001.h5") as frame:
            velocity = frame["velocity"][:, :2]
    if figures["steps"] != cavity.steps or figures["leak"] > tolerance:
        raise harness.Failure(f"flow was asked for other steps or a smaller leak: {figures}")
    return Timing(whole, figures["steps_s"], figures["pressure_iterations"] / cavity.steps,
                  figures["leak"], velocity)


def compare(bench: Bench, case: pathlib.Path, cavity: Cavity, ranks: int) -> list[str]:
    print(f"flow on {ranks}", file=sys.stderr)
    shutil.rmtree(bench.data("flow/cache"), ignore_errors=True)
    theirs = [openfoam.run(case, cavity, ranks, bench.launcher(ranks))]
    # Every step of ours must do as well as their median step.
    tolerance = theirs[0].leak
    cold, warm = (ours(bench, cavity, ranks, tolerance) for _ in range(2))
    mine = [warm]
    for _ in range(bench.repeats - 1):
        theirs.append(openfoam.run(case, cavity, ranks, bench.launcher(ranks)))
        mine.append(ours(bench, cavity, ranks, tolerance))

    answer = theirs[0].velocity
    difference = float(numpy.linalg.norm(warm.velocity - answer) / numpy.linalg.norm(answer))
    if not difference < 0.01:
        raise harness.Failure(f"the velocities differ by {difference:.3g} of their norm")
    whole, steps = ([[getattr(run, part) for run in runs] for runs in (theirs, mine)]
                    for part in ("whole", "steps"))
    return [str(ranks), *(number(statistics.median(s)) for s in (whole[1], steps[1], whole[0])),
            spread(ratios(*whole)), spread(ratios(*steps)),
            number(statistics.median(whole[0]) / cold.whole), number(warm.iterations),
            number(theirs[0].iterations), f"{warm.leak:.1e}", f"{tolerance:.1e}",
            f"{difference:.2%}"]


def measure(bench: Bench) -> Results:
    if not shutil.which("icoFoam"):
        print("flow: skipped, since icoFoam is missing; install Debian's openfoam", file=sys.stderr)
        return Results(tables=[Table("Skipped: OpenFOAM is not installed.", HEADER, [])])
    cavity = bench.pick(Cavity(500, 1e-3, 1e-3, 60), Cavity(32, 1e-2, 1 / 128, 30))
    with tempfile.TemporaryDirectory() as name:
        case = pathlib.Path(name)
        openfoam.write_case(case, cavity)
        lines = [compare(bench, case, cavity, ranks) for ranks in bench.pick([1, 2], [2])]
    return Results(tables=[Table(hardware(), HEADER, lines)])
