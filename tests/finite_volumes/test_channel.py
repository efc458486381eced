"""The program at the top of docs/finite-volumes.md."""
import numpy
import pytest


def test_warm_water_reaches_the_outlet_with_the_stream(run, tmp_path):
    run("finite_volumes_channel", cwd=tmp_path)
    time, warmth = numpy.loadtxt(tmp_path / "channel.csv", delimiter=",", skiprows=1).T
    assert time == pytest.approx(numpy.arange(13) / 2)
    assert warmth[time < 2.9].max() < 1e-3 and 0.85 < warmth[-1] < 1
