"""Each benchmark runs, notices when its sides disagree, and reports. Nothing here is timed."""
import dataclasses
import math
import pathlib
import re
import subprocess
import sys

import numpy
import pytest

ROOT = pathlib.Path(__file__).parents[2]
sys.path.append(str(ROOT / "benchmarks"))
import harness  # noqa: E402
import ours  # noqa: E402
import report  # noqa: E402
from dg import bench as dg  # noqa: E402
from hexahedra import bench as hexahedra  # noqa: E402
from results import Comparison, Results, Row  # noqa: E402

KEPT = {"stream": Results(rows=[Row("one core", [20.0]), Row("two cores", [40.0])]),
        "tub": Results([Comparison("tub", 10**6, 2, [10, 10, 20], [14, 12, 40], "hand",
                                   [11, 11, 22], 0.5),
                        Comparison("other", 10**6, 2, [10], [7], "hand", [], 0.25)])}


def run_quickly(bin_dir, *arguments):
    command = [sys.executable, ROOT / "benchmarks/run.py", *arguments, "--quick", "--repeats=1",
               f"--build={bin_dir.parent}"]
    return subprocess.run(command, capture_output=True, text=True, timeout=300)


@pytest.mark.parametrize("name, line, count", [
    ("stream", "| STREAM triad", 2), ("tub", "| g++ |", 1), ("cg", "| PETSc, ", 2),
    ("fem", "| tetrahedra |", 1), ("flood", "| flood |", 1), ("airfoil", "| airfoil |", 1),
    ("elasticity", "| elasticity |", 1), ("dg", "| Galerkin, degree 3 |", 1),
    ("euler", "| Euler, mixed cells |", 1), ("edges", "| edge loop |", 1),
    ("blocks", "| 3 x 3 blocks |", 1), ("shapes", ": time per number |", 12),
    ("lookup", "| Table look-up |", 1), ("multigrid", "| convection | 2 |", 1),
    ("scale", "differ from one rank's | 0 |", 1)])
def test_both_sides_agree(bin_dir, name, line, count):
    if name in ("cg", "multigrid") and not (bin_dir / "cg_petsc").exists():
        pytest.skip("PETSc is not installed")
    result = run_quickly(bin_dir, name)
    assert result.returncode == 0, result.stderr
    assert result.stdout.count(line) == count


@pytest.mark.parametrize("name, variants, cores", [
    ("hexahedra", ["BP5, degree 6", "BP3, degree 2"], 2), ("tracers", ["1 tracer"], 1),
    ("tracers", ["30 tracers"], 2)])
def test_chosen_variants_agree(bin_dir, name, variants, cores):
    kept = bin_dir.parent / f"benchmark-data/quick/results/{name}.json"
    kept.unlink(missing_ok=True)
    result = run_quickly(bin_dir, name, f"--cores={cores}", *(f"--only={v}" for v in variants))
    assert result.returncode == 0, result.stderr
    assert re.findall(r"^\| \w+, ([^|]+) \| \d+ \|", result.stdout, re.MULTILINE) == variants
    assert f"| our ms | {['one core', 'two cores'][cores - 1]} | threads |" in result.stdout
    assert not kept.exists()


@pytest.mark.parametrize("name, message", [
    ("tracers", "there is no variant '7 tracers'; there are '1 tracer', "),
    ("tub", "--only and --cores need names among")])
def test_a_variant_that_does_not_exist_is_refused(bin_dir, name, message):
    result = run_quickly(bin_dir, name, "--only=7 tracers")
    assert result.returncode != 0 and message in result.stderr


def test_a_repeated_mesh_repeats_its_answer(bin_dir):
    bench = harness.Bench(bin_dir.parent, repeats=1, quick=True)
    once = ours.side(bench, "dg", f"--input={dg.variants(bench)[0].inputs(bench)}")
    thrice = dataclasses.replace(once, command=[*once.command, "--copies=3"])
    tiled = dataclasses.replace(once, answer=lambda folder: numpy.tile(once.answer(folder), (3, 1)))
    assert set(bench.compare("dg", {"thrice": thrice, "once": tiled}, 2, 0)) == {"thrice", "once"}


