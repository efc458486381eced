#include "runtime/execution/permuter.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "comm/look_up.hpp"
#include "runtime/execution/resident.hpp"

namespace easier::detail {

std::byte* Permuter::refresh(Storage& storage) {
  Resident::Permuted& copy = permuted_copy(storage, *machine_.layout, path_.inverse);
  if (copy.version == storage.version) return copy.memory.get();
  if (copy.memory == nullptr) {
    const std::size_t slots = machine_.layout->inverse(path_.inverse).host.slots;
    copy.memory = machine_.device.allocate(slots * storage.type.row_bytes());
  }
  if (storage.is_on_host()) {
    copy_from_host(storage, copy.memory.get());
    storage.slab.reset();
  } else {
    copy_on_device(storage, copy.memory.get());
  }
  copy.version = storage.version;
  return copy.memory.get();
}

void Permuter::copy_from_host(const Storage& storage, std::byte* copy) const {
  const graph::Type& type = storage.type;
  const partition::Topology& topology = machine_.topology;
  const partition::InverseMap& inverse = machine_.layout->inverse(path_.inverse).host;
  const std::int64_t slots = inverse.slots, components = type.components();
  Bytes staged = large_vector<std::byte>(machine_.is_gpu() ? slots * type.row_bytes() : 0);
  // Padding takes an ordinary value, where this rank has one.
  const Bytes ordinary = storage.fill || storage.slab->empty()
                             ? filled(storage.fill.value_or(0), type.dtype, components)
                             : Bytes(storage.slab->data(), storage.slab->data() + type.row_bytes());
  with_stored_type(type.dtype, [&]<class T>(T) {
    T* values = reinterpret_cast<T*>(machine_.is_gpu() ? staged.data() : copy);
    for (std::int64_t c = 0; c < components; ++c) {
      std::fill_n(values + c * slots, slots, reinterpret_cast<const T*>(ordinary.data())[c]);
    }
    if (storage.fill) return;
    comm::look_up(
        topology.ranks, topology.slabs(type.set), reinterpret_cast<const T*>(storage.slab->data()),
        components, [&](auto ask) { inverse.for_each_source(ask); },
        [=](std::int64_t slot, const T* row) {
          for (std::int64_t c = 0; c < components; ++c) values[c * slots + slot] = row[c];
        });
  });
  if (machine_.is_gpu()) machine_.device.upload(copy, staged.data(), staged.size());
}

void Permuter::copy_on_device(Storage& storage, std::byte* copy) {
  const graph::Type& type = storage.type;
  const Layout::Table& table = machine_.layout->table(path_);
  Layout& layout = *machine_.layout;
  const std::size_t version = layout.version(std::array{path_.rows, type.set});
  if (version_ != version) {
    exchange_.emplace(machine_, layout.halo({path_}), std::vector{type});
    version_ = version;
  }
  const codegen::Order order = enter(storage, layout, true).buffer.order;
  Resident& resident = make_resident(storage, layout, true, order);
  std::byte* source = resident.buffer.memory.get();
  if (resident.claim_exchange(exchange_->halo())) exchange_->include(0, source, order);
  if (exchange_->fill()) {
    machine_.device.wait();
    exchange_->post();
    exchange_->finish();
  }
  const auto size = static_cast<Word>(bytes(type.dtype));
  const ByteStrides steps{layout, order, type.components(), size, resident.buffer.stride};
  const std::array words{word(table.indices.get()), word(source), steps.row,
                         steps.component,           word(copy),   size,
                         table.length * size,       steps.slice};
  machine_.device.launch(machine_.kernels[codegen::Move{codegen::Move::to_list, bytes(type.dtype)}],
                         words, {0, table.length, type.components()});
}

}  // namespace easier::detail
