"""Flows with known solutions; ranks and restarts; and mistakes."""
import numpy
import pytest

import flow_cases as cases
from support import plane_meshes
from support.plane_meshes import summary

CHANNEL = "--box=12,8", "--size=3,1", "--viscosity=0.5", "--duration=50"
# Every kind of boundary, on cells that are askew.
DUCT = ("--box=4,3,3", "--size=2,1,1", "--shape=tetrahedron", "--viscosity=0.01", "--slip=back",
        "--parabolic-inflow=left=1,0,0", "--outflow=right", "--moving-wall=top=0.5,0.5,0",
        "--force=top", "--probe=middle=1.1,0.4,0.6")


def test_the_taylor_green_vortex_decays_at_its_rate_to_second_order(run, tmp_path):
    coarse, fine = (cases.taylor_green(run, tmp_path, n, quads=False) for n in (16, 32))
    assert fine["error"] < min(0.007, coarse["error"] / 3.7)
    assert fine["rate"] < min(0.04, coarse["rate"] / 3.7)


def test_the_cavity_is_ghias_and_does_not_depend_on_the_step(run):
    short, long = (cases.cavity(run, 100, "--box=24,24", f"--cfl={cfl}") for cfl in (2, 20))
    assert long["error"] < 0.02 and long["steps"] < short["steps"] / 4
    assert long["energy"] == pytest.approx(short["energy"], rel=1e-4)
    assert long["leak"] <= 1e-10


def test_a_channel_has_poiseuilles_pressure_and_friction(run, tmp_path):
    config = tmp_path / "channel.ini"
    config.write_bytes(b"Parabolic_Inflow = left = 1.5, 0\r\noutflow = RIGHT\r\nsteady = 1e-7\r\n"
                       b"cfl = 1\r\nforce = top\r\nreference-speed = 2\r\nreference-area = 3\r\n"
                       b"probe = a=1.5,0.5\r\nprobe = b=3,0.5\r\n")
    line = summary(run("flow", *CHANNEL, "--config", config, "--output", tmp_path))
    assert line["a_p"] == pytest.approx(9, rel=0.04) and abs(line["b_p"]) < 0.01
    assert line["top_fx"] == pytest.approx(9, rel=0.04)
    assert line["top_fy"] == pytest.approx(27, rel=0.04)
    assert line["top_cx"] == pytest.approx(line["top_fx"] / 6, rel=1e-6)
    rows = numpy.genfromtxt(tmp_path / "history.csv", delimiter=",", names=True)
    assert rows["time"][-1] == pytest.approx(line["time"]) and line["time"] < 50
    assert rows["b_u"][-1] == pytest.approx(line["b_u"])
    frame, x = cases.last_frame(tmp_path), cases.centres(tmp_path)
    outlet = x[:, 0] > 2.75
    assert frame["velocity"][outlet, 0].mean() == pytest.approx(1, abs=1e-4)
    assert frame["vorticity"][outlet] == pytest.approx(12 * x[outlet, 1] - 6, abs=0.5)


def test_a_film_runs_down_a_slope(run):
    """The wall bears all its weight, and the pressure is hydrostatic."""
    line = summary(run("flow", *CHANNEL, "--link=left=right", "--slip=top", "--acceleration=1,-10",
                       "--steady=1e-7", "--force=bottom", "--force=top", "--probe=low=1,0.25",
                       "--probe=high=1,0.9375"))
    assert line["bottom_fx"] == pytest.approx(3, rel=1e-5) and abs(line["top_fx"]) < 1e-9
    assert line["low_p"] - line["high_p"] == pytest.approx(6.875, rel=1e-5)
    assert line["high_u"] == pytest.approx(1, rel=1e-3) and abs(line["high_v"]) < 1e-6


def test_a_stream_between_slip_walls_stays_uniform_on_tetrahedra(run, tmp_path):
    run("flow", *DUCT[:4], "--inflow=left=2,0,0", "--outflow=right", "--duration=8",
        "--slip=top,bottom,front,back", "--output", tmp_path)
    frame = cases.last_frame(tmp_path)
    assert abs(frame["velocity"] - [2, 0, 0]).max() < 1e-6 and abs(frame["pressure"]).max() < 1e-6


def test_three_ranks_and_a_restart_give_the_same_bits(run, tmp_path):
    def finish(name, duration, ranks=1):
        run("flow", *DUCT, "--dt=0.0625", f"--duration={duration}", "--output", tmp_path / name,
            "--history-every=0.125", "--checkpoint", tmp_path / f"{name}.h5", "--resume",
            ranks=ranks)
        return cases.last_frame(tmp_path / name), (tmp_path / name / "history.csv").read_text()
    frame, history = finish("whole", 0.5)
    finish("parts", 0.25, ranks=3)
    other_frame, other_history = finish("parts", 0.5)
    assert history == other_history and len(history.splitlines()) == 6
    assert frame["velocity"].std() > 0.1 and frame["vorticity"].shape == (216, 3)
    for name, values in frame.items():
        assert values.tobytes() == other_frame[name].tobytes()


def test_a_flow_that_is_not_steady_in_time_fails(run):
    result = run("flow", *CHANNEL[:3], "--duration=0.1", "--steady=1e-9", "--moving-wall=top=1,0",
                 check=False)
    assert result.returncode == 1 and "allow a longer --duration" in result.stderr
    assert summary(result)["time"] == pytest.approx(0.1, rel=1e-12)


@pytest.mark.parametrize("flags, message", [
    (["--inflow=left=1,0"], "a net flow of 1 enters and has no way out"),
    (["--inflow=left=1,0,0"], '--inflow needs 2 numbers between commas on this mesh, not "1,0,0"'),
    (["--inflow=1,0"], "--inflow needs a boundary's NAME="),
    (["--outflow=outlet"], "correct --outflow"),
    (["--outflow=top", "--slip=top"], '"top", which has another condition already'),
    (["--moving-wall=top=0,1"], "does not slide along itself"),
    (["--parabolic-inflow=left,top=1,0"], "needs a flat inlet"),
    (["--shape=prism"], "--shape prism does not fit a --box in 2-D"),
    (["--dt=0"], "--dt must be a positive number"),
    (["--initial=start.h5"], "start.h5:/velocity has a value that is not finite")])
def test_mistakes_are_named(run, tmp_path, flags, message):
    plane_meshes.write_fields(tmp_path / "start.h5", velocity=numpy.full((96, 2), numpy.nan))
    result = run("flow", *CHANNEL, *flags, check=False, cwd=tmp_path)
    assert result.returncode == 1 and result.stderr.count(message) == 1
