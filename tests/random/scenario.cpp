#include "tests/random/scenario.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <stdexcept>

namespace fuzz {
namespace {

std::string fill_in(const std::string& pattern, const std::vector<Expression>& operands) {
  std::string result;
  auto next = operands.begin();
  for (const char letter : pattern) {
    if (letter == '$') {
      result += fill_in(next->text, next->operands);
      ++next;
    } else {
      result += letter;
    }
  }
  return result;
}

void list(const Scenario& statements, const std::string& indent, std::string& out) {
  for (const Statement& statement : statements) {
    if (statement.program) {
      out += fmt::format("{}auto p{} = compile([&] {{\n", indent, *statement.program);
      list(statement.body, indent + "  ", out);
      out += indent + "});\n";
    } else {
      out += indent + fill_in(statement.text, statement.operands) + ";\n";
    }
  }
}

void run(const Scenario& statements, World& world) {
  for (const Statement& statement : statements) {
    if (!statement.program) {
      statement.run({world, statement.operands});
      continue;
    }
    world.programs[*statement.program] = es::compile([&] { run_block(statement.body, world); });
  }
}

/// Replaces `expression` by a part of it that has the same type, if `fails` still holds then.
bool hoist(Expression& expression, const Expression& within, const std::function<bool()>& fails) {
  for (const Expression& part : within.operands) {
    if (part.type == expression.type && !part.number) {
      expression = part;
      if (fails()) return true;
    }
    if (hoist(expression, part, fails)) return true;
  }
  return false;
}

void shrink(std::vector<Expression>& operands, const std::function<bool()>& fails) {
  for (Expression& operand : operands) {
    Expression whole = operand;
    while (hoist(operand, whole, fails)) whole = operand;
    operand = whole;
    shrink(operand.operands, fails);
  }
}

void drop_statements(Scenario& statements, const std::function<bool()>& fails) {
  for (auto position = std::ssize(statements) - 1; position >= 0; --position) {
    Statement dropped = std::move(statements[position]);
    statements.erase(statements.begin() + position);
    if (fails()) continue;
    Statement& kept = *statements.insert(statements.begin() + position, std::move(dropped));
    drop_statements(kept.body, fails);
    shrink(kept.operands, fails);
  }
}

}  // namespace

es::Operand Arguments::operator[](std::size_t position) const {
  const std::optional<es::Number>& number = operands[position].number;
  if (!number) return tensor(position);
  if (number->dtype() == DType::boolean) return number->integer() != 0;
  if (number->dtype() == DType::float64) return number->real();
  return number->integer();
}

es::Tensor Arguments::tensor(std::size_t position) const {
  const Expression& expression = operands[position];
  es::Tensor result = expression.apply({world, expression.operands});
  const Type& type = expression.type;
  const bool same_set = type.set == kReplicated
                            ? result.is_replicated()
                            : !result.is_replicated() && result.set() == world.sets(type.set);
  if (!same_set || result.shape() != type.shape || result.dtype() != type.dtype) {
    throw std::runtime_error(fmt::format(
        "{} is {} {}{}, and should be {} {}", fill_in(expression.text, expression.operands),
        text(result.dtype()), text(result.shape()), same_set ? "" : " on the wrong set",
        text(type.dtype), text(type.shape)));
  }
  return result;
}

std::vector<es::Tensor> Arguments::tensors() const {
  std::vector<es::Tensor> all;
  all.reserve(operands.size());
  for (std::size_t position = 0; position < operands.size(); ++position) {
    all.push_back(tensor(position));
  }
  return all;
}

void run_block(const Scenario& body, World& world) {
  std::vector<int> outer;
  for (const auto& [id, tensor] : world.tensors) outer.push_back(id);
  run(body, world);
  std::erase_if(world.tensors,
                [&](const auto& entry) { return !std::ranges::binary_search(outer, entry.first); });
}

std::vector<Observation> play(const Scenario& scenario, es::Runtime& runtime) {
  World world{runtime};
  run(scenario, world);
  return std::move(world.observations);
}

void shrink(Scenario& scenario, const std::function<bool()>& fails) {
  const auto is_whole_and_fails = [&] {
    try {
      return fails();
    } catch (const Undeclared&) {
      return false;
    }
  };
  for (std::string before; before != listing(scenario);) {
    before = listing(scenario);
    drop_statements(scenario, is_whole_and_fails);
  }
}

std::string listing(const Scenario& scenario) {
  std::string out;
  list(scenario, "  ", out);
  return out;
}

std::string text(const Shape& shape) {
  std::string out;
  for (const std::int64_t size : shape) out += (out.empty() ? "" : ", ") + std::to_string(size);
  return "{" + out + "}";
}

std::string text(DType dtype) {
  constexpr std::array names{"boolean", "int32", "int64", "float32", "float64"};
  return names[static_cast<int>(dtype)];
}

}  // namespace fuzz
