easier_add_layer(easier_partition
  adjacency.cpp communicator.cpp distribution.cpp halo.cpp metis.cpp ordering.cpp placement.cpp
  recycling.cpp scotch.cpp shuffle.cpp table.cpp tiling.cpp view.cpp)
target_link_libraries(easier_partition PUBLIC easier_graph MPI::MPI_CXX 
                      PRIVATE easier_metis easier_ptscotch)
