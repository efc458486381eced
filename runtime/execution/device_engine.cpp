#include "runtime/execution/device_engine.hpp"

#include <fmt/format.h>
#include <malloc.h>

#include <algorithm>
#include <filesystem>

#include "runtime/core/context.hpp"
#include "runtime/execution/executor.hpp"
#include "runtime/execution/resident.hpp"
#include "runtime/execution/tuning.hpp"
#include "runtime/io/partition_file.hpp"

namespace easier::detail {
namespace {

std::unique_ptr<backends::Device> open_on_all(const comm::Communicator& ranks,
                                              const std::string& backend, const Log& log) {
  const int local_rank = ranks.local_rank();
  std::unique_ptr<backends::Device> device;
  const auto warn = [&](const std::string& message) { log.warning(message); };
  agree(ranks, [&] { device = backends::open_device(backend, local_rank, warn); });
  if (ranks.all_equal(device->backend())) return device;
  warn(
      "the best back end is not the same on all ranks, so all take cpu; to see why, name a GPU's "
      "with --backend");
  return backends::open_device("cpu", local_rank);
}

partition::Mode mode_named(const std::string& name) {
  using enum partition::Mode;
  return name == "metis"    ? metis
         : name == "scotch" ? scotch
         : name == "evenly" ? evenly
                            : automatic;
}

/// Set-up frees much in pieces that glibc would keep, while buffers come straight from the system.
void return_free_memory() {
#ifdef __GLIBC__
  malloc_trim(0);
#endif
}

using TensorOrders = std::map<graph::Type, codegen::TensorOrder>;

struct Planned {
  std::unique_ptr<Executable> executor;
  TensorOrders orders;
};

class DeviceEngine final : public Engine {
  /// A program that is planned again if a later one has changed how its tensors lie. That happens
  /// at most once for each type, and spares rearranging them for every call.
  class Replanned final : public Executable {
   public:
    Replanned(DeviceEngine& engine, Job job)
        : engine_{engine}, job_{std::move(job)}, planned_{engine.plan_and_load(job_)} {}

    void prepare(int input, Storage& storage) override {
      planned_.executor->prepare(input, storage);
    }
    void run(std::span<Storage* const> inputs, std::span<Storage* const> outputs) override {
      const auto is_outdated = [&](const auto& entry) {
        return engine_.tensor_orders_.at(entry.first).order != entry.second.order;
      };
      if (std::ranges::any_of(planned_.orders, is_outdated)) planned_ = engine_.plan_and_load(job_);
      planned_.executor->run(inputs, outputs);
    }
    std::string describe() const override { return planned_.executor->describe(); }

   private:
    DeviceEngine& engine_;
    Job job_;
    Planned planned_;
  };

 public:
  DeviceEngine(partition::Topology& topology, const Options& options, const Log& log)
      : log_{log},
        dump_{*options.dump},
        partition_files_{topology, *options.load_partition, *options.save_partition, log},
        device_{open_on_all(topology.ranks, *options.backend, log)},
        machine_{topology, *device_, {*device_, topology.ranks, *options.cache}},
        watched_{device_->allocate_pinned(sizeof(std::int64_t))} {
    machine_.is_mpi_direct =
        !machine_.is_gpu() || options.gpu_aware_mpi == "on" ||
        (options.gpu_aware_mpi == "auto" && device_->mpi_takes_device_memory());
    tune(machine_, *options.threads);
    if (options.profile == "on" || !options.trace->empty()) {
      machine_.profile = std::make_unique<Profile>(topology.ranks, *device_,
                                                   options.profile == "on", *options.trace);
    }
    machine_.layout = std::make_unique<Layout>(topology, mode_named(*options.partition),
                                               partition_files_, *device_, machine_.tuning, log);
    log.info(fmt::format(
        "back end {} ({}) on {} rank{}{}", device_->backend(), device_->description(),
        topology.ranks.size(), topology.ranks.size() == 1 ? "" : "s",
        machine_.team.size == 1 ? "" : fmt::format(" of {} threads", machine_.team.size)));
  }

  std::string backend() const override { return device_->backend(); }

  std::unique_ptr<Executable> compile(Job job) override {
    if (!job.is_repeated) return plan_and_load(std::move(job)).executor;
    return std::make_unique<Replanned>(*this, std::move(job));
  }

