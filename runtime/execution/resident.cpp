#include "runtime/execution/resident.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "runtime/execution/rearrange.hpp"

namespace easier::detail {
namespace {

using codegen::Order;

Buffer make_buffer(backends::Device& device, const graph::Type& type, std::int64_t stride,
                   Order order) {
  // The last piece of an element may take one number of the next.
  return {device.allocate(stride * type.row_bytes() + bytes(type.dtype)), stride, order};
}

/// The owned ones, in whole slices if the buffer lies by slice.
std::int64_t rows_on_host(const Resident& resident) {
  const bool is_sliced = resident.buffer.order == Order::by_slice;
  return comm::round_up(resident.placed->rows, is_sliced ? resident.layout->slice_height() : 1);
}

Strides steps_of(Layout& layout, Order order, const graph::Type& type, std::int64_t rows) {
  if (order == Order::by_component) return by_component(rows);
  return order == Order::by_slice ? by_slice(type.components(), layout.slice_height())
                                  : by_element(type.components());
}

/// Calls `move(device address, offset, bytes)` for the owned part of each component, where the
/// offset counts as if there were nothing between them.
template <class Move>
void for_each_run(const Resident& resident, const graph::Type& type, Move move) {
  const Buffer& buffer = resident.buffer;
  if (type.replicated()) return move(buffer.memory.get(), 0, type.row_bytes());
  if (buffer.order != Order::by_component) {
    return move(buffer.memory.get(), 0, rows_on_host(resident) * type.row_bytes());
  }
  const std::size_t run = resident.placed->rows * bytes(type.dtype);
  for (std::int64_t component = 0; run != 0 && component < type.components(); ++component) {
    move(buffer.memory.get() + component * buffer.stride * bytes(type.dtype), component * run, run);
  }
}

void upload(Storage& storage) {
  const Resident& resident = *storage.resident;
  const Buffer& buffer = resident.buffer;
  Layout& layout = *resident.layout;
  const graph::Type& type = storage.type;
  backends::Device& device = layout.device();
  if (storage.fill == 0) return device.zero(buffer.memory.get(), buffer.stride * type.row_bytes());

  const std::int64_t rows = resident.placed->rows, padded = rows_on_host(resident);
  Bytes values;
  if (storage.fill) {
    values = filled(*storage.fill, type.dtype, padded * type.components());
  } else if (type.replicated()) {
    values = *storage.slab;
  } else {
    values = large_vector<std::byte>(rows * type.row_bytes());
    layout.route(*resident.placed).fetch(storage.slab->data(), type.row_bytes(), values.data());
    storage.slab.reset();
    if (type.components() > 1 && buffer.order != Order::by_element) {
      const Bytes fetched =
          std::exchange(values, large_vector<std::byte>(padded * type.row_bytes()));
      rearrange(fetched.data(), by_element(type.components()), values.data(),
                steps_of(layout, buffer.order, type, rows), type.dtype, rows, type.components());
    }
  }
  for_each_run(resident, type, [&](std::byte* address, std::size_t offset, std::size_t run) {
    device.upload(address, values.data() + offset, run);
  });
}

/// The old ghosts come along, so that halos stay current.
void widen(Buffer& buffer, Layout& layout, const graph::Type& type) {
  Buffer wider = allocate_buffer(layout, type, buffer.order);
  const std::size_t size =
      buffer.order == Order::by_component ? bytes(type.dtype) : type.row_bytes();
  for (std::size_t component = 0; component < type.row_bytes() / size; ++component) {
    layout.device().copy(wider.memory.get() + component * wider.stride * size,
                         buffer.memory.get() + component * buffer.stride * size,
                         buffer.stride * size);
  }
  buffer = std::move(wider);
}

/// With the ghosts.
void reorder(const Buffer& buffer, Layout& layout, const graph::Type& type, Order order) {
  Bytes old(buffer.stride * type.row_bytes()), values(old.size());
  layout.device().download(old.data(), buffer.memory.get(), old.size());
  rearrange(old.data(), steps_of(layout, buffer.order, type, buffer.stride), values.data(),
            steps_of(layout, order, type, buffer.stride), type.dtype, buffer.stride,
            type.components());
  layout.device().upload(buffer.memory.get(), values.data(), values.size());
}

const std::pair<const graph::InverseKey, Resident::Permuted>& current_copy(const Storage& storage) {
  return *std::ranges::find(storage.resident->copies, storage.version,
                            [](const auto& entry) { return entry.second.version; });
}

Bytes download_copy(const Storage& storage) {
  const graph::Type& type = storage.type;
  Layout& layout = *storage.resident->layout;
  const Resident::Permuted& copy = current_copy(storage).second;
  const partition::InverseMap& inverse = copy.inverse->host;
  const std::int64_t slots = inverse.slots, components = type.components();
  const comm::Slab own = layout.topology().slabs(type.set).own();
  LargeArray<std::byte> stored(slots * type.row_bytes());
  layout.device().download(stored.data(), copy.memory.get(), stored.size());
  Bytes slab = large_vector<std::byte>(own.size() * type.row_bytes());
  with_stored_type(type.dtype, [&]<class T>(T) {
    const T* values = reinterpret_cast<const T*>(stored.data());
    std::vector<comm::GlobalIndex> others;
    std::vector<T> theirs;
    inverse.for_each_source([&](std::int64_t slot, comm::GlobalIndex source) {
      T* row = reinterpret_cast<T*>(slab.data());
      if (own.contains(source)) {
        row += (source - own.first) * components;
      } else {
        others.push_back(source);
        theirs.resize(others.size() * components);
        row = &theirs[theirs.size() - components];
      }
      for (std::int64_t c = 0; c < components; ++c) row[c] = values[c * slots + slot];
    });
    layout.topology().route(type.set, others).store(theirs.data(), type.row_bytes(), slab.data());
  });
  return slab;
}

/// The copies go, so that the next one to be made is the only one that is current.
void bring_to_host(Storage& storage) {
  storage.slab = download(storage);
  storage.resident->copies.clear();
}

}  // namespace

Buffer allocate_buffer(Layout& layout, const graph::Type& type, Order order) {
  return make_buffer(layout.device(), type, layout.stride(type.set), order);
}

bool Resident::claim_exchange(const Layout::Halo& halo) {
  const auto is_it = [&](const auto& current) { return current.lock().get() == &halo; };
  if (std::ranges::any_of(current_halos, is_it)) return false;
  std::erase_if(current_halos, [](const auto& current) { return current.expired(); });
  current_halos.push_back(halo.weak_from_this());
  return true;
}

Resident& enter(Storage& storage, Layout& layout, bool keep_values) {
  if (storage.resident == nullptr) {
    storage.resident = std::make_shared<Resident>(Resident{&layout});
    storage.is_resident_current = false;
  }
  Resident& resident = *storage.resident;
  if (resident.placed != nullptr && resident.placed->is_retired) {
    if (keep_values && storage.is_resident_current && !storage.is_on_host()) bring_to_host(storage);
    resident = {.layout = &layout, .copies = std::move(resident.copies)};
    storage.is_resident_current = false;
  }
  // Ranks retire an inverse map at different times, so one that has the only values must stay.
  const bool is_elsewhere = storage.is_on_host() || storage.is_resident_current;
  std::erase_if(resident.copies, [&](const auto& entry) {
    const Resident::Permuted& copy = entry.second;
    return copy.inverse->is_retired && (is_elsewhere || copy.version != storage.version);
  });
  return resident;
}

Resident::Permuted& permuted_copy(Storage& storage, Layout& layout, const graph::InverseKey& maps) {
  auto& copies = enter(storage, layout, true).copies;
  if (const auto found = copies.find(maps); found != copies.end()) {
    if (!found->second.inverse->is_retired) return found->second;
    bring_to_host(storage);
  }
  const std::shared_ptr<const Layout::InverseMap> inverse = layout.shared_inverse(maps);
  return copies[maps] = {.inverse = inverse};
}

Resident& make_resident(Storage& storage, Layout& layout, bool keep_values, Order order) {
  Resident& resident = enter(storage, layout, keep_values);
  if (resident.buffer.memory == nullptr) {
    resident.buffer = allocate_buffer(layout, storage.type, order);
    resident.placed = layout.placed(storage.type.set);
  } else if (resident.buffer.stride != resident.placed->stride) {
    widen(resident.buffer, layout, storage.type);
  }
  if (resident.buffer.order != order && storage.is_resident_current) {
    reorder(resident.buffer, layout, storage.type, order);
  }
  resident.buffer.order = order;
  if (keep_values && !storage.is_resident_current) {
    if (!storage.is_on_host()) storage.slab = download(storage);
    upload(storage);
    resident.current_halos.clear();
    storage.is_resident_current = true;
  }
  return resident;
}

std::shared_ptr<Resident> clone_resident(const Storage& storage) {
  const Resident& original = *storage.resident;
  backends::Device& device = original.layout->device();
  auto clone = std::make_shared<Resident>(Resident{original.layout});
  if (storage.is_resident_current) {
    const Buffer& buffer = original.buffer;
    clone->buffer = make_buffer(device, storage.type, buffer.stride, buffer.order);
    clone->placed = original.placed;
    clone->current_halos = original.current_halos;
    device.copy(clone->buffer.memory.get(), buffer.memory.get(),
                buffer.stride * storage.type.row_bytes());
    return clone;
  }
  const auto& [maps, copy] = current_copy(storage);
  const std::size_t size = copy.inverse->host.slots * storage.type.row_bytes();
  Resident::Permuted& cloned =
      clone->copies[maps] = {device.allocate(size), copy.version, copy.inverse};
  device.copy(cloned.memory.get(), copy.memory.get(), size);
  return clone;
}

Bytes download(const Storage& storage) {
  if (!storage.is_resident_current) return download_copy(storage);
  const Resident& resident = *storage.resident;
  const graph::Type& type = storage.type;
  Layout& layout = *resident.layout;
  const std::int64_t rows = resident.placed->rows;
  Bytes values(rows_on_host(resident) * type.row_bytes());
  if (values.empty()) layout.device().wait();
  for_each_run(resident, type, [&](const std::byte* address, std::size_t offset, std::size_t run) {
    layout.device().download(values.data() + offset, address, run);
  });
  if (type.replicated()) return values;

  if (type.components() > 1 && resident.buffer.order != Order::by_element) {
    const Bytes stored = std::exchange(values, Bytes(rows * type.row_bytes()));
    rearrange(stored.data(), steps_of(layout, resident.buffer.order, type, rows), values.data(),
              by_element(type.components()), type.dtype, rows, type.components());
  }
  Bytes slab(layout.topology().slabs(type.set).count() * type.row_bytes());
  layout.route(*resident.placed).store(values.data(), type.row_bytes(), slab.data());
  return slab;
}

}  // namespace easier::detail
