// Small dense linear algebra on each element's value.
#pragma once

#include <initializer_list>
#include <string_view>

#include <easier/tensor.hpp>

namespace easier {

/// Along the last axis: a vector for two of length 3, a number for two of length 2.
Tensor cross(const Operand& a, const Operand& b);

/// NumPy's matmul: vectors, matrices, or stacks of matrices.
Tensor matmul(const Operand& a, const Operand& b);

/// NumPy's einsum over the trailing axes, with an explicit result: `einsum("ij,j->i", {a, x})`.
/// Operands are contracted in pairs, the pair with the smallest result first.
Tensor einsum(std::string_view formula, std::initializer_list<Operand> operands,
              Location where = Location::current());

// For one square matrix per element, up to 128 x 128. A singular one gives infinities or NaN in
// inverse() and solve().

Tensor det(const Operand& matrix);
Tensor inverse(const Operand& matrix);
/// x with matrix * x = rhs, for a vector or a matrix `rhs`, by elimination with row pivoting.
Tensor solve(const Operand& matrix, const Operand& rhs);

}  // namespace easier
