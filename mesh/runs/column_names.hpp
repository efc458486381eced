#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <string>

#include <easier/error.hpp>

namespace easier::detail {

/// A name goes into a CSV header, where it must not read as a separator or a formula.
inline void require_column_name(const std::string& name, const std::string& label) {
  const auto is_special = [](unsigned char c) { return c < ' ' || c == ',' || c == '"'; };
  if (name.empty()) throw Error{fmt::format("{} has no name", label)};
  if (std::ranges::none_of(name, is_special) && name.find_first_of("=+-@") != 0) return;
  throw Error{fmt::format("the name of {} must have no comma or quote, nor start with =, +, - or @",
                          label)};
}

}  // namespace easier::detail
