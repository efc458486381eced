easier_add_layer(easier_graph
  function.cpp intervals.cpp node.cpp print.cpp type.cpp verify.cpp
  passes/drop_unused.cpp passes/fold_constants.cpp passes/share_duplicates.cpp)
