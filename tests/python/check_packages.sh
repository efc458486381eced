#!/usr/bin/env bash
# Installs the last commit outside the checkout, in each way that is named, and runs the tutorial
# there under easierrun. Each way builds the whole library, so CI does not run this.
#
#     tests/python/check_packages.sh FOLDER [wheel] [git] [conda]
#
# It needs micromamba, and for the first two the libraries that `./run build` installs. The build
# tools come from conda-forge, so that no index of Python packages is needed.
set -euo pipefail
checkout=$(git -C "$(dirname "$0")" rev-parse --show-toplevel)
mkdir -p "${1:?usage: check_packages.sh FOLDER [wheel] [git] [conda]}"
cd "$1"
folder=$PWD
shift
(($#)) || set -- wheel git conda

create() { micromamba create --yes --quiet --override-channels --prefix "$folder/$1" "${@:2}"; }
[[ -d tools ]] ||
  create tools -c conda-forge python=3.11 pip numpy scipy scikit-build-core pybind11 rattler-build
rm -rf source
git clone --quiet "$checkout" source
sed -n '/^\x60\{3\}python/,/^\x60/{/^\x60/!p}' source/docs/python.md >tutorial.py

# run_tutorial EASIERRUN...
run_tutorial() {
  for ranks in 1 3; do
    rm -f run.h5
    env -u PYTHONPATH "$@" --nproc_per_node=$ranks tutorial.py | tee "printed$ranks"
  done
  grep -q '^mass 1.00078' printed1
  cmp printed1 printed3
}

# pip_install ENVIRONMENT WHAT
pip_install() {
  tools/bin/python -m venv --clear --system-site-packages --without-pip "$1"
  "$1/bin/python" -m pip install --no-index --no-build-isolation "$2"
  run_tutorial "$1/bin/easierrun"
}

for way in "$@"; do
  case $way in
    wheel)
      rm -rf wheels
      tools/bin/python -m pip wheel --no-index --no-deps --no-build-isolation -w wheels ./source
      pip_install from_wheel wheels/*.whl
      ;;
    git)
      pip_install from_git "git+file://$folder/source"
      ;;
    conda)
      tools/bin/rattler-build build --recipe source/python/recipe.yaml --channel conda-forge \
        --variant python=3.13 --output-dir output
      rm -rf from_conda
      create from_conda -c "$folder/output" -c conda-forge easier-cpp scipy
      run_tutorial micromamba run --prefix "$folder/from_conda" easierrun
      ;;
    *)
      echo "there is no way called $way" >&2
      exit 2
      ;;
  esac
  echo "$way: passed"
done
