add_executable(calibrate main.cpp)
target_link_libraries(calibrate PRIVATE easier::finite_volumes example_common)
