"""A format that is not read is named, with a way to convert it."""
import h5py

# The start of each, and the name and the tool that its message must have.
BY_CONTENT = [
    ('(0 "grid written by a mesher")\n(2 2)\n(10 (0 1 4 0 2))\n', "Fluent", "gmsh"),
    ('\ufeff<?xml version="1.0" ?>\n<Xdmf Version="3.0">\n', "XDMF", "meshio"),
    ("*Heading\n part\n*Node\n1, 0., 0.\n", "Abaqus", "meshio"),
    ("$ deck\n*KEYWORD\n*NODE\n", "LS-DYNA", "Nastran"),
    ("$ deck\nBEGIN BULK\nGRID,1\n", "Nastran", "gmsh"),
    ("    -1\n  2411\n 1 1 1 11\n", "I-DEAS", "gmsh"),
    ("MeshVersionFormatted 2\nDimension 3\n", "Medit", "meshio"),
    ("MFEM mesh v1.0\n\ndimension\n2\n", "MFEM", "PrintVTK"),
    ("/* header */\nFoamFile\n{\n", "OpenFOAM", "foamToVTK"),
    (b"CDF\2\0\0\0\0num_el_blk", "Exodus", "meshio"),
    (b"\0\0\0PA river", "Selafin", "fort.14"),
    ("100079 1000 3 LONG/LAT\n1 0 0 -5 1\n2 1 0 -5 1\n3 0 1 -5 1\n1 3 21\n", "MIKE", "fort.14"),
    ("solid cube\nfacet normal 0 0 1\n", "STL", "Gmsh"),
    ("OFF\n3 1 0\n0 0 0\n1 0 0\n0 1 0\n3 0 1 2\n", "OFF", "Gmsh"),
    ("ISO-10303-21;\nHEADER;\n", "STEP", "gmsh"),
    ("lc = 1;\nPoint(1) = {0, 0, 0, lc};\n", "Gmsh geometry", "gmsh"),
    ("SOLVER= EULER\nMESH_FILENAME= wing.su2\n", "SU2 configuration", "MESH_FILENAME")]


def test_each_is_named(probe, tmp_path):
    cases = {f"file{i}": case for i, case in enumerate(BY_CONTENT)}
    cases |= {"part.STL": (bytes(84), "STL", "Gmsh"), "case.foam": ("", "OpenFOAM", "foamToVTK"),
              "a.1.node": ("3 2 0 1\n1 0 0 1\n2 1 0 1\n3 0 1 1\n", "Triangle", "fort.14")}
    for group, name in ("CGNSLibraryVersion", "CGNS"), ("ENS_MAA", "MED"):
        with h5py.File(tmp_path / f"{name}.source", "w") as file:
            file.create_group(group)
        cases[name] = (tmp_path / f"{name}.source", name, "gmsh")
    for file, mesh in probe({file: case[0] for file, case in cases.items()}).items():
        what, _, way = mesh.error.partition(", which is not read; ")
        assert what.startswith(f"{file} is a") and cases[file][1] in what, mesh.error
        assert cases[file][2] in way


def test_an_openfoam_case_is_a_folder(run, tmp_path):
    (tmp_path / "constant" / "polyMesh").mkdir(parents=True)
    (tmp_path / "constant" / "polyMesh" / "faces").touch()
    assert "is an OpenFOAM mesh" in run("easier-mesh", "info", tmp_path, check=False).stderr


def test_a_title_or_an_extension_does_not_make_a_grid_foreign(probe, samples):
    body = (samples / "estuary.14").read_text().partition("\n")[2]
    found = probe({"a.2dm": "MESH2D\n" + body, "b.vtk": samples / "house.msh",
                   "c": "MESH2D\n" + body.replace("\n13\n", "\n17\n")})
    assert (found["a.2dm"].measure, found["b.vtk"].measure) == (80000, 9)
    assert found["c"].error.startswith("c, line 31: unknown node 17")
