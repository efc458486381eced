find_package(PkgConfig)
if(PkgConfig_FOUND)
  pkg_check_modules(PETSC QUIET IMPORTED_TARGET PETSc)
endif()
add_subdirectory(cg)
add_subdirectory(gpu)
add_subdirectory(multigrid)

# What is timed is in the library, so little is gained by optimising this.
add_executable(benchmark_ours
  ours.cpp airfoil/ours.cpp blocks/ours.cpp cg/ours.cpp dg/ours.cpp edges/ours.cpp
  elasticity/ours.cpp euler/ours.cpp fem/ours.cpp flood/ours.cpp hexahedra/ours.cpp
  lookup/ours.cpp derivatives/ours.cpp shapes/ours.cpp tracers/ours.cpp tub/ours.cpp)
target_include_directories(benchmark_ours PRIVATE .)
target_compile_options(benchmark_ours PRIVATE -Og)
target_link_libraries(benchmark_ours PRIVATE shallow_water_input easier::finite_volumes)

# by_hand.py builds the baselines itself, with each compiler. This target is for the linters.
add_library(benchmark_baselines OBJECT EXCLUDE_FROM_ALL
  airfoil/hand_loop.cpp blocks/hand_loop.cpp dg/hand_loop.cpp edges/hand_loop.cpp
  elasticity/hand_loop.cpp euler/hand_loop.cpp fem/hand_loop.cpp flood/hand_loop.cpp
  hexahedra/hand_loop.cpp lookup/hand_loop.cpp stream/triad.cpp tracers/hand_loop.cpp
  tub/hand_loop.cpp)
set_target_properties(benchmark_baselines PROPERTIES UNITY_BUILD OFF)
target_include_directories(benchmark_baselines PRIVATE .)
target_compile_options(benchmark_baselines PRIVATE -Wno-psabi -fopenmp-simd)
target_link_libraries(benchmark_baselines PRIVATE MPI::MPI_CXX)
