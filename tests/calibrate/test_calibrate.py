"""The example `calibrate`, as a twin and on the records of a run of `flood`."""
import re

import numpy
import pytest

from support import plane_meshes

TWIN = "--cells=8", "--duration=40000"
GAUGES = "--gauge=near=3000,900", "--gauge=far=6500,1100"


def order(result):
    return float(re.search(r"taylor_order=(\S+)", result.stdout)[1])


def test_the_twin_is_found_through_wetting_and_drying(run, tmp_path):
    result = run("calibrate", *TWIN, "--iterations=10", "--taylor-test=1e-5", "--output", tmp_path)
    line = plane_meshes.summary(result)
    assert order(result) == pytest.approx(2, abs=0.1)
    assert line["wet_and_dry"] >= 10
    assert line["misfit"] < line["first_misfit"] / 100
    assert line["error"] < line["first_error"] / 2

    (frame,) = plane_meshes.read_frames(tmp_path / "calibrate.xdmf").values()
    error = numpy.sqrt(numpy.mean((frame["manning"] - frame["truth"]) ** 2))
    assert error == pytest.approx(line["error"], rel=1e-3)
    fit = numpy.loadtxt(tmp_path / "fit.csv", delimiter=",", skiprows=1)
    assert numpy.mean((fit[:, 1::2] - fit[:, 2::2]) ** 2) == pytest.approx(line["misfit"], rel=1e-3)


def test_the_bounds_hold_with_the_same_bits_on_any_ranks_and_budget(run, tmp_path):
    """Compiling would take longer than these steps, and the back ends have the same bits."""
    fields = []
    for ranks, states in (1, 100), (3, 4):
        run("calibrate", "--cells=3", "--tide-period=4000", "--duration=1800", "--iterations=2",
            "--lowest=0.0245", "--highest=0.026", f"--states={states}", "--backend=none",
            "--output", tmp_path, ranks=ranks)
        fields.append(plane_meshes.read_frames(tmp_path / "calibrate.xdmf")[0]["manning"])
    assert fields[0].tobytes() == fields[1].tobytes()
    assert fields[0].min() >= 0.0245 and fields[0].max() == 0.026


@pytest.fixture(scope="module")
def site(run, tmp_path_factory):
    """The flags of a beach, and the lines that flood records on it where n is 0.035."""
    folder = tmp_path_factory.mktemp("site")
    mesh = plane_meshes.rectangle(12, 3, 12000, 3000, quads=True)
    grid = mesh.write_gr3(folder / "grid.gr3", mesh.points[:, 0] / 2500 - 4, "left")
    flags = grid, "--tide-amplitude=1", "--tide-period=10000", *GAUGES
    run("flood", *flags, "--manning=0.035", "--duration=9000", "--gauge-every=300",
        "--output", folder)
    return flags, (folder / "gauges.csv").read_text().splitlines()


def calibrate(run, site, folder, lines, *flags, **options):
    (folder / "records.csv").write_text("\n".join(lines))
    return run("calibrate", *site[0], "--records", folder / "records.csv", *flags, **options)


def test_floods_friction_is_found_and_flood_runs_with_it(run, site, tmp_path):
    result = calibrate(run, site, tmp_path, site[1], "--smoothing=1e-2", "--output", tmp_path)
    line = plane_meshes.summary(result)
    assert line["misfit"] < line["first_misfit"] / 1e4
    manning = plane_meshes.read_frames(tmp_path / "calibrate.xdmf")[0]["manning"]
    assert manning == pytest.approx(0.035, rel=0.02)

    run("flood", *site[0], "--friction", tmp_path / "calibrate.frames/000000.h5", "--duration=9000",
        "--gauge-every=300", "--output", tmp_path)
    fit, gauges = (numpy.genfromtxt(tmp_path / name, delimiter=",", names=True)
                   for name in ("fit.csv", "gauges.csv"))
    assert list(fit["far_level"]) == list(gauges["far_level"])


def test_a_spreadsheets_records_are_read_and_gaps_do_not_count(run, site, tmp_path):
    table = numpy.genfromtxt(site[1], delimiter=",", names=True)
    lines = ["\ufeff# Harbour\r", '"FAR_level"; Time ;note;near_level\r', ";;;\r"]
    for i, row in enumerate(table):
        far, near = "" if i % 3 == 0 else row["far_level"], "NaN" if i == 20 else row["near_level"]
        lines.append(f'{far};{row["time"]};"calm; fog";{7 if i < 4 else near}\r')
    lines[-1] = lines[-1].replace(f';{table["near_level"][-1]}', f';{table["near_level"][-1] + 1}')
    result = calibrate(run, site, tmp_path, lines, "--manning=0.035", "--spin-up=1200",
                       "--iterations=0")
    assert plane_meshes.summary(result)["misfit"] == pytest.approx(1 / (18 + 26), rel=1e-6)


@pytest.mark.parametrize("lines, message", [
    (["time,near_level", "0,0"], 'records.csv:1: the header "time,near_level" has no column "far_'),
    (["time;near_level;far_level", "0;0;0", "60;0,5;0"], 'records.csv:3: "0,5" is not a number'),
    (["time,near_level,far_level", "60,0,0", "60,0,0"], "records.csv:3: times must rise"),
    (["time,near_level,far_level", "#REF!,0,0"], 'records.csv:2: "#REF!" is not a number'),
    (["time,near_level,far_level", "60,0"], "records.csv:2: this row has 2 fields"),
    (["time,near_level,far_level", "60,0,-9999"], "a gap is empty or NaN")])
def test_bad_records_are_refused(run, site, tmp_path, lines, message):
    result = calibrate(run, site, tmp_path, lines, check=False, env={"EASIER_BACKEND": "none"})
    assert result.returncode == 1 and message in result.stderr
