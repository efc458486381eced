#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "runtime/core/access.hpp"
#include "runtime/core/recipe.hpp"

namespace easier::detail {

struct StepDerivatives;

/// A recording, the variables that it reads and writes, and its compiled form.
class Routine {
 public:
  Routine(const std::vector<Recording::Write>& writes, const Location& where);

  void require_tensors_in_place(const Location& where) const;
  void run(const Location& where);
  /// Adds the statements to the program that is being recorded.
  void record(const Location& where) const;
  std::string describe() const { return executable_->describe(); }

  /// Its results are the new values of the outputs.
  const Recipe& recipe() const { return recipe_; }
  const Variables& parameters() const { return recipe_.parameters(); }
  const Variables& outputs() const { return outputs_; }
  /// The position of an output among the parameters, if the program reads it too.
  std::optional<std::size_t> parameter_of_output(std::size_t output) const;

  /// Those that have been compiled so far.
  std::shared_ptr<StepDerivatives> derivatives;

 private:
  void compile(graph::Graph graph);
  void evaluate_inputs() const;
  Storage& unshare(std::size_t output, const Location& where) const;

  std::shared_ptr<Context> context_;
  /// It holds the sets and maps of the graph too.
  Recipe recipe_;
  Variables inputs_;
  Variables outputs_;
  /// The outputs that are older than the program.
  std::vector<const Variable*> state_;
  std::vector<std::optional<int>> replaces_;
  /// Null if it has no run-time index.
  std::shared_ptr<Checks> checks_;
  std::unique_ptr<Executable> executable_;
  std::vector<Storage*> input_storage_;
  std::vector<Storage*> output_storage_;
};

/// Null if the statements change nothing.
std::shared_ptr<Routine> record_routine(const std::function<void()>& statements,
                                        const Location& where);

}  // namespace easier::detail
