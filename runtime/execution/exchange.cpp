#include "runtime/execution/exchange.hpp"

#include <array>

#include "comm/limits.hpp"

namespace easier::detail {

using codegen::Move;

ByteStrides::ByteStrides(const Layout& layout, codegen::Order order, std::int64_t components,
                         Word size, std::int64_t stride)
    : row{size}, component{stride * size} {
  if (order == codegen::Order::by_element) {
    row = components * size;
    component = size;
  } else if (order == codegen::Order::by_slice) {
    component = layout.slice_height() * size;
    slice = (components - 1) * component;
  }
}

Exchange::Exchange(Machine& machine, const Layout::Halo& halo,
                   const std::vector<graph::Type>& types, Profile::Entry* entry)
    : machine_{machine},
      halo_{halo},
      entry_{entry},
      stride_{machine.layout->stride(types[0].set)},
      parts_(types.size()) {
  for (std::size_t i = 0; i < types.size(); ++i) {
    parts_[i] = {static_cast<std::int64_t>(bytes(types[i].dtype)), types[i].components()};
  }
  lay_out_record(true);
  std::int64_t most_rows = 0;
  for (const partition::Halo::Neighbour& neighbour : halo.neighbours) {
    most_rows = std::max<std::int64_t>(most_rows, neighbour.sent);
  }
  comm::require_within(machine.ranks(), most_rows * record_bytes_, comm::limits().message_bytes,
                       "bytes in one halo message");
  if (halo.neighbours.empty()) return;
  for (Part& part : parts_) {
    const auto size = static_cast<std::size_t>(part.element_bytes);
    part.to_message = machine.kernels[Move{Move::to_list, size}];
    part.from_message = machine.kernels[Move{Move::from_list, size}];
  }
  const auto allocate = [&](std::int64_t rows) {
    const std::size_t size = std::max<std::int64_t>(rows, 1) * record_bytes_;
    return Side{machine.device.allocate(size),
                machine.is_mpi_direct ? nullptr : machine.device.allocate_pinned(size)};
  };
  outgoing_ = allocate(halo.sent);
  incoming_ = allocate(halo.received);
  requests_.reserve(2 * halo.neighbours.size());
}

void Exchange::lay_out_record(bool everything) {
  // The widest numbers go first, so that all are aligned.
  record_bytes_ = 0;
  std::int64_t alignment = 1;
  for (const std::int64_t size : {8, 4, 1}) {
    for (Part& part : parts_) {
      if (part.element_bytes != size || (part.buffer == nullptr && !everything)) continue;
      part.offset = record_bytes_;
      record_bytes_ += size * part.components;
      alignment = std::max(alignment, size);
    }
  }
  record_bytes_ = comm::round_up(record_bytes_, alignment);
}

void Exchange::move(backends::Function kernel, const Part& part, const Memory& indices,
                    const Side& side, std::int64_t rows) {
  if (part.buffer == nullptr || rows == 0) return;
  const Word size = part.element_bytes;
  const ByteStrides steps{*machine_.layout, part.order, part.components, size, stride_};
  const std::array words{word(indices.get()),
                         word(part.buffer),
                         steps.row,
                         steps.component,
                         word(side.device.get() + part.offset),
                         record_bytes_,
                         size,
                         steps.slice};
  machine_.device.launch(kernel, words, {0, rows, part.components});
}

bool Exchange::fill() {
  if (halo_.neighbours.empty()) return false;
  lay_out_record(false);
  if (record_bytes_ == 0) return false;
  const Profile::Span span{entry_};
  count_call(entry_, halo_.sent * record_bytes_);
  for (const Part& part : parts_) move(part.to_message, part, halo_.send, outgoing_, halo_.sent);
  if (outgoing_.staging != nullptr && halo_.sent > 0) {
    machine_.device.queue_download(outgoing_.staging.get(), outgoing_.device.get(),
                                   halo_.sent * record_bytes_);
  }
  return true;
}

void Exchange::post() {
  const Profile::Span span{entry_};
  std::byte* incoming = incoming_.for_mpi();
  std::byte* outgoing = outgoing_.for_mpi();
  for (const partition::Halo::Neighbour& neighbour : halo_.neighbours) {
    if (const auto size = static_cast<int>(neighbour.received * record_bytes_); size > 0) {
      MPI_Irecv(incoming, size, MPI_BYTE, neighbour.rank, kHaloTag, machine_.ranks(),
                &requests_.emplace_back());
      incoming += size;
    }
    if (const auto size = static_cast<int>(neighbour.sent * record_bytes_); size > 0) {
      MPI_Isend(outgoing, size, MPI_BYTE, neighbour.rank, kHaloTag, machine_.ranks(),
                &requests_.emplace_back());
      outgoing += size;
    }
  }
}

void Exchange::finish() {
  const Profile::Span span{entry_};
  {
    const Profile::Wait wait{entry_};
    MPI_Waitall(static_cast<int>(requests_.size()), requests_.data(), MPI_STATUSES_IGNORE);
  }
  requests_.clear();
  if (incoming_.staging != nullptr && halo_.received > 0) {
    machine_.device.queue_upload(incoming_.device.get(), incoming_.staging.get(),
                                 halo_.received * record_bytes_);
  }
  for (Part& part : parts_) {
    move(part.from_message, part, halo_.receive, incoming_, halo_.received);
    part.buffer = nullptr;
  }
}

}  // namespace easier::detail
