add_executable(convergence convergence.cpp)
target_link_libraries(convergence PRIVATE easier::finite_elements)
