"""Gmsh's periodic links and curved cells, from files that it wrote."""
import pathlib
import re

import h5py
import pytest

from writing import bent

FROM_GMSH = pathlib.Path(__file__).parent / "from_gmsh"
WEDGE = (FROM_GMSH / "wedge_22.msh").read_text()


def files(pattern):
    return {path.name: path for path in FROM_GMSH.glob(pattern)}


def test_links_of_each_format(probe):
    meshes = files("wedge_*") | files("transfinite_*") | {
        "wedge_without_matrix": re.sub("Affine.*\n", "", WEDGE),
        "wedge_crlf": WEDGE.replace("\n", "\r\n").replace("Affine", "AFFINE")}
    found = probe(meshes, "--periodic")
    assert len(found) == 9
    for name, mesh in found.items():
        assert not mesh.error and not mesh.warnings and mesh.gap < 8, mesh.text
        assert mesh.counts[3] == (3 if name.startswith("wedge") else 0), name
        assert "periodic  3 of the interior faces" in mesh.text
        assert mesh.figures["longest_offset"] <= (0.3 if name.startswith("wedge") else 1), name
    for name, mesh in probe(meshes, "--periodic", "--convert", ranks=3).items():
        assert mesh.hash == found[name].hash, name


def test_links_are_asked_for(run, samples):
    plain = run("easier-mesh", "info", FROM_GMSH / "wedge_41.msh")
    assert "boundary_faces=9 " in plain.stdout and "--periodic" in plain.stderr
    joined = run("easier-mesh", "info", FROM_GMSH / "wedge_41.msh", "--periodic")
    assert "boundary_faces=3 " in joined.stdout and not joined.stderr
    assert "no periodic links" in run("easier-mesh", "info", samples / "house.msh",
                                      "--periodic").stderr


def test_bad_links_harm_only_those_who_ask(probe):
    def line_of(text):
        return WEDGE[:WEDGE.index(text)].count("\n") + 2

    pairs = "\n4\n8 4\n"
    cases = {
        "moved": (re.sub(r"\n4 \S+ 0 0\n", "\n4 0.3 0 0\n", WEDGE),
                  ": the periodic sides curve 1 and curve 3 do not match: the point (0.3, 0), "
                  "node 4, has no partner"),
        "unknown": (WEDGE.replace(pairs, "\n4\n88 4\n"),
                    f", line {line_of(pairs) + 1}: node 4 has no partner"),
        "huge": (WEDGE.replace(pairs, f"\n{10**12}\n8 4\n"),
                 f", line {line_of(pairs)}: the file claims {10**12} pairs"),
        "stretched": (WEDGE.replace("Affine 0.5", "Affine 0.6"),
                      ": the periodic link of curve 1 and curve 3 is no rotation and shift"),
    }
    meshes = {name: case[0] for name, case in cases.items()}
    for name, mesh in probe(meshes, "--periodic", ranks=2).items():
        assert (mesh.error or "").startswith(name + cases[name][1]), mesh.text
    for mesh in probe(meshes).values():
        assert mesh.counts[3] == 9


@pytest.mark.parametrize("flags, ranks", [([], 1), (["--convert"], 2)])
def test_curved_cells_follow_a_bend(probe, flags, ranks):
    found = probe({f"{name}{sign}": bent(path.read_text(), sign)
                   for name, path in files("cubic_*").items() for sign in (1, -1)},
                  "--curves", *flags, ranks=ranks)
    assert len(found) == 8
    for name, mesh in found.items():
        assert mesh.figures["order"] == 3 and mesh.figures["bulge_in_nanos"] < 1e-2, name


def test_damaged_curved_nodes(probe, run, tmp_path):
    run("easier-mesh", "convert", FROM_GMSH / "cubic_21.msh", tmp_path / "good.h5")
    cases = {"cell": (0, 7, "holds 7"), "order": (1, 2, "no one order"),
             "step": (2, 99, "holds 99")}
    meshes = {}
    for name, (column, value, _) in cases.items():
        (tmp_path / "copy.h5").write_bytes((tmp_path / "good.h5").read_bytes())
        with h5py.File(tmp_path / "copy.h5", "r+") as file:
            assert file["easier_mesh_format"][0] == 3
            file["curved_nodes"][0, column] = value
            del file["curved_nodes"].attrs["easier_checksums"]
        meshes[name] = (tmp_path / "copy.h5").read_bytes()
    for name, mesh in probe(meshes).items():
        assert cases[name][2] in mesh.error
