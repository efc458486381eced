// easierrun: starts an MPI program on one or more nodes, with the flags of torchrun.
#include <climits>
#include <filesystem>

#include "launcher/job.hpp"
#include "launcher/rendezvous.hpp"
#include "launcher/slurm.hpp"

namespace easier::launcher {
namespace {

std::string host_name() {
  char name[HOST_NAME_MAX + 1]{};
  gethostname(name, HOST_NAME_MAX);
  return name;
}

Endpoint master_of(const Options& options) {
  return {options.master_addr.empty() ? "127.0.0.1" : options.master_addr,
          options.master_port.value_or(29500)};
}

/// As the ranks will choose it: a program's own --backend wins over the variable.
std::string backend_of(const Command& command) {
  std::string backend = lookup(command.environment, "EASIER_BACKEND");
  const Words& words = command.words;
  for (std::size_t i = 1; i < words.size(); ++i) {
    if (words[i - 1] == "--backend") backend = words[i];
    if (words[i].starts_with("--backend=")) backend = words[i].substr(words[i].find('=') + 1);
  }
  return backend;
}

int count_ranks(const Plan& plan, const Job& job) {
  const std::string& request = plan.options.nproc_per_node;
  if (request.empty()) return plan.default_ranks;
  if (const std::optional<int> number = to_number(request)) return *number;
  const std::string backend = backend_of(job.command);
  const bool may_use_gpus = backend == "cuda" || backend == "hip" || backend == "auto";
  if (request == "gpu" || (request == "auto" && may_use_gpus)) {
    if (const int gpus = count_gpus(backend); gpus > 0) return gpus;
    if (request == "gpu") fail("--nproc_per_node=gpu, but no GPU is visible");
  }
  return static_cast<int>(job.cores.size());
}

/// PYTHON_EXEC, as in torchrun; or else that of the environment which easierrun is installed in.
std::string python_of(const Environment& environment) {
  if (std::string named = lookup(environment, "PYTHON_EXEC"); !named.empty()) return named;
  const auto beside = std::filesystem::path{own_executable()}.replace_filename("python3");
  return std::filesystem::exists(beside) ? beside.string() : "python3";
}

/// A script that can run by itself does, since its #! may name another Python or a wrapper.
Options::Kind kind_of(const Options& options, const Environment& environment) {
  if (options.kind != Options::Kind::script_unless_executable) return options.kind;
  try {
    find_program(options.command[0], environment);
    return Options::Kind::executable;
  } catch (const Failure&) {
    std::error_code ignored;
    const bool is_file = std::filesystem::is_regular_file(options.command[0], ignored);
    return is_file ? Options::Kind::script : Options::Kind::executable;
  }
}

Words words_of_rank(const Options& options, const Environment& environment) {
  const Options::Kind kind = kind_of(options, environment);
  Words words;
  if (kind != Options::Kind::executable) words = {python_of(environment), "-u"};
  if (kind == Options::Kind::module) words.emplace_back("-m");
  // Each rank would say so by itself.
  if (kind == Options::Kind::script && access(options.command[0].c_str(), R_OK) != 0) {
    throw Failure{fmt::format("cannot run {}: {}", options.command[0], std::strerror(errno)), 127};
  }
  append(words, options.command);
  words[0] = find_program(words[0], environment);
  return words;
}

/// All that can be found out, and can go wrong, without the other nodes.
Job prepare_job(const Plan& plan, const Environment& environment) {
  const Options& options = plan.options;
  Job job{.command = {words_of_rank(options, environment), environment},
          .log_dir = options.log_dir,
          .max_restarts = options.max_restarts,
          .shutdown_timeout = std::chrono::seconds{options.shutdown_timeout},
          .shares_stderr = plan.shares_stderr,
          .cores = available_cores()};
  job.command.environment.erase(kTokenVariable);
  if (!options.backend.empty()) job.command.environment["EASIER_BACKEND"] = options.backend;
  job.mpi = find_mpi(environment, options.nnodes > 1);
  const int ranks = count_ranks(plan, job);
  job.layout = {.ranks = {ranks}, .ranks_on_machine = ranks};
  return job;
}

/// Nodes that differed in any of these would hang, or compute nonsense together.
Environment terms_of(const Options& options, const Job& job) {
  Words command = options.command;
  command[0] = split(command[0], '/').back();
  return {{"--nnodes", std::to_string(*options.nnodes)},
          {"--nproc_per_node", options.nproc_per_node},
          {"--rdzv_id", options.rdzv_id},
          {"--max_restarts", std::to_string(options.max_restarts)},
          {"--backend", lookup(job.command.environment, "EASIER_BACKEND")},
          {"EASIER_PARTITION", lookup(job.command.environment, "EASIER_PARTITION")},
          {"MPI", job.mpi.name},
          {"the command", shell_line(command)}};
}

int run_on_several_nodes(const Plan& plan, const Environment& environment, Supervisor& supervisor) {
  const Options& options = plan.options;
  Rendezvous rendezvous{
      master_of(options),       *options.nnodes,    std::chrono::seconds{options.rdzv_timeout},
      load_secret(environment), plan.shares_stderr, {.node_rank = options.node_rank}};
  Job job;
  try {
    job = prepare_job(plan, environment);
    rendezvous.self = {options.node_rank, job.layout.ranks[0], identify(job.cores), host_name(),
                       terms_of(options, job)};
  } catch (const Failure& failure) {
    const std::string node = options.node_rank ? fmt::format("node {}, ", *options.node_rank) : "";
    rendezvous.self.problem =
        Failure{fmt::format("{} ({}host {})", failure.what(), node, host_name()), failure.status};
  }
  Team team = meet(rendezvous, supervisor);
  job.layout = team.layout;
  return run_job(job, team.peers, supervisor);
}

void print_dry_run(const Plan& plan, Job job) {
  const Options& options = plan.options;
  const int nodes = options.nnodes.value_or(1), ranks = job.layout.ranks[0];
  job.layout.ranks.assign(nodes, ranks);
  job.layout.master_addr = master_of(options).host;
  fmt::print("nodes: {}\nranks on this node: {}\n", nodes, ranks);
  if (nodes > 1) {
    fmt::print("this node: {}\nmaster: {}\n",
               options.node_rank ? std::to_string(*options.node_rank) : "numbered on arrival",
               master_of(options).text());
  }
  fmt::print("each rank: {}\n{}: {}\n", shell_line(job.command.words), job.mpi.name,
             shell_line(mpirun_command(job.mpi, job.layout, "FOLDER")));
}

int hand_over_to_srun(Command srun, bool dry_run) {
  if (dry_run) {
    fmt::print("{}\n", shell_line(srun.words));
    return 0;
  }
  // srun carries a secret made for this job to the nodes, which then need no shared home.
  srun.environment[kTokenVariable] = random_text();
  replace_process(srun);
}

int launch(Words invocation) {
  const std::optional<Options> given = parse_options({invocation.begin() + 1, invocation.end()});
  if (!given) return 0;
  invocation[0] = own_executable();
  const Environment environment = current_environment();
  const Plan plan = make_plan(*given, invocation, environment, host_name());
  const Options& options = plan.options;
  if (plan.srun) return hand_over_to_srun(*plan.srun, options.dry_run);
  if (!plan.shares_stderr || lookup(environment, "SLURM_NODEID") == "0") {
    for (const std::string& notice : options.notices) say(notice);
  }

  const int nodes = options.nnodes.value_or(1);
  if (options.node_rank >= nodes) {
    throw Failure{
        fmt::format("--node_rank={} must be less than --nnodes={}", *options.node_rank, nodes),
        kUsageError};
  }
  Supervisor supervisor;
  if (options.dry_run) {
    print_dry_run(plan, prepare_job(plan, environment));
    return 0;
  }
  if (nodes > 1) return run_on_several_nodes(plan, environment, supervisor);
  std::vector<Channel> no_peers;
  return run_job(prepare_job(plan, environment), no_peers, supervisor);
}

}  // namespace
}  // namespace easier::launcher

int main(int argc, char** argv) {
  using namespace easier::launcher;
  try {
    const Words invocation{argv, argv + argc};
    const std::optional<int> status = run_stand_in(invocation);
    return status ? *status : launch(invocation);
  } catch (const Failure& failure) {
    say(failure.what());
    return failure.status;
  } catch (const std::exception& error) {
    say(error.what());
    return 1;
  }
}
