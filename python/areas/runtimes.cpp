// Runtimes and sets, and the job that they live in.
#include <fmt/ranges.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "comm/agree.hpp"
#include "python/bindings/binding.hpp"
#include "runtime/core/settings.hpp"
#include "runtime/job.hpp"

namespace easier::python {
namespace {

/// Never destroyed, and nor are its runtimes: freeing a communicator is collective, so the
/// collector must have no say in it.
struct Job {
  std::vector<Runtime*> runtimes;
  /// For reporting failures. Null until all ranks of the world make a runtime together.
  comm::Communicator* world = nullptr;
  bool owns_mpi = false;
  bool has_failed = false;
  bool has_ended = false;
  /// A child of fork() is no rank.
  pid_t process = 0;
};

Job& job() {
  static auto* one = new Job;
  return *one;
}

bool is_running() { return job().process == getpid() && !comm::mpi_is_finalized(); }

int world_size() {
  int size = 0;
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  return size;
}

void fail_job(const std::optional<std::string>& text, int status) {
  job().has_failed = true;
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  const detail::Failure failure{
      text,
      text ? fmt::format("On rank {}:\n{}", rank, *text)
           : fmt::format("rank {} exited with status {} while others went on", rank, status),
      status};
  if (job().world == nullptr) detail::abort_job(failure);
  detail::report_failure(*job().world, failure);
}

void end_job(int status) {
  if (!is_running() || std::exchange(job().has_ended, true)) return;
  std::optional<std::string> failure;
  if (!job().has_failed && status != 0) fail_job(std::nullopt, status);
  if (!job().has_failed) {
    failure = comm::failure_of([] {
      for (const Runtime* runtime : job().runtimes) detail::finish(*runtime);
    });
  }
  if (failure) fail_job("easier.Error: " + *failure, 1);
  if (job().owns_mpi || failure) MPI_Finalize();
  if (failure) std::_Exit(1);
}

Options options_from(const py::kwargs& given) {
  std::vector<std::string> names;
  for (const detail::Setting& setting : detail::kSettings) {
    std::ranges::replace(names.emplace_back(setting.flag + 2), '-', '_');
  }
  Options options;
  for (const auto& [key, value] : given) {
    const std::string name = py::str(key);
    const auto found = std::ranges::find(names, name);
    if (found == names.end()) {
      throw py::type_error(
          fmt::format("Runtime() has no setting \"{}\"; it has {}", name, fmt::join(names, ", ")));
    }
    if (value.is_none()) continue;
    std::string text = py::str(value);
    if (PyBool_Check(value.ptr())) text = value.ptr() == Py_True ? "on" : "off";
    options.*detail::kSettings[found - names.begin()].field = text;
  }
  return options;
}

MPI_Comm communicator_from(py::handle communicator) {
  if (!py::hasattr(communicator, "py2f") ||
      !py::isinstance(communicator, py::module_::import("mpi4py.MPI").attr("Intracomm"))) {
    refuse_type("an intracommunicator of mpi4py", communicator);
  }
  int is_initialised = 0;
  MPI_Initialized(&is_initialised);
  if (is_initialised == 0) refuse("mpi4py uses another MPI than easier was built with");
  return MPI_Comm_f2c(communicator.attr("py2f")().cast<MPI_Fint>());
}

Runtime* new_runtime(const py::object& communicator, const py::kwargs& settings) {
  const Options options = options_from(settings);
  MPI_Comm ranks = communicator.is_none() ? MPI_COMM_WORLD : communicator_from(communicator);
  if (detail::start_mpi(nullptr, nullptr, MPI_THREAD_SERIALIZED)) job().owns_mpi = true;
  job().process = getpid();
  int size = 0;
  if (ranks != MPI_COMM_NULL) MPI_Comm_size(ranks, &size);
  if (job().world == nullptr && size == world_size()) {
    job().world = new comm::Communicator{MPI_COMM_WORLD};
  }
  // Only these handlers learn the status of a sys.exit(). The last runs first, so one comes after
  // the runtime, whose GPU driver has a handler too.
  const auto end_at_exit = [] {
    if (job().owns_mpi) on_exit([](int status, void*) { end_job(status); }, nullptr);
  };
  end_at_exit();
  job().runtimes.push_back(new Runtime{ranks, options});
  end_at_exit();
  return job().runtimes.back();
}

void bind_job(Area& area) {
  area.def("_has_peers", [] { return is_running() && world_size() > 1; });
  area.def("_fail", fail_job);
  // mpi4py finalises an MPI that it has started before the process's own handlers run.
  area.def("_end", [] {
    if (!job().owns_mpi) end_job(0);
  });
}

}  // namespace

template <>
void DeleteInTurn<Runtime>::operator()(Runtime* /*object*/) const {}

void bind_runtimes(Area area) {
  bind_job(area);
  def(area, "version", version, "The library's version, as major.minor.patch.");

  Class<Runtime>(area, "Runtime",
                 "The ranks and the back end that sets, tensors and programs live in.")
      .init(new_runtime, "communicator"_a = py::none(),
            "Collective. Starts MPI if need be, and works on all ranks or on those of an mpi4py "
            "communicator. Keywords are the runtime's settings, such as backend=\"cuda\".")
      .property(
          "rank", [](const Runtime& self) { return self.rank(); }, "This process's number.")
      .property(
          "rank_count", [](const Runtime& self) { return self.rank_count(); },
          "The number of processes.")
      .property(
          "backend", [](const Runtime& self) { return self.backend(); }, "The back end in use.")
      .def(
          "communicator",
          [](const Runtime& self) {
            const py::object type = py::module_::import("mpi4py.MPI").attr("Intracomm");
            return type.attr("f2py")(MPI_Comm_c2f(self.communicator()));
          },
          "An mpi4py communicator of the runtime's ranks, for your own messages.")
      .def("wait", &Runtime::wait,
           "Collective. Returns once all ranks have finished their work, as a clock needs.")
      .def("report_profile", &Runtime::report_profile,
           "Collective. Prints the profile so far, if it is on.")
      .def("__repr__", [](const Runtime& self) {
        return fmt::format("<easier.Runtime: rank {} of {}, back end {}>", self.rank(),
                           self.rank_count(), self.backend());
      });

  Class<Set>(area, "Set", "Elements numbered from 0, which the runtime spreads over the ranks.")
      .init(
          [](Runtime& runtime, const std::string& name, std::int64_t size,
             const py::object& owners) {
            if (owners.is_none()) return Set{runtime, name, size, here()};
            return Set{runtime, name, size, loader_from(owners), here()};
          },
          "runtime"_a, "name"_a, "size"_a, "owners"_a = py::none(),
          "Collective. `size` counts the elements of all ranks. `owners` has each element's rank, "
          "if you partition the set yourself.")
      .property(
          "name", [](const Set& self) { return self.name(); }, "What messages call it.")
      .property(
          "size", [](const Set& self) { return self.size(); }, "The elements of all ranks.")
      .def(
          "__eq__", [](const Set& a, const Set& b) { return a == b; }, py::is_operator(),
          "other"_a.none(false))
      .def("__hash__", [](const Set& self) { return self.size(); })
      .def("__repr__", [](const Set& self) {
        return fmt::format("<easier.Set \"{}\" of {} elements>", self.name(), self.size());
      });
}

}  // namespace easier::python
