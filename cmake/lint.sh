#!/usr/bin/env bash
# Runs every linter over the files that git tracks. Needs a configured build folder.
set -euo pipefail
cd "$(dirname "$0")/.."

files() { git ls-files -z -- "$@"; }

files '*.cpp' '*.hpp' '*.cu' '*.cuh' | xargs -0 clang-format-19 --dry-run --Werror
files run .ci/run '*.sh' '*.sbatch' | xargs -0 shellcheck
files '*.py' | xargs -0 /usr/bin/python3 -m flake8
files '*.py' ':!tests' ':!python' ':!examples/python' | MYPYPATH=benchmarks xargs -0 /usr/bin/python3 -m mypy \
  --explicit-package-bases --disallow-untyped-defs --ignore-missing-imports --follow-imports=skip
MYPYPATH=python /usr/bin/python3 -m mypy --strict --ignore-missing-imports python/easier \
  examples/python/*.py
# libstdc++ 12 calls its own deprecated functions, which only clang notices.
run-clang-tidy-19 -p build -quiet -j "$(nproc)" -extra-arg=-Wno-unknown-warning-option \
  -extra-arg=-Wno-ignored-optimization-argument -extra-arg=-Wno-unused-command-line-argument \
  -extra-arg=-Wno-deprecated-declarations
