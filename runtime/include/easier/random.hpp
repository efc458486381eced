// Random numbers by counter. Each is a function of the seed, the counter, the element's number and
// the component, so it has the same bits on any ranks and back end, and there is no state to save.
//
// `seed` and `counter` are integers, or integer tensors. For new numbers in each call of a program,
// make the counter a replicated tensor that the program advances. Draws that are to be independent,
// also of different kinds, must differ in one of the two.
#pragma once

#include <easier/tensor.hpp>

namespace easier {

/// Collective. 64 random bits, as int64.
Tensor random_bits(const Set& set, const Operand& seed, const Operand& counter = 0,
                   const Shape& shape = {});

/// Collective. float64 in [0, 1).
Tensor random_uniform(const Set& set, const Operand& seed, const Operand& counter = 0,
                      const Shape& shape = {});

/// Collective. float64, with mean 0 and variance 1.
Tensor random_normal(const Set& set, const Operand& seed, const Operand& counter = 0,
                     const Shape& shape = {});

}  // namespace easier
