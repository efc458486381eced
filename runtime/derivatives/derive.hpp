// Between the tensors of the user's functions and the values of a tape.
#pragma once

#include "runtime/core/tape.hpp"
#include "runtime/language/build.hpp"

namespace easier::detail {

Values values_of(const Tensors& tensors, const Location& where);
Tensors tensors_of(const Values& values);
/// With zeros in place of the null ones.
Values or_zeros(Values derivatives, const Values& models, const Location& where);
/// New expressions with the same values, for a tape to start from.
Values aliases_of(const Values& values, const Location& where);
Values values_in(const Cotangents& cotangents);

CoupledFunction on_lists(TensorFunction f);

}  // namespace easier::detail
