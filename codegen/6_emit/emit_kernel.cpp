// From the kernel IR to LLVM IR, with one lane or one thread per row.
#include <algorithm>
#include <bit>
#include <utility>

#include "codegen/6_emit/emit.hpp"
#include "codegen/6_emit/memory.hpp"

namespace easier::codegen {
namespace {

class Emitter {
 public:
  Emitter(llvm::Module& module, const Target& target, const std::string& name, const Kernel& kernel)
      : kernel_{kernel},
        frame_{module, target, name, kernel.parameters, kernel.single_row},
        values_(kernel.instructions.size()) {}

  void run() {
    emit(kernel_.prologue);
    frame_.when(kernel_.guard == kNone ? ir_.getTrue() : values_[kernel_.guard], [&] {
      std::vector<Accumulator> accumulators;
      accumulators.reserve(kernel_.accumulates.size());
      for (const Accumulate& sum : kernel_.accumulates) {
        accumulators.emplace_back(frame_, sum.function, kernel_[sum.term].dtype);
      }
      walk_rows([&] {
        for (const Instruction& store : kernel_.stores) memory_.store(store, row_);
        memory_.finish_row(row_);
        for (std::size_t i = 0; i < accumulators.size(); ++i) {
          const Accumulate& sum = kernel_.accumulates[i];
          if (kernel_[sum.offset].varying) {
            scatter_terms(frame_, term_of(sum), frame_.pointer(sum.records), values_[sum.offset]);
          } else {
            accumulators[i].add(term_of(sum));
          }
        }
      });
      for (std::size_t i = 0; i < accumulators.size(); ++i) {
        const Accumulate& sum = kernel_.accumulates[i];
        if (kernel_[sum.offset].varying) continue;
        accumulators[i].deposit(frame_.pointer(sum.records), values_[sum.offset]);
      }
    });
    frame_.finish();
  }

 private:
  /// Runs the body on all rows, and then `finish` on each.
  void walk_rows(const std::function<void()>& finish) {
    const std::vector<PipelineStage> stages =
        kernel_.pipeline.empty() ? std::vector<PipelineStage>{{.body = kernel_.body}}
                                 : kernel_.pipeline;
    const auto count = static_cast<int>(stages.size());
    // What one stage leaves for another waits in a ring, with a place for each slice on its way.
    const unsigned places = std::bit_ceil(stages.size());
    std::map<Ref, llvm::AllocaInst*> rings;
    frame_.for_each_row(count, [&](int stage, Value* row) {
      row_ = row;
      if (stage == 0) memory_.prefetcher().look_at_list();
      Value* place = ir_.CreateAnd(ir_.CreateUDiv(row, ir_.getInt64(frame_.lanes)), places - 1);
      const auto type_of = [&](Ref ref) {
        return frame_.per_lane(frame_.scalar_type(kernel_[ref].dtype));
      };
      const auto place_of = [&](Ref ref) {
        if (!rings.contains(ref)) rings[ref] = frame_.array(type_of(ref), places);
        return ir_.CreateGEP(type_of(ref), rings[ref], place);
      };
      for (const Ref ref : stages[stage].taken)
        values_[ref] = ir_.CreateLoad(type_of(ref), place_of(ref));
      emit(stages[stage].body);
      for (const Ref ref : stages[stage].left) ir_.CreateStore(in_lanes(ref), place_of(ref));
      if (stage == count - 1) finish();
    });
  }

  void emit(const std::vector<Ref>& block) {
    for (const Ref ref : block) {
      if (kernel_[ref].code != Code::result) values_[ref] = emit(ref);
    }
    memory_.flush();
  }

  Value* emit(Ref ref) {
    const Instruction& instruction = kernel_[ref];
    switch (instruction.code) {
      case Code::constant: return constant(instruction.immediate, instruction.dtype);
      case Code::parameter: return frame_.word(static_cast<int>(instruction.immediate));
      case Code::component: return frame_.component();
      case Code::counter: return trip_;
      case Code::side: return side_;
      case Code::loop: emit(kernel_.loops[instruction.immediate]); return nullptr;
      case Code::apply: {
        std::vector<Value*> operands;
        operands.reserve(instruction.operands.size());
        for (const Ref operand : instruction.operands) {
          operands.push_back(instruction.varying ? in_lanes(operand) : values_[operand]);
        }
        return emit_function(frame_, instruction.function, instruction.dtype, operands);
      }
      case Code::load_slot: return memory_.load(ref, slot_);
      case Code::load:
      case Code::load_row: return memory_.load(ref, {row_});
      case Code::gather: return memory_.load(ref, slot_);
      case Code::store_row: memory_.store(instruction, row_); break;
      case Code::load_scratch: return memory_.load_scratch(instruction);
      case Code::store_scratch: memory_.store_scratch(instruction); break;
      case Code::write:
      case Code::read:
      case Code::read_column:
      case Code::result: break;
    }
    return nullptr;
  }

