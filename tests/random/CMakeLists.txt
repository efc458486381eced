add_library(random_scenarios OBJECT
  crossing_rules.cpp declarations.cpp derivatives.cpp
  elementwise_rules.cpp expressions.cpp main.cpp scenario.cpp
  statements.cpp trailing_rules.cpp)
target_include_directories(random_scenarios PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(random_scenarios PUBLIC easier::easier fmt::fmt)
target_compile_options(random_scenarios PRIVATE -O0)

add_executable(random_programs)
target_link_libraries(random_programs PRIVATE random_scenarios)

add_executable(random_programs_with_dropped_halo dropped_halo.cpp)
target_link_libraries(random_programs_with_dropped_halo PRIVATE random_scenarios)

# No kernel comes twice, and the sanitizers should see each one compiled.
list(APPEND test_environment EASIER_CACHE=off)

# Open MPI frees little before it exits, so leaks are not looked for.
if(CMAKE_CXX_FLAGS MATCHES "-fsanitize")
  list(APPEND test_environment ASAN_OPTIONS=detect_leaks=0)
  easier_add_test(random_sanitized_on_1 1 random_programs --first=6000 --count=170)
  easier_add_test(random_sanitized_on_3 3 random_programs --first=7000 --count=30)
  easier_add_test(random_sanitized_derivatives 1 random_programs --derivatives --count=20)
endif()

easier_add_test(random_on_1 1 random_programs --first=1000 --count=100)
easier_add_test(random_on_2 2 random_programs --first=2000 --count=80)
easier_add_test(random_on_3 3 random_programs --first=3000 --count=40)
easier_add_test(random_on_5 5 random_programs --first=5000 --count=20)
easier_add_test(random_derivatives_on_1 1 random_programs --derivatives --first=100 --count=60)
easier_add_test(random_derivatives_on_3 3 random_programs --derivatives --first=200 --count=20)
easier_add_pytest(random_generator test_random.py)

# The same with the smallest tiles, with threads, and with the vector widths of older processors.
function(add_random_variant name setting)
  easier_add_test(${name} 2 random_programs ${ARGN})
  set_property(TEST ${name} APPEND PROPERTY ENVIRONMENT ${setting})
endfunction()
add_random_variant(random_tiled EASIER_TILE_ROWS=1 --first=6000 --count=30)
add_random_variant(random_threaded "EASIER_TILE_ROWS=1;EASIER_THREADS=3" --first=9000 --count=30)
add_random_variant(random_derivatives_threaded "EASIER_TILE_ROWS=1;EASIER_THREADS=3"
                   --derivatives --first=300 --count=20)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  add_random_variant(random_sse2 EASIER_CPU=x86-64 --first=7000 --count=30)
  add_random_variant(random_avx EASIER_CPU=sandybridge --first=8000 --count=30)
endif()

easier_label(quick random_on_3)
