# All that the project needs, without root:
#
#     conda env create --file environment.yml && conda activate easier
#     cmake --preset conda && cmake --build --preset release
#
# For MPICH, write mpich in place of openmpi in all three places.
name: easier
channels: [conda-forge, nodefaults]
dependencies:
  - c-compiler
  - cxx-compiler
  - cmake
  - ninja
  - pkg-config
  - llvmdev >=19
  - zlib
  - zstd
  - libxml2-devel
  - openmpi
  - hdf5 =*=mpi_openmpi_*
  - metis
  - libptscotch
  - eigen
  - sleef
  - spdlog
  - cli11
  - libsodium
  - libzip
  - pugixml
  - lz4-c
  - liblzma-devel
  # For -DEASIER_BUILD_PYTHON=ON.
  - pybind11
  - numpy
  # For the examples and the tests.
  - fftw =*=mpi_openmpi_*
  - catch2
  - matplotlib-base
  - pytest
  - h5py
  - scipy
  - mpi4py
  - meshio
