#include <set>

#include "codegen/plan.hpp"

namespace easier::codegen {
namespace {

bool is_array(const Plan& plan, const Argument& argument) {
  using enum Argument::Kind;
  switch (argument.kind) {
    case value: return !plan.graph[argument.node].type.replicated();
    case stride:
    case table_length:
    case view_slots:
    case records:
    case record_stride: return false;
    default: return true;
  }
}

}  // namespace

void mark_cold_arrays(Plan& plan) {
  for (const Chain& chain : plan.chains) {
    std::set<Argument> touched;
    for (std::size_t stage = chain.first; stage <= chain.last; ++stage) {
      for (Launch& launch : plan.stages[stage].launches) {
        for (Parameter parameter = 0; parameter < std::ssize(launch.arguments); ++parameter) {
          Argument array = launch.arguments[parameter];
          if (!is_array(plan, array)) continue;
          bool is_too_large = false;
          if (array.kind == Argument::Kind::value) {
            if (plan.recycled.contains(array.node)) continue;
            is_too_large =
                plan.pitch(array.node) == 1 && is_long(plan.graph[array.node].type.shape);
            array.node = plan.slot_of[array.node];  // Values that share a buffer are one array.
          }
          if (touched.insert(array).second || is_too_large) launch.kernel.cold.insert(parameter);
        }
      }
    }
  }
}

}  // namespace easier::codegen
