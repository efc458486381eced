easier_add_layer(easier_backends
  open_device.cpp
  cpu/cpu_device.cpp cpu/cpu_target.cpp
  gpu/architecture.cpp gpu/aware_mpi.cpp gpu/driver.cpp gpu/gpu_device.cpp gpu/memory_kernels.cpp
  gpu/toolkit.cpp
  cuda/cuda_architecture.cpp cuda/cuda_driver.cpp
  hip/hip_architecture.cpp hip/hip_driver.cpp)
target_link_libraries(easier_backends PUBLIC easier_codegen
  PRIVATE easier_llvm easier_sleef MPI::MPI_CXX ${CMAKE_DL_LIBS})
set_property(SOURCE hip/hip_architecture.cpp PROPERTY COMPILE_DEFINITIONS
  EASIER_LIBRARY_ARCHITECTURE="${CMAKE_LIBRARY_ARCHITECTURE}"
  EASIER_LLVM_TOOLS="${LLVM_TOOLS_BINARY_DIR}")
