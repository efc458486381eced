#!/usr/bin/env bash
# Runs libFuzzer on the mesh or the Matrix Market parsers, under ASan and UBSan, on one core.
# Needs clang-19 and libclang-rt-19-dev. Inputs and findings stay in build/fuzz.
#
#     tests/fuzz/fuzz.sh mesh|matrix [SECONDS [FOLDER OF MORE SEEDS...]]
set -euo pipefail
root=$(realpath "$(dirname "$0")/../..")
target=${1:?name a target: mesh or matrix}
work=$root/build/fuzz
mkdir -p "$work/$target.corpus"

if [[ $target == mesh ]]; then
  sources=("$root"/mesh/formats/*.cpp "$root"/mesh/{cell_map,collapse,connect,geometry,locate,projection}.cpp
    "$root"/comm/*.cpp "$root"/graph/type.cpp
    "$root"/runtime/io/{checksums,fingerprint,handle}.cpp)
  seeds=("$root"/tests/mesh/{samples,from_vtk})
else
  sources=("$root/numeric/matrix_parser.cpp")
  seeds=("$root/tests/fuzz/matrices")
fi

read -ra libraries < <(pkg-config --cflags --libs fmt hdf5-openmpi ompi-c pugixml libsodium zlib \
  liblz4 liblzma)
printf '#include "%s"\n' "${sources[@]}" "$root/tests/fuzz/fuzz_$target.cpp" >"$work/$target.cpp"
clang++-19 -std=c++20 -O1 -g -ffp-contract=off -D_GLIBCXX_ASSERTIONS -DOMPI_SKIP_MPICXX \
  -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all \
  -I"$root" -I"$root"/{support,runtime,numeric,mesh}/include \
  "$work/$target.cpp" "${libraries[@]}" -o "$work/$target"

# The limits are far above what 8 kB of input needs, and far below what a false count would take.
nice "$work/$target" -max_total_time="${2:-600}" -max_len=8192 -timeout=5 -malloc_limit_mb=64 \
  -dict="$root/tests/fuzz/words.dict" -artifact_prefix="$work/$target-" -print_final_stats=1 \
  "$work/$target.corpus" "${seeds[@]}" "${@:3}"
