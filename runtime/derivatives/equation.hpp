// For solvers: a function that is recorded once and called again, and the derivative of its root.
#pragma once

#include <functional>
#include <memory>

#include <easier/derivatives.hpp>

namespace easier::detail {

class Recipe;

/// It reads the tensors that the function did, as a program does, and needs nothing else of it.
class RecordedFunction {
 public:
  /// Within a recording, calls the function. What it assigns to is not recorded here.
  Tensors record(const CoupledFunction& f, const Tensors& x, const Location& where);

  explicit operator bool() const { return recipe_ != nullptr; }
  Tensors operator()(const Tensors& x) const;

 private:
  friend class Root;
  std::shared_ptr<const Recipe> recipe_;
  Location made_at_;
};

/// Solves with the Jacobian at a root, or with its transpose.
using InverseJacobian = std::function<Tensors(const Tensors& b, bool is_transposed)>;

/// While one exists, no derivative sees what a solver does to find a root of f(x) = b.
class Root {
 public:
  /// `b` may be empty, for zero.
  Root(const RecordedFunction& f, const Tensors& b, const Location& where);
  Root(const Root&) = delete;
  Root& operator=(const Root&) = delete;
  ~Root();

  /// Gives the root the derivative that its equation implies. Whenever `inverse` is called, the
  /// tensors that f reads have the values that they have now.
  Tensors found(const Tensors& x, InverseJacobian inverse) &&;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace easier::detail
