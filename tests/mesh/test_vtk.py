"""VTU and legacy VTK. The files in from_vtk are one grid, as VTK 9.1 writes it."""
import base64
import itertools
import pathlib
import struct
import zlib

import meshio
import numpy as np
import pytest

from writing import respelt

FROM_VTK = pathlib.Path(__file__).parent / "from_vtk"
SQUARE = [(0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 1, 0)]


def array(name, values, kind="Int32", width=1):
    return (f'<DataArray type="{kind}" Name="{name}" NumberOfComponents="{width}" format="ascii">\n'
            f'{" ".join(map(str, np.ravel(values)))}\n</DataArray>\n')


def piece(points, cells, **cell_data):
    """Each cell is its type and then its nodes."""
    return (f'<Piece NumberOfPoints="{len(points)}" NumberOfCells="{len(cells)}">\n<Points>\n'
            + array("points", points, "Float64", 3) + "</Points>\n<Cells>\n"
            + array("connectivity", [node for cell in cells for node in cell[1:]])
            + array("offsets", np.cumsum([len(cell) - 1 for cell in cells]))
            + array("types", [cell[0] for cell in cells]) + "</Cells>\n<CellData>\n"
            + "".join(array(*item) for item in cell_data.items()) + "</CellData>\n</Piece>\n")


def vtu(*pieces):
    return ('<VTKFile type="UnstructuredGrid" compressor="vtkZLibDataCompressor">\n'
            f'<UnstructuredGrid>\n{"".join(pieces)}</UnstructuredGrid>\n</VTKFile>\n')


def pvtu(*sources):
    return ('<VTKFile type="PUnstructuredGrid">\n<PUnstructuredGrid>\n'
            + "".join(f'<Piece Source="{source}"/>\n' for source in sources)
            + "</PUnstructuredGrid>\n</VTKFile>\n")


def test_as_vtk_writes_them(probe):
    files = {path.name: path for path in FROM_VTK.iterdir()}
    for path in FROM_VTK.glob("ascii*"):
        files |= {how + path.suffix: text for how, text in respelt(path.read_text()).items()
                  if how not in ("fortran", "lower_case")}
    points = np.array([(x, y, z) for z in (0, 1) for y in (0, 1) for x in (0, 1, 2)])
    x, y, z = points.T
    expected = {
        "place": points.ravel(), "x + y": x + y, "stress": range(9, 36), "wet": [1, 0, 1],
        "gmsh:physical": [2, 3, 3], "in in let": x == 0, "in 2": x < 2, "in 3": x > 0,
        "in 4": y + z == 0, "in tip": x + y + z == 4}
    found = probe(files, "--values")
    assert len(found) == 23
    for name, mesh in found.items():
        assert not mesh.error
        assert mesh.counts == (3, 12, 3, 12) and mesh.measure == 2 and not mesh.warnings, name
        assert mesh.values == {key: list(row) for key, row in expected.items()}, name


def test_as_meshio_writes_them(probe, samples, tmp_path):
    source = meshio.read(samples / "house.msh")
    source.point_data["place"] = source.points
    files = {}
    for packing, header in itertools.product((None, "zlib", "lzma"), ("UInt32", "UInt64")):
        path = files[f"{packing}_{header}"] = tmp_path / f"{packing}_{header}.vtu"
        meshio.vtu.write(path, source, compression=packing, header_type=header)
    for version, binary in itertools.product(("4.2", "5.1"), (False, True)):
        path = files[f"{version}_{binary}"] = tmp_path / f"{version}_{binary}.vtk"
        meshio.vtk.write(path, source, version, binary=binary)
    found = probe(files | {"gmsh": samples / "house.msh"}, "--values", "--convert", ranks=2)
    original = found.pop("gmsh")
    for name, mesh in found.items():
        assert not mesh.error
        assert mesh.hash == original.hash and mesh.values["gmsh:physical"] == [4, 5], name
        assert mesh.values["place"] == list(np.delete(source.points, 1, 0).flat), name
        assert mesh.values["in 2"] == original.values["in sunny side"], name


def test_quadratic_cells_keep_their_curves(probe):
    ring = [(0, 0), (2, 0), (2, 2), (0, 2), (1, 0), (2, 1), (1, 2), (0, 1), (1, 1)]
    triangle = [(0, 0), (2, 0), (0, 2), (1, 0), (1, 1), (0, 1)]

    def lift(flat, *heights):
        return [(*point, z) for z in heights for point in flat]

    cube = (lift(ring[:4], 0, 2) + lift(ring[4:8], 0, 2) + lift(ring[:4], 1)
            + lift([(0, 1), (2, 1), (1, 0), (1, 2)], 1) + lift([(1, 1)], 0, 2, 1))
    cells = {22: lift(triangle, 0), 23: lift(ring[:8], 0), 28: lift(ring, 0), 25: cube[:20],
             24: lift(triangle[:3], 0) + [(0, 0, 2)] + lift(triangle[3:], 0)
             + lift([(0, 0), (1, 0), (0, 1)], 1), 29: cube}
    found = probe({str(kind): vtu(piece([(x, y + x * x / 8, z) for x, y, z in points],
                                        [(kind, *range(len(points)))]))
                   for kind, points in cells.items()}, "--curves")
    for kind, mesh in found.items():
        assert mesh.figures["order"] == 2 and mesh.figures["bulge_in_nanos"] < 1e-3, kind


