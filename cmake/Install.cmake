# What `cmake --install` and `cpack` deliver. The tree can be moved after it is installed.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

set(libraries easier easier_numeric easier_mesh easier_finite_volumes easier_finite_elements)
set(programs easier-info easier-mesh)
if(EASIER_BUILD_EXAMPLES)
  list(APPEND programs shallow_water poisson solve_matrix heat flood airfoil
                       calibrate elastic convergence flow)
  install(PROGRAMS examples/shallow_water/swe_plot.py TYPE BIN)
endif()

file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_target_properties(${libraries} ${programs} easierrun PROPERTIES
  INSTALL_RPATH "$ORIGIN;$ORIGIN/${bin_to_lib}" INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS ${libraries} easierrun EXPORT easier INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(TARGETS ${programs})
install(DIRECTORY support/include/ runtime/include/ numeric/include/ mesh/include/
                  finite_volumes/include/ finite_elements/include/ TYPE INCLUDE)
install(FILES README.md LICENSE TYPE DOC)
install(DIRECTORY docs examples TYPE DOC USE_SOURCE_PERMISSIONS PATTERN __pycache__ EXCLUDE)

set(config_folder ${CMAKE_INSTALL_LIBDIR}/cmake/easier)
install(EXPORT easier NAMESPACE easier:: FILE easierTargets.cmake DESTINATION ${config_folder})
configure_file(cmake/easierConfig.cmake.in easierConfig.cmake @ONLY)
# A program written against one release builds with every later one.
write_basic_package_version_file(easierConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/easierConfig.cmake
              ${PROJECT_BINARY_DIR}/easierConfigVersion.cmake DESTINATION ${config_folder})

# MPI has no pkg-config name that all its makers share, so its flags are spelt out.
get_target_property(eigen_folders Eigen3::Eigen INTERFACE_INCLUDE_DIRECTORIES)
set(pc_folders ${MPI_CXX_INCLUDE_DIRS} ${eigen_folders})
list(TRANSFORM pc_folders PREPEND -I)
list(TRANSFORM MPI_CXX_COMPILE_DEFINITIONS PREPEND -D OUTPUT_VARIABLE pc_definitions)
string(JOIN " " pc_flags ${pc_folders} ${pc_definitions})
list(TRANSFORM libraries PREPEND -l OUTPUT_VARIABLE pc_libraries)
list(REVERSE pc_libraries)
string(JOIN " " pc_libraries ${pc_libraries} ${MPI_CXX_LIBRARIES} ${MPI_CXX_LINK_FLAGS})
file(RELATIVE_PATH lib_to_include ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/easier.pc.in easier.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/easier.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ)
  set(CPACK_STRIP_FILES ON)
  set(CPACK_RESOURCE_FILE_LICENSE ${PROJECT_SOURCE_DIR}/LICENSE)
  # For `cpack -G DEB`.
  set(CPACK_PACKAGE_CONTACT "The easier-cpp project")
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  set(CPACK_DEBIAN_PACKAGE_DEPENDS "libopenmpi-dev, openmpi-bin, libeigen3-dev")
  include(CPack)
endif()
