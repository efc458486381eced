"""Whole scripts under easierrun."""
import os
import pathlib
import re
import signal
import subprocess
import sys

import numpy
import pytest

ROOT = pathlib.Path(__file__).parents[2]
sys.path.append(str(ROOT / "benchmarks"))
from tub import meshes  # noqa: E402

START = """import sys, easier
runtime = easier.Runtime(backend="none")
cells = easier.Set(runtime, "cells", 10)
u = easier.Tensor(cells, easier.linspace(1, 2))
"""


def python_in(page):
    return "\n".join(re.findall(r"^```python\n(.*?)^```", page.read_text(), re.M | re.S))


@pytest.fixture
def script(run, tmp_path):
    def launch(text, **options):
        (tmp_path / "job.py").write_text(text)
        return run(tmp_path / "job.py", cwd=tmp_path, **options)
    return launch


@pytest.mark.parametrize("page", [
    page for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
    if "import easier" in python_in(page)], ids=lambda page: page.name)
def test_the_python_of_the_docs_runs(script, page):
    output = script(python_in(page), ranks=2).stdout
    if page.name == "python.md":
        mass, low, high = map(float, re.findall(r"[0-9.]+", output)[:3])
        assert mass == pytest.approx(1 + numpy.pi / 4000, abs=1e-5) and 0.98 < low < 1 < high < 1.02


def test_shallow_water_has_the_bits_of_cpp(run, tmp_path):
    files = meshes.write_hdf5(meshes.shuffle(meshes.directed(meshes.delaunay(8))), tmp_path)

    def results(program, ranks):
        folder = tmp_path / f"{pathlib.Path(program).suffix[1:]}{ranks}"
        run(program, *files, "--dt=0.002", "--steps=25", "--output", folder, "--save",
            folder.with_suffix(".h5"), ranks=ranks)
        frames = {path.name: [numpy.load(path)[name].tobytes() for name in "xyz"]
                  for path in folder.iterdir()}
        return meshes.read_state(folder.with_suffix(".h5")).tobytes(), frames

    expected = results("shallow_water", 1)
    assert len(expected[1]) == 3
    for ranks in 1, 3:
        assert results(ROOT / "examples/python/shallow_water.py", ranks) == expected


def test_the_sensitivity_of_a_plate_is_plotted(script, tmp_path):
    points, triangles = meshes.delaunay_triangles(6)
    (tmp_path / "plate.msh").write_text("\n".join([
        "$MeshFormat\n2.2 0 8\n$EndMeshFormat\n$Nodes", str(len(points)),
        *(f"{i} {x} {y} 0" for i, (x, y) in enumerate(points, 1)),
        "$EndNodes\n$Elements", str(len(triangles)),
        *(f"{i} 2 0 {a} {b} {c}" for i, (a, b, c) in enumerate(triangles + 1, 1)),
        "$EndElements\n"]))
    text = (ROOT / "examples/python/sensitivity.py").read_text()
    assert len(text.splitlines()) <= 40
    script("import sys; sys.argv += 'plate.msh', 'plate.png'\n" + text + """
change = stored_heat(easier.Tensor(space, 10.01)) - stored_heat(easier.Tensor(space, 9.99))
assert abs(change / 0.02 / easier.sum(gradient) - 1) < 1e-5 and 0.25 < heat < 0.35
""", env={"MPLBACKEND": "agg"})
    assert (tmp_path / "plate.png").read_bytes().startswith(b"\x89PNG")


def test_the_collector_changes_no_bit(run):
    program = ROOT / "tests/python/random_programs.py"
    expected = run(program, 0, 3, env={"EASIER_BACKEND": "none"}).stdout
    assert len(expected.splitlines()) == 3
    assert run(program, 0, 3, "--litter", ranks=3).stdout == expected


@pytest.mark.parametrize("statements, status, phrase", [
    ("u.collect_on(7)", 1, "job.py:5: cannot collect on rank 7"),
    ("assert runtime.rank == 0, 'alone'\neasier.sum(u).item()", 1, "On rank 1:\nTraceback"),
    ("if runtime.rank: sys.exit(3)\neasier.sum(u).item()", 3, "rank 1 exited with status 3"),
    ("if runtime.rank: u.collect()", 1, "rank 0 is at the end of the program"),
], ids=["all", "one", "exit", "astray"])
def test_a_failure_ends_the_job_with_one_message(script, statements, status, phrase):
    result = script(START + statements, ranks=2, check=False, timeout=30)
    assert result.returncode == status and result.stderr.count(phrase) == 1, result.stderr
    assert result.stderr.count("Traceback") <= 1


def test_an_interrupt_of_one_rank_stops_a_solve_on_all(bin_dir, tmp_path):
    (tmp_path / "job.py").write_text(START + """import os
say = lambda text: sys.stdout.write(f"{text}\\n")
many = easier.Set(runtime, "many", 20000)
step = easier.Selector(many, many, (easier.element_index(many) + 1) % many.size)
x, b = easier.Tensor(many, 0.0), (easier.element_index(many) == 0).astype(float)
solver = easier.Solver(runtime, lambda v: 2.0000001 * v - step(v) - easier.Reducer(step)(v), x)
try:
    runtime.rank and say(os.getpid())
    solver.solve(b, x, rtol=0, max_iterations=10**9, monitor=lambda i, _: i or say("solving"))
except KeyboardInterrupt:
    say(f"stopped with {easier.norm(x).item()}")
""")
    with subprocess.Popen([bin_dir / "easierrun", "--nproc_per_node=2", "-m", "job"], cwd=tmp_path,
                          stdout=subprocess.PIPE, stdin=subprocess.DEVNULL, text=True) as job:
        try:
            process, *_ = sorted(job.stdout.readline() for _ in range(3))
            os.kill(int(process), signal.SIGINT)
            assert job.wait(30) == 0 and job.stdout.read() == "stopped with 0.0\n" * 2
        finally:
            job.terminate()


def test_a_runtime_works_on_a_communicator_of_mpi4py(script):
    pytest.importorskip("mpi4py")
    assert script("""from mpi4py import MPI
import easier
team = MPI.COMM_WORLD.Split(MPI.COMM_WORLD.rank // 2)
runtime = easier.Runtime(team, backend="none")
ranks = easier.Tensor(easier.Set(runtime, "ranks", team.size), easier.slabs([MPI.COMM_WORLD.rank]))
totals = MPI.COMM_WORLD.gather((easier.sum(ranks).item(), runtime.communicator().size))
totals and print(totals)
""", ranks=3).stdout == "[(1, 2), (1, 2), (2, 1)]\n"
