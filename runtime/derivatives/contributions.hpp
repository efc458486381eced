#pragma once

#include <vector>

#include "runtime/derivatives/partials.hpp"

namespace easier::detail {

/// What the users of one value give back to its cotangent. Slices are kept apart, so that those
/// that tile the value are put side by side, and not each padded and added.
class Contributions {
 public:
  /// To all of the value.
  void add(const Build& build, const Cotangent& whole) { whole_ = plus(build, whole_, whole); }
  /// Through a view of the value, as Op::strided has it. The cotangent has the view's shape.
  void add_view(const Build& build, const Value& value, Shape strides, std::int64_t offset,
                Cotangent cotangent);

  Cotangent total(const Build& build, const Value& value) const;
  /// The values that it is made of so far.
  Values parts() const;

 private:
  /// Some neighbouring columns of the value, seen as a matrix of so many rows as the part has.
  struct Piece {
    std::int64_t start = 0;
    Value part;
    bool has_holes = false;

    std::int64_t rows() const { return part->type().shape[0]; }
    std::int64_t end() const { return start + part->type().shape[1]; }
  };

  void add(const Build& build, Piece piece);

  Cotangent whole_;
  std::vector<Piece> pieces_;
};

Value position_constant(const Build& build, std::int64_t position);

}  // namespace easier::detail
