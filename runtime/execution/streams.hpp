// Which bytes of its arrays a kernel's rows are the first to touch.
#pragma once

#include <vector>

#include "codegen/ir/plan.hpp"
#include "partition/tiling.hpp"
#include "runtime/execution/layout.hpp"

namespace easier::detail {

/// Bytes [begin, end) of the array that is a kernel's parameter.
struct ByteRange {
  int kernel = 0;
  codegen::Parameter array = 0;
  std::int64_t begin = 0;
  std::int64_t end = 0;

  auto operator<=>(const ByteRange&) const = default;
};

/// One of Kernel::prefetched.
class PrefetchedArray {
 public:
  PrefetchedArray(Layout& layout, const codegen::Plan& plan, const codegen::Launch& launch,
                  codegen::Parameter array);

  /// Appends what this run touches, and no earlier one has. Returns its bytes.
  std::int64_t advance(const partition::Run& run, std::vector<ByteRange>& ranges);

 private:
  enum class Unit { row, slice, step, slot };

  void describe_value(Layout& layout, const codegen::Plan& plan, const codegen::Launch& launch);
  std::int64_t touch(int kernel, std::int64_t slice, std::vector<ByteRange>& ranges);
  std::int64_t unit_of(std::int64_t slice) const;

  codegen::Parameter array_;
  std::int64_t height_;
  Unit unit_ = Unit::row;
  const partition::InverseMap* inverse_ = nullptr;
  std::int64_t unit_bytes_ = sizeof(std::int32_t);
  /// Components or columns that lie apart, and the bytes from one to the next.
  std::int64_t parts_ = 1;
  std::int64_t part_bytes_ = 0;

  bool is_touched_in_place_ = true;
  std::vector<const partition::Lists<comm::LocalIndex>*> gathers_;

  std::int64_t slices_ = 0;
  /// A block has two to the power of this many slices.
  int block_bits_ = 0;
  /// Per block.
  std::vector<bool> is_touched_;
};

}  // namespace easier::detail
