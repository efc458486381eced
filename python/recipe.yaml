# The conda package of the libraries, their headers, the launcher and the module:
#
#     rattler-build build --recipe python/recipe.yaml --channel conda-forge --variant python=3.13
package:
  name: easier-cpp
  version: 0.1.0

source:
  path: ..

build:
  script:
    - >-
      cmake --preset release $CMAKE_ARGS -DCMAKE_INSTALL_PREFIX="$PREFIX"
      -DCMAKE_INSTALL_LIBDIR=lib -DCMAKE_PREFIX_PATH="$PREFIX" -DPython_EXECUTABLE="$PYTHON"
      -DEASIER_BUILD_PYTHON=ON -DEASIER_BUILD_EXAMPLES=OFF -DEASIER_BUILD_TESTS=OFF
      -DEASIER_BUILD_BENCHMARKS=OFF
    - cmake --build --preset release --parallel "$CPU_COUNT"
    - cmake --install build --strip

requirements:
  build:
    - ${{ compiler('c') }}
    - ${{ compiler('cxx') }}
    - cmake
    - ninja
    - pkg-config
  host:
    - python
    - pybind11
    - llvmdev >=19
    - zlib
    - zstd
    - libxml2-devel
    - openmpi
    - hdf5 * mpi_openmpi_*
    - metis
    - libptscotch
    - eigen
    - sleef
    - spdlog >=1.12
    - cli11
    - libsodium
    - pugixml
    - lz4-c
    - liblzma-devel
  run:
    - python
    - numpy >=1.24
    - eigen

tests:
  - python:
      imports: [easier]
      pip_check: false
  - script:
      - easierrun --nproc_per_node=2 easier-info --check

about:
  summary: A runtime for simulations on unstructured meshes
  license: MIT
  license_file: LICENSE
