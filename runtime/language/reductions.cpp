#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "runtime/language/look_up.hpp"
#include "runtime/language/scaling.hpp"

namespace easier {
namespace {

using namespace detail;
using Kind = graph::DType;

/// How many elements each node of a global product's tree multiplies.
constexpr std::int64_t kProductFanIn = 1024;

Value on_a_set(const Build& build, const Operand& operand, std::string_view call) {
  Value x = build.value(operand);
  if (x->type().replicated()) {
    build.fail(
        fmt::format("{0}() reduces over a set, but this tensor is replicated; {0}_along() "
                    "reduces along an axis",
                    call));
  }
  return x;
}

Value boolean(const Build& build, Value x, std::string_view call) {
  if (x->type().dtype != Kind::boolean) {
    build.fail(fmt::format("{} needs a bool, not {}; compare first, as in x != 0", call,
                           name(x->type().dtype)));
  }
  return x;
}

std::int64_t elements_of(const Value& x) { return x->context->topology.size(x->type().set); }

Kind widest(Kind dtype) { return is_float(dtype) ? Kind::float64 : Kind::int64; }
Kind type_of_sum(Kind dtype) { return is_float(dtype) ? dtype : Kind::int64; }

/// Records hold only float64 and int64, which every other type fits in.
Value global(const Build& build, Function function, const Value& x, Kind result,
             const Value& count = nullptr) {
  const Value wide = build.cast(x, widest(x->type().dtype));
  const graph::Type type{graph::kReplicated, x->type().shape, wide->type().dtype};
  return build.cast(build.node({.op = Op::global, .type = type, .function = function},
                               count == nullptr ? std::vector{wide} : std::vector{wide, count}),
                    result);
}

Tensor extremum(const Build& build, Function function, const Value& x) {
  const graph::Type type{graph::kReplicated, x->type().shape, x->type().dtype};
  if (elements_of(x) != 0) return tensor(global(build, function, x, type.dtype));
  // The identity of int64 would not survive the cast back.
  Value none = build.node(
      {.op = Op::constant, .type = type, .attribute = identity(function, type.dtype)}, {});
  none->context = x->context;
  return tensor(none);
}

/// Maps runs of consecutive elements to the elements of a new, smaller set.
const HeldMap& product_map(HeldSet& set) {
  if (set.product_map != nullptr) return *set.product_map;
  partition::Topology& topology = set.context->topology;
  const graph::SetInfo& info = topology.schema.sets[set.id];
  const std::int64_t count =
      std::max<std::int64_t>(1, (info.size + kProductFanIn - 1) / kProductFanIn);
  const auto runs = add_set(set.context, {"partial products of " + info.name, count});
  const comm::Slabs slabs = topology.slabs(set.id);
  std::vector<comm::GlobalIndex> targets(slabs.count());
  for (std::int64_t i = 0; i < slabs.count(); ++i) targets[i] = (slabs.begin() + i) / kProductFanIn;
  partition::MapData data{.targets = {targets, count}, .reduces = true};
  set.product_map =
      adopt_map(topology.add_helper_map({set.id, runs->id}, std::move(data)), nullptr, runs);
  return *set.product_map;
}

Value along(const Build& build, Function function, const Value& x, int axis) {
  return build.fold(function, x, build.axis(axis, x->type().shape));
}

Value for_arithmetic(const Build& build, const Operand& x) {
  return build.promoted({&x, 1}, Kind::int32)[0];
}

Value products(const Build& build, const Operand& a, const Operand& b, Kind least) {
  return build.apply(Function::mul, build.promoted(std::array{a, b}, least));
}

Value sum_of_all(const Build& build, Value x) {
  const Kind dtype = type_of_sum(x->type().dtype);
  x = build.cast(x, widest(dtype));
  if (!x->type().shape.empty())
    x = along(build, Function::add, build.reshape(x, {x->type().components()}), 0);
  return x->type().replicated() ? build.cast(x, dtype) : global(build, Function::add, x, dtype);
}

}  // namespace

Tensor sum(const Operand& x) {
  const Build build{x, "sum"};
  const Value terms = on_a_set(build, x, "sum");
  return tensor(global(build, Function::add, terms, type_of_sum(terms->type().dtype)));
}

Tensor sum_first(const Operand& x, const Operand& count) {
  const Build build{x, "sum"};
  const Value terms = on_a_set(build, x, "sum");
  build.axis(0, terms->type().shape);
  return tensor(
      global(build, Function::add, terms, type_of_sum(terms->type().dtype), build.index(count)));
}

Tensor sum_by(const Operand& index, const Operand& values, std::int64_t length) {
  const Build build{index, "sum"};
  const std::array given{as_index(build, index), build.value(values)};
  const Shape& each = given[0]->type().shape;
  Shape shape = given[1]->type().shape.empty() ? each : given[1]->type().shape;
  if (shape.size() < each.size() || !std::equal(each.begin(), each.end(), shape.begin())) {
    build.fail(fmt::format("sum_by needs values whose shape begins with the index's {}, not {}",
                           graph::to_string(each), graph::to_string(shape)));
  }
  const graph::SetId set = build.common_set(given);
  const std::shared_ptr<Context> context = context_of(given);
  const Kind dtype = type_of_sum(given[1]->type().dtype);
  const Value terms = build.broadcast(build.cast(given[1], widest(dtype)), set, shape, context);
  const std::int64_t count = graph::product(each);
  shape.erase(shape.begin(), shape.begin() + std::ssize(each));
  shape.insert(shape.begin(), count);
  const Value indices = build.reshape(build.broadcast(given[0], set, each, context), {count});
  const auto add_up = set == graph::kReplicated ? sum_by_along : sum_by_over_set;
  return tensor(build.cast(add_up(build, indices, build.reshape(terms, shape), length), dtype));
}

Tensor prod(const Operand& x) {
  // A product cannot be made independent of its order, so it is a fixed tree in the user's order.
  const Build build{x, "multiply"};
  Value factors = on_a_set(build, x, "prod");
  factors = build.cast(factors, type_of_sum(factors->type().dtype));
  while (elements_of(factors) != 1) {
    const HeldMap& map = product_map(*factors->set);
    graph::Type type = factors->type();
    type.set = map.target->id;
    factors =
        build.node({.op = Op::reduce, .type = type, .attribute = map.id, .function = Function::mul},
                   {factors});
  }
  return extremum(build, Function::max, factors);
}

Tensor mean(const Operand& x) {
  const Build build{x, "average"};
  const Value terms = on_a_set(build, x, "mean");
  const Value total = global(build, Function::add, build.cast(terms, Kind::float64), Kind::float64);
  const Value count = build.like(total, std::max<std::int64_t>(elements_of(terms), 1));
  return tensor(
      build.cast(build.apply(Function::div, {total, count}), real_type(terms->type().dtype)));
}

Tensor min(const Operand& x) {
  const Build build{x, "compare"};
  return extremum(build, Function::min, on_a_set(build, x, "min"));
}

Tensor max(const Operand& x) {
  const Build build{x, "compare"};
  return extremum(build, Function::max, on_a_set(build, x, "max"));
}

Tensor any(const Operand& x) {
  const Build build{x, "reduce"};
  return extremum(build, Function::max, boolean(build, on_a_set(build, x, "any"), "any()"));
}

Tensor all(const Operand& x) {
  const Build build{x, "reduce"};
  return extremum(build, Function::min, boolean(build, on_a_set(build, x, "all"), "all()"));
}

Tensor dot(const Operand& a, const Operand& b) {
  const Build build{a, "multiply"};
  return tensor(sum_of_all(build, products(build, a, b, Kind::int32)));
}

Tensor norm(const Operand& x) {
  const Build build{x, "multiply"};
  const Value wide = build.promoted({&x, 1}, Kind::float64)[0];
  const Kind dtype = build.value(x)->type().dtype;
  if (dtype == Kind::float64) return tensor(norm_without_overflow(build, wide, sum_of_all));
  // The squares of all other types fit in float64.
  const Value squares = sum_of_all(build, build.apply(Function::mul, {wide, wide}));
  return tensor(build.cast(build.apply(Function::sqrt, {squares}), real_type(dtype)));
}

Tensor sum_along(const Operand& x, int axis) {
  const Build build{x, "sum"};
  return tensor(along(build, Function::add, for_arithmetic(build, x), axis));
}

Tensor sum_along(const Operand& x, int axis, const Operand& count) {
  const Build build{x, "sum"};
  const Value terms = for_arithmetic(build, x);
  return tensor(
      build.fold(Function::add, terms, build.axis(axis, terms->type().shape), build.index(count)));
}

Tensor prod_along(const Operand& x, int axis) {
  const Build build{x, "multiply"};
  return tensor(along(build, Function::mul, for_arithmetic(build, x), axis));
}

Tensor mean_along(const Operand& x, int axis) {
  const Build build{x, "average"};
  const Value terms = build.promoted({&x, 1}, Kind::float32)[0];
  const Shape& shape = terms->type().shape;
  const Value count = build.like(terms, shape[build.axis(axis, shape)]);
  return tensor(build.apply(Function::div, {along(build, Function::add, terms, axis), count}));
}

Tensor min_along(const Operand& x, int axis) {
  const Build build{x, "take the minimum"};
  return tensor(along(build, Function::min, build.value(x), axis));
}

Tensor max_along(const Operand& x, int axis) {
  const Build build{x, "take the maximum"};
  return tensor(along(build, Function::max, build.value(x), axis));
}

Tensor any_along(const Operand& x, int axis) {
  const Build build{x, "reduce"};
  return tensor(along(build, Function::max, boolean(build, build.value(x), "any_along()"), axis));
}

Tensor all_along(const Operand& x, int axis) {
  const Build build{x, "reduce"};
  return tensor(along(build, Function::min, boolean(build, build.value(x), "all_along()"), axis));
}

Tensor dot_along(const Operand& a, const Operand& b, int axis) {
  const Build build{a, "multiply"};
  return tensor(along(build, Function::add, products(build.for_terms(), a, b, Kind::int32), axis));
}

Tensor norm_along(const Operand& x, int axis) {
  const Build build{x, "take the norm"};
  const Value entries = build.promoted({&x, 1}, Kind::float32)[0];
  return tensor(norm_without_overflow(build, entries, build.axis(axis, entries->type().shape)));
}

}  // namespace easier
