#include "runtime/derivatives/equation.hpp"

#include <optional>

#include "runtime/core/recipe.hpp"
#include "runtime/derivatives/derive.hpp"
#include "runtime/derivatives/partials.hpp"

namespace easier::detail {
namespace {

/// The inverse Jacobian at one root, as a constant linear function.
struct FrozenInverse {
  InverseJacobian solve;
  Variables parameters;
  Values values;
};

/// The rule of minus that function, or of its transpose.
class Correction : public Rule {
 public:
  Correction(std::shared_ptr<const FrozenInverse> inverse, bool is_transposed)
      : inverse_{std::move(inverse)}, is_transposed_{is_transposed} {}

  Values forward(const Operation& operation, const Values& tangents) const override {
    return apply(or_zeros(tangents, operation.operands, operation.node.where), is_transposed_,
                 operation);
  }

  Cotangents backward(const Operation& operation, const Cotangents& seeds) const override {
    Cotangents cotangents;
    const Values given = or_zeros(values_in(seeds), operation.results, operation.node.where);
    // Where equations are apart from the others, zeros stay zeros.
    for (const Value& x : apply(given, !is_transposed_, operation)) {
      cotangents.push_back({x, nullptr, true});
    }
    return cotangents;
  }

 private:
  Values apply(const Values& b, bool is_transposed, const Operation& operation) const {
    const Location& where = operation.node.where;
    Values x;
    {
      const Tape::Pause pause;
      const Borrowed borrowed{inverse_->parameters};
      Borrowed::hold(inverse_->parameters, inverse_->values);
      x = values_of(inverse_->solve(tensors_of(b), is_transposed), where);
      for (Value& part : x) part = build_for(operation).apply(Function::neg, {part});
    }
    return with_rule({std::make_shared<Correction>(inverse_, is_transposed), b, x}, where);
  }

  std::shared_ptr<const FrozenInverse> inverse_;
  bool is_transposed_;
};

}  // namespace

Tensors RecordedFunction::record(const CoupledFunction& f, const Tensors& x,
                                 const Location& where) {
  const Values arguments = aliases_of(values_of(x, where), where);
  Tensors y = f(tensors_of(arguments));
  recipe_ = std::make_shared<const Recipe>(values_of(y, where), arguments);
  made_at_ = where;
  return y;
}

Tensors RecordedFunction::operator()(const Tensors& x) const {
  return tensors_of(recipe_->follow(recipe_->read_parameters(made_at_), values_of(x, made_at_)));
}

struct Root::State {
  std::shared_ptr<const Recipe> recipe;
  Location where;
  /// Both are empty unless a tape is open.
  Values parameters, b;
  std::optional<Tape::Pause> pause;
};

Root::Root(const RecordedFunction& f, const Tensors& b, const Location& where) {
  if (!Tape::is_any_open()) return;
  state_ = std::make_unique<State>();
  state_->recipe = f.recipe_;
  state_->where = where;
  state_->parameters = f.recipe_->read_parameters(where);
  state_->b = values_of(b, where);
  state_->pause.emplace();
}

Root::~Root() = default;

// The root stays as it is, but tapes see steps of Newton's method with a constant Jacobian that
// start from it. Each such step makes one more order of derivative right.
Tensors Root::found(const Tensors& x, InverseJacobian inverse) && {
  if (state_ == nullptr) return x;
  auto& [recipe, where, parameters, b, pause] = *state_;
  const Values root = with_rule({nullptr, {}, values_of(x, where)}, where);
  pause.reset();
  Values all = parameters;
  all.insert(all.end(), b.begin(), b.end());
  const auto rule =
      std::make_shared<Correction>(std::make_shared<FrozenInverse>(FrozenInverse{
                                       std::move(inverse), recipe->parameters(), parameters}),
                                   false);
  const Build build{where, "solve for"};
  Values followed = root;
  for (int order = Tape::following(all); order > 0; --order) {
    Values residual = recipe->follow(parameters, followed), no_change;
    for (std::size_t i = 0; i < root.size(); ++i) {
      if (!b.empty()) residual[i] = build.apply(Function::sub, {residual[i], b[i]});
      no_change.push_back(build.constant(-0.0, root[i]->type(), root[i]->context));
    }
    const Values change = with_rule({rule, residual, no_change}, where);
    for (std::size_t i = 0; i < root.size(); ++i) {
      followed[i] = build.apply(Function::add, {followed[i], change[i]});
    }
  }
  return tensors_of(followed);
}

}  // namespace easier::detail