def test_the_geometric_factors_give_a_linear_field_its_energy():
    """Both sides read the same factors, so their agreement cannot show this."""
    points, weights = hexahedra.lobatto(4)
    vertices = numpy.indices([3] * 3).reshape(3, -1) * [[1], [2], [3]] + 0.0
    vertices[:, 13] += [0.3, -0.2, 0.4]  # The one inside the box, whose volume is 48.
    g = hexahedra.geometric_factors(vertices, 2, points, weights)
    b, d = hexahedra.lagrange(numpy.array([-1, 1]), points), hexahedra.lagrange(points, points, 1)
    corners = ([1, 2, 2] @ vertices)[hexahedra.cell_nodes(2, 1)].reshape(-1, 2, 2, 2)
    slopes = numpy.array([numpy.einsum("ai,bj,ck,eijk->eabc", *matrices, corners) for matrices
                          in ((d @ b, b, b), (b, d @ b, b), (b, b, d @ b))])
    symmetric = g[:, [[0, 1, 2], [1, 3, 4], [2, 4, 5]]]
    energy = numpy.einsum("meabc,emnabc,neabc->", slopes, symmetric, slopes)
    assert energy == pytest.approx(9 * 48, rel=1e-12)


def test_the_galerkin_matrices_are_exact_for_cubics():
    (d_r, d_s), lift = dg.matrices()
    r, s = dg.NODES.T
    assert d_r @ (r * r * s) == pytest.approx(2 * r * s, abs=1e-12)
    assert d_s @ (r * r * s) == pytest.approx(r * r, abs=1e-12)
    # Lifting keeps the integral along a side, here of r^3 along s = 0.
    moments = [math.factorial(i) * math.factorial(j) / math.factorial(i + j + 2)
               for i, j in dg.POWERS]
    integrals = numpy.linalg.solve(dg.monomials(dg.NODES).T, moments)
    assert integrals @ lift[:, 0] @ r[:4]**3 == pytest.approx(1 / 4)


@pytest.mark.parametrize("answer", [[1, 2.001], [1, numpy.nan], [1]])
def test_different_answers_are_refused(answer):
    with pytest.raises(harness.Failure):
        harness.require_same("state", numpy.array(answer), numpy.array([1, 2]), 1e-6)


def test_a_side_that_differs_or_fails_ends_the_comparison(bin_dir):
    bench = harness.Bench(bin_dir.parent, repeats=1, quick=True)
    right = ours.side(bench, "cg", "--size=4")
    wrong = dataclasses.replace(right, answer=lambda folder: 1.001 * right.answer(folder))
    with pytest.raises(harness.Failure, match="wrong and right: the answers differ"):
        bench.compare("cg", {"right": right, "wrong": wrong}, 1, 1e-6)
    with pytest.raises(harness.Failure, match="there is no case sor"):
        bench.compare("cg", {"unknown": ours.side(bench, "sor")}, 1, 1e-6)


def test_the_docs_get_the_kept_results_and_keep_their_prose(tmp_path):
    KEPT["tub"].save(tmp_path / "tub.json")
    kept = KEPT | {"tub": Results.load(tmp_path / "tub.json")}
    page = tmp_path / "performance.md"
    page.write_text("".join(f"On {name}.\n<!-- bench {name} -->stale<!-- end -->\n"
                            for name in ("machine", "stream", "suite")))
    report.write_docs(kept, {}, tmp_path)
    text = page.read_text()
    assert "| tub | 1M | hand | 10 | 1.4 (1.2 to 2) | 1.1 | 0.50 |" in text
    assert re.findall(r"\*\*([\d.]+)\*\*", text) == ["0.99", "0.70"]
    assert "stale" not in text and text.count("\nOn ") == 2
    assert (tmp_path / "images/speed.png").read_bytes().startswith(b"\x89PNG")

    page.write_text(unclosed := text.replace("<!-- end -->", "", 1))
    with pytest.raises(harness.Failure, match="bench machine"):
        report.write_docs(kept, {}, tmp_path)
    assert page.read_text() == unclosed
