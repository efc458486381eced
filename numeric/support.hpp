// What the files of this library share: checks, and operations on whole vectors.
#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <string>

#include <easier/easier.hpp>

#include "runtime/arguments.hpp"

namespace easier::detail {

inline bool is_real(const Tensor& x) {
  return x.has_value() && (x.dtype() == DType::float64 || x.dtype() == DType::float32);
}

inline bool same_place(const Tensor& a, const Tensor& like) {
  if (!a.has_value() || a.shape() != like.shape()) return false;
  return like.is_replicated() ? a.is_replicated() : is_on(a, like.set());
}

/// The result y of a user's function of x, in the dtype of x. Assignment would broadcast one of the
/// wrong shape, and solve some other system.
inline Tensor like_argument(const Tensor& y, const Tensor& x, const char* role, Location where,
                            const std::string& argument = "its argument") {
  if (!same_place(y, x)) {
    refuse(where, "the {} must keep the set and shape of {}, but turns {} into {}", role, argument,
           in_words(x), in_words(y));
  }
  return cast(y, x.dtype());
}

inline void require_limit(const char* name, double value, Location where) {
  if (value >= 0 && std::isfinite(value)) return;
  refuse(where, "{} must be a finite number of at least 0, but is {}", name, value);
}

inline double epsilon(DType dtype) {
  return dtype == DType::float32 ? std::numeric_limits<float>::epsilon()
                                 : std::numeric_limits<double>::epsilon();
}

inline int largest_exponent(DType dtype) {
  return (dtype == DType::float32 ? std::numeric_limits<float>::max_exponent
                                  : std::numeric_limits<double>::max_exponent) -
         2;
}

/// A factor that brings `size` near 1, or 1 if none does. As a power of four it changes no digit of
/// a product, nor of its square root.
inline double unit_factor(double size, DType dtype) {
  if (!std::isfinite(size) || size == 0) return 1;
  const int most = largest_exponent(dtype);
  return std::ldexp(1.0, std::clamp(-std::ilogb(size), -most, most) / 2 * 2);
}

/// norm(x) with one sum instead of three, for a vector that has been scaled already.
inline Tensor plain_norm(const Tensor& x) {
  return x.dtype() == DType::float32 ? norm(x) : sqrt(dot(x, x));
}

inline Tensor zeros_like(const Tensor& x) { return {x.set(), zeros(x.shape(), x.dtype())}; }

/// Irregular values that depend on the index alone, so that they hold some of every eigenvector
/// and are the same on any number of ranks.
inline Tensor noise_like(const Tensor& x) {
  Tensor noise = zeros_like(x);
  const Tensor values{x.set(), generate([](std::int64_t i) {
                        auto bits = static_cast<std::uint64_t>(i + 1) * 0x9e3779b97f4a7c15U;
                        bits = (bits ^ (bits >> 31U)) * 0xbf58476d1ce4e5b9U;
                        return static_cast<double>(bits >> 11U) * 0x1p-53 - 0.5;
                      })};
  noise = values;
  return noise;
}

/// The largest magnitude among all numbers of x: 0 if there are none, NaN if one is NaN.
inline Tensor largest(const Tensor& x) {
  return max(max_along(reshape(x.is_replicated() ? abs(x) : max(abs(x)), {-1})), 0);
}

}  // namespace easier::detail
