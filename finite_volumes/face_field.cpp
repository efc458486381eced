#include <easier/finite_volumes/face_field.hpp>

#include <easier/elementwise.hpp>

#include "runtime/core/caller.hpp"

namespace easier {

FaceField operator+(const detail::FaceOperand& a, const detail::FaceOperand& b) {
  const detail::OnBehalfOf caller{a.at};
  return {a.field.interior + b.field.interior, a.field.boundary + b.field.boundary};
}

FaceField operator-(const detail::FaceOperand& a, const detail::FaceOperand& b) {
  const detail::OnBehalfOf caller{a.at};
  return {a.field.interior - b.field.interior, a.field.boundary - b.field.boundary};
}

FaceField operator*(const detail::FaceOperand& a, const detail::FaceOperand& b) {
  const detail::OnBehalfOf caller{a.at};
  return {a.field.interior * b.field.interior, a.field.boundary * b.field.boundary};
}

FaceField operator/(const detail::FaceOperand& a, const detail::FaceOperand& b) {
  const detail::OnBehalfOf caller{a.at};
  return {a.field.interior / b.field.interior, a.field.boundary / b.field.boundary};
}

FaceField operator*(const Operand& factor, const detail::FaceOperand& a) {
  const detail::OnBehalfOf caller{a.at};
  return {factor * a.field.interior, factor * a.field.boundary};
}

FaceField abs(const detail::FaceOperand& a) {
  const detail::OnBehalfOf caller{a.at};
  return {abs(a.field.interior), abs(a.field.boundary)};
}

}  // namespace easier
