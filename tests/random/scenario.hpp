// A user's whole program as data, which can be listed, cut down, and played on any runtime.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include <easier/easier.hpp>

namespace fuzz {

namespace es = easier;
using es::DType;
using es::Shape;

inline constexpr int kReplicated = -1;

struct Type {
  int set = kReplicated;
  Shape shape;
  DType dtype = DType::float64;

  bool operator==(const Type&) const = default;
  Type on(int other) const { return {other, shape, dtype}; }
  Type shaped(Shape other) const { return {set, std::move(other), dtype}; }
  Type of(DType other) const { return {set, shape, other}; }
  bool is_bool() const { return dtype == DType::boolean; }
  bool is_float() const { return dtype == DType::float32 || dtype == DType::float64; }
  bool is_integer() const { return !is_bool() && !is_float(); }
};

/// Values that the scenario read back. Floats are widened, which is exact.
struct Observation {
  std::string name;
  std::vector<double> reals;
  std::vector<std::int64_t> integers;
};

/// Thrown for a name whose declaration shrink() has dropped. It is no std::exception, so that it is
/// not taken for a failure of the library.
struct Undeclared {};

template <class T>
struct Named : std::map<int, T> {
  T& operator()(int id) {
    if (!this->contains(id)) throw Undeclared{};
    return this->at(id);
  }
};

/// What a scenario has made so far, by the numbers in its names.
struct World {
  es::Runtime& runtime;
  Named<es::Set> sets;
  Named<es::Selector> maps;
  Named<es::Tensor> tensors;
  Named<es::Program> programs;
  std::vector<Observation> observations;
};

struct Expression;
struct Statement;

/// Evaluates the operands of an expression or statement when they are asked for.
struct Arguments {
  World& world;
  const std::vector<Expression>& operands;

  es::Operand operator[](std::size_t position) const;
  es::Tensor tensor(std::size_t position) const;
  std::vector<es::Tensor> tensors() const;
};

/// In `text`, here and in Statement, each $ stands for the next operand.
struct Expression {
  Type type;
  std::string text;
  std::vector<Expression> operands;
  std::function<es::Tensor(const Arguments&)> apply;
  /// Set instead of `apply` for a C++ number.
  std::optional<es::Number> number;
};

using Scenario = std::vector<Statement>;

struct Statement {
  std::string text;
  std::vector<Expression> operands;
  std::function<void(const Arguments&)> run;
  /// Set instead of `run` for a statement that compiles `body` into that program.
  std::optional<int> program;
  Scenario body;
};

struct Settings {
  /// Whether to use exp, log and the like, whose last bits are a GPU vendor's own.
  bool library_functions = true;
  /// Whether the scenario is one program of tame floats, and its derivatives.
  bool derivatives = false;
};

Scenario generate(std::uint64_t seed, const Settings& settings);

/// The tensors that the body declares end with it, as a lambda's own variables do.
void run_block(const Scenario& body, World& world);

std::vector<Observation> play(const Scenario& scenario, es::Runtime& runtime);

/// Drops statements and operations for as long as `fails` holds.
void shrink(Scenario& scenario, const std::function<bool()>& fails);

std::string listing(const Scenario& scenario);
std::string text(const Shape& shape);
std::string text(DType dtype);

}  // namespace fuzz
