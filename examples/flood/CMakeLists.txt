add_executable(flood main.cpp)
target_link_libraries(flood PRIVATE easier::finite_volumes example_common fmt::fmt)
