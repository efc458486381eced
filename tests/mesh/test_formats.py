"""Good files of each format, in the ways that programs and people write them."""
import re

import h5py
import pytest

from writing import binary_square, msh, respelt

SQUARE = ["1 0 0 0", "2 1 0 0", "3 1 1 0", "4 0 1 0"]
HALVES = ["2 1 1 2 3", "2 1 1 3 4"]


def test_spelling_makes_no_difference(probe, samples):
    clean = {path.name: path.read_text() for path in samples.iterdir() if path.suffix != ".geo"}
    files = {f"{how}-{name}": text for name in clean for how, text in respelt(clean[name]).items()}
    estuary = clean["estuary.14"]
    title, body = estuary.split("\n", 1)
    files |= {"commas-estuary.14": title + "\n" + body.replace(" ", ", "),
              "no_title-estuary.14": "\n" + body,
              "numeric_title-estuary.14": "2024 7\n" + body,
              "keyword_title-estuary.14": "NDIME= 2\n" + body,
              "comments-estuary.14": estuary.replace("\n", " ! so\n# and so\n"),
              "comments-house.su2": clean["house.su2"].replace("\n", " % so\n%\n"),
              "names_last-house.msh": re.sub(r"(?s)(\$Phys.*EndPhysicalNames\n)(.*)", r"\2\1",
                                             clean["house.msh"]),
              "comments-house.msh": "$Comments\n1 2\n$EndComments\n" + clean["house.msh"]}
    found = probe(clean | files)
    assert not [mesh.error for mesh in found.values() if mesh.error]
    for name in files:
        assert found[name].text == found[name.partition("-")[2]].text, name

    house = found["house.msh"]
    assert (house.counts, house.measure) == ((2, 6, 2, 5), 9)
    assert house.names == {"Floor": 2, "sunny side": 2, "door": 0, "hall": 1, "5": 1}
    assert found["house_4.msh"].names == house.names
    assert found["house.su2"].names == {"Floor": 2, "sunny side": 2}
    assert found["house_4.msh"].hash == found["house.su2"].hash == house.hash
    assert not found["house.su2"].warnings


def test_binary_files_of_any_machine(probe):
    found = probe({f"{version}{order == '<'}{size}": binary_square(version, order, size)
                   for version in ("2.2", "4.1") for order in "<>" for size in "QI"})
    for mesh in found.values():
        assert (mesh.error, mesh.counts, mesh.measure) == (None, (2, 4, 2, 4), 1)
        assert mesh.names == {"7": 2}


def test_odd_but_sound_meshes(probe, tmp_path):
    cases = {
        "unsorted_tags": (msh(["3 3 2 0", "1 0 0 0", "4 0 2 0", "2 3 0 0"], ["3 0 1 2 3 4"]),
                          (2, 4, 1, 4), 6),
        "sparse_tags": (msh(["0 0 0 0", f"{2**62} 1 0 0", "77 0 1 0"], [f"2 0 0 {2**62} 77"]),
                        (2, 3, 1, 3), 0.5),
        "two_groups": (msh(SQUARE, [*HALVES, "2 2 1 2 3", "2 2 4 3 1"]), (2, 4, 2, 4), 1),
        "faces_twice": (msh(SQUARE, [*HALVES, "1 5 1 2", "1 5 2 1"]), (2, 4, 2, 4), 1),
        "node_twice": (msh([*SQUARE, "3 1 1 0"], HALVES), (2, 4, 2, 4), 1),
        "pieces": (msh([*SQUARE, "5 3 0 0", "6 3 1 0", "7 5 0 0"], [*HALVES, "2 1 5 6 7"]),
                   (2, 7, 3, 7), 2),
        "collapsed_quads": (msh(SQUARE, ["3 1 1 2 3 3", "3 1 1 3 4 1"]), (2, 4, 2, 4), 1),
        "raised": (msh([node[:-1] + "7.5" for node in SQUARE], HALVES), (2, 4, 2, 4), 1),
        "thin_and_far": (msh(["1 1e6 0 0", "2 1000001 0 0", "3 1e6 1e-12 0"], ["2 0 1 2 3"]),
                         (2, 3, 1, 3), 5e-13),
    }
    with h5py.File(tmp_path / "source", "w") as file:
        file["points"], file["cells"] = [[0., 0], [2, 0], [0, 3], [2, 3]], [[0, 1, 2], [1, 2, 3]]
    cases["easier"] = (tmp_path / "source", (2, 4, 2, 4), 6)
    found = probe({name: case[0] for name, case in cases.items()}, ranks=2)
    for name, (_, counts, measure) in cases.items():
        assert not found[name].error
        assert (found[name].counts, found[name].measure) == (counts, measure), name
        assert not found[name].warnings
    assert found["two_groups"].names == {"1": 2, "2": 2}
    assert found["faces_twice"].names == {"5": 1, "1": 2}


