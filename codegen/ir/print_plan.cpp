#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>
#include <map>
#include <set>

#include "codegen/ir/plan.hpp"
#include "graph/print.hpp"

namespace easier::codegen {
namespace {

std::string values(const Plan& plan, const std::vector<NodeId>& nodes) {
  std::string text;
  for (const NodeId id : nodes) {
    text += fmt::format(" %{}", id);
    if (plan.form >= Form::buffered) text += fmt::format("@b{}", plan.buffer_of[id]);
  }
  return text;
}

std::string describe(const Plan& plan, const Argument& argument) {
  constexpr std::array kinds{"value",   "stride",    "permuted", "table",   "length",
                             "entries", "places",    "slots",    "starts",  "offsets",
                             "masks",   "sides",     "columns",  "records", "record stride",
                             "scratch", "fetch list"};
  std::string text = kinds[static_cast<int>(argument.kind)];
  if (argument.node != -1) text += fmt::format(" of %{}", argument.node);
  if (argument.path.rows != graph::kReplicated) {
    text += " in " + to_text(*plan.graph.schema, argument.path);
  }
  return text;
}

std::string describe(const Plan& plan, const Launch& launch) {
  std::string text = title(plan, launch.domain);
  if (!launch.writes.empty()) text += ", writes" + values(plan, launch.writes);
  if (!launch.globals.empty())
    text += fmt::format(", accumulates %{}", fmt::join(launch.globals, " %"));
  const std::string lines = source_lines(plan, launch.nodes);
  return text + (lines.empty() ? "" : "  ; " + lines) + "\n";
}

std::string in_detail(const Plan& plan, const Launch& launch) {
  std::string text;
  for (const NodeId id : launch.writes) {
    text += fmt::format("  stores %{} : {}", id, to_text(*plan.graph.schema, plan.graph[id].type));
    if (plan.graph[id].op == graph::Op::pack) {
      text += fmt::format(", the pack of %{}", fmt::join(plan.graph[id].operands, " %"));
    }
    text += plan.folded.contains(id) ? ", folded\n" : "\n";
  }
  for (const auto& [id, path] : launch.permuted_reads) {
    text += fmt::format("  reads %{} permuted for {}\n", id, to_text(*plan.graph.schema, path));
  }
  for (std::size_t i = 0; i < launch.arguments.size(); ++i) {
    text += fmt::format("  p{} = {}\n", i, describe(plan, launch.arguments[i]));
  }
  return text + to_text(launch.kernel) + "\n";
}

std::string describe(const Plan& plan, const Stage& stage, bool is_detailed) {
  std::string text;
  for (const Exchange& exchange : stage.exchanges) {
    text += fmt::format("exchange halo of {}:{}\n", plan.graph.schema->sets[exchange.set].name,
                        values(plan, exchange.values));
  }
  std::vector<NodeId> globals;
  for (const Launch& launch : stage.launches) {
    for (const NodeId id : launch.copies) {
      text += fmt::format("copy{} to{}\n", values(plan, {plan.graph[id].operands[0]}),
                          values(plan, {id}));
    }
    text += describe(plan, launch) + (is_detailed ? in_detail(plan, launch) : "");
    globals.insert(globals.end(), launch.globals.begin(), launch.globals.end());
  }
  return globals.empty() ? text : text + fmt::format("allreduce{}\n", values(plan, globals));
}

std::string swaps(const Plan& plan) {
  std::string text;
  for (std::size_t i = 0; plan.form >= Form::buffered && i < plan.homes.size(); ++i) {
    const BufferId buffer = plan.buffer_of[plan.graph.outputs[i]];
    if (buffer != plan.homes[i]) text += fmt::format("swap b{} and b{}\n", buffer, plan.homes[i]);
  }
  return text;
}

/// The graph, and what has been decided about its values.
std::string before_lowering(const Plan& plan) {
  std::string text = to_text(plan.graph);
  constexpr std::array loopings{"unrolled", "in a nest", "as terms", "by component", "by term"};
  for (NodeId id = 0; id < plan.graph.size(); ++id) {
    const auto looping = static_cast<int>(plan.graph[id].looping);
    if (looping != 0) text += fmt::format("compute %{} {}\n", id, loopings[looping]);
  }
  for (std::size_t i = 0; i < plan.homes.size(); ++i) {
    text += fmt::format("output {} has its home in b{}\n", i, plan.homes[i]);
  }
  for (NodeId id = 0; id < std::ssize(plan.materialised); ++id) {
    if (plan.materialised[id] == Materialise::no) continue;
    text += fmt::format("materialise %{}{}\n", id,
                        plan.materialised[id] == Materialise::always ? "" : " if needed");
  }
  for (const Group& group : plan.fusion.groups) {
    text += fmt::format("level {}: {}:{}\n", group.level, title(plan, group.domain),
                        values(plan, group.nodes));
  }
  return text;
}

}  // namespace

std::string title(const Plan& plan, const Domain& domain) {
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

std::string summary(const Plan& plan) {
  std::string text;
  for (const Stage& stage : plan.stages) text += describe(plan, stage, false);
  return text + swaps(plan);
}

std::string to_text(const Plan& plan) {
  std::string text = plan.setting.is_repeated ? "repeated program\n" : "program that runs once\n";
  if (plan.form < Form::lowered) return text + before_lowering(plan);
  for (const auto& [id, order] : plan.orders) {
    text += fmt::format("%{} lies by {}\n", id, order == Order::by_slice ? "slice" : "element");
  }
  for (const auto& [first, last] : plan.chains) {
    if (first != last) text += fmt::format("loop chain of stages {} to {}\n", first, last);
    for (std::size_t stage = first; stage <= last; ++stage) {
      text += fmt::format("stage {}\n{}", stage, describe(plan, plan.stages[stage], true));
    }
  }
  return text + swaps(plan);
}

}  // namespace easier::codegen
