#pragma once

#include <memory>
#include <vector>

#include "codegen/ir/plan.hpp"
#include "runtime/core/engine.hpp"
#include "runtime/execution/dump.hpp"
#include "runtime/execution/machine.hpp"

namespace easier::detail {

/// The routines that running a plan takes, its own kernels first and in order.
std::vector<codegen::Routine> routines_of(const codegen::Plan& plan, const Machine& machine);

/// Collective. Replays a plan whose routines are loaded. It binds at once, and again when one of
/// its sets changes. Other runs allocate nothing.
std::unique_ptr<Executable> make_executor(Machine& machine, codegen::Plan plan, int number,
                                          const Dump& dump);

}  // namespace easier::detail
