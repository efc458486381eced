#include "runtime/core/expression.hpp"

#include <algorithm>
#include <unordered_map>
#include <utility>

#include "runtime/core/tape.hpp"

namespace easier::detail {

Expression::Expression(std::shared_ptr<Context> context, graph::Node node) : node{std::move(node)} {
  join(std::move(context));
}

// A long chain would overflow the stack if each link destroyed the next.
Expression::~Expression() {
  const auto take_over = [this](Expression& other) {
    if (other.ruled.use_count() != 1) return;
    for (const Values* values : {&other.ruled->operands, &other.ruled->results}) {
      operands.insert(operands.end(), values->begin(), values->end());
    }
    other.ruled.reset();
  };
  take_over(*this);
  while (!operands.empty()) {
    const Value last = std::move(operands.back());
    operands.pop_back();
    if (last.use_count() > 1) continue;
    take_over(*last);
    for (Value& operand : last->operands) operands.push_back(std::move(operand));
    last->operands.clear();
  }
}

void Expression::join(std::shared_ptr<Context> runtime) {
  context = std::move(runtime);
  if (context == nullptr || type().replicated()) return;
  set = find_set(*context, type().set);
  if (node.op == graph::Op::select || node.op == graph::Op::reduce) {
    map = find_map(*context, static_cast<graph::MapId>(node.attribute));
  }
}

void Expression::settle(Storage result) {
  node = {.op = graph::Op::input, .type = node.type, .where = node.where};
  map.reset();
  operands.clear();
  depth = 0;
  largest_source = 0;
  storage = std::move(result);
}

Value stored_value(std::shared_ptr<Context> context, Storage storage, const Location& where) {
  auto value = std::make_shared<Expression>(std::move(context),
                                            graph::Node{.type = storage.type, .where = where});
  value->settle(std::move(storage));
  return value;
}

bool Flattened::is_replicated() const {
  return std::ranges::all_of(nodes, [](const Value& value) { return value->type().replicated(); });
}

Flattened flatten(std::span<const Value> outputs, const Context* context) {
  static const graph::Schema no_sets;
  Flattened result{{context != nullptr ? &context->schema() : &no_sets}};
  std::unordered_map<const Expression*, graph::NodeId> ids;
  for (const Value& output : outputs) {
    // Each entry is an expression and how many of its operands have been entered.
    for (std::vector<std::pair<Value, std::size_t>> stack{{output, 0}}; !stack.empty();) {
      const auto [value, entered] = stack.back();
      if (ids.contains(value.get())) {
        stack.pop_back();
      } else if (entered < value->operands.size()) {
        ++stack.back().second;
        stack.emplace_back(value->operands[entered], 0);
      } else {
        graph::Node node = value->node;
        for (const Value& operand : value->operands) node.operands.push_back(ids.at(operand.get()));
        if (node.op == graph::Op::input) {
          node.attribute = std::ssize(result.inputs);
          result.inputs.push_back(value);
        }
        ids[value.get()] = result.graph.add(std::move(node));
        result.nodes.push_back(value);
      }
    }
    result.graph.outputs.push_back(ids.at(output.get()));
  }
  return result;
}

}  // namespace easier::detail