  Value* constant(graph::Literal value, DType dtype) {
    llvm::Type* type = frame_.scalar_type(dtype);
    if (is_float(dtype)) return llvm::ConstantFP::get(type, graph::real_value(value));
    return llvm::ConstantInt::get(type, value, dtype != DType::boolean);
  }

  Value* in_lanes(Ref ref) { return frame_.spread(values_[ref]); }

  Value* identity(Function function, DType dtype) {
    return frame_.spread(constant(graph::identity(function, dtype), dtype));
  }

  /// Lanes past the last row hold rubbish, which is harmless everywhere but here.
  Value* term_of(const Accumulate& sum) {
    if (frame_.lanes == 1) return values_[sum.term];
    Value* rows_left = frame_.spread(ir_.CreateSub(frame_.end(), row_));
    return ir_.CreateSelect(ir_.CreateICmpSLT(frame_.lane_numbers(), rows_left), in_lanes(sum.term),
                            identity(sum.function, kernel_[sum.term].dtype));
  }

  // Loops.

  void emit(const Loop& loop) {
    memory_.flush();
    if (look_of(kernel_, loop) == Look::before_loop) memory_.prefetcher().look_at_list();
    std::vector<llvm::AllocaInst*> totals;
    totals.reserve(loop.reductions.size());
    for (const Reduction& reduction : loop.reductions) {
      totals.push_back(frame_.variable(in_lanes(reduction.start)));
    }
    if (loop.condition != kNone) {
      Value* active = in_lanes(loop.condition);
      if (loop.is_negated) active = ir_.CreateNot(active);
      frame_.when(frame_.any(active), [&] { emit_trip(loop, totals, active); }, /*is_rare=*/true);
    } else if (loop.count == kNone) {
      walk_inverse(loop, totals);
    } else {
      frame_.repeat(ir_.getInt64(0), values_[loop.count], ir_.getInt64(1), [&](Value* trip) {
        Value* outer = std::exchange(trip_, trip);
        emit_trip(loop, totals, ir_.getTrue());
        trip_ = outer;
      });
    }
    for (std::size_t i = 0; i < totals.size(); ++i) {
      values_[loop.reductions[i].result] = frame_.get(totals[i]);
    }
  }

  void emit_trip(const Loop& loop, const std::vector<llvm::AllocaInst*>& totals, Value* active) {
    if (look_of(kernel_, loop) == Look::in_each_trip) memory_.prefetcher().look_at_list();
    emit(loop.body);
    for (std::size_t i = 0; i < totals.size(); ++i) {
      const Reduction& reduction = loop.reductions[i];
      Value* counts = active;
      if (reduction.side != kNone) {
        counts = ir_.CreateAnd(active, reduction.side == 1 ? side_ : ir_.CreateNot(side_));
      }
      Value* total = frame_.get(totals[i]);
      ir_.CreateStore(ir_.CreateSelect(counts, combined(reduction, total), total), totals[i]);
    }
  }

  Value* combined(const Reduction& reduction, Value* total) {
    Value* term = in_lanes(reduction.term);
    if (reduction.function == Function::where) return term;
    const std::vector operands = reduction.factor == kNone
                                     ? std::vector{total, term}
                                     : std::vector{term, in_lanes(reduction.factor), total};
    return emit_function(frame_, reduction.function, kernel_[reduction.term].dtype, operands);
  }

  /// One bit of a step's word for each lane, starting at bit `lane`.
  Value* lane_bits(Value* word, Value* lane) {
    if (frame_.lanes > 1 && !frame_.geometry.has_mask_registers) {
      // Each bit moves to the sign of its lane, where a blend looks. Left to itself, LLVM takes
      // the word apart bit by bit.
      std::vector<std::uint32_t> shifts(2 * frame_.lanes);
      for (std::size_t half = 0; half < shifts.size(); ++half) shifts[half] = 31 - half / 2;
      Value* signs = ir_.CreateShl(ir_.CreateVectorSplat(shifts.size(), word),
                                   llvm::ConstantDataVector::get(ir_.getContext(), shifts));
      return ir_.CreateIsNeg(ir_.CreateBitCast(signs, frame_.per_lane(ir_.getInt64Ty())));
    }
    word = ir_.CreateLShr(word, ir_.CreateTrunc(lane, word->getType()));
    return ir_.CreateBitCast(ir_.CreateTrunc(word, ir_.getIntNTy(frame_.lanes)),
                             frame_.per_lane(ir_.getInt1Ty()));
  }

