add_executable(elastic main.cpp)
target_link_libraries(elastic PRIVATE easier::finite_elements example_common)
