#include "codegen/6_emit/memory.hpp"

#include <utility>

#include "codegen/6_emit/transpose.hpp"
#include "codegen/fetch_list.hpp"

namespace easier::codegen {

Memory::Memory(Frame& frame, const Kernel& kernel, const std::vector<Value*>& values)
    : frame_{frame}, kernel_{kernel}, values_{values} {
  for (const auto* list : {&kernel.instructions, &kernel.stores}) {
    for (const Instruction& access : *list) {
      if (access.code == Code::gather) indices_[access.operands[1]];
      if (!is_staged(access) || staged_.contains(access.immediate)) continue;
      staged_[access.immediate] = {
          &access, frame.array(frame.per_lane(type_of(access.dtype)), access.pitch)};
    }
  }
  if (kernel.scratch == kNone) return;
  // Each thread of a GPU has memory of its own, which is laid out so that a warp's accesses merge.
  scratch_ = frame.geometry.threaded ? frame.array(ir_.getInt64Ty(), kernel.scratch_bytes / 8)
                                     : frame.pointer(kernel.scratch);
}

// Addresses.

llvm::Type* Memory::type_of(DType dtype) {
  return dtype == DType::boolean ? ir_.getInt8Ty() : frame_.scalar_type(dtype);
}

Value* Memory::address(std::int64_t buffer, DType dtype, Value* offset) {
  return ir_.CreateGEP(type_of(dtype), frame_.pointer(static_cast<int>(buffer)), offset);
}

Value* Memory::in_lane(Value* value, int lane) {
  return value->getType()->isVectorTy() ? ir_.CreateExtractElement(value, lane) : value;
}

/// The displacement comes last, so that it ends up in the instruction.
Value* Memory::lane_address(const Instruction& access, Displaced offset, Cursor cursor, int lane) {
  llvm::Type* scalar = type_of(access.dtype);
  return ir_.CreateConstGEP1_64(scalar, base_address(access, offset.base, cursor, lane),
                                offset.displacement * (access.is_sliced ? frame_.lanes : 1));
}

Value* Memory::base_address(const Instruction& access, Ref base, Cursor cursor, int lane) {
  Value* offset = base == kNone ? ir_.getInt64(0) : in_lane(values_[base], lane);
  if (access.is_sliced) offset = ir_.CreateMul(offset, ir_.getInt64(frame_.lanes));
  llvm::Type* scalar = type_of(access.dtype);
  const auto staged = staged_.find(access.immediate);
  Value* start = staged != staged_.end() ? ir_.CreateGEP(scalar, staged->second.slice, offset)
                                         : address(access.immediate, access.dtype, offset);
  if (access.code == Code::load) return start;
  const auto at = [&](Value* element, int pitch) {
    return ir_.CreateGEP(scalar, start, ir_.CreateMul(element, ir_.getInt64(pitch)));
  };
  if (access.code == Code::gather) {
    Value* index = indices_.at(access.operands[1])[lane];
    if (access.is_scaled) return at(index, 1);
    if (!access.is_sliced) return at(index, access.pitch);
    Value* skipped =
        ir_.CreateMul(ir_.CreateAnd(index, -frame_.lanes), ir_.getInt64(access.pitch - 1));
    return at(ir_.CreateAdd(index, skipped), 1);
  }
  if (staged == staged_.end()) start = at(cursor.start, access.pitch);
  return ir_.CreateConstGEP1_32(scalar, start,
                                access.is_sliced ? lane : (cursor.more + lane) * access.pitch);
}

/// Where the buffer has the slice that starts at `row`. What a loop has looked up is lost after it.
Value* Memory::place(Parameter places, Value* row, int loop) {
  if (places == kNone) return row;
  Value*& known = places_[{places, row, loop}];
  if (known == nullptr) {
    Value* slice = ir_.CreateUDiv(row, ir_.getInt64(frame_.lanes));
    known = ir_.CreateZExt(entry(places, {slice}), ir_.getInt64Ty());
  }
  return known;
}

Value* Memory::scratch_address(const Instruction& access, int lane) {
  Value* array = ir_.CreateConstGEP1_64(ir_.getInt8Ty(), scratch_,
                                        kernel_.arrays[access.immediate].start * frame_.lanes);
  llvm::Type* vector = frame_.per_lane(type_of(access.dtype));
  const auto [base, displacement] = offset_of(access);
  if (base != kNone) array = ir_.CreateGEP(vector, array, in_lane(values_[base], lane));
  array = ir_.CreateConstGEP1_64(type_of(access.dtype), array, lane);
  return ir_.CreateConstGEP1_64(vector, array, displacement);
}

// Loads.

Value* Memory::from_memory(Value* value, DType dtype) {
  return dtype == DType::boolean ? ir_.CreateICmpNE(value, integer_like(value, 0)) : value;
}

/// `is_shared` memory is read by other rows too, so no kernel that reads it writes it.
Value* Memory::read(llvm::Type* type, Value* address, bool is_shared) {
  llvm::LoadInst* load =
      ir_.CreateAlignedLoad(type, address, llvm::Align{type->getScalarSizeInBits() / 8});
  if (is_shared && frame_.geometry.threaded) {
    load->setMetadata(llvm::LLVMContext::MD_invariant_load,
                      llvm::MDNode::get(ir_.getContext(), {}));
  }
  return load;
}

Value* Memory::load(Ref ref, Cursor cursor) {
  const Instruction& load = kernel_[ref];
  cursor.start = place(load.places, cursor.start, load.loop);
  // Reading each index as a scalar is cheaper than taking a vector of them apart.
  if (const auto entry = indices_.find(ref); entry != indices_.end()) {
    entry->second.resize(frame_.lanes);
    for (int lane = 0; lane < frame_.lanes; ++lane) {
      Value* at = lane_address(load, offset_of(load), cursor, lane);
      entry->second[lane] = ir_.CreateZExt(read(ir_.getInt32Ty(), at, true), ir_.getInt64Ty());
    }
  }
  if (kernel_.prefetched_gathers.contains(ref)) prefetch_gathered(load, cursor);
  const bool is_in_step = load.code != Code::gather && !kernel_[load.operands[0]].varying;
  if (is_in_step && load.code != Code::load) {
    prefetcher_.after_step(load, cursor.start, lane_address(load, offset_of(load), cursor, 0));
  }
  Value* loaded = nullptr;
  if (frame_.lanes == 1 || (is_in_step && !is_by_element(load))) {
    loaded = load_in_step(load, cursor);
  } else if (is_by_element(load) && pieces_.at(ref).piece.width > 1) {
    loaded = load_by_pieces(ref, cursor);
  } else {
    loaded = load_by_lane(load, cursor);
  }
  return from_memory(loaded, load.dtype);
}

void Memory::prefetch_gathered(const Instruction& gather, Cursor slot) {
  // An inverse map ends in 32 slots of padding, which hold this and the eight lanes of a CPU.
  constexpr int kSlotsAhead = 24;
  const Instruction& table = kernel_[gather.operands[1]];
  for (int lane = 0; lane < frame_.lanes; ++lane) {
    Value* entry =
        lane_address(table, offset_of(table), {slot.start, slot.more + kSlotsAhead}, lane);
    Value* index = ir_.CreateZExt(read(ir_.getInt32Ty(), entry, true), ir_.getInt64Ty());
    if (!gather.is_scaled) index = ir_.CreateMul(index, ir_.getInt64(gather.pitch));
    prefetcher_.element(gather, address(gather.immediate, gather.dtype, index));
  }
}

Value* Memory::load_in_step(const Instruction& load, Cursor cursor) {
  llvm::Type* scalar = type_of(load.dtype);
  Value* at = lane_address(load, offset_of(load), cursor, 0);
  if (load.code == Code::load) {
    return read(load.varying ? frame_.per_lane(scalar) : scalar, at, !kernel_.single_row);
  }
  return read(frame_.per_lane(scalar), at, load.code != Code::load_row);
}

/// Gather instructions lose: they are slow on AMD's processors, and on Intel's under the microcode
/// against Downfall, which a virtual machine cannot even see.
Value* Memory::load_by_lane(const Instruction& load, Cursor cursor) {
  llvm::Type* scalar = type_of(load.dtype);
  Value* result = llvm::PoisonValue::get(frame_.per_lane(scalar));
  Value* at = nullptr;
  for (int lane = 0; lane < frame_.lanes; ++lane) {
    at = lane_address(load, offset_of(load), cursor, lane);
    result = ir_.CreateInsertElement(result, read(scalar, at, true), lane);
  }
  if (load.code == Code::gather) prefetcher_.after_gather(load, at);
  return result;
}

/// One load a lane brings several components, which shuffles then sort.
Value* Memory::load_by_pieces(Ref ref, Cursor cursor) {
  const Instruction& load = kernel_[ref];
  const LoadedPiece& loaded = pieces_.at(ref);
  const auto [first, width] = loaded.piece;
  Values& components =
      loaded_[{loaded, loaded.element == kNone ? cursor.start : values_[loaded.element],
               loaded.base == kNone ? nullptr : values_[loaded.base]}];
  if (components.empty()) {
    const Displaced offset{loaded.base, first};
    Values pieces(frame_.lanes);
    for (int lane = 0; lane < frame_.lanes; ++lane) {
      pieces[lane] = read(llvm::FixedVectorType::get(type_of(load.dtype), width),
                          lane_address(load, offset, cursor, lane), true);
    }
    components = to_components(ir_, pieces);
  }
  return components[offset_of(load).displacement - first];
}

Value* Memory::load_scratch(const Instruction& load) {
  llvm::Type* scalar = type_of(load.dtype);
  if (frame_.lanes == 1 || !kernel_[load.operands[0]].varying) {
    return from_memory(ir_.CreateLoad(frame_.per_lane(scalar), scratch_address(load, 0)),
                       load.dtype);
  }
  Value* loaded = llvm::PoisonValue::get(frame_.per_lane(scalar));
  for (int lane = 0; lane < frame_.lanes; ++lane) {
    loaded =
        ir_.CreateInsertElement(loaded, ir_.CreateLoad(scalar, scratch_address(load, lane)), lane);
  }
  return from_memory(loaded, load.dtype);
}

Value* Memory::entry(Parameter array, Cursor cursor) {
  llvm::Type* int32 = ir_.getInt32Ty();
  Value* at =
      ir_.CreateConstGEP1_64(int32, address(array, DType::int32, cursor.start), cursor.more);
  if (cursor.more == 0) prefetcher_.after_entry(array, at);
  return read(int32, at, true);
}

// Stores.

bool Memory::is_streamed(const Instruction& access) const {
  return access.code == Code::store_row &&
         kernel_.streamed.contains(static_cast<Parameter>(access.immediate));
}

/// Past the caches, the stores to one line must come together.
bool Memory::is_staged(const Instruction& access) const {
  const bool fills_lines = access.is_sliced && frame_.lanes * bytes(access.dtype) == kCacheLine;
  return is_streamed(access) && access.pitch > 1 && !fills_lines;
}

Value* Memory::to_memory(Value* value) {
  value = frame_.spread(value);
  const bool is_boolean = value->getType()->getScalarSizeInBits() == 1;
  return is_boolean ? ir_.CreateZExt(value, frame_.per_lane(ir_.getInt8Ty())) : value;
}

void Memory::write_past_caches(Value* vector, Value* address) {
  const llvm::Align whole{vector->getType()->getPrimitiveSizeInBits() / 8};
  ir_.CreateAlignedStore(vector, address, whole)
      ->setMetadata(
          llvm::LLVMContext::MD_nontemporal,
          llvm::MDNode::get(ir_.getContext(), llvm::ConstantAsMetadata::get(ir_.getInt32(1))));
}

void Memory::store(const Instruction& store, Value* row) {
  row = place(store.places, row, store.loop);
  Value* value = to_memory(values_[store.operands[1]]);
  Value* at = lane_address(store, offset_of(store), {row}, 0);
  prefetcher_.after_step(store, row, at);
  if (is_by_element(store) && frame_.lanes > 1) {
    const auto [base, displacement] = offset_of(store);
    Waiting& stores = waiting_[store.immediate];
    if (stores.base != base) store_by_pieces(std::exchange(stores, {}));
    stores = {&store, base, row, std::move(stores.values)};
    stores.values[displacement] = value;
  } else if (is_streamed(store) && !is_staged(store)) {
    write_past_caches(value, at);
  } else {
    ir_.CreateAlignedStore(value, at, llvm::Align{bytes(store.dtype)});
  }
}

void Memory::flush() {
  for (const auto& [buffer, stores] : std::exchange(waiting_, {})) store_by_pieces(stores);
}

void Memory::store_by_pieces(const Waiting& stores) {
  std::set<std::int64_t> displacements;
  for (const auto& [displacement, value] : stores.values) displacements.insert(displacement);
  for (const auto [first, width] : cover(displacements, widest_, /*may_exceed=*/false)) {
    Values components(width);
    for (int i = 0; i < width; ++i) components[i] = stores.values.at(first + i);
    const Values pieces = to_pieces(ir_, std::move(components));
    const Displaced offset{stores.base, first};
    for (int lane = 0; lane < frame_.lanes; ++lane) {
      ir_.CreateAlignedStore(pieces[lane], lane_address(*stores.any, offset, {stores.row}, lane),
                             llvm::Align{bytes(stores.any->dtype)});
    }
  }
}

void Memory::finish_row(Value* row) {
  flush();
  for (const auto& [buffer, staging] : staged_) {
    const Instruction& store = *staging.any;
    llvm::Type* vector = frame_.per_lane(type_of(store.dtype));
    Value* to = address(buffer, store.dtype, ir_.CreateMul(row, ir_.getInt64(store.pitch)));
    Value* from = staging.slice;
    frame_.repeat(ir_.getInt64(0), ir_.getInt64(store.pitch), ir_.getInt64(1), [&](Value* i) {
      write_past_caches(ir_.CreateLoad(vector, ir_.CreateGEP(vector, from, i)),
                        ir_.CreateGEP(vector, to, i));
    });
  }
}

void Memory::store_scratch(const Instruction& store) {
  ir_.CreateStore(to_memory(values_[store.operands[1]]), scratch_address(store, 0));
}

}  // namespace easier::codegen
