#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>
#include <map>
#include <set>

#include "codegen/plan.hpp"
#include "graph/print.hpp"

namespace easier::codegen {
namespace {

std::string values(const Plan& plan, const std::vector<NodeId>& nodes) {
  std::string text;
  for (const NodeId id : nodes) text += fmt::format(" %{}@b{}", id, plan.slot_of[id]);
  return text;
}

std::string describe(const Plan& plan, const Argument& argument) {
  constexpr std::array kinds{"buffer", "stride",  "copy",    "table",   "places",
                             "length", "entries", "slots",   "starts",  "offsets",
                             "masks",  "sides",   "columns", "records", "record stride"};
  std::string text = kinds[static_cast<int>(argument.kind)];
  if (argument.node != -1) text += fmt::format(" of %{}", argument.node);
  if (argument.path.rows != graph::kReplicated) {
    text += " in " + to_text(*plan.graph.schema, argument.path);
  }
  return text;
}

std::string describe(const Plan& plan, const Launch& launch) {
  std::string text = title(plan, launch);
  if (!launch.writes.empty()) text += ", writes" + values(plan, launch.writes);
  if (!launch.globals.empty())
    text += fmt::format(", accumulates %{}", fmt::join(launch.globals, " %"));
  const std::string lines = source_lines(plan, launch.nodes);
  return text + (lines.empty() ? "" : "  ; " + lines) + "\n";
}

}  // namespace

std::string title(const Plan& plan, const Launch& launch) {
  const Domain& domain = launch.domain;
  std::string text = "kernel on ";
  text +=
      domain.rows == graph::kReplicated ? "replicated" : plan.graph.schema->sets[domain.rows].name;
  if (domain.components != 0) text += fmt::format(" x {} components", domain.components);
  return text;
}

std::string source_lines(const Plan& plan, const std::vector<NodeId>& nodes) {
  std::map<std::string, std::set<unsigned>> files;
  for (const NodeId id : nodes) {
    const std::source_location& where = plan.graph[id].where;
    const std::string path = where.file_name();
    if (where.line() != 0) files[path.substr(path.rfind('/') + 1)].insert(where.line());
  }
  std::string text;
  for (const auto& [file, lines] : files) {
    text += (text.empty() ? "" : " ") + file;
    for (const unsigned line : lines) {
      if (!lines.contains(line - 1)) {
        text += fmt::format("{}{}", line == *lines.begin() ? ':' : ',', line);
      } else if (!lines.contains(line + 1)) {
        text += fmt::format("-{}", line);
      }
    }
  }
  return text;
}

std::string to_text(const Plan& plan, bool kernels) {
  const graph::Schema& schema = *plan.graph.schema;
  std::string text;
  for (const Stage& stage : plan.stages) {
    for (const Exchange& exchange : stage.exchanges) {
      text += fmt::format("exchange halo of {}:{}\n", schema.sets[exchange.set].name,
                          values(plan, exchange.values));
    }
    std::vector<NodeId> globals;
    for (const Launch& launch : stage.launches) {
      for (const Copy& copy : launch.copies) {
        text += fmt::format("copy b{} to b{}\n", copy.from, copy.to);
      }
      text += describe(plan, launch);
      globals.insert(globals.end(), launch.globals.begin(), launch.globals.end());
      if (!kernels) continue;
      for (std::size_t i = 0; i < launch.arguments.size(); ++i) {
        text += fmt::format("  p{} = {}\n", i, describe(plan, launch.arguments[i]));
      }
      text += to_text(launch.kernel) + "\n";
    }
    if (!globals.empty()) text += fmt::format("allreduce{}\n", values(plan, globals));
  }
  for (std::size_t i = 0; i < plan.homes.size(); ++i) {
    const Slot slot = plan.slot_of[plan.graph.outputs[i]];
    if (slot != plan.homes[i]) text += fmt::format("swap b{} and b{}\n", slot, plan.homes[i]);
  }
  return text;
}

}  // namespace easier::codegen
