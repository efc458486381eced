easier_find_library(zip zip.h)

# The benchmarks read the same files.
add_library(shallow_water_input OBJECT input.cpp)
target_link_libraries(shallow_water_input PUBLIC easier::mesh example_common fmt::fmt)

add_executable(shallow_water main.cpp frames.cpp)
target_link_libraries(shallow_water PRIVATE shallow_water_input easier_zip)
