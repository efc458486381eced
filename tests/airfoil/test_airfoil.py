"""Small versions of validate.py's cases; ranks and back ends; and mistakes."""
import re

import numpy
import pytest

import airfoil_cases as cases
from support import plane_meshes


@pytest.fixture(scope="module")
def wing(tmp_path_factory):
    mesh, _ = cases.conformal_mesh(32, quads=False)
    return mesh.write_su2(tmp_path_factory.mktemp("wing") / "wing.su2")


def test_the_naca_0012_has_the_published_lift_and_drag(run, shared_data):
    result = run("airfoil", shared_data / "meshes/mesh_NACA0012_inv.su2", "--mach", 0.8,
                 "--alpha", 1.25, "--tolerance", 1e-4)
    assert re.fullmatch(r"iterations=\d+ residual=\S+ cl=\S+ cd=\S+\n", result.stdout)
    line = plane_meshes.summary(result)
    assert 0.31 < line["cl"] < 0.36 and 0.019 < line["cd"] < 0.025 and line["iterations"] < 400


def test_subsonic_flow_tends_to_the_conformal_maps(run, tmp_path):
    coarse, fine = cases.subsonic(run, tmp_path, 32), cases.subsonic(run, tmp_path, 64)
    assert fine["cl"] == pytest.approx(fine["exact_cl"], rel=0.1)
    assert 0 < fine["cd"] < coarse["cd"] / 3 and fine["residual"] <= 1e-7


def test_sods_tube(run, tmp_path):
    coarse, fine = cases.sod(run, tmp_path, 50), cases.sod(run, tmp_path, 100)
    assert fine["error"] < min(6e-3, coarse["error"] / 1.5)
    assert numpy.average(fine["density"], weights=fine["area"]) == pytest.approx(0.5625, rel=1e-13)
    for low, high, density in (0.55, 0.62, 0.42632), (0.76, 0.81, 0.26557):
        plateau = (fine["x"] > low) & (fine["x"] < high)
        assert fine["density"][plateau] == pytest.approx(density, rel=0.02)
        assert fine["pressure"][plateau] == pytest.approx(0.30313, rel=0.02)
        assert fine["velocity"][plateau, 0] == pytest.approx(0.92745, rel=0.02)


def test_noise_in_a_still_gas_dies_away(run, tmp_path):
    mesh = plane_meshes.rectangle(40, 4, 10, 1)
    noise = numpy.random.default_rng(1).uniform(-1e-6, 1e-6, (len(mesh.cells), 2))
    ones = numpy.ones(len(noise))
    start = plane_meshes.write_fields(tmp_path / "0.h5", density=ones, velocity=noise,
                                      pressure=ones)
    run("airfoil", mesh.write_su2(tmp_path / "box.su2"), "--initial", start, "--duration=50",
        "--output", tmp_path, "--airfoil", *mesh.boundaries)
    # Only the longest sound waves are left.
    velocity = plane_meshes.read_frames(tmp_path / "airfoil.xdmf")[50]["velocity"]
    assert (velocity**2).sum() < 0.02 * (noise**2).sum()


def test_the_same_bits_anywhere(run, wing, tmp_path):
    def outputs(*flags, ranks=1):
        result = run("airfoil", wing, "--alpha=1.25", "--iterations=8", "--output", tmp_path,
                     *flags, ranks=ranks, check=False)
        assert result.returncode == 1 and "still above --tolerance" in result.stderr
        frame = plane_meshes.read_frames(tmp_path / "airfoil.xdmf")[0]
        assert numpy.ptp(frame["pressure"]) > 0.1
        return (result.stdout, (tmp_path / "surface.csv").read_text(),
                [values.tobytes() for values in frame.values()])
    assert outputs() == outputs(ranks=3) == outputs("--backend=none")


