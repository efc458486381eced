// The derivatives of det, inverse and solve by their formulas. Those of the arithmetic would go
// through each choice of a pivot or a scale.
#pragma once

#include <functional>

#include "runtime/language/build.hpp"

namespace easier::detail {

enum class Elimination { det, inverse, solve };

/// The operands are the matrix, and for a solve the right side.
Tensor eliminated(Elimination which, const Values& operands, const Location& where,
                  const std::function<Tensor()>& compute);

}  // namespace easier::detail
