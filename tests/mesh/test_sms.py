"""SMS's 2dm."""
from writing import respelt


def test_strings_materials_and_elevations(probe, samples):
    text = (samples / "creek.2dm").read_text()
    found = probe({"plain": text, "small": text.lower(), **respelt(text)}, "--values")
    for name, mesh in found.items():
        assert mesh.counts == (2, 6, 3, 6) and mesh.measure == 100, name
        assert mesh.names == {"sea side": 1, "7": 2, "inflow": 1, "1": 1, "marsh": 2}, name
        assert mesh.values["depth"] == [4.5, 3, 0, 4, 2.5, -1.25], name


def test_quadratic_elements(probe):
    nodes = "".join(f"ND {i + 1} {i % 3} {i // 3 + (i % 3)**2 / 8} 0\n" for i in range(9))
    cards = {"E6T": "1 2 3 5 7 4", "E8Q": "1 2 3 6 9 8 7 4", "E9Q": "1 2 3 6 9 8 7 4 5"}
    found = probe({card: f"MESH2D\n{card} 1 {row} 1 7.5\n{nodes}NS 1 2 -3\n"
                   for card, row in cards.items()}, "--curves", "--values")
    for card, mesh in found.items():
        assert mesh.measure == (2 if card == "E6T" else 4) and mesh.values["material_2"] == [7.5]
        assert mesh.figures["order"] == 2 and mesh.figures["bulge_in_nanos"] < 1e-3
        assert 'boundary  "1": 1 faces' in mesh.text and len(mesh.warnings) == 1


def test_bad_files(probe, samples):
    text = (samples / "creek.2dm").read_text()
    cases = {
        "node": (text.replace("2 3 6 2", "2 3 16 2"), "line 5: unknown node 16"),
        "card": (text.replace("E3T 2", "E3X 2"), "line 5: expected a card"),
        "short": (text.replace("5.0 -4.0", "5.0"), "line 10: the line ends where z should be"),
        "cut": (text[:text.index("NS -6")], "line 14: the file is truncated"),
        "twice": (text + text, "line 21: a second mesh")}
    for name, mesh in probe({name: case[0] for name, case in cases.items()}).items():
        assert mesh.error.startswith(f"{name}, {cases[name][1]}"), mesh.error
