#pragma once

#include <easier/elementwise.hpp>
#include <easier/tensor.hpp>

namespace easier {

/// A value on every face of a mesh. A flux is per unit of area, and counts along the normal.
struct FaceField {
  Tensor interior;  ///< On faces().
  Tensor boundary;  ///< On boundary().
};

inline FaceField operator+(const FaceField& a, const FaceField& b) {
  return {a.interior + b.interior, a.boundary + b.boundary};
}
inline FaceField operator-(const FaceField& a, const FaceField& b) {
  return {a.interior - b.interior, a.boundary - b.boundary};
}
inline FaceField operator*(const FaceField& a, const FaceField& b) {
  return {a.interior * b.interior, a.boundary * b.boundary};
}
/// By a number or a replicated tensor.
inline FaceField operator*(const Operand& factor, const FaceField& a) {
  return {factor * a.interior, factor * a.boundary};
}

}  // namespace easier
