#pragma once

#include <map>
#include <tuple>
#include <vector>

#include "codegen/6_emit/prefetcher.hpp"
#include "codegen/ir/pieces.hpp"

namespace easier::codegen {

/// The row or the slot of lane 0. The constant is kept apart, so that it ends up in the addresses.
struct Cursor {
  Value* start = nullptr;
  int more = 0;
};

/// A kernel's loads and stores.
class Memory {
 public:
  /// `values` holds what has been emitted so far, by Ref.
  Memory(Frame& frame, const Kernel& kernel, const std::vector<Value*>& values);

  Value* load(Ref ref, Cursor cursor);
  /// One to a buffer that lies by element waits for those of its neighbours, until flush().
  void store(const Instruction& store, Value* row);
  /// Must come before each loop and at the end of each block.
  void flush();
  /// Must come after the last store of a row.
  void finish_row(Value* row);

  Value* load_scratch(const Instruction& load);
  void store_scratch(const Instruction& store);

  /// One int32 of an inverse map's array.
  Value* entry(Parameter array, Cursor cursor);

  Prefetcher& prefetcher() { return prefetcher_; }

 private:
  using Values = std::vector<Value*>;

  /// Stores to one buffer, at offsets that differ by constants.
  struct Waiting {
    const Instruction* any = nullptr;
    Ref base = kNone;
    Value* row = nullptr;
    /// By displacement.
    std::map<std::int64_t, Value*> values;
  };

  /// Where a slice that bypasses the caches is put together.
  struct Staging {
    const Instruction* any = nullptr;
    Value* slice = nullptr;
  };

  llvm::Type* type_of(DType dtype);
  Value* address(std::int64_t buffer, DType dtype, Value* offset);
  Value* in_lane(Value* value, int lane);
  Value* lane_address(const Instruction& access, Displaced offset, Cursor cursor, int lane);
  Value* base_address(const Instruction& access, Ref base, Cursor cursor, int lane);
  Displaced offset_of(const Instruction& access) const {
    return split_offset(kernel_, access.operands[0]);
  }
  Value* place(Parameter places, Value* row, int loop);
  Value* scratch_address(const Instruction& access, int lane);

  bool is_streamed(const Instruction& access) const;
  bool is_staged(const Instruction& access) const;
  Value* read(llvm::Type* type, Value* address, bool is_shared);
  void write_past_caches(Value* vector, Value* address);
  Value* to_memory(Value* value);
  Value* from_memory(Value* value, DType dtype);

  void prefetch_gathered(const Instruction& gather, Cursor slot);
  Value* load_in_step(const Instruction& load, Cursor cursor);
  Value* load_by_lane(const Instruction& load, Cursor cursor);
  Value* load_by_pieces(Ref ref, Cursor cursor);
  void store_by_pieces(const Waiting& stores);

  Frame& frame_;
  llvm::IRBuilder<>& ir_ = frame_.ir;
  const Kernel& kernel_;
  const Values& values_;
  Prefetcher prefetcher_{frame_, kernel_};
  /// Half a vector at a time needs the fewest shuffles.
  const int widest_ = frame_.lanes >= 2 * kWidestPiece ? kWidestPiece : 2;
  const std::map<Ref, LoadedPiece> pieces_ = find_pieces(kernel_, widest_);
  Value* scratch_ = nullptr;
  /// For each load that gathers take their indices from, its latest ones, as int64.
  std::map<Ref, Values> indices_;
  /// The components of each piece, by what its element and its base were when it was loaded.
  std::map<std::tuple<LoadedPiece, Value*, Value*>, Values> loaded_;
  /// By table, row and loop.
  std::map<std::tuple<Parameter, Value*, int>, Value*> places_;
  // By buffer.
  std::map<std::int64_t, Waiting> waiting_;
  std::map<std::int64_t, Staging> staged_;
};

}  // namespace easier::codegen
