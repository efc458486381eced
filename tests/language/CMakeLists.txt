easier_add_test_program(language_test
  checkpoint_test.cpp containers_test.cpp contraction_test.cpp embedding_test.cpp host_test.cpp
  lifetimes_test.cpp look_up_test.cpp numbers_test.cpp pending_test.cpp programs_test.cpp
  random_test.cpp ranges_test.cpp trailing_test.cpp)
target_link_libraries(language_test PRIVATE Eigen3::Eigen fmt::fmt)
easier_add_test(language_on_1 1 language_test)
easier_add_test(language_on_3 3 language_test)

add_executable(whole_program whole_program.cpp)
target_link_libraries(whole_program PRIVATE easier::easier)
target_compile_options(whole_program PRIVATE -O0)
easier_add_pytest(language_whole_programs test_whole_programs.py)

easier_label(runtime language_on_1 language_on_3 language_whole_programs)
easier_label(quick language_whole_programs)
