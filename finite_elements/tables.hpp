// Tables of basis functions as tensors, of which each cell or face reads its own.
#pragma once

#include "finite_elements/support.hpp"

namespace easier::detail::fe {

/// The tensor that picks among `count` tables, which holds nothing if there is no choice.
inline Tensor choice_tensor(const Set& set, const std::vector<std::int32_t>& choices,
                            std::size_t count) {
  return count > 1 ? Tensor{set, slabs(choices)} : Tensor{};
}

/// `tables` has them along its first axis.
inline Tensor chosen(const Tensor& tables, const Tensor& choice) {
  return choice.has_value() ? tables[choice] : tables[0];
}

/// Appends a table's rows, filled up with zeros to `width` functions.
template <class T>
void append_rows(std::vector<T>& all, const std::vector<T>& table, int functions, int width) {
  for (auto row = table.begin(); row != table.end(); row += functions) {
    all.insert(all.end(), row, row + functions);
    all.resize(all.size() + width - functions);
  }
}

}  // namespace easier::detail::fe
