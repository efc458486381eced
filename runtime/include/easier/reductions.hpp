#pragma once

#include <cstdint>

#include <easier/tensor.hpp>

namespace easier {

// Over the elements of a set. The result is replicated, has the shape of one element's value, and
// has the same bits on any number of ranks. Sums and products of integers and booleans are int64.

Tensor sum(const Operand& x);
Tensor prod(const Operand& x);
/// 0 for an empty set.
Tensor mean(const Operand& x);
Tensor min(const Operand& x);
Tensor max(const Operand& x);
Tensor any(const Operand& x);
Tensor all(const Operand& x);

/// As sum(), for the first `count` entries of axis 0 only; the others are 0 and cost nothing.
/// `count` may be a replicated integer, such as the present size of a Krylov basis.
Tensor sum_first(const Operand& x, const Operand& count);

/// A table of `length` entries, each the sum() of the values whose `index` names it: a weighted
/// histogram, and the transpose of `table[index]`. The shape of `values` begins with that of
/// `index`, unless it is one number; its further axes are those of an entry.
Tensor sum_by(const Operand& index, const Operand& values, std::int64_t length);

// Over the elements and all their trailing dimensions, giving one number.

Tensor dot(const Operand& a, const Operand& b);
/// The square root of dot(x, x), also where the squares would overflow or vanish.
Tensor norm(const Operand& x);

// Along one trailing axis of each element's value, in ascending order.

Tensor sum_along(const Operand& x, int axis = -1);
/// Of the first `count` entries only. `count` may be a replicated integer.
Tensor sum_along(const Operand& x, int axis, const Operand& count);
Tensor prod_along(const Operand& x, int axis = -1);
Tensor mean_along(const Operand& x, int axis = -1);
Tensor min_along(const Operand& x, int axis = -1);
Tensor max_along(const Operand& x, int axis = -1);
Tensor any_along(const Operand& x, int axis = -1);
Tensor all_along(const Operand& x, int axis = -1);
Tensor dot_along(const Operand& a, const Operand& b, int axis = -1);
Tensor norm_along(const Operand& x, int axis = -1);

}  // namespace easier
