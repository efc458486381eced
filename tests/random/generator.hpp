// Makes a scenario from the top down: a statement asks for an expression of some type, and a rule
// for that type asks for its operands. Sets, maps and tensors are declared when a rule first needs
// them, so later programs meet a runtime that is already laid out.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "tests/random/random.hpp"
#include "tests/random/scenario.hpp"

namespace fuzz {

struct Map {
  int id;
  int source;
  int target;
  /// Of one source's indices: {} or {k}.
  Shape shape;
};

struct Name {
  int id;
  Type type;
};

enum class Values { tame, round, special, wild };

class Generator {
 public:
  Generator(std::uint64_t seed, const Settings& settings);

  Random random;
  Settings settings;
  Scenario scenario;
  /// Where statements go: the scenario, or the body of the program being written.
  Scenario* block = &scenario;
  /// The tensors that expressions may read. Those of `temporaries` end with the block.
  std::vector<Name> variables;
  std::vector<Name> temporaries;
  /// Roughly the instructions left to the present statement, which bounds the time to compile it.
  std::int64_t budget = 0;

  // Each seed draws on a few dimensions and mostly one dtype, so that types meet again and one
  // statement reads what another wrote.
  std::int64_t dimension() { return random.pick(dimensions_); }
  Shape shape();
  DType dtype();
  int set();
  Type type();
  bool affordable(const Shape& shape) const;

  Map map_from(int source, const Shape& shape);
  Map map_into(int target, const Shape& shape);
  Map declare_map(int source, int target, const Shape& shape);
  Name declare_tensor(const Type& type, Values values);
  /// Values for a tensor of `type`, and a word for them in the listing.
  std::pair<es::Loader, std::string> loader(const Type& type, Values values);
  Values values();

  /// Has exactly this type.
  Expression expression(const Type& type);
  /// Combines with `type` to give `type`: it may be a number, replicated, smaller or narrower.
  Expression operand(const Type& type);
  Expression number(const Type& type);
  /// Gives the expression a name, so that it has several users.
  Expression share(Expression value);
  /// Integers in [0, count).
  Expression position(std::int64_t count, int set = kReplicated, const Shape& shape = {});

 private:
  int declare_set();
  Expression leaf(const Type& type);

  std::vector<std::int64_t> set_sizes_;
  std::vector<Map> maps_;
  std::vector<std::int64_t> dimensions_;
  DType usual_dtype_;
  /// Where a seed has one, nearly all its tensors are alike, and contend for the same buffers.
  std::optional<Shape> usual_shape_;
  /// Large sets and local maps, which give a rank an interior that needs no halo.
  bool is_mesh_ = false;
  std::int64_t most_unrolled_ = 12;
  int tensor_count_ = 0;
  int depth_ = 0;
};

/// One way to make an expression. It gives nothing for a type that it cannot make.
struct Rule {
  int weight;
  std::optional<Expression> (*make)(Generator&, const Type&);
};

std::span<const Rule> elementwise_rules();
std::span<const Rule> trailing_rules();
std::span<const Rule> crossing_rules();

std::int64_t entries(const Shape& shape);
Expression read(const Name& name);
Expression converted(Expression value, DType dtype);

/// One trailing axis under a subscript: its size, and how much of it is kept, if any.
struct Axis {
  std::int64_t size;
  std::optional<std::int64_t> kept;
};

/// Indices for the first axes of a tensor. Those known only at run time are `positions`, which
/// must be the last operands of the expression or statement. Some differ by element of `set`.
struct Subscript {
  std::string text;
  std::vector<Expression> positions;
  std::function<es::Slice(es::Tensor&, const Arguments&)> apply;
};

Subscript subscript(Generator& g, const std::vector<Axis>& axes, int set);

}  // namespace fuzz
