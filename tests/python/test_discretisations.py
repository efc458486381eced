"""Meshes from arrays, finite elements, finite volumes and time loops."""
import pathlib

import numpy
import pytest

import easier
from easier import Error, Tensor

SAMPLES = pathlib.Path(__file__).parents[1] / "mesh/samples"


@pytest.fixture
def mesh(runtime):
    return easier.rectangle_mesh(runtime, (3, 3))


def test_a_mesh_from_meshio_is_that_of_its_file(runtime):
    meshio = pytest.importorskip("meshio")

    def summary(mesh):
        cells = mesh.cells()
        return ({name: sorted(mesh.boundary(name).area.collect()) for name in mesh.boundary_names},
                {name: easier.sum(mesh.is_in(cells, name) * cells.volume).item()
                 for name in mesh.region_names})

    expected = summary(easier.read_mesh(runtime, SAMPLES / "house.msh"))
    house = meshio.read(SAMPLES / "house.msh")
    assert all(expected) and summary(easier.from_meshio(runtime, house)) == expected
    square = meshio.Mesh([(0, 0), (1, 0), (1, 1), (0, 1)],
                         [("line", [(0, 1)]), ("triangle", [(0, 1, 2)]), ("triangle", [(0, 2, 3)])],
                         cell_sets={"floor": [[0], [], []], "upper": [[], [], [0]]})
    assert summary(easier.from_meshio(runtime, square)) == ({"floor": [1]}, {"upper": 0.5})


def test_a_file_has_fields_and_groups(runtime, tmp_path):
    (tmp_path / "a.msh").write_text("""$MeshFormat\n2.2 0 8\n$EndMeshFormat
$PhysicalNames\n1\n0 1 "tip"\n$EndPhysicalNames
$Nodes\n3\n1 0 0 0\n2 1 0 0\n3 0 1 0\n$EndNodes
$Elements\n2\n1 15 2 1 1 3\n2 2 2 0 1 1 2 3\n$EndElements
$NodeData\n1\n"heat"\n1\n0.5\n3\n0\n1\n3\n1 7\n2 8\n3 9\n$EndNodeData
""")
    mesh = easier.read_mesh(runtime, tmp_path / "a.msh")
    nodes = mesh.nodes()
    assert (mesh.group_names, mesh.field_names(nodes)) == (["tip"], ["heat"])
    assert mesh.field_times(nodes, "heat") == [0.5]
    assert mesh.field(nodes, "heat").collect().tolist() == [7, 8, 9]


def test_a_mesh_from_arrays_is_refined_and_carries_fields(runtime):
    points = [(0, 0), (1, 0), (1, 1), (0, 1), (2, 0)]
    coarse = easier.make_mesh(runtime, 2, points, [[0, 1, 2, 3], numpy.array([[1, 4, 2]])],
                              boundaries={"floor": [(0, 1), (1, 4)]}, regions={"ramp": [1]})
    fine, volume = easier.refine_mesh(coarse), coarse.cells().volume
    assert fine.boundary("floor").size == 4
    assert easier.all(easier.Transfer(coarse, fine)(volume) == fine.parent(volume))
    assert easier.Reducer(fine.parent)(fine.cells().volume).collect().tolist() == [1, 0.5]
    with pytest.raises(Error, match="expected integers"):
        easier.make_mesh(runtime, 2, points, [[0.0, 1, 2]])


def test_finite_elements_are_exact_for_their_degree(runtime, mesh, tmp_path):
    space, dx = easier.Space(mesh, 2), easier.Quadrature(mesh, 4)
    phi, (x, y) = easier.Basis(space, dx), space.position
    stiffness = easier.einsum("q,qid,qjd->ij", dx.weights(), phi.gradients(), phi.gradients())
    assembly = easier.Assembly(runtime, easier.element_terms(phi.unknowns, stiffness),
                               space.on_boundary())
    u = Tensor(space, 0.0)
    assert easier.Solver(runtime, assembly.matrix, u).solve(
        assembly.right_side(phi.integrate(-2), x**2 + y), u, rtol=1e-13)
    assert dx.integrate(phi.value(u)).item() == pytest.approx(5 / 6)
    top = easier.Quadrature(mesh, mesh.boundary("top"), 2)
    flux = easier.dot_along(easier.Basis(space, top).gradient(u), top.normals())
    assert top.integrate(flux).item() == pytest.approx(1)
    easier.FieldSeries(space, tmp_path / "u.xdmf").write(0, {"height": u})
    assert '"height"' in (tmp_path / "u.xdmf").read_text()


def test_finite_volumes_are_exact_for_a_linear_field(runtime, mesh):
    volumes, u = easier.FiniteVolumes(mesh), mesh.cells().centroid @ [2, 3]
    walls = easier.BoundaryConditions(mesh).normal_gradient("top", 3).normal_gradient("bottom", -3)
    walls.value(["left", "right"], volumes.boundary.centroid @ [2, 3])
    gradient = volumes.gradient(u, walls)
    slope = easier.Reconstruction(volumes).slope(u, walls, lambda room, change: 0 * room + 1)
    values = volumes.interpolate(u, walls, gradient)
    values.interior += 1
    flux = Tensor(runtime, 2.0) * easier.Laplacian(volumes, 0.5).flux(u, walls, gradient)
    with pytest.raises(TypeError):
        easier.Laplacian(volumes).flux(u, walls)
    probes = easier.Probes(runtime, mesh, {"a": (0.3, 0.4)})
    for zero in [gradient - [2, 3], slope - gradient, volumes.divergence(flux),
                 probes(u, slope) - 1.8, values.interior - 1 - volumes.left(u, slope),
                 volumes.integrate("top", flux.boundary) - 3]:
        assert abs(zero.collect()).max() < 1e-12


def test_a_time_loop_resumes(runtime, mesh, tmp_path):
    def run(end):
        time, u = Tensor(runtime, 0.0), Tensor(mesh.cells(), 0.0)
        step = easier.compile(lambda: easier.advance("euler", [time, u], 0.5, lambda q: [1, 2]))
        with easier.TimeLoop(runtime, end, checkpoint=tmp_path / "run.h5", resume=True) as loop:
            loop.checkpoint().keep("u", u).keep("runs", 0)
            loop.start(time)
            loop.checkpoint()["runs"] += 1
            loop.history(tmp_path / "u.csv", ["peak"], 1, lambda: [easier.max(u)])
            loop.frames(mesh, tmp_path / "u.xdmf", 1, lambda: {"u": u})
            assert loop.run(lambda until: step())
            return loop.checkpoint()["runs"]

    assert (run(1), run(3)) == (1, 2)
    history = numpy.loadtxt(tmp_path / "u.csv", delimiter=",", skiprows=1)
    assert history.tolist() == [[t, 2 * t] for t in range(4)]
    times, (peaks,) = easier.read_history(runtime, tmp_path / "u.csv", ["peak"])
    assert (times.tolist(), peaks.tolist()) == ([0, 1, 2, 3], [0, 2, 4, 6])
    assert not list(tmp_path.glob("**/*.lock"))
