// A row's work is often one long chain, such as root, quotient, root. A processor looks too few
// instructions ahead to start on the next rows meanwhile, and idles. So the body is cut into phases
// that each work on another slice of rows, like the stations of an assembly line.
#pragma once

#include <vector>

#include "codegen/kernel.hpp"

namespace easier::codegen {

struct Phase {
  /// What it takes over from earlier phases.
  std::vector<Ref> taken;
  /// A plain load is repeated in each phase that needs it.
  std::vector<Ref> body;
  /// What later phases take from it.
  std::vector<Ref> left;
};

/// At least one. The kernel's stores and accumulations belong to the last.
std::vector<Phase> cut_into_phases(const Kernel& kernel);

}  // namespace easier::codegen
