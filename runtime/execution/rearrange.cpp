#include "runtime/execution/rearrange.hpp"

#include <algorithm>

#include "runtime/core/storage.hpp"

namespace easier::detail {

void rearrange(const void* from, Strides old, void* to, Strides wanted, graph::DType dtype,
               std::int64_t rows, std::int64_t components) {
  const std::int64_t height = std::min(old.height, wanted.height);
  with_stored_type(dtype, [&]<class T>(T) {
    for (std::int64_t first = 0; first < rows; first += height) {
      const auto start = [&](Strides steps) {
        return first / steps.height * steps.group + first % steps.height * steps.row;
      };
      const T* source = static_cast<const T*>(from) + start(old);
      T* target = static_cast<T*>(to) + start(wanted);
      const std::int64_t count = std::min(height, rows - first);
      for (std::int64_t c = 0; c < components; ++c) {
        for (std::int64_t row = 0; row < count; ++row) {
          target[c * wanted.component + row * wanted.row] =
              source[c * old.component + row * old.row];
        }
      }
    }
  });
}

}  // namespace easier::detail
