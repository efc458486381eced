"""A lid-driven cavity for Debian's icoFoam: its files, a timed run, and its answer."""
import dataclasses
import pathlib
import re
import subprocess
import time
from collections.abc import Sequence

import numpy

import harness

ENVIRONMENT = ("env", "WM_PROJECT_DIR=/usr/share/openfoam")
# The fastest that was found; docs/flow.md says what else was tried.
PRESSURE_SOLVER = """solver PCG; preconditioner {
    preconditioner GAMG; smoother DIC; nVcycles 1; nPostSweeps 1; nFinestSweeps 1; }"""


@dataclasses.dataclass(frozen=True)
class Cavity:
    """The unit square, whose top moves at a speed of 1."""
    n: int
    viscosity: float
    dt: float
    steps: int


@dataclasses.dataclass(frozen=True)
class Timing:
    whole: float
    steps: float
    iterations: float  # Of the pressure, in a step.
    leak: float  # The share of their volume that the cells gain or lose in a step.
    velocity: numpy.ndarray  # Row by row, from the bottom.


def write_case(folder: pathlib.Path, cavity: Cavity) -> None:
    """With its mesh, whole and cut in two."""
    corners = " ".join(f"({x} {y} {z})" for z in (0, 1) for y in (0, 1) for x in (0, 1))
    files = {
        "system/blockMeshDict": f"""
            vertices ({corners});
            blocks (hex (0 1 3 2 4 5 7 6) ({cavity.n} {cavity.n} 1) simpleGrading (1 1 1));
            boundary (lid {{ type wall; faces ((2 6 7 3)); }}
                      walls {{ type wall; faces ((0 4 6 2) (1 3 7 5) (0 1 5 4)); }}
                      ends {{ type empty; faces ((0 2 3 1) (4 5 7 6)); }});""",
        "system/decomposeParDict":
            "numberOfSubdomains 2; method simple; simpleCoeffs { n (1 2 1); delta 1e-9; }",
        "system/controlDict": f"""
            startFrom startTime; startTime 0; stopAt endTime; endTime {cavity.steps * cavity.dt};
            deltaT {cavity.dt}; writeControl timeStep; writeInterval {cavity.steps};
            writeFormat binary; runTimeModifiable false;""",
        "system/fvSchemes": """
            ddtSchemes { default backward; }
            gradSchemes { default Gauss linear; }
            divSchemes { default Gauss linear; }
            laplacianSchemes { default Gauss linear orthogonal; }
            interpolationSchemes { default linear; }
            snGradSchemes { default orthogonal; }""",
        "system/fvSolution": f"""
            solvers {{
                "p|pFinal" {{ {PRESSURE_SOLVER} tolerance 1e-6; relTol 0; }}
                U {{ solver smoothSolver; smoother symGaussSeidel; tolerance 1e-5; relTol 0; }} }}
            PISO {{ nCorrectors 1; pRefCell 0; pRefValue 0; }}""",
        "constant/transportProperties": f"nu {cavity.viscosity};",
        "0/U": """
            dimensions [0 1 -1 0 0 0 0]; internalField uniform (0 0 0);
            boundaryField { lid { type fixedValue; value uniform (1 0 0); }
                            walls { type noSlip; } ends { type empty; } }""",
        "0/p": """
            dimensions [0 2 -2 0 0 0 0]; internalField uniform 0;
            boundaryField { "lid|walls" { type zeroGradient; } ends { type empty; } }"""}
    for name, text in files.items():
        path = folder / name
        kind = {"U": "volVectorField", "p": "volScalarField"}.get(path.name, "dictionary")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"FoamFile {{ version 2.0; format ascii; class {kind}; "
                        f"object {path.name}; }}\n{text}\n")
    harness.execute(*ENVIRONMENT, "blockMesh", "-case", folder)
    harness.execute(*ENVIRONMENT, "decomposePar", "-force", "-case", folder)


def read_velocity(path: pathlib.Path) -> numpy.ndarray:
    data = path.read_bytes()
    start = re.search(rb"internalField\s+nonuniform List<vector>\s*(\d+)\s*\(", data)
    if not start:
        raise harness.Failure(f"{path} has no list of velocities")
    return numpy.frombuffer(data, "<f8", 3 * int(start[1]), start.end()).reshape(-1, 3)[:, :2]


def run(folder: pathlib.Path, cavity: Cavity, ranks: int, launcher: Sequence[str]) -> Timing:
    """Its own clock counts whole seconds, so the steps are timed by when their lines arrive."""
    command = [*harness.TIMEOUT, *ENVIRONMENT, *launcher, "icoFoam", "-case", str(folder),
               *["-parallel"] * (ranks > 1)]
    start = time.monotonic()
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                          stderr=subprocess.STDOUT, text=True) as process:
        lines = [(time.monotonic(), line) for line in process.stdout or ()]
    whole, log = time.monotonic() - start, "".join(line for _, line in lines)
    if process.returncode != 0:
        raise harness.failure_of(command, process.returncode, log)

    moments = [moment for moment, line in lines if line.startswith(("Time =", "time step cont"))]
    steps = log.split("\nTime =")[1:]
    leaks = [float(re.findall(r"sum local = ([^,]+)", step)[-1]) for step in steps]
    iterations = sum(map(int, re.findall(r"Solving for p, .* No Iterations (\d+)", log)))
    parts = [folder / f"processor{rank}" for rank in range(ranks)] if ranks > 1 else [folder]
    velocity = [read_velocity(part / f"{cavity.steps * cavity.dt:g}/U") for part in parts]
    return Timing(whole, moments[-1] - moments[0], iterations / len(steps),
                  float(numpy.median(leaks)), numpy.concatenate(velocity))
