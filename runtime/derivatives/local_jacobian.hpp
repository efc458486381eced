// The Jacobian of a function on one set, in the dense blocks of its faces and cells.
#pragma once

#include <optional>
#include <vector>

#include <easier/derivatives.hpp>
#include <easier/maps.hpp>

namespace easier::detail {

/// Follows the ways from x to f(x) that pass at most one Selector, and then at most one Reducer.
/// It records f once, so it must be used within one recording. x has b numbers for each element.
class LocalJacobian {
 public:
  LocalJacobian(const TensorFunction& f, const Tensor& x, const Location& where);
  LocalJacobian(const LocalJacobian&) = delete;
  LocalJacobian& operator=(const LocalJacobian&) = delete;
  ~LocalJacobian();

  /// The line where a longer way crosses from one set to another, if there is one.
  std::optional<Location> far_crossing() const;

  /// Of shape {b, b}: by the ways that stay within an element.
  Tensor diagonal() const;

  /// The maps through which x is gathered.
  std::vector<Selector> gathers() const;

  struct Column {
    /// The map to the rows. There is none if they are the gather's source.
    std::optional<Selector> rows;
    /// Of shape {k, b}, for the k rows of each source.
    Tensor entries;
  };
  /// The derivatives by one of the numbers that each source gathers: `index` is a replicated
  /// integer below b times the map's columns.
  std::vector<Column> column(const Selector& gather, const Tensor& index) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace easier::detail
