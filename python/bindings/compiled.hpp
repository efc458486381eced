#pragma once

#include "python/bindings/binding.hpp"

namespace easier::python {

/// A program, and the tensors in which it leaves what its function returned.
struct Compiled {
  enum class Returns { nothing, tensor, tuple };

  Program program;
  Returns returns = Returns::nothing;
  std::vector<Tensor> results;
};

}  // namespace easier::python
