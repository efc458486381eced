// The tangent and the adjoint of a compiled program, as compiled programs.
#pragma once

#include "runtime/language/routine.hpp"

namespace easier::detail {

/// What varies when a program is called again and again.
struct Activity {
  /// `given` marks the parameters that vary from the start.
  Activity(const Routine& step, std::vector<bool> given);

  std::vector<bool> parameters;
  std::vector<bool> outputs;
};

/// A program, and a variable for the derivative of each parameter and output that varies. One that
/// is both has one variable. The others are null.
struct StepDerivative {
  std::shared_ptr<Routine> routine;
  Variables of_parameters;
  Variables of_outputs;
};

/// It takes the step, and carries the tangents along.
const StepDerivative& tangent_of(Routine& step, const Activity& activity, const Location& where);

/// It takes the cotangents back over the step that starts from the present state, which it leaves
/// as it is. Those of the parameters that the step does not change add up. `has_holes` says whether
/// the first cotangents have any, and then whether the last ones do.
const StepDerivative& adjoint_of(Routine& step, const Activity& activity, bool& has_holes,
                                 const Location& where);

}  // namespace easier::detail
