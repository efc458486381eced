easier_add_test_program(derivatives_test
  functions_test.cpp newton_test.cpp optimisation_test.cpp plans_test.cpp
  solves_test.cpp time_loops_test.cpp)
target_link_libraries(derivatives_test PRIVATE easier::numeric fmt::fmt)
easier_add_test(derivatives_on_1 1 derivatives_test)
easier_add_test(derivatives_on_3 3 derivatives_test)

easier_label(runtime derivatives_on_1 derivatives_on_3)
easier_label(numeric derivatives_on_1 derivatives_on_3)
