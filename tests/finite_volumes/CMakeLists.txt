easier_add_test_program(finite_volumes_test operators_test.cpp runs_test.cpp)
target_link_libraries(finite_volumes_test PRIVATE easier::finite_volumes)
target_compile_definitions(finite_volumes_test PRIVATE SAMPLES="${PROJECT_SOURCE_DIR}/tests/mesh/samples")
easier_add_test(finite_volumes.none_on_1 1 finite_volumes_test ~[ranks])
set_property(TEST finite_volumes.none_on_1 APPEND PROPERTY ENVIRONMENT EASIER_BACKEND=none)
easier_add_test(finite_volumes.cpu_on_3 3 finite_volumes_test [ranks])

# The program at the top of the manual's page.
set(page ${PROJECT_SOURCE_DIR}/docs/finite-volumes.md)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${page})
file(READ ${page} text)
string(REGEX MATCH "```cpp\n([^`]*)```" block "${text}")
file(CONFIGURE OUTPUT channel.cpp CONTENT "${CMAKE_MATCH_1}" @ONLY)
add_executable(finite_volumes_channel ${CMAKE_CURRENT_BINARY_DIR}/channel.cpp)
target_link_libraries(finite_volumes_channel PRIVATE easier::finite_volumes)
target_compile_options(finite_volumes_channel PRIVATE -O0)
easier_add_pytest(finite_volumes.manual test_channel.py)

easier_label(quick finite_volumes.none_on_1)
