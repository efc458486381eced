#!/usr/bin/python3
"""Runs the benchmarks and prints their results as Markdown.

A benchmark is a folder beside this file with a bench.py that defines

    def measure(bench: harness.Bench) -> results.Results

or, if it is ours beside a hand loop,

    def variants(bench: harness.Bench) -> list[pairs.Pair]
"""
import argparse
import importlib
import os
import pathlib
import sys
import time
from collections.abc import Sequence

import harness
import pairs
import report
from results import Results

ROOT = pathlib.Path(__file__).resolve().parents[1]
PAIRS = ("fem", "flood", "airfoil", "hexahedra", "tracers", "elasticity", "dg", "euler", "edges",
         "blocks", "lookup")
NAMES = ("stream", "tub", "cg", *PAIRS, "multigrid", "flow", "derivatives", "shapes", "scale")
AVX2 = "x86-64-v3"


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description="Runs benchmarks, each beside its baseline.")
    parser.add_argument("names", nargs="*", metavar="NAME",
                        help=f"any of {', '.join(NAMES)} (default: all)")
    parser.add_argument("--repeats", type=int, default=5, help="turns of each side (default: 5)")
    parser.add_argument("--only", action="append", default=[], metavar="VARIANT",
                        help="just this variant, such as 'BP5, degree 4'; may be repeated")
    parser.add_argument("--cores", action="append", default=[], type=int, choices=(1, 2),
                        help="on just so many cores; as with --only, the results are not kept")
    parser.add_argument("--avx2", action="store_true",
                        help=f"build our kernels and the hand loops for {AVX2}, also where the "
                             "processor has AVX-512; the results are kept apart")
    parser.add_argument("--quick", action="store_true",
                        help="tiny problems, which check the answers but time nothing of interest")
    parser.add_argument("--kept", action="store_true",
                        help="measure nothing, and report the results that earlier runs have kept")
    parser.add_argument("--write-docs", action="store_true",
                        help="put all kept results into docs/performance.md and its plot")
    parser.add_argument("--build", type=pathlib.Path, default=ROOT / "build",
                        help="the CMake build folder (default: build)")
    arguments = parser.parse_args()
    for name in set(arguments.names) - set(NAMES):
        parser.error(f"there is no benchmark {name!r}; choose from {', '.join(NAMES)}")
    if arguments.repeats < 1:
        parser.error("--repeats must be at least 1")
    if arguments.quick and arguments.write_docs:
        parser.error("the timings of --quick mean nothing, so they do not go with --write-docs")
    if arguments.only or arguments.cores:
        if not set(arguments.names or NAMES) <= set(PAIRS):
            parser.error(f"--only and --cores need names among {', '.join(PAIRS)}")
        if arguments.kept or arguments.write_docs:
            parser.error("--only and --cores keep no results for --kept or --write-docs")
    return arguments


def measure(bench: harness.Bench, name: str) -> Results:
    module = importlib.import_module(f"{name}.bench")
    return pairs.measure(bench, module.variants(bench)) if name in PAIRS else module.measure(bench)


def main() -> None:
    arguments = parse_arguments()
    bench = harness.Bench(arguments.build.resolve(), arguments.repeats, arguments.quick,
                          AVX2 if arguments.avx2 else "native", arguments.only, arguments.cores)
    if arguments.avx2:
        os.environ["EASIER_CPU"] = AVX2

    def path(name: str, is_avx2: bool) -> pathlib.Path:
        return bench.data(f"results{'-avx2' * is_avx2}/{name}.json")

    def kept(names: Sequence[str]) -> list[dict[str, Results]]:
        """For the processor's own code, and for AVX2."""
        return [{name: Results.load(path(name, is_avx2)) for name in names
                 if path(name, is_avx2).exists()} for is_avx2 in (False, True)]

    names, failed = arguments.names or NAMES, []
    found = kept(names) if arguments.kept else [{}, {}]
    for name in () if arguments.kept else names:
        start = time.monotonic()
        try:
            results = found[arguments.avx2][name] = measure(bench, name)
            if not (bench.only or bench.cores):
                results.save(path(name, arguments.avx2))
        except harness.Failure as failure:
            print(f"{name}: {failure}", file=sys.stderr)
            failed.append(name)
        print(f"{name} took {time.monotonic() - start:.0f} s", file=sys.stderr)

    for name, text in report.sections(*found).items():
        print(f"### {name}\n\n{text}\n")
    if failed:
        sys.exit(f"failed: {', '.join(failed)}")
    if not any(found):
        sys.exit("no results have been kept yet; run without --kept")
    if arguments.write_docs:
        native, for_avx2 = kept(NAMES)
        report.write_docs(native, for_avx2, ROOT / "docs")


if __name__ == "__main__":
    try:
        main()
    except harness.Failure as failure:
        sys.exit(str(failure))
