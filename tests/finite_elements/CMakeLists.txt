easier_add_test_program(finite_elements_test finite_elements_test.cpp)
target_link_libraries(finite_elements_test PRIVATE easier::finite_elements)
target_compile_definitions(finite_elements_test PRIVATE SAMPLES="${PROJECT_SOURCE_DIR}/tests/mesh/samples")
easier_add_test(finite_elements.none_on_3 3 finite_elements_test)
set_property(TEST finite_elements.none_on_3 APPEND PROPERTY ENVIRONMENT EASIER_BACKEND=none)
easier_add_test(finite_elements.compiled 1 finite_elements_test [compiled])

# The program at the top of the manual's page.
set(page ${PROJECT_SOURCE_DIR}/docs/finite-elements.md)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${page})
file(READ ${page} text)
string(REGEX MATCH "```cpp\n([^`]*)```" block "${text}")
file(CONFIGURE OUTPUT membrane.cpp CONTENT "${CMAKE_MATCH_1}" @ONLY)
add_executable(finite_elements_membrane ${CMAKE_CURRENT_BINARY_DIR}/membrane.cpp)
target_link_libraries(finite_elements_membrane PRIVATE easier::finite_elements)
target_compile_options(finite_elements_membrane PRIVATE -O0)

easier_add_pytest(finite_elements.convergence test_convergence.py)

easier_label(quick finite_elements.none_on_3)
