#include "runtime/language/elimination_rules.hpp"

#include "runtime/language/holes.hpp"

namespace easier::detail {
namespace {

Value value_in(const Tensor& x) { return Access::value(Operand{x}); }

/// A replicated operand is used by all elements.
Cotangent cotangent_of(const Value& operand, const Tensor& x, const Cotangent& seed) {
  const bool is_shared = operand->type().replicated() && !x.is_replicated();
  return {value_in(is_shared ? sum(x) : x), nullptr, seed.has_holes};
}

Tensor cofactor_matrix(const Operation& det) {
  const Tensor a = tensor(det.operands[0]);
  switch (a.shape()[0]) {
    case 1: return ones_like(a);
    case 2: return stack({stack({a[1][1], -a[1][0]}), stack({-a[0][1], a[0][0]})});
    case 3: return stack({cross(a[1], a[2]), cross(a[2], a[0]), cross(a[0], a[1])});
    default: return tensor(det.results[0]) * transpose(inverse(a));
  }
}

class DeterminantRule : public Rule {
 public:
  Values forward(const Operation& det, const Values& tangents) const override {
    return {value_in(einsum("ij,ij->", {cofactor_matrix(det), tensor(tangents[0])}))};
  }
  Cotangents backward(const Operation& det, const Cotangents& seeds) const override {
    const Tensor product = tensor(seeds[0].value) * unless_hole(seeds[0], cofactor_matrix(det));
    return {cotangent_of(det.operands[0], product, seeds[0])};
  }
};

class InverseRule : public Rule {
 public:
  Values forward(const Operation& inverse, const Values& tangents) const override {
    const Tensor y = tensor(inverse.results[0]);
    return {value_in(-matmul(matmul(y, tensor(tangents[0])), y))};
  }
  Cotangents backward(const Operation& inverse, const Cotangents& seeds) const override {
    const Tensor y = unless_hole(seeds[0], transpose(tensor(inverse.results[0])));
    const Tensor product = -matmul(matmul(y, tensor(seeds[0].value)), y);
    return {cotangent_of(inverse.operands[0], product, seeds[0])};
  }
};

class SolveRule : public Rule {
 public:
  Values forward(const Operation& solved, const Values& tangents) const override {
    const Tensor x = tensor(solved.results[0]);
    const Tensor b = tangents[1] != nullptr ? tensor(tangents[1]) + zeros_like(x) : zeros_like(x);
    return {value_in(solve(tensor(solved.operands[0]),
                           tangents[0] != nullptr ? b - matmul(tensor(tangents[0]), x) : b))};
  }
  Cotangents backward(const Operation& solved, const Cotangents& seeds) const override {
    const Tensor a = tensor(solved.operands[0]);
    const Shape columns{a.shape()[0], -1};
    const Tensor b = unless_hole(seeds[0], solve(transpose(a), tensor(seeds[0].value)));
    const Tensor x = unless_hole(seeds[0], tensor(solved.results[0]));
    const Tensor product = -matmul(reshape(b, columns), transpose(reshape(x, columns)));
    return {cotangent_of(solved.operands[0], product, seeds[0]),
            cotangent_of(solved.operands[1], b, seeds[0])};
  }
};

std::shared_ptr<const Rule> rule_of(Elimination which) {
  switch (which) {
    case Elimination::det: return std::make_shared<DeterminantRule>();
    case Elimination::inverse: return std::make_shared<InverseRule>();
    case Elimination::solve: return std::make_shared<SolveRule>();
  }
  graph::unreachable();
}

}  // namespace

Tensor eliminated(Elimination which, const Values& operands, const Location& where,
                  const std::function<Tensor()>& compute) {
  Value result;
  {
    const Tape::Pause pause;
    result = value_in(compute());
  }
  return tensor(with_rule({rule_of(which), operands, {result}}, where)[0]);
}

}  // namespace easier::detail
