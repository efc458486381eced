#pragma once

#include <cstdint>

#include "graph/type.hpp"

namespace easier::detail {

/// Where the numbers of a table of rows and components lie: the distance from each to the next.
struct Strides {
  /// Rows come in groups of this many.
  std::int64_t height;
  std::int64_t group, row, component;
};

/// Rearranging goes by groups, whose numbers stay in the cache meanwhile. Any slice divides this.
inline constexpr std::int64_t kRowsTogether = 32;

inline Strides by_element(std::int64_t components) {
  return {kRowsTogether, kRowsTogether * components, components, 1};
}
inline Strides by_component(std::int64_t stride) {
  return {kRowsTogether, kRowsTogether, 1, stride};
}
inline Strides by_slice(std::int64_t components, std::int64_t height) {
  return {height, height * components, 1, height};
}

/// Copies all numbers from one order to another.
void rearrange(const void* from, Strides old, void* to, Strides wanted, graph::DType dtype,
               std::int64_t rows, std::int64_t components);

}  // namespace easier::detail
