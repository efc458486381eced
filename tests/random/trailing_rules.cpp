// Rules for the operations along each element's own axes.
#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "tests/random/generator.hpp"

namespace fuzz {
namespace {

using Result = std::optional<Expression>;

Shape with_axis(Shape shape, std::int64_t axis, std::int64_t size) {
  shape.insert(shape.begin() + axis, size);
  return shape;
}

/// The same position, half of the time counted from the end.
int either_way(Generator& g, std::int64_t position, std::int64_t count) {
  return static_cast<int>(g.random.percent(50) ? position : position - count);
}

std::string placeholders(std::size_t count) {
  std::string out = "$";
  while (--count > 0) out += ", $";
  return out;
}

Result index(Generator& g, const Type& type) {
  std::vector<Axis> axes;
  for (const std::int64_t kept : type.shape) {
    axes.push_back({g.random.percent(35) ? std::max(kept, g.dimension()) : kept, kept});
  }
  for (auto count = g.random.pick({0, 1, 1, 1, 2}); count > 0; --count) {
    const auto place = g.random.percent(50) ? 0 : g.random.below(axes.size() + 1);
    axes.insert(axes.begin() + place, {g.dimension()});
  }
  Shape whole;
  for (const Axis& axis : axes) whole.push_back(axis.size);
  if (whole == type.shape || !g.affordable(whole)) return {};
  Subscript part = subscript(g, axes, type.set);
  const bool may_be_table = std::ranges::any_of(
      part.positions, [](const Expression& position) { return position.type.set != kReplicated; });
  const int set = may_be_table && g.random.percent(50) ? kReplicated : type.set;
  part.positions.insert(part.positions.begin(), g.expression({set, whole, type.dtype}));
  return Expression{type, "$" + part.text, part.positions,
                    [apply = part.apply](const Arguments& x) -> es::Tensor {
                      es::Tensor tensor = x.tensor(0);
                      return apply(tensor, x);
                    }};
}

/// With an index that has a shape, along the first axis or the second.
Result look_up(Generator& g, const Type& type) {
  if (type.shape.empty()) return {};
  const std::int64_t axis = g.random.below(std::min<std::size_t>(type.shape.size(), 2));
  const auto first = type.shape.begin() + axis;
  const Shape each(first, first + g.random.between(1, type.shape.end() - first));
  Shape whole = with_axis(type.shape, axis, g.dimension());
  whole.erase(whole.begin() + axis + 1, whole.begin() + axis + 1 + std::ssize(each));
  if (!g.affordable(whole) || !g.affordable(each)) return {};
  const auto [from, by] = g.random.pick<std::pair<int, int>>(
      {{kReplicated, type.set}, {type.set, type.set}, {type.set, kReplicated}});
  return Expression{type,
                    axis == 0 ? "$[$]" : "$[{each, $}]",
                    {g.expression({from, whole, type.dtype}), g.position(whole[axis], by, each)},
                    [=](const Arguments& x) -> es::Tensor {
                      const es::Tensor table = x.tensor(0), index = x.tensor(1);
                      return axis == 0 ? table[index] : table[{es::each, index}];
                    }};
}

Result assign_at(Generator& g, const Type& type) {
  if (type.shape.empty()) return {};
  Type part = type;
  part.shape[0] = g.dimension();
  if (!g.affordable(part.shape) || !g.affordable({part.shape[0]})) return {};
  const int set = g.random.percent(25) ? kReplicated : type.set;
  return Expression{
      type,
      "($[$] = $)",
      {g.expression(type), g.position(type.shape[0], set, {part.shape[0]}), g.expression(part)},
      [](const Arguments& x) {
        es::Tensor whole = x.tensor(0);
        whole[x.tensor(1)] = x[2];
        return whole;
      }};
}

Result reshape(Generator& g, const Type& type) {
  Shape from = type.shape;
  g.random.shuffle(from);
  if (from.size() > 1 && g.random.percent(50)) {
    from[1] *= from[0];
    from.erase(from.begin());
  } else if (from.size() == 1 && from[0] % 2 == 0) {
    from = {2, from[0] / 2};
  } else if (from == type.shape) {
    from.push_back(1);
  }
  if (!g.affordable(from)) return {};
  Shape to = type.shape;
  if (!to.empty() && g.random.percent(30)) to[g.random.below(to.size())] = -1;
  return Expression{type,
                    fmt::format("reshape($, {})", text(to)),
                    {g.expression(type.shaped(from))},
                    [=](const Arguments& x) { return es::reshape(x[0], to); }};
}

Result broadcast(Generator& g, const Type& type) {
  if (type.shape.empty()) return {};
  Shape from(type.shape.begin() + g.random.below(2), type.shape.end());
  if (!from.empty() && g.random.percent(50)) from[g.random.below(from.size())] = 1;
  if (!g.affordable(from)) return {};
  return Expression{type,
                    fmt::format("broadcast_to($, {})", text(type.shape)),
                    {g.expression(type.shaped(from))},
                    [=](const Arguments& x) { return es::broadcast_to(x[0], type.shape); }};
}

Result transpose(Generator& g, const Type& type) {
  if (type.shape.size() < 2) return {};
  Shape from = type.shape;
  if (g.random.percent(50)) {
    std::swap(from.back(), from[from.size() - 2]);
    return Expression{
        type, "transpose($)", {g.expression(type.shaped(from))}, [](const Arguments& x) {
          return es::transpose(x[0]);
        }};
  }
  std::vector<int> order(from.size());
  std::iota(order.begin(), order.end(), 0);
  g.random.shuffle(order);
  for (std::size_t axis = 0; axis < order.size(); ++axis) from[order[axis]] = type.shape[axis];
  return Expression{type,
                    fmt::format("transpose($, {})", text({order.begin(), order.end()})),
                    {g.expression(type.shaped(from))},
                    [=](const Arguments& x) { return es::transpose(x[0], order); }};
}

Result join(Generator& g, const Type& type) {
  if (type.shape.empty()) return {};
  const std::int64_t axis = g.random.below(type.shape.size());
  const bool stack = g.random.percent(type.shape[axis] <= 4 ? 50 : 10);
  std::vector<Type> types;
  for (std::int64_t left = type.shape[axis]; left > 0;) {
    const std::int64_t size = stack ? 1 : types.size() == 2 ? left : g.random.between(1, left);
    Type part = !types.empty() && g.random.percent(15) ? type.on(kReplicated) : type;
    part.shape[axis] = size;
    if (stack) part.shape.erase(part.shape.begin() + axis);
    if (!g.affordable(part.shape)) return {};
    types.push_back(part);
    left -= size;
  }
  g.random.shuffle(types);
  std::vector<Expression> parts;
  parts.reserve(types.size());
  for (const Type& part : types) parts.push_back(g.expression(part));
  const int named = either_way(g, axis, std::ssize(type.shape));
  return Expression{
      type,
      fmt::format("{}({{{}}}, {})", stack ? "stack" : "concat", placeholders(parts.size()), named),
      parts, [=](const Arguments& x) {
        return stack ? es::stack(x.tensors(), named) : es::concat(x.tensors(), named);
      }};
}

struct Along {
  const char* name;
  es::Tensor (*function)(const es::Operand&, int);
};

Result along(Generator& g, const Type& type) {
  const std::int64_t axis = g.random.below(type.shape.size() + 1);
  const Type from = type.shaped(with_axis(type.shape, axis, g.dimension()));
  if (!g.affordable(from.shape)) return {};
  const int named = either_way(g, axis, std::ssize(from.shape));
  std::vector<Along> choices{{"min_along", es::min_along}, {"max_along", es::max_along}};
  if (type.is_bool()) {
    choices.insert(choices.end(), {{"any_along", es::any_along}, {"all_along", es::all_along}});
  } else {
    if (g.random.percent(25)) {
      return Expression{type,
                        fmt::format("sum_along($, {}, $)", named),
                        {g.expression(from), g.position(from.shape[axis] + 1)},
                        [=](const Arguments& x) { return es::sum_along(x[0], named, x[1]); }};
    }
    if (g.random.percent(20)) {
      return Expression{type,
                        fmt::format("dot_along($, $, {})", named),
                        {g.expression(from), g.expression(from)},
                        [=](const Arguments& x) { return es::dot_along(x[0], x[1], named); }};
    }
    choices.insert(choices.end(), 3, {"sum_along", es::sum_along});
    choices.push_back({"prod_along", es::prod_along});
  }
  if (type.is_float()) {
    choices.insert(choices.end(), {{"mean_along", es::mean_along}, {"norm_along", es::norm_along}});
  }
  const Along how = g.random.pick(choices);
  return Expression{type,
                    fmt::format("{}($, {})", how.name, named),
                    {g.expression(from)},
                    [=](const Arguments& x) { return how.function(x[0], named); }};
}

/// Two operands of these shapes, the second of which may be replicated.
std::optional<std::vector<Expression>> pair(Generator& g, const Type& type, const Shape& first,
                                            const Shape& second) {
  if (type.is_bool()) return {};
  if (!g.affordable(first) || !g.affordable(second)) return {};
  const int set = g.random.percent(25) ? kReplicated : type.set;
  return std::vector{g.expression(type.shaped(first)), g.expression({set, second, type.dtype})};
}

Result cross(Generator& g, const Type& type) {
  const bool spatial = !type.shape.empty() && type.shape.back() == 3;
  if (!spatial && g.random.percent(70)) return {};
  const Shape from = spatial ? type.shape : with_axis(type.shape, std::ssize(type.shape), 2);
  const auto operands = pair(g, type, from, from);
  if (!operands) return {};
  return Expression{type, "cross($, $)", *operands,
                    [](const Arguments& x) { return es::cross(x[0], x[1]); }};
}

Result matmul(Generator& g, const Type& type) {
  const std::int64_t inner = g.dimension();
  Shape left = type.shape, right{inner};
  if (!left.empty() && g.random.percent(60)) {
    right.push_back(left.back());
    if (left.size() == 3 && g.random.percent(50)) right.insert(right.begin(), left[0]);
    left.pop_back();
  }
  left.push_back(inner);
  const auto operands = pair(g, type, left, right);
  if (!operands) return {};
  return Expression{type, "matmul($, $)", *operands,
                    [](const Arguments& x) { return es::matmul(x[0], x[1]); }};
}

Result einsum(Generator& g, const Type& type) {
  Shape sizes = type.shape;
  for (auto summed = g.random.below(3); summed > 0; --summed) sizes.push_back(g.dimension());
  if (type.is_bool() || sizes.empty() || entries(sizes) > 700) return {};
  // Each letter is in one operand or two, and now and then twice in one.
  std::vector<std::vector<char>> letters(g.random.pick({1, 2, 2, 2, 3, 3, 4}));
  for (const char letter : std::string("ijklm", sizes.size())) {
    letters[g.random.below(letters.size())].push_back(letter);
    if (g.random.percent(50)) letters[g.random.below(letters.size())].push_back(letter);
  }
  std::vector<Type> types;
  std::string formula;
  for (std::vector<char>& own : letters) {
    g.random.shuffle(own);
    Type operand = type.on(!types.empty() && g.random.percent(25) ? kReplicated : type.set);
    operand.shape.clear();
    for (const char letter : own) operand.shape.push_back(sizes[letter - 'i']);
    if (!g.affordable(operand.shape)) return {};
    formula.append(types.empty() ? "" : ",").append(own.begin(), own.end());
    types.push_back(operand);
  }
  formula.append("->").append("ijk", type.shape.size());
  std::vector<Expression> operands;
  operands.reserve(types.size());
  for (const Type& operand : types) operands.push_back(g.expression(operand));
  return Expression{type,
                    fmt::format("einsum(\"{}\", {{{}}})", formula, placeholders(types.size())),
                    operands, [formula, count = types.size()](const Arguments& x) {
                      switch (count) {
                        case 1: return es::einsum(formula, {x[0]});
                        case 2: return es::einsum(formula, {x[0], x[1]});
                        case 3: return es::einsum(formula, {x[0], x[1], x[2]});
                        default: return es::einsum(formula, {x[0], x[1], x[2], x[3]});
                      }
                    }};
}

Result elimination(Generator& g, const Type& type) {
  if (!type.is_float() || type.shape.size() > 2) return {};
  const std::int64_t size = type.shape.empty() ? g.dimension() : type.shape[0];
  // Those in between take long to compile.
  const bool goes_by_steps = size > 8 && size < 15;
  if (!goes_by_steps && (size > 4 || entries(type.shape) > 40)) return {};
  if (!g.affordable({size, size})) return {};
  const Type matrix = type.shaped({size, size});
  g.budget -= size * size * size;
  if (type.shape.empty()) {
    return Expression{
        type, "det($)", {g.expression(matrix)}, [](const Arguments& x) { return es::det(x[0]); }};
  }
  if (type == matrix && g.random.percent(60)) {
    return Expression{type, "inverse($)", {g.expression(matrix)}, [](const Arguments& x) {
                        return es::inverse(x[0]);
                      }};
  }
  return Expression{
      type, "solve($, $)", {g.expression(matrix), g.expression(type)}, [](const Arguments& x) {
        return es::solve(x[0], x[1]);
      }};
}

}  // namespace

Subscript subscript(Generator& g, const std::vector<Axis>& axes, int set) {
  // A run-time index is known by its number among the positions.
  struct Pick {
    std::optional<es::Index> fixed;
    std::size_t position;
  };
  Subscript result;
  std::vector<Pick> picks;
  std::size_t count = axes.size();
  while (count > 1 && axes[count - 1].kept == axes[count - 1].size) --count;
  for (const Axis& axis : std::span(axes).first(count)) {
    result.text += picks.empty() ? "" : ", ";
    if (axis.kept) {
      const std::int64_t begin = g.random.below(axis.size - *axis.kept + 1);
      const std::int64_t end = begin + *axis.kept;
      es::Range range{either_way(g, begin, axis.size)};
      if (end < axis.size) range.end = either_way(g, end, axis.size);
      result.text += fmt::format("Range{{{}, {}}}", range.begin, range.end.value_or(end));
      picks.push_back({range});
    } else if (g.random.percent(55)) {
      result.text += "$";
      picks.push_back({std::nullopt, result.positions.size()});
      result.positions.push_back(g.position(axis.size, g.random.percent(50) ? set : kReplicated));
    } else {
      const int position = either_way(g, g.random.below(axis.size), axis.size);
      result.text += std::to_string(position);
      picks.push_back({position});
    }
  }
  result.text = count == 1 ? "[" + result.text + "]" : "[{" + result.text + "}]";
  result.apply = [picks, late = result.positions.size()](es::Tensor& tensor, const Arguments& x) {
    const auto at = [&](std::size_t axis) {
      const Pick& pick = picks[axis];
      return pick.fixed ? *pick.fixed
                        : es::Index{x.tensor(x.operands.size() - late + pick.position)};
    };
    if (picks.size() == 1) return tensor[at(0)];
    return picks.size() == 2 ? tensor[{at(0), at(1)}] : tensor[{at(0), at(1), at(2)}];
  };
  return result;
}

std::span<const Rule> trailing_rules() {
  static constexpr Rule rules[] = {{18, index}, {3, reshape},     {3, broadcast}, {12, transpose},
                                   {12, join},  {14, along},      {2, cross},     {4, matmul},
                                   {5, einsum}, {2, elimination}, {8, look_up},   {2, assign_at}};
  return rules;
}

}  // namespace fuzz
