#!/bin/sh
# Runs all checks and benchmarks on one back end, in about 10 minutes, and writes a report.
# usage: check.sh cuda|hip|cpu [FOLDER]     The report is FOLDER/report.txt, beside each log.
set -u

case ${1:-} in
  cuda | hip) programs=100 size=2000 suite_bytes=300000000 ;;
  cpu) programs=3 size=100 suite_bytes=3000000 ;;
  *)
    echo "usage: check.sh cuda|hip|cpu [FOLDER]" >&2
    exit 2
    ;;
esac
export EASIER_BACKEND="$1" EASIER_LOG_LEVEL=warning
mkdir -p "${2:-report}" && out=$(cd "${2:-report}" && pwd) && cd "$(dirname "$0")" || exit
# shellcheck source=tools/bundle/activate.sh
. ./activate.sh || exit
report=$out/report.txt
start=$(date +%s)

# check NAME SECONDS COMMAND...
check() {
  name=$1 limit=$2 began=$(date +%s) verdict=passed
  shift 2
  timeout "$limit" "$@" >"$out/$name.log" 2>&1 </dev/null || verdict=FAILED
  echo "$verdict $name ($(($(date +%s) - began)) s)" | tee -a "$report"
}

# show NAME [PATTERN] copies lines of a log to the report.
show() { grep -e "${2:-.}" "$out/$1.log" | sed 's/^/    /' | tee -a "$report"; }

: >"$report" || exit
check info 20 easier-info
show info
if grep -q ^FAILED "$report"; then exit 1; fi

# The checks share the GPU, since they spend their time compiling.
for ranks in 1 2; do
  run="easierrun --nproc_per_node=$ranks"
  # shellcheck disable=SC2016,SC2086
  {
    check "exchange-$ranks" 200 $run easier-info --check &
    check "arithmetic-$ranks" 200 $run gpu_test "[arithmetic]" &
    check "language-$ranks" 200 $run language_test &
    for first in 1 1001; do
      check "random-$first-$ranks" 200 $run random_programs --no-library-functions \
        --first $first --count $programs &
    done
    check "random-derivatives-$ranks" 200 $run random_programs --no-library-functions \
      --derivatives --count $programs &
    check "derivatives-$ranks" 200 $run derivatives_test "[bits]" &
    check "poisson-$ranks" 200 $run poisson --solver gmres --preconditioner jacobi --size 20 &
    check "multigrid-$ranks" 200 $run multigrid_test "[bits]" &
    check "heat-$ranks" 200 $run heat &
    check "tub-$ranks" 200 sh -c '
      rm -f "$0".*.hdf5 && "$@" --save "$0.ours.hdf5" && "$@" --save "$0.cpu.hdf5" --backend=cpu &&
      cmp "$0.ours.hdf5" "$0.cpu.hdf5"' "$out/tub-$ranks" $run shallow_water --steps 100 &
  }
done
# shellcheck disable=SC2016
check flow 200 sh -c '
  "$@" --output "$0.ours" && "$@" --output "$0.cpu" --backend=cpu &&
  cmp "$0.ours/flow.frames/000001.h5" "$0.cpu/flow.frames/000001.h5"' "$out/flow" \
  flow --box 16,16 --viscosity 0.01 --moving-wall top=1,0 --duration 0.2 &
check elastic 200 elastic &
check calibrate 200 calibrate --cells 3 --tide-period 4000 --duration 1800 --iterations 2 &
[ "$1" = cpu ] || check device 200 easierrun gpu_test "[device]"
wait
show arithmetic-1 ' ulp$'

# The baselines are CUDA, and one needs the machine's cuSPARSE and cuBLAS. gpu_benchmark itself skips
# one that the driver or the GPU is too old for.
export LD_LIBRARY_PATH="${LD_LIBRARY_PATH:+$LD_LIBRARY_PATH:}${CUDA_HOME:-/usr/local/cuda}/lib64"
for library in libtub_by_hand.so libcg_by_libraries.so; do
  problem=${library#lib} problem=${problem%%_*} baseline=--baseline=$library
  if [ "$1" != cuda ] || ! lib/system/ld.so --list "lib/$library" >/dev/null 2>&1; then
    echo "skipped the baseline $library, which cannot run here" | tee -a "$report"
    baseline=
  fi
  check "benchmark-$problem" 120 gpu_benchmark "$problem" --size $size ${baseline:+"$baseline"}
  show "benchmark-$problem"
done

# Each case of the suite must give the bits of cpu. Its small mesh is then repeated until it is far
# larger than a GPU's cache, and the profile gives each kernel's bandwidth.
export BENCHMARK_FOLDER="$out"
echo 2 20 >"$out/turns0"
for mesh in share/suite/*/*/mesh.hdf5; do
  input=${mesh%/*} && problem=${input%/*} && problem=${problem##*/}
  # shellcheck disable=SC2016
  check "suite-${input##*/}" 60 sh -c '
    answer=$BENCHMARK_FOLDER/answer.hdf5 && rm -f "$answer" && "$@" --backend=cpu >/dev/null &&
    mv "$answer" "$answer.cpu" && "$@" >/dev/null && cmp "$answer" "$answer.cpu" && rm "$answer" &&
    "$@" --copies="$0" --profile=on && rm "$answer"' "$((suite_bytes / $(wc -c <"$mesh") + 1))" \
    benchmark_ours "$problem" --input="$input"
  show "suite-${input##*/}" 'ms_per_step\|kernel on'
done

failures=$(grep -c ^FAILED "$report")
echo "$failures failed on $1, in $(($(date +%s) - start)) s" | tee -a "$report"
[ "$failures" = 0 ]
