add_executable(flow main.cpp)
target_link_libraries(flow PRIVATE easier::finite_volumes example_common)
