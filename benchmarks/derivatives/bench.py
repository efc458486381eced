"""The derivatives of the tutorial's step, beside the step itself and beside JAX."""
import functools
import os
import pathlib
import sys

import harness
import ours
from harness import Bench, Side, ratios
from results import Results, Row
from tub import meshes

WITH_JAX = pathlib.Path(__file__).with_name("with_jax.py")


def jax_side(python: str, folder: pathlib.Path, dt: float, cores: int, form: str) -> Side:
    allowed = ",".join(map(str, sorted(os.sched_getaffinity(0))[:cores]))
    return Side(["taskset", "-c", allowed, python, WITH_JAX, folder, dt, form], 1, ours.read_answer)


def time_in_turns(bench: Bench, sides: dict[str, Side], steps: dict[str, int],
                  rounds: int) -> dict[str, list[float]]:
    """As Bench.compare, for sides that compute different things."""
    with bench.start(sides) as players:
        times = [{name: player.turn(steps[name]) for name, player in players.items()}
                 for _ in range(rounds + 1)]
        for player in players.values():
            player.finish()
    return {name: [each[name] for each in times[1:]] for name in sides}


def measure(bench: Bench) -> Results:
    n, long_run, turn = bench.pick((500, 1000, 8), (12, 40, 2))
    dt, python = 0.2 / n, os.environ.get("EASIER_JAX_PYTHON")
    folder = harness.cached(bench.data(f"derivatives-{n}"), lambda folder: meshes.write_hdf5(
        meshes.directed(meshes.tub(n)), folder), __file__, meshes.__file__)
    if python is None:
        print("skipping JAX: set EASIER_JAX_PYTHON to a Python with jax and h5py", file=sys.stderr)
    results = Results()
    for cores in bench.pick((1, 2), (2,)):
        def note(what: str, values: list[float], unit: str = "") -> None:
            results.rows.append(Row(f"tub, {cores} core{'s' * (cores > 1)}: {what}", values, unit))

        side = functools.partial(ours.side, bench, f"--input={folder}", f"--dt={dt}",
                                 f"--size={long_run}", ranks=cores)
        sides = {name: side(name) for name in ("tub", "tub-jvp", "tub-vjp")}
        times = time_in_turns(bench, sides, dict.fromkeys(sides, turn), bench.repeats)
        note("a Jacobian product with its value", ratios(times["tub-jvp"], times["tub"]), "steps")
        note("an adjoint with its forward pass", ratios(times["tub-vjp"], times["tub"]), "steps")
        if python is not None:
            forms = {form: jax_side(python, folder, dt, cores, form)
                     for form in ("storing", "recomputing")}
            theirs = forms[bench.fastest(forms, 1)]
            times = bench.compare("adjoint", {"JAX": theirs, "ours": sides["tub-vjp"]}, 2, 1e-9)
            note("JAX's time for that adjoint over ours", ratios(times["JAX"], times["ours"]))
        if cores == 2:
            # One gradient takes minutes, so it has one round, between the halves of a forward run.
            with bench.start({name: side(name) for name in ("tub", "tub-gradient")}) as players:
                before = players["tub"].turn(long_run // 2)
                gradient = players["tub-gradient"].turn(1)
                step = (before + players["tub"].turn(long_run // 2)) / 2
            note(f"the gradient through {long_run:,} steps, keeping 30 states",
                 [gradient / (long_run * step)], "forward runs")
    return results
