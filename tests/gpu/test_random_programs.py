"""Random programs on the simulated GPU, against the interpreter, and through the vendors' tools."""
import pytest

from gpus import TARGETS, compile_for, simulated

COUNT = 50


@pytest.mark.parametrize("target", TARGETS)
def test_on_one_rank_and_compiled(run, tmp_path, target):
    first = 1000 + COUNT * TARGETS.index(target)
    command = ["random_programs", f"--first={first}", f"--count={COUNT}"]
    assert f"{COUNT} passed" in run(*command, env=simulated(tmp_path), timeout=600).stdout
    assert len(compile_for(target, run, tmp_path, *command)) > COUNT


def test_on_three_ranks(run, tmp_path):
    command = ["random_programs", "--first=3000", "--count=20"]
    assert "20 passed" in run(*command, ranks=3, env=simulated(tmp_path), timeout=600).stdout


def test_derivatives(run, tmp_path):
    command = ["random_programs", "--derivatives", "--first=400", "--count=15"]
    assert "15 passed" in run(*command, env=simulated(tmp_path), timeout=600).stdout