def test_units_names_and_format_change_nothing(run, wing, tmp_path):
    flags = "--mach=0.5", "--alpha=3"
    expected = plane_meshes.summary(run("airfoil", wing, *flags))
    mesh, _ = cases.conformal_mesh(32, quads=False)
    mesh.points = 1000 * mesh.points + 5e4
    wall = mesh.boundaries["airfoil"]
    mesh.boundaries = {"Upper": wall[:17], "lower": wall[16:],
                       "FarField": mesh.boundaries["farfield"]}
    flags = mesh.write_gmsh(tmp_path / "wing.msh"), *flags, "--airfoil", "upper"
    assert "16 boundary faces" in run("airfoil", *flags, check=False).stderr
    line = plane_meshes.summary(run("airfoil", *flags, "lower", "--output", tmp_path))
    assert (line["cl"], line["cd"]) == pytest.approx((expected["cl"], expected["cd"]), abs=2e-6)

    x, y, cp = numpy.loadtxt(tmp_path / "surface.csv", delimiter=",", skiprows=1).T
    assert len(cp) == 32 and y[cp.argmin()] > 5e4 and x[cp.argmax()] == x.min()


def test_a_strong_shock_settles(run, tmp_path):
    mesh, _ = cases.conformal_mesh(48, quads=False)
    line = plane_meshes.summary(run("airfoil", mesh.write_su2(tmp_path / "wing.su2"), "--mach=3",
                                    "--alpha=10"))
    # Ackeret's rule for a thin airfoil.
    assert line["cl"] == pytest.approx(4 * numpy.radians(10) / numpy.sqrt(8), rel=0.15)


def test_the_sensitivities_are_the_slopes_of_lift_and_drag(run, wing, tmp_path):
    def outputs(flag, ranks):
        result = run("airfoil", wing, "--mach=0.7", "--alpha=2", "--chord=1", "--output", tmp_path,
                     flag, ranks=ranks)
        fields = plane_meshes.read_frames(tmp_path / "sensitivities.xdmf")[0]
        return result, fields, (tmp_path / "sensitivities.csv").read_text()
    result, fields, table = outputs("--taylor-test", ranks=1)
    shared, shared_fields, shared_table = outputs("--sensitivities", ranks=2)
    assert result.stdout.splitlines()[:2] == shared.stdout.splitlines() and table == shared_table
    assert all(fields[name].tobytes() == shared_fields[name].tobytes() for name in fields)

    # Rounding spoils the smallest steps.
    rows = [line.split() for line in result.stdout.splitlines()[3:]]
    for change in "alpha", "mach", "bump":
        orders = [row[3::2] for row in rows if row[0] == change][1:3]
        assert numpy.array(orders, float) == pytest.approx(numpy.full((2, 2), 2), abs=0.05)

    mesh, _ = cases.conformal_mesh(32, quads=False)
    surface = numpy.loadtxt(table.splitlines()[1:], delimiter=",")
    assert surface[:, 0].tolist() == list(range(32))
    field = numpy.hstack([mesh.points, *(fields[f"{d}_dposition"][:, :2] for d in ("dcl", "dcd"))])
    assert surface[:, 1:] == pytest.approx(field[:32], rel=1e-8)
    # To shift the whole mesh changes nothing.
    assert field[:, 2:].sum(axis=0) == pytest.approx(0, abs=1e-9)

    change = {"alpha": 1e-3, "mach": 1e-4, "position": 1e-4 * cases.bump(mesh)}
    expected = cases.central_difference(run, tmp_path, mesh, 2, 0.7, change)
    assert cases.predicted(result, tmp_path, change) == pytest.approx(expected, rel=1e-3)


@pytest.mark.parametrize("flags, cause", [
    ("--mach=0", "--mach must be from 0.01 to 10, not 0"),
    ("--airfoil=wing", '"farfield"; name the right ones with --airfoil'),
    ("--farfield airfoil farfield", "in both --airfoil and --farfield"),
    ("--duration=1 --sensitivities", "cannot go with --duration"),
    ("--duration=1 --cfl=20", "blew up by iteration 10; try a --cfl below 20")])
def test_a_mistake_gets_one_message(run, wing, flags, cause):
    result = run("airfoil", wing, "--backend=none", *flags.split(), check=False)
    assert result.returncode == 1 and result.stderr.count("error:") == 1 and cause in result.stderr
    assert not result.stdout
