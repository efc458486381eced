"""Each bad file gets its name, the place and the cause, on any number of ranks."""
import gzip
import re

import h5py
import numpy as np
import pytest

from writing import binary_square, msh

SQUARE = ["1 0 0 0", "2 1 0 0", "3 1 1 0", "4 0 1 0"]
HALVES = ["2 1 1 2 3", "2 1 1 3 4"]
CUBE = [f"{i + 1} {x} {y} {z}" for i, (z, (x, y)) in enumerate(
    (z, corner) for z in (0, 1) for corner in ((0, 0), (1, 0), (1, 1), (0, 1)))]
HUGE = str(10**12)


def check(probe, cases, ranks):
    found = probe({name: case[0] for name, case in cases.items()}, ranks=ranks)
    for name, (_, message) in cases.items():
        assert (found[name].error or "").startswith(name + message), found[name].text


@pytest.mark.parametrize("ranks", [1, 3])
def test_text_files(probe, samples, ranks):
    square = msh(SQUARE, HALVES)
    house, su2, coast = ((samples / name).read_text()
                         for name in ("house_4.msh", "house.su2", "estuary.14"))
    check(probe, {
        "empty": (" \n", ", line 1: the file is empty"),
        "letter": ("Dear colleague,\nhere is the mesh.\n", ", line 1: the format is unknown"),
        "gz": (gzip.compress(square.encode()), ", line 1: the file is compressed"),
        "utf16": (square.encode("utf-16"), ", line 1: the file is UTF-16"),
        "msh1": ("$NOD\n0\n$ENDNOD\n", ", line 1: Gmsh's format 1 is not read"),
        "msh3": (square.replace("2.2", "3"), ", line 2: Gmsh's format \"3\" is not read"),
        "no_cells": (msh(SQUARE, ["1 1 1 2"]), ": the file has no cells in 2-D or 3-D; once"),
        "unknown_node": (msh(SQUARE, ["2 1 1 2 3", "2 1 1 3 5"]), ", line 14: unknown node 5"),
        "unknown_su2": (su2.replace("5 1 4 2", "5 1 5 2"), ", line 5: unknown node 5"),
        "unknown_coast": (coast.replace("\n13\n", "\n17\n"), ", line 31: unknown node 17"),
        "moved_node": (msh([*SQUARE, "2 5 5 0"], HALVES), ", line 10: node 2 was given before"),
        "long_name": (house.replace("door", "o" * 1001), ", line 8: a name can have 1000 bytes"),
        "polygon": (msh(SQUARE, ["34 1 1 2 3 4"]), ", line 13: elements of type 34"),
        "few_nodes": (msh(SQUARE, ["3 1 1 2 3", "2 1 1 3 4"]), ", line 13: the line ends where"),
        "many_nodes": (msh(SQUARE, ["2 1 1 2 3 4"]), ", line 13: expected the line to end"),
        "nan": (square.replace("3 1 1 0", "3 nan 1 0"), ", line 8: expected a coordinate"),
        "comma": (su2.replace("7.0", "7,5"), ", line 11: expected a coordinate"),
        "commas": (coast.replace("2 100.0 0.0 4.0", "2 100,0 0,0 4,0"), ", line 4: a node has"),
        "count_low": (square.replace("\n4\n", "\n3\n"), ", line 9: expected $EndNodes"),
        "count_high": (square.replace("\n4\n", "\n5\n"), ", line 10: expected a node, but"),
        "su2_low": (su2.replace("NELEM= 2", "NELEM= 1"), ", line 5: expected a keyword"),
        "coast_low": (coast.replace("9 16 !", "8 16 !"), ", line 27: there are more elements"),
        "huge_2": (square.replace("\n4\n", f"\n{HUGE}\n"), f", line 5: the file claims {HUGE}"),
        "huge_4": (house.replace("3 6 9", f"3 {HUGE} 9"), f", line 22: the file claims {HUGE}"),
        "huge_su2": (su2.replace("N= 5", f"N= {HUGE}"), f", line 6: the file claims {HUGE}"),
        "huge_coast": (coast.replace("9 16", f"9 {HUGE}"), f", line 2: the file claims {HUGE}"),
        "line": (msh([*SQUARE, "5 .1 .3 0", "6 .2 .6 0", "7 .3 .9 0"], [*HALVES, "2 1 5 6 7"]),
                 ", line 18: the triangle with nodes 5 6 7 has no area"),
        "flat": (msh(CUBE, ["4 1 1 2 4 5", "4 1 1 2 3 4"]),
                 ", line 18: the tetrahedron with nodes 1 2 3 4 has no volume"),
        "collapsed": (msh(CUBE, ["5 1 1 2 3 4 5 6 1 8"]),
                      ", line 17: the hexahedron with nodes 1 2 3 4 5 6 1 8 has the same node"),
        "bow_tie": (msh([*SQUARE, "5 3 1 0"], ["3 1 1 2 4 5"]),
                    ", line 14: the quadrilateral with nodes 1 2 4 5 has sides that cross"),
        "three_cells": (msh([*SQUARE, "5 3 1 0"], [*HALVES, "2 1 1 5 3"]),
                        ", line 16: the face with nodes 3 1 has three cells"),
        "curved": (msh([*SQUARE[:3], "4 0 1 0.01"], HALVES), ": the mesh is a curved surface"),
        # Faces whose area overflows, and a height that no tolerance can be drawn from.
        "vast": (msh([*CUBE[:7], "8 0 1e100 1"], ["5 1 1 2 3 4 5 6 7 8"]),
                 ", line 17: the hexahedron with nodes 1 2 3 4 5 6 7 8 lies more than 1e50"),
        "high": (msh([*SQUARE[:3], "4 0 1 1e300"], HALVES), ": node 4 lies more than 1e50"),
    }, ranks)