  void walk_inverse(const Loop& loop, const std::vector<llvm::AllocaInst*>& totals) {
    const InverseParameters& inverse = loop.inverse;
    Value* one = ir_.getInt64(1);
    Value* height = ir_.getInt64(frame_.geometry.slice_height);
    Value* slice = ir_.CreateUDiv(row_, height);
    Value* lane = frame_.geometry.threaded ? ir_.CreateURem(row_, height) : ir_.getInt64(0);
    const auto wide_entry = [&](Parameter array, Cursor at) {
      return ir_.CreateZExt(memory_.entry(array, at), ir_.getInt64Ty());
    };
    const auto emit_step = [&](Value* first, Value* slot, int step) {
      slot_ = {ir_.CreateAdd(slot, lane), step * frame_.geometry.slice_height};
      if (inverse.sides != kNone)
        side_ = lane_bits(memory_.entry(inverse.sides, {first, step}), lane);
      emit_trip(loop, totals, lane_bits(memory_.entry(inverse.masks, {first, step}), lane));
    };

    if (inverse.fixed_width == 0) {
      Value* first = wide_entry(inverse.starts, {slice});
      Value* end = wide_entry(inverse.starts, {slice, 1});
      if (frame_.lanes > 1 && has_full_steps_apart(kernel_, loop)) {
        Value* full = ir_.CreateLShr(wide_entry(inverse.masks, {first}), kFullStepsShift);
        full = ir_.CreateSelect(ir_.CreateICmpEQ(first, end), ir_.getInt64(0), full);
        Value* slot = wide_entry(inverse.offsets, {first});
        frame_.repeat(slot, ir_.CreateAdd(slot, ir_.CreateMul(full, height)), height,
                      [&](Value* at) {
                        slot_ = {at};
                        emit_trip(loop, totals, ir_.getTrue());
                      });
        first = ir_.CreateAdd(first, full);
      }
      return frame_.repeat(first, end, one, [&](Value* step) {
        emit_step(step, wide_entry(inverse.offsets, {step}), 0);
      });
    }
    Value* width = ir_.getInt64(inverse.fixed_width);
    Value* first = ir_.CreateMul(slice, width);
    if (!is_unrolled(loop)) {
      return frame_.repeat(first, ir_.CreateAdd(first, width), one,
                           [&](Value* step) { emit_step(step, ir_.CreateMul(step, height), 0); });
    }
    Value* slot = ir_.CreateMul(ir_.CreateSub(row_, lane), width);
    for (int step = 0; step < inverse.fixed_width; ++step) emit_step(first, slot, step);
  }

  const Kernel& kernel_;
  Frame frame_;
  llvm::IRBuilder<>& ir_ = frame_.ir;
  std::vector<Value*> values_;
  Memory memory_{frame_, kernel_, values_};
  Value* row_ = nullptr;
  // Of the loop being emitted.
  Value* trip_ = nullptr;
  Cursor slot_;
  Value* side_ = nullptr;
};

}  // namespace

void emit(llvm::Module& module, const Target& target, const std::string& name,
          const Kernel* kernel) {
  Emitter{module, target, name, *kernel}.run();
}

void emit(llvm::Module& module, const Target& target, const std::string& name, Move move) {
  Frame frame{module, target, name, 8, true};
  llvm::IRBuilder<>& ir = frame.ir;
  llvm::Type* element = ir.getIntNTy(8 * move.element_bytes);
  const auto address = [&](int first_word, Value* row) {
    Value* offset = ir.CreateMul(frame.component(), frame.word(first_word + 2));
    offset = ir.CreateAdd(offset, ir.CreateMul(row, frame.word(first_word + 1)));
    return ir.CreateGEP(ir.getInt8Ty(), frame.pointer(first_word), offset);
  };
  frame.for_each_row([&](Value* row) {
    Value* index =
        ir.CreateLoad(ir.getInt32Ty(), ir.CreateGEP(ir.getInt32Ty(), frame.pointer(0), row));
    index = ir.CreateZExt(index, ir.getInt64Ty());
    Value* slice = ir.CreateUDiv(index, ir.getInt64(frame.geometry.slice_height));
    Value* from =
        ir.CreateGEP(ir.getInt8Ty(), address(1, index), ir.CreateMul(slice, frame.word(7)));
    Value* to = address(4, row);
    if (move.direction == Move::from_list) std::swap(from, to);
    ir.CreateStore(ir.CreateLoad(element, from), to);
  });
  frame.finish();
}

}  // namespace easier::codegen
