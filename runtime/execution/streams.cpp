#include "runtime/execution/streams.hpp"

#include <algorithm>
#include <set>

#include "codegen/fetch_list.hpp"

namespace easier::detail {
namespace {

/// Whether a kernel touches at least half of an array's components.
bool touches_most(const codegen::Kernel& kernel, codegen::Parameter array,
                  std::int64_t components) {
  std::set<codegen::Ref> offsets;
  for (const auto* list : {&kernel.instructions, &kernel.stores}) {
    for (const codegen::Instruction& access : *list) {
      if (access.code < codegen::Code::load || access.immediate != array) continue;
      if (kernel[access.operands[0]].loop != codegen::kNone) return true;
      offsets.insert(access.operands[0]);
    }
  }
  return 2 * std::ssize(offsets) >= components;
}

}  // namespace

PrefetchedArray::PrefetchedArray(Layout& layout, const codegen::Plan& plan,
                                 const codegen::Launch& launch, codegen::Parameter array)
    : array_{array}, height_{layout.slice_height()} {
  using enum codegen::Argument::Kind;
  const auto& [kind, id, path] = launch.arguments[array];
  if (!path.inverse.empty()) {
    inverse_ = &layout.inverse(path.inverse).host;
    unit_ = Unit::slot;
  }
  if (kind == value) {
    describe_value(layout, plan, launch);
  } else if (kind == permuted) {
    unit_bytes_ = static_cast<std::int64_t>(bytes(plan.graph[id].type.dtype));
    parts_ = plan.graph[id].type.components();
    part_bytes_ = inverse_->slots * unit_bytes_;
  } else if (kind == table) {
    const graph::Schema& schema = *plan.graph.schema;
    part_bytes_ = layout.table(path).length * unit_bytes_;
    (plan.setting.tuning.slices_table(schema, path) ? unit_bytes_ : parts_) *= path.columns(schema);
  } else if (kind == places || kind == inverse_starts) {
    unit_ = Unit::slice;
  } else if (kind == inverse_offsets || kind == inverse_masks || kind == inverse_sides) {
    unit_ = Unit::step;
  }
  const bool has_components = kind == value || kind == permuted;
  if (has_components && !touches_most(launch.kernel, array, plan.graph[id].type.components())) {
    parts_ = 0;
  }

  const std::int64_t rows =
      layout.rows(kind == value ? plan.graph[id].type.set : launch.domain.rows);
  slices_ = (rows + height_ - 1) / height_;
  const std::int64_t bytes = std::max<std::int64_t>(unit_of(slices_) * unit_bytes_, 1);
  while ((bytes << block_bits_) < codegen::kFetchedBytes * slices_) ++block_bits_;
  is_touched_.resize((slices_ >> block_bits_) + 1);
}

void PrefetchedArray::describe_value(Layout& layout, const codegen::Plan& plan,
                                     const codegen::Launch& launch) {
  const graph::NodeId id = launch.arguments[array_].node;
  const graph::Type& type = plan.graph[id].type;
  unit_bytes_ = static_cast<std::int64_t>(bytes(type.dtype)) * plan.pitch(id);
  parts_ = type.components() / plan.pitch(id);
  part_bytes_ = layout.stride(type.set) * unit_bytes_;
  is_touched_in_place_ = std::ranges::count(launch.writes, id) != 0;
  for (const auto& [node, path] : launch.reads) {
    if (node != id) continue;
    is_touched_in_place_ |= path.stays();
    if (!path.stays()) gathers_.push_back(&layout.links(path, layout.slice_height()).reads);
  }
}

std::int64_t PrefetchedArray::unit_of(std::int64_t slice) const {
  switch (unit_) {
    case Unit::row: return slice * height_;
    case Unit::slice: return slice;
    case Unit::step: return inverse_->starts[slice];
    case Unit::slot: break;
  }
  const std::int64_t step = inverse_->starts[slice];
  return step < std::ssize(inverse_->offsets) ? inverse_->offsets[step] : inverse_->slots;
}

std::int64_t PrefetchedArray::touch(int kernel, std::int64_t slice,
                                    std::vector<ByteRange>& ranges) {
  const std::int64_t block = slice >> block_bits_;
  if (is_touched_[block]) return 0;
  is_touched_[block] = true;
  const std::int64_t begin = unit_of(block << block_bits_) * unit_bytes_;
  const std::int64_t end = unit_of(std::min((block + 1) << block_bits_, slices_)) * unit_bytes_;
  const bool goes_on = !ranges.empty() && ranges.back().kernel == kernel &&
                       ranges.back().array == array_ &&
                       ranges.back().end == (parts_ - 1) * part_bytes_ + begin;
  for (std::int64_t part = 0; part < parts_; ++part) {
    const std::int64_t start = part * part_bytes_;
    if (goes_on) {
      (ranges.end() - parts_ + part)->end = start + end;
    } else {
      ranges.push_back({kernel, array_, start + begin, start + end});
    }
  }
  return parts_ * (end - begin);
}

std::int64_t PrefetchedArray::advance(const partition::Run& run, std::vector<ByteRange>& ranges) {
  if (parts_ == 0) return 0;
  const std::int64_t begin = run.begin / height_, end = (run.end + height_ - 1) / height_;
  std::int64_t bytes = 0;
  for (std::int64_t slice = begin; is_touched_in_place_ && slice < end; ++slice) {
    bytes += touch(run.kernel, slice, ranges);
  }
  for (const auto* reads : gathers_) {
    for (std::int64_t i = reads->starts[begin]; i < reads->starts[end]; ++i) {
      bytes += touch(run.kernel, reads->items[i], ranges);
    }
  }
  return bytes;
}

}  // namespace easier::detail
