#include "graph/print.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace easier::graph {
namespace {

std::string operation(const Node& node) {
  const std::string_view function = name(node.function);
  switch (node.op) {
    case Op::input: return fmt::format("input {}", node.attribute);
    case Op::constant: return "constant " + to_string(node.attribute, node.type.dtype);
    case Op::apply: return std::string{function};
    case Op::strided: return fmt::format("strided {}+{}", node.attribute, to_string(node.strides));
    case Op::take: return fmt::format("take axis {}", node.attribute);
    case Op::put: return fmt::format("put axis {}", node.attribute);
    case Op::reduce_axis: return fmt::format("{} along axis {}", function, node.attribute);
    case Op::select: return fmt::format("select m{}", node.attribute);
    case Op::reduce: return fmt::format("reduce {} m{}", function, node.attribute);
    case Op::global:
      return fmt::format("global {}{}", function, is_sum_by_index(node) ? " by index" : "");
    case Op::pack: return "pack";
  }
  unreachable();
}

/// Set names are the user's text, and must not end a Graphviz string.
std::string escaped(const std::string& text) {
  std::string result;
  for (const char letter : text) {
    if (letter == '"' || letter == '\\') result += '\\';
    result += letter;
  }
  return result;
}

}  // namespace

std::string to_text(const Schema& schema, const Type& type) {
  return fmt::format("{}{} {}", type.replicated() ? "replicated" : schema.sets[type.set].name,
                     to_string(type.shape), name(type.dtype));
}

std::string to_text(const Schema& schema, const Path& path) {
  std::string text = schema.sets[path.rows].name;
  if (!path.inverse.empty()) text += fmt::format("<m{}>", fmt::join(path.inverse, ",m"));
  if (path.opposite) text += ".opposite";
  for (const MapId map : path.selects) text += fmt::format(".m{}", map);
  return text;
}

std::string to_text(const Graph& graph, NodeId id) {
  std::string text = fmt::format("%{} = {}", id, operation(graph[id]));
  for (const NodeId operand : graph[id].operands) text += fmt::format(" %{}", operand);
  return text + " : " + to_text(*graph.schema, graph[id].type);
}

std::string to_text(const Graph& graph) {
  std::string text;
  for (NodeId id = 0; id < graph.size(); ++id) {
    text += fmt::format("{:<68} ; {}\n", to_text(graph, id), to_string(graph[id].where));
  }
  for (std::size_t i = 0; i < graph.outputs.size(); ++i) {
    text += fmt::format("output {} = %{}\n", i, graph.outputs[i]);
  }
  return text;
}

std::string to_graphviz(const Graph& graph) {
  std::string text = "digraph program {\n  node [shape=box];\n";
  for (NodeId id = 0; id < graph.size(); ++id) {
    text += fmt::format("  n{} [label=\"{}\"];\n", id, escaped(to_text(graph, id)));
    for (const NodeId operand : graph[id].operands) {
      text += fmt::format("  n{} -> n{};\n", operand, id);
    }
  }
  for (const NodeId id : graph.outputs) text += fmt::format("  n{} [peripheries=2];\n", id);
  return text + "}\n";
}

}  // namespace easier::graph
