easier_add_layer(easier_codegen
  assign_buffers.cpp cache.cpp choose_views.cpp fuse.cpp join_chains.cpp kernel.cpp
  kernel_builder.cpp lower.cpp mark_cold_arrays.cpp merge_sides.cpp min_cut.cpp pack.cpp phases.cpp
  pin.cpp place_halos.cpp plan.cpp postpone_replicated.cpp print_plan.cpp recycle_short_lived.cpp
  routine.cpp share.cpp
  llvm/arithmetic.cpp llvm/compile.cpp llvm/cube_root.cpp llvm/emit_kernel.cpp llvm/frame.cpp
  llvm/memory.cpp llvm/reduction.cpp)
target_link_libraries(easier_codegen PUBLIC easier_graph PRIVATE easier_llvm)
target_compile_definitions(easier_codegen PRIVATE EASIER_VERSION="${PROJECT_VERSION}")
