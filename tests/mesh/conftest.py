import pathlib
import re
import types

import pytest

SUMMARY = re.compile(
    r"^dim=(\d) points=(\d+) cells=(\d+) boundary_faces=(\d+) measure=(\S+)$", re.MULTILINE)


@pytest.fixture(scope="session")
def samples():
    return pathlib.Path(__file__).parent / "samples"


def understood(text):
    summary = SUMMARY.search(text)
    if not summary:
        return types.SimpleNamespace(text=text, error=text.removeprefix("error: "))
    gap, digest = re.search(r"gap_in_epsilons=(\S+) hash=(\d+)", text).groups()
    return types.SimpleNamespace(
        text=text, error=None, counts=tuple(map(int, summary.groups()[:4])),
        measure=float(summary[5]), gap=float(gap), hash=digest,
        figures={name: float(value) for name, value in re.findall(r" (\w+)=(\S+)", text)},
        names={name: int(count) for name, count in re.findall(r'"(.*)": (\d+) ', text)},
        values={name: [float(word) for word in row.split()]
                for name, row in re.findall(r"^values\|(.*)\|(.*)", text, re.MULTILINE)},
        warnings=re.findall(r"^warning: (.*)", text, re.MULTILINE))


@pytest.fixture
def probe(run, tmp_path):
    """Reads files, given by name as text, bytes or a path, all in one run."""
    def read(files, *flags, ranks=1):
        for name, content in files.items():
            if isinstance(content, pathlib.Path):
                content = content.read_bytes()
            (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        output = run("mesh_probe", *files, *flags, ranks=ranks, cwd=tmp_path).stdout
        return dict(zip(files, map(understood, output.strip().split("\n\n")), strict=True))
    return read
