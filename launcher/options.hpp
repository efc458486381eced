// The command line of easierrun.
#pragma once

#include "launcher/common.hpp"

namespace easier::launcher {

inline constexpr int kUsageError = 2;
inline constexpr int kMostSeconds = 1000000;

struct Options {
  /// What the command's first word names: an executable, or something for Python to run.
  enum class Kind { executable, script_unless_executable, script, module };

  std::optional<int> nnodes;
  /// A number, "auto", "cpu" or "gpu"; empty where the flag was not given, as are the other
  /// strings.
  std::string nproc_per_node;
  std::optional<int> node_rank;
  std::string master_addr;
  std::optional<int> master_port;
  int rdzv_timeout = 300;
  std::string rdzv_id;
  bool standalone = false;
  int max_restarts = 0;
  /// Enough for most programs to save their state after SIGTERM.
  int shutdown_timeout = 30;
  std::string log_dir;
  std::string backend;
  bool dry_run = false;
  /// The program and its arguments, exactly as they were given.
  Words command;
  Kind kind = Kind::executable;
  /// For the user: which flags have no effect, and why.
  Words notices;
};

/// Returns nothing after it has printed the help or the version.
std::optional<Options> parse_options(const Words& arguments);

}  // namespace easier::launcher
