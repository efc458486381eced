"""Solvers, matrices, meshes and files, as far as the bindings have a part in them."""
import gc
import pathlib

import h5py
import numpy
import pytest
import scipy.sparse

import easier
from easier import Error, Tensor

DENSE = 4 * numpy.eye(5) - numpy.eye(5, k=1) - numpy.eye(5, k=-1)
SAMPLES = pathlib.Path(__file__).parents[1] / "mesh/samples"


@pytest.fixture
def matrix(runtime, cells):
    return easier.sparse_matrix(runtime, cells, scipy.sparse.csc_array(DENSE.astype("i2")))


@pytest.mark.parametrize("method", ["cg", "gmres", "bicgstab", "fgmres"])
def test_solvers_take_any_operators(runtime, cells, matrix, method):
    b = Tensor(cells, easier.linspace(1, 2))
    choices = [{}, {"preconditioner": lambda r: r / 4},
               {"preconditioner": easier.jacobi(matrix.diagonal())},
               {"preconditioner": easier.chebyshev(lambda v: matrix @ v, matrix.diagonal())},
               {"preconditioner": easier.multigrid(matrix, precision=float)}]
    if method == "fgmres":
        choices.append({"host_preconditioner": lambda r: Tensor(cells, r.collect() / 4)})
    for options in choices:
        x, steps = Tensor(cells, 0.0), []
        result = easier.Solver(runtime, matrix, x, method=method, **options).solve(
            b, x, rtol=1e-12, monitor=lambda i, residual: steps.append(i))
        assert result.reason == "converged" and steps == list(range(result.iterations + 1))
        assert numpy.allclose(DENSE @ x.collect(), b.collect(), rtol=1e-11)


def test_a_solver_sees_its_matrix_change_and_survives_an_exception(runtime, cells, matrix):
    b, x = Tensor(cells, 1.0), Tensor(cells, 0.0)
    solver = easier.Solver(runtime, matrix, x)
    with pytest.raises(ZeroDivisionError):
        solver.solve(b, x, monitor=lambda i, residual: 1 / (i - 1))
    assert not solver.solve(b, x, max_iterations=1)
    matrix.diagonal()[...] += 1
    assert solver.solve(b, x)
    assert numpy.allclose((DENSE + numpy.eye(5)) @ x.collect(), 1)
    with pytest.raises(Error, match="choose from cg, gmres"):
        easier.Solver(runtime, matrix, x, method="lu")


def test_a_coupled_solver(runtime, cells, matrix):
    x, level = Tensor(cells, 0.0), Tensor(runtime, 0.0)
    solver = easier.CoupledSolver(runtime, lambda v: [matrix(v[0]) + v[1], easier.sum(v[0])],
                                  [x, level], method="gmres")
    assert solver.solve([Tensor(cells, 1.0), level + 2], [x, level])
    assert numpy.allclose([*DENSE @ x.collect() + level.item(), x.collect().sum()], [1] * 5 + [2])


def test_matrices_go_to_scipy_and_to_files(runtime, cells, tmp_path):
    blocks = scipy.sparse.random(10, 10, 0.3, random_state=1)
    matrix = easier.matrix_from_entries(runtime, cells, blocks.row, blocks.col, blocks.data, 2)
    easier.write_matrix_market(runtime, tmp_path / "a.mtx", matrix)
    for one in matrix, easier.read_matrix_market(runtime, tmp_path / "a.mtx"):
        assert numpy.array_equal(one.to_scipy().toarray(), blocks.toarray())
    easier.write_matrix_market(runtime, tmp_path / "b.mtx", Tensor(cells, DENSE[0]))
    vector = easier.read_matrix_market(runtime, tmp_path / "b.mtx", cells)
    assert numpy.array_equal(vector.collect(), DENSE[0])
    for wrong, phrase in (blocks, "has shape"), (scipy.sparse.eye(5) * 1j, "complex128"):
        with pytest.raises(Error, match=phrase):
            easier.sparse_matrix(runtime, cells, wrong)


def test_an_assembly_on_a_mesh(runtime):
    mesh = easier.rectangle_mesh(runtime, (4, 1), "quadrilateral", upper=(4, 1))
    cells, faces, ends = mesh.cells(), mesh.faces(), mesh.boundary("left", "right")
    terms = easier.face_terms(faces.left, faces.right, faces.area)
    assembly = easier.Assembly(runtime, terms + easier.diagonal_terms(0 * cells.volume),
                               fixed=ends.into_cell(1) > 0)
    x = Tensor(cells, 0.0)
    assert easier.Solver(runtime, assembly.matrix, x).solve(
        assembly.right_side(0, cells.centroid[0]), x)
    assert numpy.allclose(x.collect(), [0.5, 1.5, 2.5, 3.5])


