#include "graph/function.hpp"

#include <cstdint>
#include <limits>
#include <optional>

namespace easier::graph {
namespace {

/// What a function takes, and for comparisons what it gives.
enum class Family { anything, numbers, integers, floats, comparison, library };

/// Where a fold by the function starts.
enum class Identity { zero, one, highest, lowest };

struct Traits {
  std::string_view name;
  int arity;
  Family family;
  std::optional<Identity> identity;
};

Traits traits_of(Function function) {
  using enum Family;
  switch (function) {
    case Function::add: return {"add", 2, numbers, Identity::zero};
    case Function::sub: return {"sub", 2, numbers};
    case Function::mul: return {"mul", 2, numbers, Identity::one};
    case Function::neg: return {"neg", 1, numbers};
    case Function::abs: return {"abs", 1, numbers};
    case Function::min: return {"min", 2, anything, Identity::highest};
    case Function::max: return {"max", 2, anything, Identity::lowest};
    case Function::floor_div: return {"floor_div", 2, integers};
    case Function::mod: return {"mod", 2, integers};
    case Function::bit_and: return {"bit_and", 2, integers};
    case Function::bit_or: return {"bit_or", 2, integers};
    case Function::bit_xor: return {"bit_xor", 2, integers};
    case Function::shift_left: return {"shift_left", 2, integers};
    case Function::shift_right: return {"shift_right", 2, integers};
    case Function::div: return {"div", 2, floats};
    case Function::fma: return {"fma", 3, floats};
    case Function::sqrt: return {"sqrt", 1, floats};
    case Function::floor: return {"floor", 1, floats};
    case Function::ceil: return {"ceil", 1, floats};
    case Function::eq: return {"eq", 2, comparison};
    case Function::ne: return {"ne", 2, comparison};
    case Function::lt: return {"lt", 2, comparison};
    case Function::le: return {"le", 2, comparison};
    case Function::where: return {"where", 3, anything};
    case Function::cast: return {"cast", 1, anything};
    case Function::cbrt: return {"cbrt", 1, library};
    case Function::pow: return {"pow", 2, library};
    case Function::exp: return {"exp", 1, library};
    case Function::log: return {"log", 1, library};
    case Function::sin: return {"sin", 1, library};
    case Function::cos: return {"cos", 1, library};
    case Function::tan: return {"tan", 1, library};
    case Function::asin: return {"asin", 1, library};
    case Function::acos: return {"acos", 1, library};
    case Function::atan: return {"atan", 1, library};
    case Function::atan2: return {"atan2", 2, library};
    case Function::sinh: return {"sinh", 1, library};
    case Function::cosh: return {"cosh", 1, library};
    case Function::tanh: return {"tanh", 1, library};
  }
  unreachable();
}

Literal extreme(bool is_highest, DType dtype) {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  switch (dtype) {
    case DType::boolean: return is_highest ? 1 : 0;
    case DType::int32: return is_highest ? INT32_MAX : INT32_MIN;
    case DType::int64: return is_highest ? INT64_MAX : INT64_MIN;
    case DType::float32:
    case DType::float64: return real_literal(is_highest ? infinity : -infinity, dtype);
  }
  unreachable();
}

}  // namespace

std::string_view name(Function function) { return traits_of(function).name; }
int arity(Function function) { return traits_of(function).arity; }
bool is_library(Function function) { return traits_of(function).family == Family::library; }
bool is_comparison(Function function) { return traits_of(function).family == Family::comparison; }
bool is_fold(Function function) { return traits_of(function).identity.has_value(); }

bool accepts(Function function, DType dtype) {
  switch (traits_of(function).family) {
    case Family::anything:
    case Family::comparison: return true;
    case Family::numbers: return dtype != DType::boolean;
    case Family::integers: return is_integer(dtype);
    case Family::floats: return is_float(dtype);
    case Family::library: return dtype == DType::float64;
  }
  unreachable();
}

Literal identity(Function fold, DType dtype) {
  switch (traits_of(fold).identity.value()) {
    case Identity::zero: return whole_literal(0, dtype);
    case Identity::one: return whole_literal(1, dtype);
    case Identity::highest: return extreme(true, dtype);
    case Identity::lowest: return extreme(false, dtype);
  }
  unreachable();
}

}  // namespace easier::graph
