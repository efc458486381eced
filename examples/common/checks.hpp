// What a program says to its user: a refusal, or a note.
#pragma once

#include <fmt/core.h>

#include <cmath>
#include <cstdio>
#include <string>
#include <utility>

#include <easier/easier.hpp>

namespace example {

template <class... Arguments>
void require(bool holds, fmt::format_string<Arguments...> message, Arguments&&... arguments) {
  if (!holds) throw easier::Error{fmt::format(message, std::forward<Arguments>(arguments)...)};
}

inline void require_finite(const char* flag, double value) {
  require(std::isfinite(value), "{} must be a finite number, not {}", flag, value);
}

inline void require_positive(const char* flag, double value) {
  require(std::isfinite(value) && value > 0, "{} must be a positive number, not {}", flag, value);
}

inline void require_not_negative(const char* flag, double value) {
  require(std::isfinite(value) && value >= 0, "{} must be 0 or more, not {}", flag, value);
}

/// Prints a line once for the whole job.
template <class... Arguments>
void say(const easier::Runtime& runtime, std::FILE* stream,
         fmt::format_string<Arguments...> message, Arguments&&... arguments) {
  if (runtime.rank() != 0) return;
  fmt::print(stream, "{}\n", fmt::format(message, std::forward<Arguments>(arguments)...));
  std::fflush(stream);
}

/// Collective. Reads a dataset that has a finite number for each cell, or a vector of so many
/// `components`. ParaView's frames give those in the plane a third, which is dropped.
inline easier::Tensor read_field(const easier::Set& cells, const std::string& path,
                                 const std::string& name, int components = 0) {
  const easier::Tensor x{cells, easier::hdf5(path, name)};
  const easier::Shape shape = x.shape();
  const bool is_vector = components > 0;
  require(
      is_vector ? shape == easier::Shape{components} || shape == easier::Shape{3} : shape.empty(),
      "{}:/{} must have {} for each cell", path, name,
      components == 3 ? "3 numbers"
      : is_vector     ? "2 or 3 numbers"
                      : "a number");
  const easier::Tensor field =
      easier::cast(is_vector ? x[easier::Range{0, components}] : x, easier::DType::float64);
  require(
      easier::all(easier::all_along(easier::reshape(easier::isfinite(field), {-1}))).item<bool>(),
      "{}:/{} has a value that is not finite", path, name);
  return field;
}

}  // namespace example
