#include "launcher/options.hpp"

#include <CLI/CLI.hpp>

#include <algorithm>

#include "launcher/torchrun_flags.hpp"

namespace easier::launcher {
namespace {

constexpr int kMostRanksPerNode = 1024;
constexpr int kMostNodes = 1024;

std::string check_rank_count(const std::string& text) {
  const int count = to_number(text).value_or(0);
  if (text == "auto" || text == "cpu" || text == "gpu") return "";
  if (count >= 1 && count <= kMostRanksPerNode) return "";
  return fmt::format("\"{}\" is not auto, cpu, gpu or a number from 1 to {}", text,
                     kMostRanksPerNode);
}

/// torchrun's MIN:MAX, where the two are equal.
std::string collapse_range(std::string& text) {
  const Words ends = split(text, ':');
  if (ends.size() == 2 && ends[0] != ends[1]) {
    return fmt::format("{} is a range, but an MPI job cannot grow or shrink; give one number",
                       text);
  }
  if (ends.size() == 2) text = ends[0];
  return "";
}

void declare_flags(CLI::App& app, Options& options) {
  app.set_version_flag("--version", "easierrun " EASIER_VERSION);
  app.add_option("--nproc_per_node", options.nproc_per_node,
                 "Ranks on this node: a number, cpu (one per core), gpu (one per GPU) or auto "
                 "(whichever the back end uses)")
      ->check(check_rank_count);
  app.add_option("--nnodes", options.nnodes, "Nodes in the job, each of which runs this command")
      ->transform(CLI::Validator{collapse_range, ""})
      ->check(CLI::Range(1, kMostNodes));
  app.add_option("--node_rank", options.node_rank,
                 "This node's number (default: nodes are numbered as they arrive)")
      ->check(CLI::Range(0, kMostNodes - 1));
  app.add_option("--master_addr", options.master_addr, "Name or address of node 0");
  app.add_option("--master_port", options.master_port, "Port on node 0 (default: 29500)")
      ->check(CLI::Range(1, 65535));
  app.add_option("--rdzv_timeout", options.rdzv_timeout,
                 "Seconds to wait for the other nodes (default: 300)")
      ->check(CLI::Range(1, kMostSeconds));
  app.add_option("--rdzv_id", options.rdzv_id, "A name for the job, on which its nodes must agree");
  app.add_flag("--standalone", options.standalone,
               "Use this node alone, whatever a scheduler says");
  app.add_option("--max_restarts", options.max_restarts,
                 "Times to start the job again after a rank fails (default: 0)")
      ->check(CLI::Range(0, 1000000));
  app.add_option("--shutdown_timeout", options.shutdown_timeout,
                 "Seconds that the ranks have to finish after SIGTERM (default: 30)")
      ->check(CLI::Range(0, kMostSeconds));
  app.add_option("--log_dir", options.log_dir,
                 "Append each rank's output to rankN.log in this folder, instead of showing it");
  app.add_option("--backend", options.backend, "Sets EASIER_BACKEND for the ranks")
      ->check(CLI::IsMember({"auto", "cpu", "cuda", "hip", "none"}));
  app.add_flag("--dry_run", options.dry_run, "Print what would be started, and start nothing");
  declare_torchrun_flags(app);
}

/// Splits the launcher's flags from the command, which CLI11 must never see: it would read "--",
/// "[a,b]" and the program's own flags as its business.
Words take_flags(const CLI::App& app, Words& arguments) {
  auto word = arguments.begin();
  Words flags;
  while (word != arguments.end() && word->starts_with('-')) {
    std::string flag = *word++;
    if (flag == "--") break;
    // The value of a short flag may follow without a space, as in -r3.
    if (const CLI::Option* option = app.get_option_no_throw(flag.substr(0, 2));
        flag.size() > 2 && option != nullptr && option->get_items_expected_min() > 0) {
      flags.push_back(flag);
      continue;
    }
    const std::size_t name_size = std::min(flag.find('='), flag.size());
    if (name_size > 2) std::replace(flag.data() + 2, flag.data() + name_size, '-', '_');
    const CLI::Option* option = app.get_option_no_throw(flag.substr(0, name_size));
    if (option == nullptr) {
      throw CLI::ValidationError{"there is no flag " + flag.substr(0, name_size)};
    }
    flags.push_back(flag);
    // "--flag=" must not swallow the next word, as it would in CLI11.
    if (name_size + 1 == flag.size()) throw CLI::ValidationError{flag + " needs a value"};
    const bool takes_next = name_size == flag.size() && option->get_items_expected_min() > 0;
    if (takes_next && word != arguments.end()) flags.push_back(*word++);
  }
  arguments.erase(arguments.begin(), word);
  return flags;
}

}  // namespace

std::optional<Options> parse_options(const Words& arguments) {
  Options options{.command = arguments};
  CLI::App app{"Runs an MPI program or a Python script on one or more nodes.", "easierrun"};
  app.footer("After the flags come PROGRAM and its arguments. Flags may be spelt with hyphens.");
  app.option_defaults()->take_last();
  declare_flags(app, options);
  try {
    Words flags = take_flags(app, options.command);
    std::reverse(flags.begin(), flags.end());
    app.parse(flags);
    translate_torchrun_flags(app, options);
    if (options.command.empty()) throw CLI::ValidationError{"no program was given"};
    if (options.standalone && options.nnodes.value_or(1) > 1) {
      throw CLI::ValidationError{"--standalone means one node, but --nnodes asks for more"};
    }
  } catch (const CLI::Success& request) {
    app.exit(request);
    return std::nullopt;
  } catch (const CLI::Error& error) {
    throw Failure{fmt::format("{}; see easierrun --help", error.what()), kUsageError};
  }
  return options;
}

}  // namespace easier::launcher