def test_coastal_boundaries(probe, samples):
    estuary = (samples / "estuary.14").read_text()
    shore = estuary[:estuary.index("5 = Number of land")]
    found = probe({
        "estuary": estuary,
        "bare": estuary[:estuary.index("1 = Number of open")],
        "closed_ring": estuary.replace("4 21 =", "5 21 =") + "6\n",
        "inner_weir": shore + "1\n4\n2 24\n6 7 1.0 1.0 1.0\n10 11 1.0 1.0 1.0\n",
        # The ends of the first are joined by the second, and those of the third by an inner edge.
        "not_rings": shore + "3\n9\n4 0\n6\n10\n11\n7\n2 0\n7\n6\n3 0\n3\n4\n8\n"})
    assert found["estuary"].names == {
        "open": 3, "open_1": 3, "land": 10, "land_1": 4, "flux": 1, "flux_2": 1, "land_3": 2,
        "weir": 2, "weir_4": 2, "land_5": 4}
    assert "depth     -1.25 to 5.5" in found["estuary"].text
    assert found["closed_ring"].text == found["estuary"].text
    assert (found["bare"].names, found["bare"].hash) == ({}, found["estuary"].hash)
    assert found["inner_weir"].names["weir"] == 4
    assert [found["not_rings"].names[f"land_{i}"] for i in (1, 2, 3)] == [3, 1, 2]
    assert ", and 1 interior" not in found["not_rings"].text


@pytest.mark.parametrize("flags", [[], ["--convert"]])
def test_what_is_not_honoured_is_said(probe, samples, flags):
    square, house = msh(SQUARE, HALVES), (samples / "house.su2").read_text()
    cases = {
        "periodic": (square + "$Periodic\n1\n1 2 4\n1\n2 1\n$EndPeriodic\n", 1, "periodic links"),
        "su2_periodic": (house.replace("NPERIODIC= 1", "NPERIODIC= 3"), 9, "periodic links"),
        "zones": (f"NZONE= 2\nIZONE= 1\n{house}IZONE= 2\n{house}", 18, "separate pieces"),
        "angle": (house + "AOA_OFFSET= 2.5\n", 9, "angles of attack"),
        "weir": (samples / "estuary.14", 80000, "weirs and barriers"),
        "unknown_type": ((samples / "estuary.14").read_text().replace("2 22 =", "2 99 ="), 80000,
                         'named "other"'),
        "data": (square + "$NodeData\n0\n0\n0\n$EndNodeData\n", 1, "later ones are left out"),
        "second": (square + square, 1, "second mesh"),
        "points": (msh([*SQUARE, "5 9 9 0"], [*HALVES, "15 9 5"]), 1, "not on the corners"),
        "curved": (msh([*SQUARE, "5 .5 -.1 0", "6 1 .5 0", "7 .5 .5 0"], ["9 0 1 2 3 5 6 7"]),
                   0.5, "higher order"),
        "upright": (msh(["1 0 5 0", "2 2 5 0", "3 0 5 3"], ["2 0 1 2 3"]), 3,
                    "x runs along (1, 0, 0) and y along (0, 0, 1)"),
        "tilted": (msh(["1 0 0 0", "2 2 0 0", "3 0 3 4"], ["2 0 1 2 3"]), 5, "(0, 0.6, 0.8)"),
        "tangled": (msh(SQUARE, ["2 1 1 2 3", "2 1 1 2 4"]), 1, "tangled"),
    }
    if not flags:
        cases["stray"] = (msh([*SQUARE, "5 9 9 0"], [*HALVES, "1 5 2 4", "1 5 4 5"]), 1,
                          "no side of any cell are left out (2 in all, the first at line 16)")
    found = probe({name: case[0] for name, case in cases.items()}, *flags, ranks=2)
    for name, (_, measure, warning) in cases.items():
        assert not found[name].error
        assert found[name].measure == pytest.approx(measure, rel=1e-14), name
        assert sum(warning in line for line in found[name].warnings) == 1, found[name].text
