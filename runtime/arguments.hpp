// For the libraries above this one, to check a user's arguments and refuse them.
#pragma once

#include <fmt/format.h>

#include <string>

#include <easier/easier.hpp>

#include "runtime/core/caller.hpp"

namespace easier::detail {

template <class... Arguments>
[[noreturn]] void refuse(Location where, fmt::format_string<Arguments...> format,
                         Arguments&&... arguments) {
  fail(where, fmt::format(format, std::forward<Arguments>(arguments)...));
}

/// As in: a float64 tensor of shape (3) on "cells".
inline std::string in_words(const Tensor& x) {
  if (!x.has_value()) return "a tensor that holds nothing";
  const char* type = x.dtype() == DType::float64   ? "float64"
                     : x.dtype() == DType::float32 ? "float32"
                                                   : "whole-number";
  std::string shape;
  for (const std::int64_t length : x.shape()) {
    shape += (shape.empty() ? " of shape (" : ", ") + std::to_string(length);
  }
  if (!shape.empty()) shape += ")";
  return x.is_replicated() ? fmt::format("a replicated {} tensor{}", type, shape)
                           : fmt::format("a {} tensor{} on \"{}\"", type, shape, x.set().name());
}

inline bool is_on(const Tensor& x, const Set& set) {
  return x.has_value() && !x.is_replicated() && x.set() == set;
}

}  // namespace easier::detail
