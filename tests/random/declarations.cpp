// The sets, maps and tensors of a scenario, and the data in them.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "tests/random/generator.hpp"

namespace fuzz {
namespace {

template <std::floating_point T>
T draw(Random& random, Values values, int exponent_low, int exponent_high) {
  using Limits = std::numeric_limits<T>;
  if (values == Values::round) return static_cast<T>(random.between(-6, 6)) / 2;
  if (values == Values::special && random.percent(8)) {
    const T size = random.pick<T>({0, 0, 1, Limits::infinity(), Limits::quiet_NaN(), Limits::max(),
                                   Limits::min(), Limits::denorm_min(), 0x1p31, 0x1p63});
    return random.percent(50) ? size : -size;
  }
  const auto value = static_cast<T>(random.real(-2, 2));
  if (values != Values::wild) return value;
  return std::ldexp(value, static_cast<int>(random.between(exponent_low, exponent_high)));
}

template <std::floating_point T>
es::Loader reals(Random& random, Values values, std::int64_t count, const Shape& row) {
  using Limits = std::numeric_limits<T>;
  // A window of exponents anywhere from the subnormals to overflow, or all of them.
  constexpr int lowest = Limits::min_exponent - Limits::digits, highest = Limits::max_exponent;
  const int width = random.pick({10, 60, 200, highest - lowest});
  const int low = random.pick<int>(
      {lowest, highest - width, static_cast<int>(random.between(lowest, highest - width))});
  std::vector<T> data(count);
  for (T& value : data) value = draw<T>(random, values, low, low + width);
  if (values == Values::wild && random.percent(50)) {
    // Terms that cancel leave a sum that only the small ones decide.
    for (std::int64_t i = 0; i < count / 3; ++i) data[count - 1 - i] = -data[i];
  }
  return es::array(data, row);
}

template <std::integral T>
es::Loader integers(Random& random, Values values, std::int64_t count, const Shape& row) {
  using Limits = std::numeric_limits<T>;
  std::vector<T> data(count);
  for (T& value : data) {
    value = static_cast<T>(random.between(-9, 9));
    if (values == Values::wild)
      value = static_cast<T>(random.bits()) >> random.below(Limits::digits);
    if (values == Values::special && random.percent(20)) {
      value = random.pick<T>({Limits::min(), Limits::max(), -1, 0});
    }
  }
  return es::array(data, row);
}

std::pair<std::vector<std::int64_t>, std::string> indices(Random& random, std::int64_t count,
                                                          std::int64_t targets, bool is_mesh) {
  constexpr std::array kinds{"scattered", "banded", "sorted", "cyclic", "balanced", "hub", "few"};
  const std::string kind = is_mesh && random.percent(85) ? "banded" : random.pick(kinds);
  std::vector<std::int64_t> data(count);
  if (count == 0) return {data, kind};
  const std::int64_t chosen = random.below(targets);
  for (std::int64_t i = 0; i < count; ++i) {
    std::int64_t index = random.below(targets);
    if (kind == "banded") index = i * targets / count + random.below(4);
    if (kind == "sorted") index = i * targets / count;
    if (kind == "cyclic" || kind == "balanced") index = i + chosen;
    if (kind == "hub" && random.percent(70)) index = chosen;
    if (kind == "few") index = chosen + 7 * random.below(1 + targets / 30);
    data[i] = index % targets;
  }
  if (kind == "balanced") random.shuffle(data);
  return {data, count <= 24 ? text(data) : kind};
}

}  // namespace

Generator::Generator(std::uint64_t seed, const Settings& settings)
    : random{Random{seed}.bits()},
      settings{settings},
      dimensions_{random.between(2, 3), random.between(1, 4)},
      usual_dtype_{random.pick({DType::float64, DType::float64, DType::float64, DType::float64,
                                DType::float32, DType::float32, DType::int32, DType::int64})} {
  if (settings.derivatives && usual_dtype_ != DType::float32) usual_dtype_ = DType::float64;
  // The compiler unrolls up to 12 along an axis and 216 in all, and makes loops beyond.
  if (random.percent(35)) {
    dimensions_.push_back(random.pick({13, 13, 16, 19}));
  } else if (random.percent(4)) {
    dimensions_ = random.pick<Shape>({{6, 7}, {12, 2}, {8, 4}, {7}});
    most_unrolled_ = random.pick({24, 24, 64, 216});
  }
  if (random.percent(40)) usual_shape_ = shape();
  is_mesh_ = dimensions_.size() == 2 && most_unrolled_ == 12 && random.percent(40);
  for (auto count = random.pick({1, 2, 2, 2, 3}); count > 0; --count) declare_set();
}

int Generator::declare_set() {
  const int id = static_cast<int>(set_sizes_.size());
  const std::int64_t size = is_mesh_ ? random.between(100, 600)
                            : random.percent(5)
                                ? 0
                                : random.between(1, random.pick({4, 20, 20, 70, 70, 70, 400}));
  set_sizes_.push_back(size);
  scenario.push_back(
      {fmt::format("Set s{0}{{runtime, \"s{0}\", {1}}}", id, size), {}, [=](const Arguments& x) {
         x.world.sets.try_emplace(id, x.world.runtime, fmt::format("s{}", id), size);
       }});
  return id;
}

int Generator::set() {
  return random.percent(3) ? declare_set() : static_cast<int>(random.below(set_sizes_.size()));
}

Map Generator::declare_map(int source, int target, const Shape& shape) {
  const Map map{static_cast<int>(maps_.size()), source, target, shape};
  const auto [data, name] =
      indices(random, set_sizes_[source] * entries(shape), set_sizes_[target], is_mesh_);
  const es::Loader loader =
      random.percent(50) ? es::array(data, shape)
                         : es::array(std::vector<std::int32_t>(data.begin(), data.end()), shape);
  scenario.push_back({fmt::format("Selector m{}{{s{}, s{}, array({}, {})}}", map.id, source, target,
                                  name, text(shape)),
                      {},
                      [=](const Arguments& x) {
                        x.world.maps.try_emplace(map.id, x.world.sets(source), x.world.sets(target),
                                                 loader);
                      }});
  return maps_.emplace_back(map);
}

Map Generator::map_from(int source, const Shape& shape) {
  std::vector<Map> known = maps_;
  std::erase_if(known, [&](const Map& map) { return map.source != source || map.shape != shape; });
  if (!known.empty() && random.percent(75)) return random.pick(known);
  const int target = set();
  return declare_map(source, set_sizes_[target] == 0 ? source : target, shape);
}

Map Generator::map_into(int target, const Shape& shape) {
  std::vector<Map> known = maps_;
  std::erase_if(known, [&](const Map& map) { return map.target != target || map.shape != shape; });
  if (!known.empty() && random.percent(75)) return random.pick(known);
  return declare_map(set_sizes_[target] == 0 ? target : set(), target, shape);
}

Values Generator::values() {
  if (settings.derivatives) return Values::tame;
  if (random.percent(75)) return Values::tame;
  return random.pick({Values::round, Values::round, Values::special, Values::wild});
}

std::pair<es::Loader, std::string> Generator::loader(const Type& type, Values values) {
  constexpr std::array names{"tame", "round", "special", "wild"};
  const std::string name = fmt::format("{}({}, {})", names[static_cast<int>(values)],
                                       text(type.shape), text(type.dtype));
  std::int64_t count = entries(type.shape);
  Shape row = type.shape;
  if (type.set != kReplicated) {
    count *= set_sizes_[type.set];
  } else if (!row.empty()) {
    row.erase(row.begin());
  } else {
    const double real = random.real(-2, 2);
    const std::int64_t integer = random.between(-9, 9);
    const std::array<es::Number, 5> numbers{real > 0, static_cast<std::int32_t>(integer), integer,
                                            static_cast<float>(real), real};
    const es::Number value = numbers[static_cast<int>(type.dtype)];
    return {es::full(value), fmt::format("{}({})", text(type.dtype), value.real())};
  }
  switch (type.dtype) {
    case DType::int32: return {integers<std::int32_t>(random, values, count, row), name};
    case DType::int64: return {integers<std::int64_t>(random, values, count, row), name};
    case DType::float32: return {reals<float>(random, values, count, row), name};
    case DType::float64: return {reals<double>(random, values, count, row), name};
    case DType::boolean: break;
  }
  const int share = random.pick({3, 50, 50, 97});
  std::vector<bool> data(count);
  for (auto&& value : data) value = random.percent(share);
  return {es::array(data, row), name};
}

Name Generator::declare_tensor(const Type& type, Values values) {
  const int id = tensor_count_++;
  const auto source = loader(type, values);
  const std::string home = type.set == kReplicated ? "runtime" : fmt::format("s{}", type.set);
  scenario.push_back(
      {fmt::format("Tensor t{}{{{}, {}}}", id, home, source.second), {}, [=](const Arguments& x) {
         if (type.set == kReplicated) {
           x.world.tensors.try_emplace(id, x.world.runtime, source.first);
         } else {
           x.world.tensors.try_emplace(id, x.world.sets(type.set), source.first);
         }
       }});
  return variables.emplace_back(Name{id, type});
}

Expression Generator::share(Expression value) {
  const Name name{tensor_count_++, value.type};
  block->push_back({fmt::format("const Tensor t{} = $", name.id),
                    {std::move(value)},
                    [=](const Arguments& x) { x.world.tensors.emplace(name.id, x.tensor(0)); }});
  return read(temporaries.emplace_back(name));
}

}  // namespace fuzz