def test_advance_takes_a_tensor_or_several(runtime, cells):
    x, time = Tensor(cells, 1.0), Tensor(runtime, 0.0)
    easier.advance("euler", x, 0.5, lambda x: -x)
    easier.compile(lambda: easier.advance("ssp2", [x, time], 2, lambda q: [q[1], 1]))()
    assert (x.collect()[0], time.item()) == (2.5, 2)


def test_a_mesh_and_its_parts(runtime, tmp_path):
    mesh = easier.box_mesh(runtime, (2, 1, 1), "hexahedron")
    mesh.save(tmp_path / "box.h5")
    mesh = easier.read_mesh(runtime, tmp_path / "box.h5")
    cells, nodes, wall = mesh.cells(), mesh.nodes(), mesh.boundary_except("top")
    assert [block.shape for block in mesh.blocks()] == ["hexahedron"] and nodes.depth is None
    assert mesh.locate([(0.9, 0.5, 0.5), (2, 0, 0)]).tolist() == [1, -1]
    assert easier.sum(mesh.is_in(wall, "left", "front")).item() == 3
    assert easier.norm(mesh.corners(cells).mean(nodes.position) - cells.centroid) < 1e-15
    with easier.Series(mesh, tmp_path / "box.xdmf") as series:
        series.write(0, {"volume": cells.volume})
    with h5py.File(tmp_path / "box.frames/000000.h5") as frame:
        assert any(numpy.allclose(dataset, 0.5) for dataset in frame.values())
    assert not list(tmp_path.glob("**/*.lock"))
    with pytest.raises(Error, match="closed"):
        series.write(1, {})
    del mesh
    assert easier.sum(wall.area).item() == 5
    assert easier.read_mesh(runtime, SAMPLES / "estuary.14").nodes().depth.shape == ()


def test_periodic_meshes(runtime):
    link = easier.PeriodicLink(source="left", target="right", shift=(1, 0))
    ring = easier.rectangle_mesh(runtime, (3, 3), "quadrilateral", links=[link])
    assert ring.boundary().size == 6 and ring.sides(ring.boundary()).right is None
    assert easier.max(easier.norm(ring.faces().offset, axis=0)).item() == pytest.approx(1 / 3)
    assert easier.box_mesh(runtime, (3, 3, 3), periodic=True).boundary().size == 0


def test_a_checkpoint_holds_numbers_and_texts(runtime, cells, tmp_path):
    def opened(u, dt=0.5):
        checkpoint = easier.Checkpoint(runtime, tmp_path / "run.h5").require("dt", dt)
        return checkpoint.keep("u", u).keep("step", 0).keep("time", 0.0).keep("stage", "")

    with opened(Tensor(cells, 3.0)) as saved:
        assert not saved.restore()
        saved["step"], saved["time"], saved["stage"] = 2**60 + 1, 1, "flood"
        with pytest.raises(TypeError, match="float"):
            saved["step"] = 0.5
        saved.save()
    u = Tensor(cells, 0.0)
    restored = opened(u)
    assert restored.restore() and u.collect()[0] == 3
    assert [restored[name] for name in ("step", "time", "stage")] == [2**60 + 1, 1.0, "flood"]
    with pytest.raises(Error, match="dt = 0.5"):
        opened(u, 0.25).restore()


def test_dropped_meshes_leave_no_memory_behind():
    runtime = easier.Runtime(backend="cpu")

    def pages_after_a_mesh():
        mesh = easier.rectangle_mesh(runtime, (20, 20))
        faces, u = mesh.faces(), Tensor(mesh.cells(), 1.0)
        cycle = [mesh, easier.compile(lambda: faces.into_left(faces.area * faces.right(u)))]
        cycle.append(cycle)
        cycle[1]()
        gc.collect()
        return int(pathlib.Path("/proc/self/statm").read_text().split()[1])

    gc.freeze()
    before = max(pages_after_a_mesh() for _ in range(20))
    # A mesh that stayed would take 60 pages.
    assert max(pages_after_a_mesh() for _ in range(200)) - before < 600
    gc.unfreeze()
