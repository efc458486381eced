// Types, leaves, and the choice among the rules.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "tests/random/generator.hpp"

namespace fuzz {
namespace {

constexpr int kMaxDepth = 5;

bool is_looped(const Shape& shape) {
  return entries(shape) > 216 || std::ranges::any_of(shape, [](auto size) { return size > 12; });
}

const Rule& pick_rule(Random& random) {
  static const std::vector<Rule> weighted = [] {
    std::vector<Rule> all;
    for (const auto rules : {elementwise_rules(), trailing_rules(), crossing_rules()}) {
      for (const Rule& rule : rules) all.insert(all.end(), rule.weight, rule);
    }
    return all;
  }();
  return random.pick(weighted);
}

}  // namespace

std::int64_t entries(const Shape& shape) {
  std::int64_t count = 1;
  for (const std::int64_t size : shape) count *= size;
  return count;
}

Expression read(const Name& name) {
  return {name.type, fmt::format("t{}", name.id), {}, [id = name.id](const Arguments& x) {
            return x.world.tensors(id);
          }};
}

Expression converted(Expression value, DType dtype) {
  if (value.type.dtype == dtype) return value;
  return {value.type.of(dtype),
          fmt::format("cast($, {})", text(dtype)),
          {std::move(value)},
          [=](const Arguments& x) { return es::cast(x[0], dtype); }};
}

bool Generator::affordable(const Shape& shape) const {
  return shape.size() <= 3 && entries(shape) <= (is_looped(shape) ? 520 : most_unrolled_);
}

Shape Generator::shape() {
  if (usual_shape_ && random.percent(90)) return *usual_shape_;
  const bool bulky = most_unrolled_ > 12;
  Shape result(bulky ? random.below(4) : random.pick({0, 0, 0, 0, 0, 1, 1, 1, 1, 2, 2, 3}));
  for (std::int64_t& size : result) size = dimension();
  return affordable(result) ? result : shape();
}

DType Generator::dtype() {
  if (random.percent(usual_shape_ ? 90 : 70)) return usual_dtype_;
  return random.pick({DType::boolean, DType::int32, DType::int64, DType::float32, DType::float64});
}

Type Generator::type() { return {random.percent(22) ? kReplicated : set(), shape(), dtype()}; }

Expression Generator::leaf(const Type& type) {
  std::vector<Name> known = variables;
  known.insert(known.end(), temporaries.begin(), temporaries.end());
  std::erase_if(known, [&](const Name& name) { return name.type.of(type.dtype) != type; });
  if (!known.empty() && random.percent(15)) return converted(read(random.pick(known)), type.dtype);
  std::erase_if(known, [&](const Name& name) { return name.type != type; });
  // With one tensor of a type, too much would be x - x.
  if (random.percent(known.empty() ? 100 : known.size() == 1 ? 30 : 5)) {
    return read(declare_tensor(type, values()));
  }
  return read(random.pick(known));
}

Expression Generator::expression(const Type& type) {
  if (budget <= 0 || random.percent(100 * depth_ / kMaxDepth + 3)) return leaf(type);
  budget -= is_looped(type.shape) ? 3 : 1 + entries(type.shape) / 3;
  ++depth_;
  std::optional<Expression> result;
  while (!result) result = pick_rule(random).make(*this, type);
  --depth_;
  return random.percent(8) ? share(std::move(*result)) : std::move(*result);
}

Expression Generator::number(const Type& type) {
  Expression result{type.on(kReplicated).shaped({})};
  if (type.is_bool()) {
    result.number = random.percent(50);
    result.text = result.number->integer() != 0 ? "true" : "false";
  } else if (type.is_integer() || random.percent(25)) {
    result.number = random.pick<std::int64_t>({-7, -1, 0, 1, 1, 2, 2, 3, 4, 1000});
    result.text = std::to_string(result.number->integer());
  } else {
    // The values that tempt a compiler to simplify, and some that do not.
    result.number = random.percent(50) ? random.real(-2, 2)
                                       : random.pick({0.0, -0.0, 1.0, -1.0, 2.0, 0.5, 3.0, 0.1});
    result.text = fmt::format("{:#}", result.number->real());
  }
  return result;
}

Expression Generator::operand(const Type& type) {
  if (random.percent(15)) return number(type);
  Type weaker = type;
  if (random.percent(15)) weaker.set = kReplicated;
  if (!type.shape.empty() && random.percent(35)) {
    Shape& shape = weaker.shape;
    shape.erase(shape.begin(), shape.begin() + random.below(shape.size() + 1));
    if (!shape.empty() && random.percent(40)) shape[random.below(shape.size())] = 1;
    if (!affordable(shape)) shape.clear();
  }
  if (random.percent(8)) {
    const DType narrower = type.dtype == DType::float64 ? dtype() : DType::int32;
    weaker.dtype =
        type.dtype == DType::float64 || type.dtype == DType::int64 ? narrower : DType::boolean;
  }
  return expression(weaker);
}

Expression Generator::position(std::int64_t count, int set, const Shape& shape) {
  const Type type{set, shape, random.pick({DType::int32, DType::int64})};
  // The compiler sees that the first is in range, and checks the second.
  const bool is_plain = random.percent(50);
  return {type,
          is_plain ? fmt::format("$ % {}", count) : fmt::format("abs($ % {})", count),
          {random.percent(70) ? leaf(type) : expression(type)},
          [=](const Arguments& x) { return is_plain ? x[0] % count : es::abs(x[0] % count); }};
}

}  // namespace fuzz