def test_pieces_are_joined_and_ghosts_left_out(probe):
    lower = piece(SQUARE, [(5, 0, 1, 2), (5, 0, 2, 3)], mass=[1, 9], vtkGhostType=[0, 1])
    upper = piece(SQUARE[::-1], [(7, 0, 1, 3), (3, 0, 1)], mass=[2, 4])
    found = probe({"lower": vtu(lower), "upper": vtu(upper), "both": vtu(lower, upper),
                   "parallel": pvtu("lower", "upper")}, "--values")
    for mesh in found["both"], found["parallel"]:
        assert mesh.counts == (2, 4, 2, 4) and not mesh.warnings
        assert mesh.values["mass"] == [1, 2] and mesh.values["in 4"] == [0, 0, 1, 1]
    assert found["lower"].measure == 0.5 and "ghost cells" in found["lower"].warnings[0]


def test_entities_are_not_expanded(probe, tmp_path):
    (tmp_path / "other").write_text("1")
    start = '<!DOCTYPE VTKFile [<!ENTITY a SYSTEM "other"><!ENTITY b "1">]>'
    found = probe({name: start + vtu(piece(SQUARE, [(9, 0, f"&{name};", 2, 3)])) for name in "ab"})
    for name, mesh in found.items():
        assert mesh.error == f'{name}, line 11: expected an integer, but found "&{name};"'


def with_packed_points(count, header, block):
    text = vtu(piece(SQUARE, [(9, 0, 1, 2, 3)])).replace('Points="4"', f'Points="{count}"')
    packed = base64.b64encode(struct.pack("<4I", *header, len(block))) + base64.b64encode(block)
    lines = text.replace("ascii", "binary", 1).split("\n")
    return "\n".join([*lines[:5], packed.decode(), *lines[6:]])


def test_bad_files(probe):
    good = vtu(piece(SQUARE, [(9, 0, 1, 2, 3)]))
    legacy = (FROM_VTK / "ascii_42.vtk").read_text()
    bomb = zlib.compress(bytes(24 * 10**6))
    cases = {
        "bomb": (with_packed_points(10**6, (1, 24 * 10**6, 0), bomb[:1000]), "line 5", "no room"),
        "header": (with_packed_points(4, (2**31, 2**31, 0), bomb), "line 5", "should have 96"),
        "block": (with_packed_points(4, (1, 96, 0), bomb), "line 5", "does not unpack to 96"),
        "count": (good.replace('s="4"', f's="{10**12}"'), "line 5", "has 12 numbers"),
        "node": (good.replace("0 1 2 3", "0 1 2 4"), "cell 0", "unknown node 4"),
        "nan": (good.replace("0 0 0 1", "0 0 nan 1"), "point 0", "not finite"),
        "polyhedron": (good.replace("\n9\n", "\n42\n"), "cell 0", "type 42 are not read"),
        "corners": (good.replace("\n9\n", "\n5\n"), "cell 0", "cannot have 4 nodes"),
        "compressor": (good.replace("ZLib", "Zstd"), "line 1", "is unknown"),
        "polydata": (good.replace("UnstructuredGrid", "PolyData"), "line 1", "ParaView"),
        "missing": (pvtu("nowhere"), "line 3", "there is no file"),
        "circle": (pvtu("circle"), "line 3", '"PUnstructuredGrid" is not read'),
        "huge": (legacy.replace("POINTS 12", f"POINTS {10**12}"), "line 16", "the file claims"),
        "fewer": (legacy.replace("POINTS 12", "POINTS 11"), "line 20", "expected the line to end"),
        "row": (legacy.replace("\n1 11", "\n2 11"), "line 33", "cell 5 claims 2 nodes"),
        "data": (legacy.replace("CELL_DATA 6", "CELL_DATA 5"), "line 43", "but 6 came before"),
        "image": (legacy.replace("UNSTRUCTURED_GRID", "POLYDATA"), "line 4", "ParaView")}
    for name, mesh in probe({name: case[0] for name, case in cases.items()}).items():
        _, place, cause = cases[name]
        assert mesh.error.startswith(f"{name}, {place}: ") and cause in mesh.error, mesh.error


@pytest.mark.parametrize("name", ["raw_lz4_32_little.vtu", "inline_lzma_64_big.vtu"])
def test_a_vtu_file_that_is_cut_off_anywhere(probe, name):
    whole = (FROM_VTK / name).read_bytes()
    starts = {str(end): whole[:end] for end in range(50, len(whole) - 30, 97)}
    for cut, mesh in probe(starts).items():
        assert mesh.error.startswith(f"{cut}, ") and "truncated" in mesh.error
