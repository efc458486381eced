#pragma once

#include <easier/tensor.hpp>

namespace easier {

/// A value on every face of a mesh. A flux is per unit of area, and counts along the normal.
struct FaceField {
  Tensor interior;  ///< On faces().
  Tensor boundary;  ///< On boundary().
};

namespace detail {
/// Notes the caller's line for messages, as an Operand does.
struct FaceOperand {
  FaceOperand(const FaceField& of, Location where = Location::current()) : field{of}, at{where} {}
  const FaceField& field;
  Location at;
};
}  // namespace detail

FaceField operator+(const detail::FaceOperand& a, const detail::FaceOperand& b);
FaceField operator-(const detail::FaceOperand& a, const detail::FaceOperand& b);
FaceField operator*(const detail::FaceOperand& a, const detail::FaceOperand& b);
FaceField operator/(const detail::FaceOperand& a, const detail::FaceOperand& b);
/// By a number or a replicated tensor.
FaceField operator*(const Operand& factor, const detail::FaceOperand& a);
FaceField abs(const detail::FaceOperand& a);

}  // namespace easier
