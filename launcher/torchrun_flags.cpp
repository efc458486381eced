#include "launcher/torchrun_flags.hpp"

#include <CLI/CLI.hpp>

namespace easier::launcher {
namespace {

struct ForeignFlag {
  enum Kind { ignored, ignored_with_value, refused };
  const char* name;
  Kind kind;
  const char* reason;
};

constexpr const char* kOnOutput =
    "all output is shown, or with --log_dir it goes to a file for each rank";

constexpr ForeignFlag kForeignFlags[] = {
    {"--monitor_interval", ForeignFlag::ignored_with_value, "a rank's end is noticed at once"},
    {"--start_method", ForeignFlag::ignored_with_value, "each rank is a new process"},
    {"--role", ForeignFlag::ignored_with_value, "all ranks have the same role"},
    {"--event_log_handler", ForeignFlag::ignored_with_value, "events are reported on stderr"},
    {"--local_addr", ForeignFlag::ignored_with_value,
     "a node uses the interface by which it reaches node 0"},
    {"--numa_binding", ForeignFlag::ignored_with_value,
     "each rank is bound to an equal share of the cores"},
    {"--signals_to_handle", ForeignFlag::ignored_with_value,
     "SIGINT, SIGTERM, SIGHUP, SIGUSR1 and SIGUSR2 always reach the ranks"},
    {"--virtual_local_rank", ForeignFlag::ignored, "the ranks take the visible GPUs in turn"},
    {"-r,--redirects", ForeignFlag::ignored_with_value, kOnOutput},
    {"-t,--tee", ForeignFlag::ignored_with_value, kOnOutput},
    {"--local_ranks_filter", ForeignFlag::ignored_with_value, kOnOutput},
    {"--duplicate_stdout_filters", ForeignFlag::ignored_with_value, kOnOutput},
    {"--duplicate_stderr_filters", ForeignFlag::ignored_with_value, kOnOutput},
    {"--logs_specs", ForeignFlag::ignored_with_value, kOnOutput},
    {"--print_completion", ForeignFlag::refused, "there is no completion for shells"},
};

template <class... Arguments>
[[noreturn]] void refuse(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
  throw CLI::ValidationError{fmt::format(format, std::forward<Arguments>(arguments)...)};
}

void translate_endpoint(const std::string& endpoint, Options& options) {
  const std::size_t colon = endpoint.ends_with(']') ? endpoint.npos : endpoint.rfind(':');
  const std::string host = endpoint.substr(0, colon);
  const bool has_port = colon != endpoint.npos;
  const int port = has_port ? to_number(endpoint.substr(colon + 1)).value_or(-1) : 0;
  if (host.empty() || host.find('/') != host.npos || port < 0 || port > 65535) {
    refuse("--rdzv_endpoint: \"{}\" is not HOST or HOST:PORT", endpoint);
  }
  // One node opens no port, so that any endpoint suits it.
  if (options.nnodes > 1 && host.find(':') != host.npos) {
    refuse("--rdzv_endpoint: {} is not a name or an IPv4 address", host);
  }
  if (options.nnodes > 1 && has_port && port == 0) {
    refuse("--rdzv_endpoint: port 0 means any free port, which the other nodes could not know");
  }
  // Left unset, they may still come from SLURM, whose nodes could not meet on such a port either.
  if (has_port && port == 0) return;
  options.master_addr = host;
  if (has_port) options.master_port = port;
}

void translate_configuration(const std::string& list, Options& options) {
  for (const std::string& entry : split(list, ',')) {
    const std::size_t sign = entry.find('=');
    if (sign == entry.npos) refuse("--rdzv_conf: \"{}\" is not KEY=VALUE", entry);
    const std::string key = trimmed(entry.substr(0, sign));
    if (key != "timeout" && key != "join_timeout") {
      options.notices.push_back(
          fmt::format("ignoring {} in --rdzv_conf: only timeout and join_timeout apply", key));
      continue;
    }
    options.rdzv_timeout = to_number(trimmed(entry.substr(sign + 1))).value_or(0);
    if (options.rdzv_timeout < 1 || options.rdzv_timeout > kMostSeconds) {
      refuse("--rdzv_conf: {} is not a number of seconds from 1 to {}", entry, kMostSeconds);
    }
  }
}

void choose_language(const CLI::App& app, Options& options) {
  const bool is_module = app.count("--module") != 0, is_script = app.count("--run_path") != 0;
  const bool is_executable = app.count("--no_python") != 0;
  if (is_module + is_script + is_executable > 1) {
    refuse("give only one of --module, --run_path and --no_python");
  }
  const bool has_suffix = !options.command.empty() && options.command[0].ends_with(".py");
  if (has_suffix && !is_executable) options.kind = Options::Kind::script_unless_executable;
  if (is_script) options.kind = Options::Kind::script;
  if (is_module) options.kind = Options::Kind::module;
}

}  // namespace

void declare_torchrun_flags(CLI::App& app) {
  const std::string group = "As in torchrun";
  app.add_option("--rdzv_endpoint", "HOST[:PORT], in place of --master_addr and --master_port")
      ->group(group);
  app.add_option("--rdzv_backend", "static, or c10d, which numbers the nodes as they arrive")
      ->group(group);
  app.add_option("--rdzv_conf", "KEY=VALUE,...; timeout and join_timeout set --rdzv_timeout")
      ->group(group);
  app.add_flag("-m,--module")->description("PROGRAM names a Python module")->group(group);
  app.add_flag("--run_path")->description("PROGRAM is a Python script of any name")->group(group);
  app.add_flag("--no_python")->description("Never run PROGRAM with Python")->group(group);
  for (const ForeignFlag& flag : kForeignFlags) {
    const bool has_value = flag.kind == ForeignFlag::ignored_with_value;
    (has_value ? app.add_option(flag.name) : app.add_flag(flag.name))->group("");
  }
}

void translate_torchrun_flags(const CLI::App& app, Options& options) {
  for (const ForeignFlag& flag : kForeignFlags) {
    const std::string name = split(flag.name, ',').back();
    if (app.count(name) == 0) continue;
    if (flag.kind == ForeignFlag::refused) refuse("{} is not supported: {}", name, flag.reason);
    options.notices.push_back(fmt::format("ignoring {}: {}", name, flag.reason));
  }

  choose_language(app, options);

  const auto value_of = [&](const char* name) {
    return app.count(name) == 0 ? "" : trimmed(app[name]->results().back());
  };
  const std::string backend = value_of("--rdzv_backend");
  if (!backend.empty() && backend != "static" && backend != "c10d") {
    refuse(
        "--rdzv_backend={} is not supported: the nodes meet at node 0, with no other service; "
        "use c10d, with that node as --rdzv_endpoint",
        backend);
  }
  if (const std::string endpoint = value_of("--rdzv_endpoint"); !endpoint.empty()) {
    translate_endpoint(endpoint, options);
    // torchrun takes no notice of it either, so a script may well give every node the same one.
    if (backend == "c10d" && std::exchange(options.node_rank, std::nullopt)) {
      options.notices.emplace_back("ignoring --node_rank: c10d numbers the nodes as they arrive");
    }
  }
  if (const std::string list = value_of("--rdzv_conf"); !list.empty()) {
    translate_configuration(list, options);
  }
}

}  // namespace easier::launcher
