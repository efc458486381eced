# Finds every library that the product stands on. None is vendored.

set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI REQUIRED COMPONENTS C CXX)

set(HDF5_PREFER_PARALLEL ON)
find_package(HDF5 REQUIRED COMPONENTS C)
if(NOT HDF5_IS_PARALLEL)
  message(FATAL_ERROR "easier needs an HDF5 built with MPI, such as Debian's libhdf5-openmpi-dev")
endif()

find_package(OpenMP REQUIRED COMPONENTS CXX)
find_package(Eigen3 REQUIRED NO_MODULE)
find_package(fmt REQUIRED)
find_package(spdlog REQUIRED)
find_package(CLI11 REQUIRED)

# LLVM's package accepts only its exact minor version, so the version is checked here.
file(GLOB llvm_prefixes /usr/lib/llvm-19 /usr/lib/llvm-[2-9][0-9])
find_package(LLVM REQUIRED CONFIG HINTS ${llvm_prefixes})
if(LLVM_VERSION_MAJOR LESS 19)
  message(FATAL_ERROR "easier needs LLVM 19 or later, and found ${LLVM_VERSION}; set LLVM_DIR")
endif()

# Linked statically and hidden, so that a GPU driver can bring another LLVM into the process.
llvm_map_components_to_libnames(llvm_libraries
  orcjit passes irreader linker native x86codegen aarch64codegen nvptxcodegen amdgpucodegen)
add_library(easier_llvm INTERFACE)
target_include_directories(easier_llvm SYSTEM INTERFACE ${LLVM_INCLUDE_DIRS})
target_link_libraries(easier_llvm INTERFACE ${llvm_libraries})

function(easier_find_library name header)
  find_path(${name}_INCLUDE_DIR ${header} REQUIRED)
  find_library(${name}_LIBRARY ${name} REQUIRED)
  add_library(easier_${name} INTERFACE)
  target_include_directories(easier_${name} SYSTEM INTERFACE ${${name}_INCLUDE_DIR})
  target_link_libraries(easier_${name} INTERFACE ${${name}_LIBRARY})
endfunction()
easier_find_library(metis metis.h)
easier_find_library(sleef sleef.h)
easier_find_library(sodium sodium.h)
easier_find_library(pugixml pugixml.hpp)
easier_find_library(z zlib.h)
easier_find_library(lz4 lz4.h)
easier_find_library(lzma lzma.h)

# Debian's 64-bit PT-Scotch has the same library name as its 32-bit one, so it is linked statically.
find_path(ptscotch_INCLUDE_DIR ptscotch.h PATH_SUFFIXES scotch-int64 scotch REQUIRED)
add_library(easier_ptscotch INTERFACE)
target_include_directories(easier_ptscotch SYSTEM INTERFACE ${ptscotch_INCLUDE_DIR})
foreach(part ptscotch scotch ptscotcherr)
  if(ptscotch_INCLUDE_DIR MATCHES scotch-int64)
    find_library(${part}_LIBRARY lib${part}.a PATH_SUFFIXES scotch-int64 REQUIRED)
  else()
    find_library(${part}_LIBRARY ${part} REQUIRED)
  endif()
  target_link_libraries(easier_ptscotch INTERFACE ${${part}_LIBRARY})
endforeach()
