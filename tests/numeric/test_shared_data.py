"""The solvers on EASIER's files and on public matrices, against results from elsewhere."""
import csv

import h5py
import numpy
import pytest
import scipy.io

COLUMNS = {"cg": ("cg", "none"), "cg_jacobi": ("cg", "jacobi"), "gmres30": ("gmres", "none"),
           "gmres30_jacobi_right": ("gmres", "jacobi")}


def check_report(path, result):
    """Holds a solve for x = 1 to its true residual. Returns what rounding alone can do to that."""
    matrix = scipy.io.mmread(path).tocsr()
    b = matrix @ numpy.ones(len(result.x))
    residual = numpy.linalg.norm(b - matrix @ result.x) / numpy.linalg.norm(b)
    # For nos7, this is more than the tolerance.
    floor = 2**-52 * numpy.linalg.norm(abs(matrix) @ abs(result.x)) / numpy.linalg.norm(b)
    assert result.residual == pytest.approx(residual, rel=1e-5, abs=floor), path
    assert result.converged == (result.residual <= 1e-8), path
    return floor


@pytest.mark.parametrize("solver", ["cg", "gmres", "bicgstab"])
def test_poisson_matches_the_direct_solution(solve, shared_data, solver):
    folder = shared_data / "easier"
    result = solve("poisson", folder / "triangular_20.hdf5", folder / "Poisson_20.hdf5",
                   "--solver", solver, "--rtol", 1e-10, ranks=2)
    with h5py.File(folder / "poisson_solutions_20.hdf5") as file:
        direct = file["direct/x"][:]
    assert result.converged
    assert abs(result.x - direct).max() <= 1e-8 * abs(direct).max()
    assert solver != "cg" or result.iterations == 99


@pytest.mark.parametrize("column", COLUMNS)
def test_public_matrices_take_the_listed_iterations(solve, shared_data, column):
    """The index gives SciPy's iterations, or NOCONV and the iterations after which it gave up."""
    folder = shared_data / "matrices"
    with open(folder / "index.tsv") as index:
        rows = [row for row in csv.DictReader(index, delimiter="\t") if "n/a" not in row[column]]
    assert rows
    solver, preconditioner = COLUMNS[column]
    for row in rows:
        path, listed = folder / row["file"], row[column].split()[0]
        result = solve("solve_matrix", path, "--solver", solver, "--preconditioner", preconditioner,
                       "--max-iterations", 6000)
        floor = check_report(path, result)
        if listed != "NOCONV":
            assert result.converged, path
            assert result.iterations == pytest.approx(int(listed), rel=0.15), path
        elif floor < 1e-8:
            assert not result.converged, path


@pytest.mark.parametrize("solver", ["cg", "gmres"])
def test_multigrid_solves_public_matrices_or_says_why_not(run, solve, shared_data, solver):
    folder = shared_data / "matrices"
    with open(folder / "index.tsv") as index:
        rows = list(csv.DictReader(index, delimiter="\t"))
    assert rows
    for row in rows:
        path = folder / row["file"]
        command = ("solve_matrix", path, "--solver", solver, "--preconditioner=amg",
                   "--max-iterations=300")
        if row["zero_diag"] != "0":
            assert "the diagonal, which is zero in row" in run(*command, check=False).stderr
            continue
        result = solve(*command, ranks=2)
        floor = check_report(path, result)
        assert "not in its range" not in result.message, path
        suits = row["kind"] == "SPD" or (row["kind"], solver) == ("nonsymmetric", "gmres")
        if suits and floor < 1e-8:
            assert result.converged and result.iterations <= 40, path
