"""Writes the meshes that the tests read."""
import re
import struct


def msh(nodes, elements, names=""):
    """Format 2.2. Nodes are "tag x y z", and elements "type group nodes"."""
    lines = [f"{i} {kind} 2 {group} 1 {' '.join(rest)}"
             for i, (kind, group, *rest) in enumerate(map(str.split, elements), 1)]
    return "\n".join(["$MeshFormat\n2.2 0 8\n$EndMeshFormat" + names, "$Nodes", str(len(nodes)),
                      *nodes, "$EndNodes\n$Elements", str(len(lines)), *lines, "$EndElements\n"])


def binary_square(version, order="<", size="Q"):
    """The unit square as two triangles in group 7, with a section between that is not ours."""
    def pack(layout, *values):
        return struct.pack(order + layout.replace("Q", size), *values)

    def section(name, body):
        return b"$%s\n%s\n$End%s\n" % (name, body, name)

    points = [(0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 1, 0)]
    if version == "2.2":
        width, entities = 8, b""
        nodes = b"4\n" + b"".join(pack("iddd", 10 + i, *p) for i, p in enumerate(points))
        elements = b"2\n" + pack("15i", 2, 2, 2, 1, 7, 1, 10, 11, 12, 2, 7, 1, 10, 12, 13)
    else:
        width = struct.calcsize(size)
        entities = section(b"Entities", pack("4Qi6dQiQ", 0, 0, 1, 0, 1, *[0] * 6, 1, 7, 0))
        nodes = pack("4Q3i5Q12d", 1, 4, 10, 13, 2, 1, 0, 4, 10, 11, 12, 13, *sum(points, ()))
        elements = pack("4Q3i9Q", 1, 2, 1, 2, 2, 1, 2, 2, 1, 10, 11, 12, 2, 10, 12, 13)
    return (section(b"MeshFormat", b"%s 1 %d\n" % (version.encode(), width) + pack("i", 1))
            + entities + section(b"Other", bytes(range(256)) + b"\n$Nodes")
            + section(b"Nodes", nodes) + section(b"Elements", elements))


def su2(points, cells):
    """From arrays, with VTK's type for each number of corners."""
    dim = len(points[0])
    types = {3: 5, 4: 9} if dim == 2 else {4: 10, 5: 14, 6: 13, 8: 12}
    return "\n".join([f"NDIME= {dim}", f"NELEM= {len(cells)}",
                      *(f"{types[len(cell)]} " + " ".join(map(str, cell)) for cell in cells),
                      f"NPOIN= {len(points)}",
                      *(" ".join(repr(float(x)) for x in point) for point in points), ""])


def respelt(text):
    """The text as other systems, editors and Fortran programs would save it."""
    def outside_names(old, new):
        return "\n".join(line if '"' in line or "TAG" in line else line.replace(old, new)
                         for line in text.split("\n"))

    def fortran(line):
        if re.fullmatch(r"[24]\.\d 0 8", line):
            return line
        return re.sub(r"(\d\.\d+)(?:[eE]([-+]?\d+))?", lambda m: f"{m[1]}D{m[2] or '+00'}", line)

    return {
        "crlf": text.replace("\n", "\r\n"),
        "cr": text.replace("\n", "\r"),
        "bom": "\ufeff" + text,
        "tabs": outside_names(" ", "\t"),
        "padded": "  " + text.replace("\n", " \t\n   "),
        "blank_lines": "\n" + text.replace("\n", "\n\n"),
        "no_last_newline": text.rstrip(),
        "fortran": "\n".join(map(fortran, text.split("\n"))),
        "lower_case": re.sub(r"^(\$\w+|\w+=)", lambda m: m[0].lower(), text, flags=re.MULTILINE),
    }


def bent(text, sign):
    """An ASCII file of Gmsh's format 2 with x * x / 8 added to y, mirrored if `sign` is -1."""
    lines = text.splitlines()
    for i in range(lines.index("$Nodes") + 2, lines.index("$EndNodes")):
        tag, x, y, z = lines[i].split()
        lines[i] = f"{tag} {sign * float(x)} {float(y) + float(x) ** 2 / 8} {z}"
    return "\n".join(lines) + "\n"
