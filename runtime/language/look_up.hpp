// Indices that differ by element or have a shape: reading at them, writing, and adding up.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "runtime/language/build.hpp"

namespace easier::detail {

/// One such index, for one axis.
struct LookUp {
  int axis = 0;
  /// Of int64, in any shape.
  Value index;
  /// The line to blame if it is out of range.
  Location where;
};

/// As int64. Refuses all but integers.
Value as_index(const Build& build, const Operand& operand);

/// Replicated, and stored: a kernel gets them as an argument, so its code does not depend on them.
Value stored_integers(const Build& build, const std::vector<std::int64_t>& integers);
/// 0, 1, ..., length - 1, likewise.
Value positions(const Build& build, std::int64_t length);

/// To [0, length), which spares it the check.
Value clamped(const Build& build, const Value& index, std::int64_t length);

/// The indices, in ascending order of their axes, broadcast together. Their shape takes the place
/// of the first that has one.
Value look_up(const Build& build, const Value& x, std::span<const LookUp> look_ups);

/// If `x` is a look-up at one index for each element, makes it the value that was looked into.
std::optional<LookUp> undo_look_up(Value& x);

/// `x` with `part` where look_up() reads. Of several values for one entry, the last stays.
Value replace_at(const Build& build, const Value& x, const LookUp& place, const Value& part);

// The transposes of a look-up along axis 0, for `indices` of shape {k} and `terms` of shape
// {k, ...}. The result has the shape {length, ...}.

/// Within each element's value.
Value sum_by_along(const Build& build, const Value& indices, const Value& terms,
                   std::int64_t length);
/// Over the set that both are on, of float64 or int64 terms.
Value sum_by_over_set(const Build& build, const Value& indices, const Value& terms,
                      std::int64_t length);

}  // namespace easier::detail
