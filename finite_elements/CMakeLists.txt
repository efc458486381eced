add_library(easier_finite_elements SHARED
  basis.cpp element.cpp field_series.cpp functions.cpp geometry.cpp numbering.cpp placement.cpp
  quadrature.cpp rules.cpp seams.cpp simplex_basis.cpp space.cpp)
add_library(easier::finite_elements ALIAS easier_finite_elements)
target_include_directories(easier_finite_elements
  PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
  PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(easier_finite_elements PUBLIC easier::mesh easier::numeric PRIVATE fmt::fmt)
set_target_properties(easier_finite_elements PROPERTIES
  EXPORT_NAME finite_elements SOVERSION ${PROJECT_VERSION})
# It is slow to compile, and Eigen's Index would clash with ours.
set_source_files_properties(simplex_basis.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
