// What the tests of derivatives share.
#pragma once

#include <bit>

#include <easier/numeric.hpp>

#include "tests/language/language.hpp"

using es::Tensor;

/// The n x n points of the unit square, and the links between neighbours.
struct Lattice {
  Lattice(es::Runtime& runtime, std::int64_t n)
      : n{n},
        points{runtime, "points", n * n},
        links{runtime, "links", 2 * n * (n - 1)},
        left{links, points, es::generate([n](std::int64_t i) { return end_of(n, i, 0); })},
        right{links, points, es::generate([n](std::int64_t i) { return end_of(n, i, 1); })} {}

  static std::int64_t end_of(std::int64_t n, std::int64_t link, std::int64_t side) {
    const std::int64_t line = link / 2 / (n - 1), along = link / 2 % (n - 1) + side;
    return link % 2 == 0 ? line * n + along : along * n + line;
  }

  /// What leaves each point.
  Tensor outflow(const Tensor& flux) const { return into_left(flux) - into_right(flux); }
  Tensor drop(const Tensor& u) const { return left(u) - right(u); }

  std::int64_t n;
  es::Set points, links;
  es::Selector left, right;
  es::Reducer into_left{left}, into_right{right};
  Tensor index = es::element_index(points);
  Tensor x = index % n / (n - 1), y = es::floor_divide(index, n) / (n - 1);
  Tensor is_rim = x == 0 || x == 1 || y == 0 || y == 1;
};

/// Irregular values between -1 and 1.
inline Tensor wiggle(const es::Set& set, double phase = 0) {
  return {set, es::generate([=](std::int64_t i) { return std::sin(phase + 1.7 * double(i * i)); })};
}

inline double relative_error(const Tensor& got, const Tensor& wanted) {
  return (es::norm(got - wanted) / es::norm(wanted)).item();
}

inline Tensor central_difference(const es::TensorFunction& f, const Tensor& x, const Tensor& v,
                                 double step = 1e-5) {
  const Tensor ahead = f(x + step * v), behind = f(x - step * v);
  return (ahead - behind) / (2 * step);
}

/// Requires the bits of the interpreter on one rank from the compiler on all.
inline void require_same_bits(const std::function<Tensor(es::Runtime&)>& work) {
  es::Runtime alone{MPI_COMM_SELF, {.backend = "none"}};
  es::Runtime together{MPI_COMM_WORLD, {.backend = compiled_backend()}};
  const bool are_same = show(work(together)) == show(work(alone));
  REQUIRE(are_same);
}

#define ON_INTERPRETER() \
  es::Runtime runtime { MPI_COMM_WORLD, {.backend = "none"} }
#define LINE_HERE (":" + std::to_string(__LINE__) + ": ")
