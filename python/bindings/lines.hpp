// Binds the many methods whose last parameter is the caller's line.
#pragma once

#include <tuple>
#include <utility>

#include "python/bindings/conversions.hpp"

namespace easier::python {

/// None stands for a tensor that holds nothing.
inline const Tensor& or_nothing(const Tensor* given) {
  static const Tensor nothing;
  return given != nullptr ? *given : nothing;
}

template <class Parameter>
struct Passed {
  using As = Parameter;
  static As on(As given) { return given; }  // NOLINT(bugprone-return-const-ref-from-parameter)
};

template <>
struct Passed<const Tensor&> {
  using As = const Tensor*;
  static const Tensor& on(As given) { return or_nothing(given); }
};

template <class Self, class Parameters, std::size_t... Is>
auto call_with_line(auto method, std::index_sequence<Is...> /*all_but_last*/) {
  return [method](Self& self, typename Passed<std::tuple_element_t<Is, Parameters>>::As... given) {
    return (self.*method)(Passed<std::tuple_element_t<Is, Parameters>>::on(given)..., here());
  };
}

/// The method without that parameter.
template <class T, class Result, class... Parameters>
auto with_line(Result (T::*method)(Parameters...) const) {
  return call_with_line<const T, std::tuple<Parameters...>>(
      method, std::make_index_sequence<sizeof...(Parameters) - 1>{});
}

}  // namespace easier::python
