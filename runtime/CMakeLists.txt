add_library(easier SHARED
  core/backlog.cpp core/bounds_checks.cpp core/caller.cpp core/context.cpp core/evaluate.cpp
  core/expression.cpp core/integers.cpp core/lift_constants.cpp core/log.cpp core/pointer_watch.cpp
  core/held.cpp core/recipe.cpp core/settings.cpp core/storage.cpp core/tape.cpp core/variable.cpp
  execution/bound_launch.cpp execution/device_engine.cpp execution/dump.cpp execution/exchange.cpp
  execution/executor.cpp execution/folded_tables.cpp execution/kernels.cpp execution/layout.cpp
  execution/fetcher.cpp execution/lookahead.cpp execution/permuter.cpp execution/print_schedule.cpp execution/profile.cpp
  execution/rearrange.cpp execution/resident.cpp execution/streams.cpp
  execution/schedule.cpp execution/team.cpp execution/tiled_chain.cpp execution/totals.cpp
  execution/traffic.cpp execution/tuning.cpp
  io/attributes.cpp io/checksums.cpp io/draft.cpp io/fingerprint.cpp io/handle.cpp io/hdf5_read.cpp
  io/hdf5_write.cpp io/loaders.cpp io/lock.cpp io/partition_file.cpp
  language/algebra.cpp language/build.cpp language/checkpoint.cpp language/einsum.cpp
  language/elementwise.cpp language/elimination.cpp language/host_data.cpp language/indexing.cpp
  language/in_slabs.cpp language/look_up.cpp language/maps.cpp language/pieces.cpp
  language/pivoting.cpp language/routine.cpp language/random.cpp language/reductions.cpp
  language/runtime.cpp language/scaling.cpp language/shapes.cpp language/tensor.cpp
  reference/contraction.cpp reference/global.cpp reference/interpreter.cpp
  command_line.cpp config_file.cpp main.cpp program.cpp
  language/elimination_rules.cpp derivatives/checkpointing.cpp derivatives/contributions.cpp derivatives/derive.cpp
  derivatives/equation.cpp derivatives/forward.cpp derivatives/local_jacobian.cpp
  derivatives/partials.cpp derivatives/reverse.cpp derivatives/step_derivatives.cpp
  derivatives/time_loop.cpp derivatives/users_rule.cpp
  stop_signal.cpp)
add_library(easier::easier ALIAS easier)
# Releases keep source compatibility only, so each has a library name of its own.
set_target_properties(easier PROPERTIES SOVERSION ${PROJECT_VERSION})
target_compile_features(easier PUBLIC cxx_std_20)
target_compile_definitions(easier PRIVATE EASIER_VERSION="${PROJECT_VERSION}")
target_include_directories(easier PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
                                         $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/support/include>)
target_link_libraries(easier
  PUBLIC MPI::MPI_CXX Eigen3::Eigen
  PRIVATE easier_comm easier_graph easier_partition easier_codegen easier_backends easier_sleef
          HDF5::HDF5 spdlog::spdlog CLI11::CLI11 ${OpenMP_CXX_LIBRARIES})
target_link_options(easier PRIVATE LINKER:--exclude-libs,ALL LINKER:--gc-sections)

# These spend no time to speak of at run time, and most of the build's if they are optimised.
set_source_files_properties(command_line.cpp core/log.cpp PROPERTIES COMPILE_OPTIONS -O0)
# Eigen's Index would clash with ours.
set_source_files_properties(reference/interpreter.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
# For this file alone, or Eigen would start threads too.
set_source_files_properties(execution/team.cpp PROPERTIES COMPILE_FLAGS ${OpenMP_CXX_FLAGS})
