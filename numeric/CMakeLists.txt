add_library(easier_numeric SHARED
  assembly.cpp entries.cpp matrix_writer.cpp pattern.cpp
  bicgstab.cpp cg.cpp gmres.cpp linsys.cpp matrix_market.cpp matrix_parser.cpp preconditioners.cpp
  driver.cpp runge_kutta.cpp solver.cpp jacobian.cpp minimise.cpp newton.cpp taylor_test.cpp)
add_library(easier::numeric ALIAS easier_numeric)
target_include_directories(easier_numeric
  PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
  PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(easier_numeric PUBLIC easier::easier PRIVATE fmt::fmt)
set_target_properties(easier_numeric PROPERTIES EXPORT_NAME numeric SOVERSION ${PROJECT_VERSION})

add_library(easier_multigrid OBJECT
  multigrid/aggregation.cpp multigrid/balance.cpp
  multigrid/cycle.cpp multigrid/fine_level.cpp multigrid/galerkin.cpp
  multigrid/grids.cpp multigrid/hierarchy.cpp
  multigrid/interpolation.cpp multigrid/inverses.cpp multigrid/least_residual.cpp
  multigrid/multigrid.cpp multigrid/smoother.cpp
  multigrid/sparse.cpp multigrid/strength.cpp multigrid/transposed.cpp)
target_include_directories(easier_multigrid PRIVATE include ${PROJECT_SOURCE_DIR})
target_link_libraries(easier_multigrid PRIVATE easier::easier fmt::fmt)
target_sources(easier_numeric PRIVATE $<TARGET_OBJECTS:easier_multigrid>)
# It is slow to compile, and Eigen's Index would clash with ours.
set_source_files_properties(multigrid/inverses.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
