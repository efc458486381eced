"""Gmsh's values on nodes and elements, and its groups of points and curves."""
import math
import shutil

import h5py
import meshio
import numpy as np
import pytest

NAN = math.nan


@pytest.mark.parametrize("flags, ranks", [((), 1), (("--convert",), 3)])
def test_steps_partitions_and_gaps(probe, samples, flags, ranks):
    mesh = probe({"beam": samples / "beam.msh"}, "--values", *flags, ranks=ranks)["beam"]
    np.testing.assert_equal(mesh.values, {
        "heat": [5, 2, 3, 4, 1], "heat@1": [NAN, -2.5, NAN, NAN, -1.5], "load": [1, 2, 3, 4, 5, 6],
        "in tip": [0, 0, 0, 0, 1], "in hinge": [1, 1, 0, 0, 0], "in foot": [1, 1, 1, 0, 0],
        "in steel": [1, 1, 1, 1, 0]})
    assert not mesh.warnings
    assert ('group     "tip": 1 nodes\ngroup     "hinge": 2 nodes\n'
            'field     "heat" on 2 of the nodes: 1 real, 2 steps from time 0.5 to 1.5\n'
            'field     "load" on cells: 3 reals\n') in mesh.text


def test_as_meshio_writes_them(probe, tmp_path):
    points = np.array([[0., 0, 0], [1, 0, 0], [1, 1, 0], [0, 1, 0]])
    source = meshio.Mesh(points, [("triangle", [[0, 1, 2], [0, 2, 3]])], {"place": points},
                         {"mass": [np.array([2.5, 3.5])]})
    files = {}
    for version in "2.2", "4.1":
        files[version] = tmp_path / f"{version}.msh"
        meshio.gmsh.write(files[version], source, version, binary=True)
    for mesh in probe(files, "--values").values():
        assert mesh.values == {"place": list(points.flat), "mass": [2.5, 3.5]}


def test_damaged_values_leave_the_mesh(probe, samples):
    text = (samples / "beam.msh").read_text()
    cases = {"word": (text.replace("5 4 5 6", "5 4 x 6"), 'line 55: expected a value'),
             "count": (text.replace("3\n3\n3 7", f"3\n{10**12}\n3 7"), "line 53: the file claims")}
    for name, mesh in probe({name: case[0] for name, case in cases.items()}, "--values").items():
        [warning] = mesh.warnings
        assert f"{name}, {cases[name][1]}" in warning
        assert mesh.values["heat"] == [5, 2, 3, 4, 1] and "load" not in mesh.values


def test_a_converted_file_is_not_trusted(probe, run, samples, tmp_path):
    run("easier-mesh", "convert", samples / "beam.msh", tmp_path / "good.h5")
    files = {name: tmp_path / f"{name}.h5" for name in ("field_2_rows", "labelled_edges")}
    for name, path in files.items():
        with h5py.File(shutil.copy(tmp_path / "good.h5", path), "r+") as file:
            file[name][1] = 5
            del file[name].attrs["easier_checksums"]
    for name, mesh in probe(files).items():
        assert mesh.error.startswith(f"{name}:/{name}[1] holds 5, but there are")
