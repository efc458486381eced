// The statement that differentiates a block of a scenario, and checks the result.
#pragma once

#include "tests/random/generator.hpp"

namespace fuzz {

enum class Differentiated { compiled, repeated, directly };

struct DerivativeTask {
  /// The block, and the program that was compiled from it.
  Scenario body;
  int program = 0;
  Differentiated how = Differentiated::compiled;
  /// All that the block reads or changes. The derivative is that of the floats by the floats.
  std::vector<Name> variables;
  std::vector<Name> tangents, cotangents;
};

/// It observes both derivatives. On the interpreter it throws unless they are each other's
/// transposes, and agree with differences wherever those are smooth.
Statement differentiate(DerivativeTask task);

/// How much those checks have seen so far.
struct DerivativeTally {
  std::int64_t dot_products = 0;
  std::int64_t differences = 0;
};
const DerivativeTally& derivative_tally();

}  // namespace fuzz
