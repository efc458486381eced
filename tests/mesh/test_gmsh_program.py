"""Meshes as the gmsh program writes them. It is large, so `./run test` does not install it."""
import itertools
import shutil
import subprocess

import pytest

from writing import bent

pytestmark = pytest.mark.skipif(not shutil.which("gmsh"), reason="gmsh is not installed")

ENCODINGS = [(2.2, 0), (2.2, 1), (4.0, 0), (4.1, 0), (4.1, 1)]


def saves(name):
    return "".join(
        f'Mesh.MshFileVersion = {version}; Mesh.Binary = {binary};\n'
        f'Save "{name}-{version}-{binary}.msh";\n' for version, binary in ENCODINGS)


@pytest.mark.parametrize("dim", [2, 3])
def test_each_version_encoding_and_order(probe, samples, tmp_path, dim):
    script = f'flat = {int(dim == 2)}; Include "{samples}/zoo.geo";\nMesh {dim};\n'
    script += saves("plain") + 'Save "plain.su2";\n'
    script += "Mesh.SaveParametric = 1;" + saves("parametric") + "Mesh.SaveParametric = 0;"
    script += "Mesh.SaveAll = 1;" + saves("everything") + "Mesh.SaveAll = 0;"
    for order, incomplete in itertools.product(range(2, 11 if dim == 2 else 6), (0, 1)):
        script += f"SetOrder 1; Mesh.SecondOrderIncomplete = {incomplete}; SetOrder {order};\n"
        script += saves(f"order{order}-{incomplete}")
    script += "SetOrder 1; PartitionMesh 3;" + saves("partitioned")
    (tmp_path / "script.geo").write_text(script)
    subprocess.run(["gmsh", "-v", "1", "script.geo", "-"], cwd=tmp_path, check=True, timeout=100)

    found = probe({path.name: path for path in [*tmp_path.glob("*.msh"), tmp_path / "plain.su2"]})
    assert len(found) == 1 + len(ENCODINGS) * (22 if dim == 2 else 12)
    plain = found["plain-4.1-0.msh"]
    assert plain.names["left"] == plain.names["left floor"] * (2 if dim == 2 else 1) == 4
    shapes = ["triangle", "quad"] if dim == 2 else ["tetrahedra", "pyramid", "prism", "hexahedra"]
    assert all(shape in plain.text for shape in shapes)
    for name, mesh in found.items():
        assert not mesh.error
        assert mesh.counts[0] == dim and mesh.counts[2:] == plain.counts[2:], name
        assert mesh.measure == pytest.approx(dim, rel=1e-14) and mesh.gap < 4, name
        assert len(mesh.warnings) == name.startswith(("order", "everything-2")), mesh.text
        if name.startswith(("plain-", "order", "parametric", "partitioned")):
            assert mesh.names == plain.names, name


@pytest.mark.parametrize("dim", [2, 3])
def test_the_parts_of_a_split_mesh_add_up(probe, samples, tmp_path, dim):
    script = f'flat = {int(dim == 2)}; Include "{samples}/zoo.geo";\nMesh {dim};\n'
    script += "Mesh.PartitionCreateGhostCells = 1; PartitionMesh 3;" + saves("whole")
    script += "Mesh.PartitionSplitMeshFiles = 1;" + saves("part")
    (tmp_path / "script.geo").write_text(script)
    subprocess.run(["gmsh", "-v", "1", "script.geo", "-"], cwd=tmp_path, check=True, timeout=100)

    found = probe({path.name: path for path in tmp_path.glob("*.msh")})
    for version, binary in ENCODINGS:
        whole = found[f"whole-{version}-{binary}.msh"]
        parts = [found[f"part-{version}-{binary}_{i}.msh"] for i in (1, 2, 3)]
        assert whole.measure == pytest.approx(dim, rel=1e-14) and not whole.warnings
        assert sum(part.counts[2] for part in parts) == whole.counts[2]
        assert sum(part.measure for part in parts) == pytest.approx(dim, rel=1e-14)
        assert sum(part.names.get("floor", 0) for part in parts) == whole.names["floor"]


def tile(samples, folder, script, **settings):
    text = "".join(f"{name} = {value};" for name, value in settings.items())
    text += f'Include "{samples}/tile.geo";\nMesh dim;\n{script}'
    (folder / "script.geo").write_text(text)
    subprocess.run(["gmsh", "-v", "1", "script.geo", "-"], cwd=folder, check=True, timeout=100)


def test_periodic_links(probe, samples, tmp_path):
    for dim, (wedge, cubes) in itertools.product((2, 3), [(0, 0), (0, 1), (1, 0)]):
        name = f"{dim}{wedge}{cubes}"
        tile(samples, tmp_path, saves(name), dim=dim, wedge=wedge, cubes=cubes, size=0.25,
             linked=1)
    found = probe({path.name: path for path in tmp_path.glob("*.msh")}, "--periodic", ranks=2)
    assert len(found) == 6 * len(ENCODINGS)
    for name, mesh in found.items():
        assert not mesh.error
        assert (mesh.counts[3] == 0) == (name[1] == "0"), name
        assert mesh.counts[3] == found[f"{name[:3]}-4.1-0.msh"].counts[3], name
        assert mesh.gap < 40 and mesh.figures["longest_offset"] < 0.3, name


def test_curved_cells_of_each_order(probe, samples, tmp_path):
    for dim, cubes in itertools.product((2, 3), (0, 1)):
        script = "Mesh.MshFileVersion = 2.2;"
        for order, incomplete in itertools.product(range(2, 11 if dim == 2 else 7), (0, 1)):
            script += f"SetOrder 1; Mesh.SecondOrderIncomplete = {incomplete}; SetOrder {order};"
            script += f'Save "{order}-{dim}{cubes}{incomplete}.msh";\n'
        tile(samples, tmp_path, script, dim=dim, wedge=0, cubes=cubes, size=1, linked=0)
    found = probe({f"{path.name}-{sign}": bent(path.read_text(), sign)
                   for path in tmp_path.glob("*.msh") for sign in (1, -1)}, "--curves")
    assert len(found) == 8 * (9 + 5)
    for name, mesh in found.items():
        assert not mesh.error
        assert mesh.figures["order"] == int(name.split("-")[0]), name
        assert mesh.figures["bulge_in_nanos"] < 1, name
