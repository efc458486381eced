"""Ranks, back ends, restarts and mistakes."""
import shutil
import signal
import subprocess
import time

import numpy
import pytest

import flood_cases as cases
from support import plane_meshes

TIDE = ("--tide-amplitude=2", "--tide-period=600", "--output-every=100", "--gauge-every=25",
        "--gauge", "sea=100,2000", "--gauge", "the shore=2600,1900")


@pytest.fixture(scope="module")
def grid(tmp_path_factory):
    mesh, bed = cases.rough_coast(12)
    return mesh.write_gr3(tmp_path_factory.mktemp("grid") / "coast.gr3", bed, "left")


def outputs(folder):
    frames = plane_meshes.read_frames(folder / "flood.xdmf")
    return (folder / "gauges.csv").read_text(), [
        (when, name, values.tobytes()) for when in frames for name, values in frames[when].items()]


@pytest.fixture(scope="module")
def unbroken(run, grid):
    """The last line and the outputs of a run on one rank."""
    result = run("flood", grid, *TIDE, "--duration=400", "--output", grid.parent)
    frames = plane_meshes.read_frames(grid.parent / "flood.xdmf")
    assert list(frames) == [0, 100, 200, 300, 400]
    was_wet = frames[0]["depth"] > 0
    assert any(((frame["depth"] > 0) != was_wet).any() for frame in frames.values())
    return result.stdout, outputs(grid.parent)


def test_gauges_have_a_header_and_a_row_for_each_time(unbroken):
    header, *rows = unbroken[1][0].splitlines()
    assert header.startswith("time,sea_level,sea_depth,sea_u,sea_v,the shore_level,")
    assert [float(row.split(",")[0]) for row in rows] == list(range(0, 401, 25))


@pytest.mark.parametrize("ranks, backend", [(3, "cpu"), (1, "none")])
def test_the_same_bits_anywhere(run, grid, unbroken, tmp_path, ranks, backend):
    result = run("flood", grid, *TIDE, "--duration=400", "--output", tmp_path, "--backend", backend,
                 ranks=ranks)
    assert (result.stdout, outputs(tmp_path)) == unbroken


def test_a_resumed_run_replaces_what_came_after_its_checkpoint(run, grid, unbroken, tmp_path):
    state, early = tmp_path / "state.h5", tmp_path / "early.h5"
    flags = grid, *TIDE, "--output", tmp_path, "--resume", "--checkpoint"
    run("flood", *flags, early, "--duration=100")
    shutil.copy(early, state)
    run("flood", *flags, state, "--duration=330")
    with open(tmp_path / "gauges.csv", "a") as file:
        file.write("3")  # A row that was cut short.

    result = run("flood", *flags, early, "--duration=400", "--checkpoint-every=70", ranks=2)
    assert "resuming at t = 100 s" in result.stderr
    assert (result.stdout, outputs(tmp_path)) == unbroken

    for change, cause in ("--manning=0.04", "manning"), ("--gauge=new=50,50", "other columns"):
        result = run("flood", *flags, state, "--duration=400", change, check=False)
        assert result.returncode == 1 and cause in result.stderr
    assert outputs(tmp_path) == unbroken[1]


def test_a_signal_saves_the_run(bin_dir, run, grid, tmp_path):
    flags = grid, *TIDE, "--output", tmp_path, "--checkpoint", tmp_path / "state.h5"
    with subprocess.Popen([bin_dir / "flood", *flags, "--duration=1e6"], text=True,
                          stdout=subprocess.PIPE) as process:
        while process.poll() is None and not (tmp_path / "flood.xdmf").exists():
            time.sleep(0.01)
        process.send_signal(signal.SIGTERM)
        stopped = float(process.communicate()[0].split("time=")[1].split()[0])
    assert process.returncode == 75

    end = 25 * (int(stopped) // 25 + 2)
    result = run("flood", *flags, "--resume", f"--duration={end}")
    assert "resuming" in result.stderr
    rows = numpy.loadtxt(tmp_path / "gauges.csv", delimiter=",", skiprows=1)
    assert rows[:, 0].tolist() == list(range(0, end + 1, 25))


def test_a_config_file_stands_for_flags(run, grid, unbroken, tmp_path):
    config = tmp_path / "tide.conf"
    config.write_bytes(b'# A quick tide\rtide-amplitude = 2\r\nTide_Period = 6d2\r\n'
                       b'duration = 9999\r\noutput-every = 100\r\ngauge-every = 25\r\n'
                       b'gauge = ["sea=100,2000", "the shore=2600,1900"]\r\n')
    result = run("flood", grid, "--config", config, "--duration=400", "--output", tmp_path)
    assert (result.stdout, outputs(tmp_path)) == unbroken


def test_an_empty_number_is_not_zero(run, grid, tmp_path):
    (tmp_path / "empty.conf").write_text("manning =\n")
    for flags in ("--manning", ""), ("--config", tmp_path / "empty.conf"):
        assert "--manning: it needs a number" in run("flood", grid, *flags, check=False).stderr


@pytest.mark.parametrize("flags, cause", [
    ("--cfl=2", "--cfl must be above 0 and at most 1, not 2"),
    ("--manning=40", "not Strickler's"),
    ("--resume", "--resume needs the --checkpoint"),
    ("--open=sea", "open_1"),
    ("--output=res --gauge=a=1", "--gauge must be NAME=X,Y"),
    ("--output=res --gauge=@a=1,1", "nor start with"),
    ("--output=res --gauge=a=-5,1", 'the gauge "a=-5,1" lies outside the mesh'),
    ("--depth=1e20", "a cell of inradius"),
    ("--tide-amplitude=1e20", "check --tide-amplitude"),
    ("--depth=1e200 --duration=1e-95", "blew up to NaN")])
def test_a_mistake_gets_one_message(run, grid, tmp_path, flags, cause):
    result = run("flood", grid, "--backend=none", *flags.split(), check=False, cwd=tmp_path)
    assert result.returncode == 1 and result.stderr.count("error:") == 1 and cause in result.stderr
    assert not result.stdout and not list(tmp_path.iterdir())


def test_a_gmsh_mesh_needs_a_depth_and_an_open_boundary(run, tmp_path):
    mesh = plane_meshes.rectangle(8, 2, 80, 20, quads=True).write_gmsh(tmp_path / "bay.msh")
    flags = mesh, "--tide-amplitude=1", "--tide-period=4000", "--duration=1000"
    assert "a flat bed by --depth" in run("flood", *flags, check=False).stderr
    assert "name one with --open" in run("flood", *flags, "--depth=5", check=False).stderr
    line = plane_meshes.summary(run("flood", *flags, "--depth=5", "--open=LEFT"))
    assert line["min_depth"] == pytest.approx(6, abs=0.02)
