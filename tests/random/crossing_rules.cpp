// Rules for the operations that cross from one element to another.
#include <fmt/format.h>

#include <array>

#include "tests/random/generator.hpp"

namespace fuzz {
namespace {

using Result = std::optional<Expression>;
using es::Reduce;

Result gather(Generator& g, const Type& type) {
  if (type.set == kReplicated) return {};
  const auto rest =
      type.shape.begin() + g.random.pick<std::int64_t>({0, g.random.below(type.shape.size() + 1)});
  const Shape each(rest, type.shape.end());
  if (!g.affordable(each)) return {};
  const Map map = g.map_from(type.set, Shape(type.shape.begin(), rest));
  return Expression{type,
                    fmt::format("m{}($)", map.id),
                    {g.expression({map.target, each, type.dtype})},
                    [=](const Arguments& x) { return x.world.maps(map.id)(x[0]); }};
}

/// A map into the set of `type`, and the type of the values that it takes.
std::pair<Map, Type> reducible(Generator& g, const Type& type) {
  Shape arity(g.random.percent(75) ? 0 : g.random.pick({1, 1, 1, 2}));
  for (std::int64_t& size : arity) size = g.dimension();
  Shape shape = arity;
  shape.insert(shape.end(), type.shape.begin(), type.shape.end());
  if (!arity.empty() && !g.affordable(shape)) return reducible(g, type);
  const Map map = g.map_into(type.set, arity);
  return {map, {map.source, shape, type.dtype}};
}

Expression reduced(Generator& g, const Type& type, const Map& map, Expression values) {
  constexpr std::array names{"sum", "prod", "mean", "min", "max"};
  Reduce how = g.random.percent(60) ? Reduce::sum : static_cast<Reduce>(g.random.below(5));
  if (how == Reduce::mean && !type.is_float()) how = Reduce::sum;
  if (type.is_bool()) how = g.random.pick({Reduce::min, Reduce::max});
  return {type,
          fmt::format("Reducer{{m{}, {}}}($)", map.id, names[static_cast<int>(how)]),
          {std::move(values)},
          [=](const Arguments& x) { return es::Reducer{x.world.maps(map.id), how}(x[0]); }};
}

Result reduce(Generator& g, const Type& type) {
  if (type.set == kReplicated) return {};
  const auto [map, from] = reducible(g, type);
  return reduced(g, type, map, g.expression(g.random.percent(5) ? from.on(kReplicated) : from));
}

/// `into_left(f) - into_right(f)`, where the compiler stores f or computes it once per side.
Result reduce_twice(Generator& g, const Type& type) {
  if (type.set == kReplicated || type.is_bool()) return {};
  const auto [left, from] = reducible(g, type);
  Map right = g.map_from(left.source, left.shape);
  if (right.target != left.target || (right.id == left.id && g.random.percent(90))) {
    right = g.declare_map(left.source, left.target, left.shape);
  }
  Expression flux = g.expression(from);
  for (auto work = type.is_float() ? g.random.pick({0, 0, 1, 6}) : 0; work > 0; --work) {
    const Expression step = g.share(std::move(flux));
    flux = {from, "($ / sqrt(0.25 + abs($)))", {step, step}, [](const Arguments& x) {
              return x[0] / es::sqrt(0.25 + es::abs(x[1]));
            }};
  }
  if (from.shape == type.shape && g.random.percent(60)) {
    const Expression state = g.expression(type);
    flux = {from,
            fmt::format("($ + m{}($) * m{}($))", left.id, right.id),
            {flux, state, state},
            [a = left.id, b = right.id](const Arguments& x) {
              return x[0] + x.world.maps(a)(x[1]) * x.world.maps(b)(x[2]);
            }};
  }
  const Expression shared = g.share(std::move(flux));
  return Expression{type,
                    "($ - $)",
                    {reduced(g, type, left, shared), reduced(g, type, right, shared)},
                    [](const Arguments& x) { return x[0] - x[1]; }};
}

/// The usual stencil, whose gathers run along the reducer's own map and along another.
Result stencil(Generator& g, const Type& type) {
  if (type.set == kReplicated || type.is_bool()) return {};
  const Map own = g.map_into(type.set, {});
  Map other = g.map_from(own.source, {});
  if (other.id == own.id) other = g.declare_map(own.source, own.target, {});
  const Type from = type.on(own.source);
  return reduced(g, type, own,
                 {from,
                  fmt::format("((m{}($) - m{}($)) * $)", other.id, own.id),
                  {g.expression(type.on(other.target)), g.expression(type), g.operand(from)},
                  [=](const Arguments& x) {
                    return (x.world.maps(other.id)(x[0]) - x.world.maps(own.id)(x[1])) * x[2];
                  }});
}

/// Stencils that feed each other, as the stages of a time step do. Their kernels are tiled.
Result stages(Generator& g, const Type& type) {
  if (type.set == kReplicated || type.is_bool() || entries(type.shape) > 4) return {};
  const Map left = g.map_into(type.set, {});
  const Map right = g.declare_map(left.source, left.target, {});
  const Type on_faces = type.on(left.source);
  const bool is_two_sided = g.random.percent(40);
  std::vector<Expression> states{g.share(g.expression(type))};
  g.budget = 0;
  for (auto count = g.random.between(2, 5); count > 0; --count) {
    const Expression flux =
        g.share({on_faces,
                 fmt::format("(m{}($) - m{}($)) * $", right.id, left.id),
                 {states.back(), g.random.pick(states), g.operand(on_faces)},
                 [=](const Arguments& x) {
                   return (x.world.maps(right.id)(x[0]) - x.world.maps(left.id)(x[1])) * x[2];
                 }});
    states.push_back(g.share({type,
                              "$ + $ - $",
                              {g.random.pick(states), reduced(g, type, left, flux),
                               is_two_sided ? reduced(g, type, right, flux) : g.operand(type)},
                              [](const Arguments& x) { return x[0] + x[1] - x[2]; }}));
  }
  return states.back();
}

struct Global {
  const char* text;
  es::Tensor (*function)(const es::Operand&);
};

Result global(Generator& g, const Type& type) {
  if (type.set != kReplicated) return {};
  Type from = type.on(g.set());
  Global how = g.random.pick<Global>({{"min($)", es::min}, {"max($)", es::max}});
  if (type.is_bool()) {
    if (g.random.percent(80))
      how = g.random.pick<Global>({{"any($)", es::any}, {"all($)", es::all}});
  } else if (type.dtype != DType::int32 && g.random.percent(70)) {
    how = g.random.percent(15) ? Global{"prod($)", es::prod} : Global{"sum($)", es::sum};
    if (type.is_float() && g.random.percent(20)) how = {"mean($)", es::mean};
    if (type.is_integer()) from.dtype = g.random.pick({DType::boolean, DType::int32, DType::int64});
  }
  return Expression{
      type, how.text, {g.expression(from)}, [=](const Arguments& x) { return how.function(x[0]); }};
}

Result hard_sum(Generator& g, const Type& type) {
  if (type.set != kReplicated || !type.is_float()) return {};
  const Values values = g.random.pick({Values::wild, Values::wild, Values::special});
  return Expression{
      type, "sum($)", {read(g.declare_tensor(type.on(g.set()), values))}, [](const Arguments& x) {
        return es::sum(x[0]);
      }};
}

Result sum_first(Generator& g, const Type& type) {
  if (type.set != kReplicated || type.shape.empty()) return {};
  if (!type.is_float() && type.dtype != DType::int64) return {};
  return Expression{type,
                    "sum_first($, $)",
                    {g.expression(type.on(g.set())), g.position(type.shape[0] + 1)},
                    [](const Arguments& x) { return es::sum_first(x[0], x[1]); }};
}

Result dot_or_norm(Generator& g, const Type& type) {
  if (type.set != kReplicated || !type.shape.empty() || !type.is_float()) return {};
  const Type from{g.set(), g.shape(), type.dtype};
  if (g.random.percent(40)) {
    return Expression{
        type, "norm($)", {g.expression(from)}, [](const Arguments& x) { return es::norm(x[0]); }};
  }
  return Expression{
      type, "dot($, $)", {g.expression(from), g.operand(from)}, [](const Arguments& x) {
        return es::dot(x[0], x[1]);
      }};
}

Result element_index(Generator&, const Type& type) {
  if (type.set == kReplicated || !type.shape.empty() || type.is_bool()) return {};
  return converted(
      {type.of(DType::int64),
       fmt::format("element_index(s{})", type.set),
       {},
       [set = type.set](const Arguments& x) { return es::element_index(x.world.sets(set)); }},
      type.dtype);
}

Result sum_by_index(Generator& g, const Type& type) {
  if (type.set != kReplicated || type.shape.empty() || type.is_bool()) return {};
  const int set = g.random.percent(10) ? kReplicated : g.set();
  const Shape each = g.random.percent(65) ? Shape{} : Shape{g.dimension()};
  Shape shape = each;
  shape.insert(shape.end(), type.shape.begin() + 1, type.shape.end());
  if (!g.affordable(each) || !g.affordable(shape)) return {};
  const std::int64_t length = type.shape[0];
  return converted({type.is_float() ? type : type.of(DType::int64),
                    fmt::format("sum_by($, $, {})", length),
                    {g.position(length, set, each), g.expression({set, shape, type.dtype})},
                    [=](const Arguments& x) { return es::sum_by(x[0], x[1], length); }},
                   type.dtype);
}

}  // namespace

std::span<const Rule> crossing_rules() {
  static constexpr Rule rules[] = {{20, sum_by_index}, {28, gather},      {20, reduce},
                                   {6, reduce_twice},  {8, stencil},      {4, stages},
                                   {50, global},       {10, hard_sum},    {14, sum_first},
                                   {14, dot_or_norm},  {3, element_index}};
  return rules;
}

}  // namespace fuzz
