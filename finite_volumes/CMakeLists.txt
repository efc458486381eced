add_library(easier_finite_volumes SHARED
  boundary_conditions.cpp face_field.cpp gradients.cpp laplacian.cpp moved.cpp reconstruction.cpp
  smooth_gradient.cpp volumes.cpp)
add_library(easier::finite_volumes ALIAS easier_finite_volumes)
target_include_directories(easier_finite_volumes
  PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
  PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(easier_finite_volumes PUBLIC easier::mesh easier::numeric PRIVATE fmt::fmt)
set_target_properties(easier_finite_volumes PROPERTIES
  EXPORT_NAME finite_volumes SOVERSION ${PROJECT_VERSION})
