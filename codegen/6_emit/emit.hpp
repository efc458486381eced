// The parts of the LLVM emitter.
#pragma once

#include <span>

#include "codegen/6_emit/frame.hpp"
#include "codegen/6_emit/routine.hpp"

namespace easier::codegen {

void emit(llvm::Module& module, const Target& target, const std::string& name,
          const Kernel* kernel);
void emit(llvm::Module& module, const Target& target, const std::string& name, Move move);
void emit(llvm::Module& module, const Target& target, const std::string& name,
          MergeRecords reduction);
void emit(llvm::Module& module, const Target& target, const std::string& name,
          FinishRecords finish);

/// `function` of operands that are all scalars or all vectors. Booleans are i1.
Value* emit_function(Frame& frame, Function function, DType result,
                     std::span<Value* const> operands);

/// Of float64, from basic arithmetic alone, so it has the same bits on every target.
Value* emit_cube_root(llvm::IRBuilder<>& ir, Value* argument);

/// Adds each lane's term to the record at that lane's offset. No other thread may share them.
void scatter_terms(Frame& frame, Value* terms, Value* records, Value* offsets);

/// Each lane's part of one global reduction, kept in registers while the kernel walks its rows.
class Accumulator {
 public:
  Accumulator(Frame& frame, Function function, DType dtype);
  void add(Value* term);
  /// Merges all lanes into the record at `offset`, or on a threaded target into the warp's after
  /// it.
  void deposit(Value* records, Value* offset);

 private:
  void add_to_bins(Value* term);
  Value* count(int bin);
  void raise_top(Value* term, llvm::AllocaInst* scaled);

  Frame& frame_;
  Function function_;
  DType dtype_;
  llvm::AllocaInst* top_;
  /// The power of two that makes the unit of the top bin 1.
  llvm::AllocaInst* scale_;
  std::vector<llvm::AllocaInst*> bins_;
  /// How often each bin holds the bits of its shifter, which count() takes off all at once.
  llvm::AllocaInst* shifters_ = nullptr;
};

}  // namespace easier::codegen
