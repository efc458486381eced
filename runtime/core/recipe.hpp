#pragma once

#include <memory>
#include <vector>

#include "runtime/core/tape.hpp"
#include "runtime/core/variable.hpp"

namespace easier::detail {

using Variables = std::vector<std::shared_ptr<Variable>>;

/// How some values of a recording were made, so that they can be made again from other values:
/// within another recording, or for a derivative.
class Recipe {
 public:
  Recipe() = default;
  /// It looks no further back than the arguments.
  explicit Recipe(Values results, Values arguments = {});

  /// The variables that it reads, which are older than the recording.
  const Variables& parameters() const { return parameters_; }
  Values read_parameters(const Location& where) const;

  Values follow(const Values& parameters, const Values& arguments = {}) const;

  /// Which results have derivatives with respect to the marked parameters.
  std::vector<bool> reach(const std::vector<bool>& parameters) const;

 private:
  Values results_;
  Values arguments_;
  Variables parameters_;
  /// What stands for each parameter.
  Values inputs_;
  /// All others, each after those that it is made from.
  Values order_;
};

/// Lets variables hold other values, and gives them their own back when it goes.
class Borrowed {
 public:
  explicit Borrowed(Variables variables);
  Borrowed(const Borrowed&) = delete;
  Borrowed& operator=(const Borrowed&) = delete;
  ~Borrowed() { hold(variables_, own_); }

  static void hold(const Variables& variables, const Values& values);
  static Values held_by(const Variables& variables);

 private:
  Variables variables_;
  Values own_;
};

}  // namespace easier::detail
