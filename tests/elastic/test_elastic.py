"""The example `elastic`. validate.py has finer and thinner beams."""
import numpy
import pytest

import beam_cases as cases
from support import plane_meshes

# Compiling would take longer than a few small solves, and the back ends have the same bits.
INTERPRETED = "--backend=none"


@pytest.fixture(scope="module")
def bent(run):
    return run("elastic", "--taylor-test")


def test_a_large_load_gives_the_elastica(bent):
    for load, step in enumerate(cases.steps(bent), 1):
        assert [*step["tip"], step["degrees"]] == pytest.approx(cases.elastica(load), rel=0.004)
    assert load == 5


def test_newton_converges_quadratically(bent):
    """In units of the step's load, the last residuals are bounded by squares of those before."""
    for step in cases.steps(bent):
        r = step["residuals"] / step["residuals"][0]
        rounding = 3e-9
        assert len(r) <= 12 and r[-1] < 1e-8
        for before, after in zip(r[-3:], r[-2:]):
            assert after < max(50 * before ** 2, rounding)


def test_the_taylor_remainder_falls_at_order_2(bent):
    assert plane_meshes.summary(bent)["taylor_order"] == pytest.approx(2, abs=0.02)


def test_a_small_load_on_a_users_mesh_gives_beam_theory(run, tmp_path):
    mesh = plane_meshes.rectangle(40, 2, cases.LENGTH, cases.THICKNESS, quads=True)
    mesh.boundaries = {"wall": mesh.boundaries["right"], "hook": mesh.boundaries["left"]}
    force = 3e-3 * cases.rigidity(2)
    (step,) = cases.steps(run("elastic", mesh.write_gmsh(tmp_path / "beam.msh"), "--clamped=wall",
                              "--loaded=hook", f"--force={force}", "--steps=1",
                              "--output", tmp_path))
    assert step["tip"][1] == pytest.approx(1e-3, rel=0.003)
    assert step["stiffening"] == pytest.approx(-step["tip"][1], rel=1e-4)

    # Each cell is cut in four. Its share of the deflection is its share of the strain energy.
    (frame,) = plane_meshes.read_frames(tmp_path / "elastic.xdmf").values()
    x, y = (mesh.mean(mesh.points).repeat(4, axis=0) - [0, cases.THICKNESS / 2]).T
    away = (x > 0.2) & (x < 0.8)
    stress = force * x * y / (cases.THICKNESS ** 3 / 12)
    assert frame["stress"].reshape(len(x), -1)[away, 0] == pytest.approx(-stress[away], rel=0.01)
    share = 3 * x ** 2 / cases.THICKNESS
    assert frame["sensitivity"][away] == pytest.approx(-1e-3 / cases.YOUNG * share[away], rel=0.03)


def test_an_increment_that_is_too_large_is_halved(run):
    result = run("elastic", "--steps=1")
    (step,) = cases.steps(result)
    assert result.stdout.count("residuals") > 1
    assert [*step["tip"], step["degrees"]] == pytest.approx(cases.elastica(5), rel=0.004)


def test_a_beam_so_thin_that_rounding_stops_its_solves_has_a_sensitivity(run):
    force = 3e-3 * cases.rigidity(2, 0.01)
    (step,) = cases.steps(run("elastic", "--thickness=0.01", f"--force={force}", "--steps=1"))
    assert [step["tip"][1], step["stiffening"]] == pytest.approx([1e-3, -1e-3], rel=1e-3)


def test_a_beam_in_3d_bends_as_the_elastica(run):
    force = -0.1 * cases.rigidity(3, 0.125)
    (step,) = cases.steps(run("elastic", "--dimension=3", "--cells=1", "--thickness=0.125",
                              "--axis=z", f"--force={force}", "--steps=1", INTERPRETED))
    assert [*step["tip"][::2], step["degrees"]] == pytest.approx(cases.elastica(0.1), rel=0.03)
    assert numpy.abs(step["tip"][1]) < 1e-9


def test_the_bits_do_not_depend_on_the_ranks(run, tmp_path):
    frames = []
    for ranks in 1, 3:
        run("elastic", "--thickness=0.25", "--cells=1", "--force=-500", "--steps=1", INTERPRETED,
            "--output", tmp_path, ranks=ranks)
        (frame,) = plane_meshes.read_frames(tmp_path / "elastic.xdmf").values()
        frames.append({name: field.tobytes() for name, field in frame.items()})
    assert frames[0] == frames[1] and len(frames[0]) == 3
