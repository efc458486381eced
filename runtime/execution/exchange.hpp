#pragma once

#include <vector>

#include "codegen/ir/plan.hpp"
#include "runtime/execution/machine.hpp"

namespace easier::detail {

inline constexpr int kHaloTag = 7001;

/// How codegen::Move finds the numbers of a buffer, in bytes.
struct ByteStrides {
  ByteStrides(const Layout& layout, codegen::Order order, std::int64_t components, Word size,
              std::int64_t stride);

  Word row, component;
  /// What each slice adds.
  Word slice = 0;
};

/// The buffers and steps of one halo exchange. A message holds, element after element, all the
/// values that travel, so one kernel copies a value out for all neighbours.
class Exchange {
 public:
  /// Collective. `types` are those of all values that may travel.
  Exchange(Machine& machine, const Layout::Halo& halo, const std::vector<graph::Type>& types,
           Profile::Entry* entry = nullptr);

  const Layout::Halo& halo() const { return halo_; }

  /// Has value number `value`, in this buffer, travel this time.
  void include(std::size_t value, std::byte* buffer,
               codegen::Order order = codegen::Order::by_component) {
    parts_[value].buffer = buffer;
    parts_[value].order = order;
  }
  /// Queues the filling of the messages, and returns whether this rank takes part. If so, once the
  /// device has done that work, post() and finish() must follow.
  bool fill();
  void post();
  /// Waits for the messages, and queues the filling of the ghosts.
  void finish();

 private:
  struct Part {
    std::int64_t element_bytes;
    std::int64_t components;
    backends::Function to_message = nullptr;
    backends::Function from_message = nullptr;
    std::byte* buffer = nullptr;
    codegen::Order order = codegen::Order::by_component;
    std::int64_t offset = 0;
  };
  struct Side {
    Memory device;
    /// Absent if MPI takes device memory.
    Memory staging;
    std::byte* for_mpi() const { return (staging != nullptr ? staging : device).get(); }
  };

  void lay_out_record(bool everything);
  void move(backends::Function kernel, const Part& part, const Memory& indices, const Side& side,
            std::int64_t rows);

  Machine& machine_;
  const Layout::Halo& halo_;
  Profile::Entry* entry_;
  std::int64_t stride_;
  std::vector<Part> parts_;
  std::int64_t record_bytes_ = 0;
  Side outgoing_;
  Side incoming_;
  std::vector<MPI_Request> requests_;
};

}  // namespace easier::detail