def test_files_cut_off_anywhere(probe, samples):
    whole = {name: (samples / name).read_bytes() for name in ("house.msh", "house_4.msh")}
    whole |= {"binary2": binary_square("2.2"), "binary4": binary_square("4.1")}
    su2, coast = (samples / "house.su2").read_bytes(), (samples / "estuary.14").read_bytes()
    cuts = {f"{name}.{size}": text[:size] for name, text in whole.items()
            for size in range(12, len(text) - 1, 3)}
    # These formats have no mark at their end, and boundaries are optional.
    for name, text, first, last in [("su2", su2, b"NELEM", b" 0.0 4"),
                                    ("su2", su2, b"MARKER", b"4 2\nNP"),
                                    ("coast", coast, b".0 0.0 5.5", b"16 15\n1 ="),
                                    ("coast", coast, b"18 = Total", b"11\n7\n")]:
        cuts |= {f"{name}.{size}": text[:size]
                 for size in range(text.index(first), text.index(last))}
    for name, mesh in probe(cuts).items():
        assert re.match(rf"{name}, (line|byte|element) \d+: ", mesh.error or ""), (name, mesh.text)
        if cuts[name].endswith(b"\n"):
            assert re.search("truncated|the line ends", mesh.error), mesh.error


def test_damaged_hdf5(probe, run, samples, tmp_path):
    good = tmp_path / "good.h5"
    run("easier-mesh", "convert", samples / "house.msh", good)

    def changed(name, values=None, **layout):
        copy = tmp_path / "copy.h5"
        copy.write_bytes(good.read_bytes())
        with h5py.File(copy, "r+") as file:
            del file[name]
            if values is not None or layout:
                file.create_dataset(name, data=values, **layout)
        return copy.read_bytes()

    cases = {
        "future": (changed("easier_mesh_format", 4), " is a mesh of format 4"),
        "missing": (changed("cells"), ":/cells is missing"),
        "index": (changed("cells", [[0, 1, 2], [1, 5, 2]]), ":/cells[1] holds 5, but there are 5"),
        "hole": (changed("cells", [[0, 1, -1, 3], [1, 4, 2, -1]]), ":/cells[0] holds -1"),
        "edge": (changed("cells", [[0, 1, 2], [1, 4, -1]]), ", row 1: no cell in 2-D has 2"),
        "floats": (changed("cells", [[0, 1, 2.5]]), ":/cells must hold integers"),
        "nan": (changed("points", np.full((5, 2), np.nan)), ":/points[0] holds nan"),
        "rows": (changed("tags", [1, 2]), ":/tags must have a row for each point"),
        "label": (changed("labelled_cells", [[2, 0]]), ":/labelled_cells[0] holds 2"),
        "name": (changed("region_labels", [[0, 9]]), ":/region_labels[0] holds 9"),
        "names": (changed("region_names", [1, 2]), ":/region_names cannot be read"),
        "huge": (changed("points", shape=(10**12, 2), dtype="f8", chunks=(8, 2)),
                 f":/points claims {HUGE} rows"),
    }
    with h5py.File(tmp_path / "copy.h5", "w") as file:
        file["u"] = [1.0]
    cases["fields"] = ((tmp_path / "copy.h5").read_bytes(), " is not a mesh")
    check(probe, cases, ranks=2)
