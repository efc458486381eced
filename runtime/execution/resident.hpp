// A tensor's values on the device, and their way there and back.
#pragma once

#include <map>
#include <memory>
#include <vector>

#include "codegen/ir/setting.hpp"
#include "runtime/core/storage.hpp"
#include "runtime/execution/layout.hpp"

namespace easier::detail {

/// The owned elements in local order, and then the ghosts.
struct Buffer {
  Memory memory;
  /// The elements that it has room for.
  std::int64_t stride = 0;
  codegen::Order order = codegen::Order::by_component;
};

Buffer allocate_buffer(Layout& layout, const graph::Type& type, codegen::Order order);

struct Resident {
  struct Permuted {
    Memory memory;
    std::int64_t version = -1;
    std::shared_ptr<const Layout::InverseMap> inverse;
  };

  Layout* layout = nullptr;
  /// Where the buffer's elements lie, which the layout may have retired. Null without a buffer.
  std::shared_ptr<Layout::Placed> placed;
  /// Empty while only copies are in use.
  Buffer buffer;
  /// The halos that have been exchanged since the values last changed.
  std::vector<std::weak_ptr<const Layout::Halo>> current_halos;
  /// Each has every element, so the values need not be anywhere else.
  std::map<graph::InverseKey, Permuted> copies;

  /// Whether the halo is stale. It counts as current from now on, so the caller must exchange it.
  bool claim_exchange(const Layout::Halo& halo);
};

/// The storage's part in the layout, which need not have a buffer. With `keep_values`, which makes
/// the call collective, values in a retired placement come back to the host.
Resident& enter(Storage& storage, Layout& layout, bool keep_values);

/// Collective. Its copy in the slots of an inverse map, which may be stale or have no memory yet.
Resident::Permuted& permuted_copy(Storage& storage, Layout& layout, const graph::InverseKey& maps);

/// Gives the storage a buffer that fits the layout. With `keep_values`, which makes the call
/// collective, the values are in it.
Resident& make_resident(Storage& storage, Layout& layout, bool keep_values, codegen::Order order);

/// Collective. This rank's slab of the values on the device, from the buffer or else from a copy.
Bytes download(const Storage& storage);

/// Not collective. For a storage whose values are on the device.
std::shared_ptr<Resident> clone_resident(const Storage& storage);

}  // namespace easier::detail
