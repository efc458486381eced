easier_add_test_program(finite_elements_test finite_elements_test.cpp)
target_link_libraries(finite_elements_test PRIVATE easier::finite_elements)
easier_add_test(finite_elements.none_on_3 3 finite_elements_test)
set_property(TEST finite_elements.none_on_3 APPEND PROPERTY ENVIRONMENT EASIER_BACKEND=none)
easier_add_test(finite_elements.compiled 1 finite_elements_test [compiled])

easier_add_pytest(finite_elements.convergence test_convergence.py)

easier_label(quick finite_elements.none_on_3)
