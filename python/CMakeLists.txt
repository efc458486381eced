# Debian's Python packages belong to the system's interpreter, which need not be first on PATH.
find_program(Python_EXECUTABLE python3 HINTS $ENV{VIRTUAL_ENV}/bin $ENV{CONDA_PREFIX}/bin /usr/bin)
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 2.10 REQUIRED CONFIG)

set(libraries easier easier_numeric easier_mesh easier_finite_elements easier_finite_volumes)
# Only a program's call is worth optimising. The linker meets those objects first, and so keeps
# their copy of pybind11's own functions. Each group is one unit, since the headers are slow.
set(hot areas/programs.cpp bindings/location.cpp bindings/turns.cpp)
file(GLOB cold CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} bindings/*.cpp areas/*.cpp)
list(REMOVE_ITEM cold ${hot})
add_library(easier_python_calls OBJECT ${hot})
target_include_directories(easier_python_calls PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(easier_python_calls
  PUBLIC ${libraries} pybind11::headers Python::Module fmt::fmt)

Python_add_library(easier_python MODULE WITH_SOABI ${cold})
target_compile_options(easier_python PRIVATE -O0)
target_link_libraries(easier_python PRIVATE easier_python_calls)
set(package ${PROJECT_BINARY_DIR}/python/easier)
set_target_properties(easier_python PROPERTIES
  OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${package})
set_target_properties(easier_python easier_python_calls PROPERTIES
  CXX_VISIBILITY_PRESET hidden UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)

# build/python is a package that works in place, and build/bin/python3 finds it.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/easier
     easier/*.py easier/*.pyi easier/py.typed)
file(MAKE_DIRECTORY ${package}/_core)
foreach(source IN LISTS sources)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/easier/${source} ${package}/${source} SYMBOLIC)
endforeach()
configure_file(python3.in ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/python3 @ONLY)

if(SKBUILD)
  # A wheel brings the libraries and the launcher along.
  set_target_properties(easier_python ${libraries} easierrun PROPERTIES
    INSTALL_RPATH $ORIGIN INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS easier_python ${libraries} LIBRARY DESTINATION easier NAMELINK_SKIP)
  install(TARGETS easierrun DESTINATION ${SKBUILD_SCRIPTS_DIR})
elseif(EASIER_INSTALL)
  include(GNUInstallDirs)
  set(EASIER_INSTALL_PYTHONDIR lib/python${Python_VERSION_MAJOR}.${Python_VERSION_MINOR}/site-packages
      CACHE STRING "Where the Python package goes, relative to the prefix")
  set(destination ${EASIER_INSTALL_PYTHONDIR}/easier)
  file(RELATIVE_PATH to_lib ${CMAKE_INSTALL_PREFIX}/${destination} ${CMAKE_INSTALL_FULL_LIBDIR})
  set_target_properties(easier_python PROPERTIES
    INSTALL_RPATH $ORIGIN/${to_lib} INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS easier_python DESTINATION ${destination})
  install(DIRECTORY easier/ DESTINATION ${destination} PATTERN __pycache__ EXCLUDE)
endif()
