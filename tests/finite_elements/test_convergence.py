"""The example `convergence`. validate.py has every degree on every shape, and finer meshes."""
import pathlib

import h5py
import pytest

import element_cases as cases

SOURCE = pathlib.Path(__file__).parents[2] / "examples/convergence/convergence.cpp"
# Compiling would take longer than these solves, and the back ends have the same bits.
INTERPRETED = {"EASIER_BACKEND": "none"}


@pytest.mark.parametrize("shape, degree, n", [
    *(("triangle", degree, 4) for degree in (1, 2, 3, 4)), ("quadrilateral", 4, 4), ("mixed", 3, 4),
    ("tetrahedron", 2, 2), ("hexahedron", 2, 2)])
def test_the_error_falls_at_order_p_plus_1(run, tmp_path, shape, degree, n):
    meshes = [cases.shuffled_grid(tmp_path / f"{m}.msh", shape, m) for m in (n, 2 * n)]
    output = run("convergence", f"--degree={degree}", *meshes, env=INTERPRETED).stdout
    assert cases.order(output) == pytest.approx(degree + 1, abs=0.25)


@pytest.mark.parametrize("is_curved, order", [(True, 3), (False, 2)])
def test_quadratic_elements_need_a_curved_disc_for_order_3(run, tmp_path, is_curved, order):
    meshes = [cases.disc(tmp_path / f"{n}.msh", n, is_curved) for n in (5, 10)]
    output = run("convergence", "--degree=2", "--disc", *meshes, env=INTERPRETED).stdout
    assert cases.order(output) == pytest.approx(order, abs=0.25)


def test_the_bits_do_not_depend_on_the_ranks(run, tmp_path):
    meshes = [cases.shuffled_grid(tmp_path / f"{shape}.msh", shape, 2)
              for shape in ("mixed", "tetrahedron")]
    meshes.append(cases.disc(tmp_path / "disc.msh", 2))
    outputs = {run("convergence", "--degree=3", *meshes, ranks=ranks).stdout for ranks in (1, 3, 7)}
    assert len(outputs) == 1 and len(cases.errors(outputs.pop())) == 3


def test_the_manuals_program_writes_the_membrane(run, tmp_path):
    run("finite_elements_membrane", cwd=tmp_path, env=INTERPRETED)
    with h5py.File(tmp_path / "membrane.frames/000000.h5") as file:
        assert file["u"].shape == (25 * 25,)
        # The sum of the Fourier series in the middle of the square.
        assert max(file["u"]) == pytest.approx(0.0736713533, abs=1e-5)


def test_the_program_is_under_50_lines():
    assert len(SOURCE.read_text().splitlines()) < 50
