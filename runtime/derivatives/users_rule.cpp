// with_derivative().
#include <fmt/format.h>

#include <algorithm>

#include "runtime/derivatives/derive.hpp"
#include "runtime/language/holes.hpp"

namespace easier {
namespace {

using namespace detail;

class UsersRule : public Rule {
 public:
  explicit UsersRule(DerivativeRule<Tensors> rule) : rule_{std::move(rule)} {}

  Values forward(const Operation& operation, const Values& tangents) const override {
    return apply(operation, rule_.jvp, rule_.vjp,
                 or_zeros(tangents, operation.operands, operation.node.where), operation.results,
                 "jvp");
  }

  Cotangents backward(const Operation& operation, const Cotangents& seeds) const override {
    const Values given = or_zeros(values_in(seeds), operation.results, operation.node.where);
    const bool has_holes = std::ranges::any_of(seeds, &Cotangent::has_holes);
    Cotangents cotangents;
    for (const Value& x :
         apply(operation, rule_.vjp, rule_.jvp, given, operation.operands, "vjp")) {
      const bool is_beside = seeds.size() == 1 && x->type().set == given[0]->type().set;
      const Tensor finite = is_beside ? unless_hole(seeds[0], tensor(x)) : tensor(x);
      cotangents.push_back({values_of({finite}, operation.node.where)[0], nullptr, has_holes});
    }
    return cotangents;
  }

  void check(const Values& results, const Location& where) const override {
    if (Tape::following(results) == 0) return;
    fail(where,
         "the function of with_derivative() reads a tensor that is being differentiated by, and "
         "its rule cannot know of that; pass the tensor as an argument");
  }

 private:
  using Product = decltype(DerivativeRule<Tensors>::jvp);

  /// Without `wanted`, it transposes `other`, which is linear in its seeds.
  static Values apply(const Operation& operation, const Product& wanted, const Product& other,
                      const Values& seeds, const Values& models, std::string_view name) {
    const Location& where = operation.node.where;
    const Tensors x = tensors_of(operation.operands);
    const auto linear = [&](const Tensors& v) { return other(x, v); };
    const Values products =
        values_of(wanted ? wanted(x, tensors_of(seeds))
                         : vjp(linear, tensors_of(or_zeros(Values(models.size()), models, where)),
                               tensors_of(seeds), where)
                               .derivative,
                  where);
    const auto is_alike = [](const Value& a, const Value& b) { return a->type() == b->type(); };
    if (!std::ranges::equal(products, models, is_alike)) {
      fail(where, fmt::format("this rule's {} must return the set, shape and dtype of {}", name,
                              name == "jvp" ? "the function's result" : "the function's argument"));
    }
    return products;
  }

  DerivativeRule<Tensors> rule_;
};

decltype(DerivativeRule<Tensors>::jvp) listed(decltype(DerivativeRule<Tensor>::jvp) product) {
  if (!product) return nullptr;
  return [product = std::move(product)](const Tensors& x, const Tensors& seeds) {
    return Tensors{product(x[0], seeds[0])};
  };
}

}  // namespace

std::vector<Tensor> with_derivative(const CoupledFunction& f, const std::vector<Tensor>& x,
                                    DerivativeRule<std::vector<Tensor>> rule, Location where) {
  if (!rule.jvp && !rule.vjp) fail(where, "with_derivative() needs a jvp, a vjp or both");
  const Values operands = values_of(x, where);
  const Values results = values_of(f(tensors_of(with_rule({nullptr, {}, operands}, where))), where);
  return tensors_of(
      with_rule({std::make_shared<UsersRule>(std::move(rule)), operands, results}, where));
}

Tensor with_derivative(const TensorFunction& f, const Tensor& x, DerivativeRule<Tensor> rule,
                       Location where) {
  return with_derivative(on_lists(std::cref(f)), Tensors{x},
                         {listed(std::move(rule.jvp)), listed(std::move(rule.vjp))}, where)[0];
}

}  // namespace easier
