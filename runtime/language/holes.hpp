#pragma once

#include "runtime/core/tape.hpp"
#include "runtime/language/build.hpp"

namespace easier::detail {

/// For a rule that works element by element: `x` without the NaNs and infinities of those elements
/// whose seed is all holes.
inline Tensor unless_hole(const Cotangent& seed, const Tensor& x) {
  if (!seed.has_holes) return x;
  const Tensor is_hole = all_along(reshape(tensor(seed.value) == 0, {-1}));
  return where(is_hole && !isfinite(x), 0, x);
}

}  // namespace easier::detail
