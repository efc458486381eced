add_executable(airfoil main.cpp)
target_link_libraries(airfoil PRIVATE easier::finite_volumes example_common fmt::fmt)
