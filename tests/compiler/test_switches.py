"""The tests of optimisations can fail, and an optimisation changes no bit."""
import pytest

OPTIMISATIONS = ["fusion", "tiling", "packing", "folding", "prefetching", "pipelining", "slicing",
                 "streaming", "nesting", "skipping", "scattering", "threads"]


@pytest.mark.parametrize("name", OPTIMISATIONS)
def test_its_test_fails_when_an_optimisation_is_off(run, name):
    result = run("compiler_tests", f"[{name}]", env={"EASIER_DISABLE": name}, check=False)
    assert result.returncode != 0
    assert "optimisations_test.cpp" in result.stdout and "FAILED" in result.stdout
    assert "unexpected exception" not in result.stdout


def test_random_programs_keep_their_bits_without_any(run):
    result = run("random_programs", "--first=11000", "--count=15", ranks=2,
                 env={"EASIER_DISABLE": ",".join(OPTIMISATIONS), "EASIER_CACHE": "off"})
    assert "15 passed, 0 failed" in result.stdout
