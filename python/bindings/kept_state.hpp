#pragma once

#include <map>
#include <variant>

#include "python/bindings/binding.hpp"

namespace easier::python {

/// Python's Checkpoint. Its numbers and texts cannot be changed in place, so this has them.
struct KeptState : Closable<std::shared_ptr<Checkpoint>> {
  using Value = std::variant<std::int64_t, double, std::string>;
  std::map<std::string, Value> values;
};

}  // namespace easier::python