  Planned plan_and_load(Job job) {
    const double start = MPI_Wtime();
    machine_.layout->renew();
    const std::string name = fmt::format("program{}", programs_);
    const Dump dump{machine_.ranks(), dump_, name};
    codegen::Setting setting{.inputs = std::move(job.inputs),
                             .replaces = std::move(job.replaces),
                             .is_repeated = job.is_repeated,
                             .optimisations = machine_.optimisations,
                             .tuning = machine_.tuning,
                             .tensor_orders = tensor_orders_};
    for (const graph::Type& type : setting.inputs) {
      if (!machine_.layout->distribution().is_placed(type.set)) setting.unplaced.insert(type.set);
    }
    for (const graph::InverseKey& maps : codegen::possible_inverses(job.graph)) {
      setting.fixed_widths[maps] = machine_.layout->fixed_width(maps);
    }
    codegen::Plan plan = dump.make_plan(std::move(job.graph), std::move(setting));
    TensorOrders orders = plan.tensor_orders;
    for (const auto& [type, order] : orders) {
      if (job.is_repeated) tensor_orders_[type] = order;
    }

    const double planned = MPI_Wtime();
    codegen::Listing listing;
    const Kernels::Counts kernels = machine_.kernels.require(routines_of(plan, machine_), name,
                                                             dump.is_wanted() ? &listing : nullptr);
    if (dump.is_wanted()) {
      dump.write(".ll", listing.llvm_ir);
      dump.write(".s", listing.assembly);
    }

    const double loaded = MPI_Wtime();
    auto executor = make_executor(machine_, std::move(plan), programs_++, dump);
    log_.debug(
        fmt::format("{}: {:.3f} s to plan and lay out, {:.3f} s to compile {} kernels and take {} "
                    "from the cache",
                    name, planned - start + MPI_Wtime() - loaded, loaded - planned,
                    kernels.compiled, kernels.cached));
    // That walks the whole heap, which a loop of small statements should not pay for.
    if (MPI_Wtime() - start > 0.02) return_free_memory();
    return {std::move(executor), std::move(orders)};
  }

  Bytes read(Storage& storage) override {
    const graph::Type& type = storage.type;
    if (storage.fill) {
      const std::int64_t rows = type.replicated() ? 1 : machine_.topology.slabs(type.set).count();
      return filled(*storage.fill, type.dtype, rows * type.components());
    }
    if (storage.slab) return *storage.slab;
    Bytes slab = download(storage);
    if (type.replicated()) storage.slab = slab;
    return slab;
  }

  Storage clone(const Storage& storage) override {
    Storage copy{storage.type, storage.fill, storage.slab};
    if (storage.is_on_host() && !storage.is_resident_current) return copy;
    copy.resident = clone_resident(storage);
    copy.is_resident_current = storage.is_resident_current;
    copy.version = storage.version;
    return copy;
  }

  std::vector<int> owners(graph::SetId set) override {
    machine_.layout->renew();
    return machine_.layout->distribution().share(set).placement.owners();
  }

  std::vector<std::int64_t> owned(graph::SetId set) override {
    machine_.layout->renew();
    return machine_.layout->distribution().share(set).placement.owned;
  }

  void note_set(graph::SetId set) override { partition_files_.note_set(set); }
  void note_map(graph::MapId map) override { partition_files_.note_map(map); }

  void forget_set(graph::SetId set) override {
    machine_.layout->forget_set(set);
    partition_files_.forget(set);
    std::erase_if(tensor_orders_, [&](const auto& entry) { return entry.first.set == set; });
  }
  void forget_map(graph::MapId map) override { machine_.layout->forget_map(map); }

  void report_profile() const override {
    if (machine_.profile != nullptr) machine_.profile->report();
  }

  void wait() override { device_->wait(); }
  bool is_asynchronous() const override { return machine_.is_gpu(); }

  const std::int64_t* watch(Storage& storage) override {
    device_->queue_download(watched_.get(), storage.resident->buffer.memory.get(),
                            sizeof(std::int64_t));
    return reinterpret_cast<const std::int64_t*>(watched_.get());
  }

 private:
  const Log& log_;
  std::filesystem::path dump_;
  PartitionFiles partition_files_;
  std::unique_ptr<backends::Device> device_;
  Machine machine_;
  Memory watched_;
  int programs_ = 0;
  /// What the repeated programs have settled on.
  TensorOrders tensor_orders_;
};

}  // namespace

std::unique_ptr<Engine> make_device_engine(partition::Topology& topology, const Options& options,
                                           const Log& log) {
  return std::make_unique<DeviceEngine>(topology, options, log);
}

}  // namespace easier::detail
