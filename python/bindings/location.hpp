// The lines of a script, as the library's messages and plans name them.
#pragma once

#include <string>

#include <easier/types.hpp>

namespace easier::python {

/// The line that is running in the innermost frame outside this package.
Location here();

/// Throws an Error that starts with that line.
[[noreturn]] void refuse(const std::string& message);

/// The message, with that line in front unless it starts with a line of a script already.
std::string located(const std::string& message);

}  // namespace easier::python
