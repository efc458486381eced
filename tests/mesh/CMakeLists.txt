easier_add_test_program(mesh_test mesh_test.cpp making_test.cpp)
target_link_libraries(mesh_test PRIVATE easier::mesh)
target_compile_definitions(mesh_test PRIVATE SAMPLES="${CMAKE_CURRENT_SOURCE_DIR}/samples")
# Five ranks are more than most of its meshes have cells.
easier_add_test(mesh.none_on_5 5 mesh_test)
set_property(TEST mesh.none_on_5 APPEND PROPERTY ENVIRONMENT EASIER_BACKEND=none)

foreach(program probe write_series)
  add_executable(mesh_${program} ${program}.cpp)
  target_link_libraries(mesh_${program} PRIVATE easier::mesh)
  target_compile_options(mesh_${program} PRIVATE -O0)
endforeach()

easier_add_pytest(mesh.files test_formats.py test_bad_files.py test_tool.py)
easier_add_pytest(mesh.users_files test_collapsed_cells.py test_other_formats.py test_users_files.py)
easier_add_pytest(mesh.links_and_curves test_links_and_curves.py)
easier_add_pytest(mesh.vtk_and_fields test_vtk.py test_sms.py test_fields.py)
easier_add_pytest(mesh.programs test_series.py test_poisson.py)
easier_add_pytest(mesh.shared_data test_shared_data.py)
easier_add_pytest(mesh.gmsh_program test_gmsh_program.py)

# The program at the top of the manual's page.
set(page ${PROJECT_SOURCE_DIR}/docs/meshes.md)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${page})
file(READ ${page} text)
string(REGEX MATCH "```cpp\n([^`]*)```" block "${text}")
file(CONFIGURE OUTPUT dye.cpp CONTENT "${CMAKE_MATCH_1}" @ONLY)
add_executable(mesh_dye ${CMAKE_CURRENT_BINARY_DIR}/dye.cpp)
target_link_libraries(mesh_dye PRIVATE easier::mesh)
target_compile_options(mesh_dye PRIVATE -O0)

easier_label(support mesh.files)
easier_label(quick mesh.none_on_5 mesh.files)
