// What the files of this library share.
#pragma once

#include <span>
#include <string_view>

#include "finite_elements/element.hpp"
#include "numeric/support.hpp"

namespace easier::detail::fe {

inline int widest(const std::vector<Element>& elements) {
  return std::ranges::max_element(elements, {}, &Element::size)->size();
}

inline void append(std::vector<double>& numbers, const Point& point, int dimension) {
  numbers.insert(numbers.end(), point.begin(), point.begin() + dimension);
}

inline std::vector<double> flattened(const std::vector<Point>& points, int dimension) {
  std::vector<double> numbers;
  for (const Point& point : points) append(numbers, point, dimension);
  return numbers;
}

/// `first`, and then the dimensions of `shape` from `begin` up to the last `dropped`.
inline Shape joined(Shape first, const Shape& shape, int begin = 0, int dropped = 0) {
  first.insert(first.end(), shape.begin() + begin, shape.end() - dropped);
  return first;
}

/// Collective. The start of a call that makes something on the host.
inline void enter(const Runtime& runtime, std::string_view call, Location where) {
  require_not_recording(call, where);
  enter_collective(runtime, call);
}

inline void require_field(const Set& space, const Tensor& field, Location where) {
  if (is_on(field, space)) return;
  refuse(where, "the field must be a tensor on \"{}\", but is {}", space.name(), in_words(field));
}

}  // namespace easier::detail::fe
