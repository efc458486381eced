// Global reductions, in the form that codegen/record.hpp defines.
#include <array>
#include <bit>
#include <cmath>
#include <cstddef>

#include "codegen/6_emit/emit.hpp"
#include "codegen/record.hpp"

namespace easier::codegen {
namespace {

namespace intrinsic = llvm::Intrinsic;
using Builder = llvm::IRBuilder<>;
using Bins = std::array<Value*, kBins>;

constexpr int kExponentBias = 1023;
constexpr int kMantissaBits = 52;
constexpr std::int64_t kSignBit = INT64_MIN;
/// The key of -inf in a maximum and of +inf in a minimum, which an empty record stands for.
constexpr std::int64_t kLowestRealKey = (std::int64_t{1} << kMantissaBits) - 1;
/// With `top` 0, the unit of the top bin is 2 to minus this.
constexpr int kFirstScale = -kLowestExponent - (kBins - 1) * kBinBits;

struct Partial {
  Value* top;
  Bins bins;
};

/// Adding 1.5 * 2^52 of a bin's units rounds to whole units, and leaves their count in the low
/// bits.
double shifter_of(int bin) { return std::ldexp(1.5, kMantissaBits - bin * kBinBits); }

Value* as_integer(Builder& ir, Value* x) {
  return ir.CreateBitCast(x, x->getType()->getWithNewType(ir.getInt64Ty()));
}

Value* as_real(Builder& ir, Value* x) {
  return ir.CreateBitCast(x, x->getType()->getWithNewType(ir.getDoubleTy()));
}

/// 2^exponent, or 0 where that is below the normal range.
Value* power_of_two(Builder& ir, Value* exponent) {
  Value* biased = ir.CreateAdd(exponent, integer_like(exponent, kExponentBias));
  biased = ir.CreateBinaryIntrinsic(intrinsic::smax, biased, integer_like(biased, 0));
  return as_real(ir, ir.CreateShl(biased, kMantissaBits));
}

/// The lowest top that holds a term.
Value* top_for(Builder& ir, Value* term) {
  // A term below 2^e needs top >= (e + kFirstScale - 39) / 40, rounded up.
  Value* biased = ir.CreateAnd(ir.CreateLShr(as_integer(ir, term), kMantissaBits), 2047);
  llvm::Type* narrow = biased->getType()->getWithNewType(ir.getInt32Ty());
  Value* needed = ir.CreateTrunc(biased, narrow);
  needed = ir.CreateBinaryIntrinsic(intrinsic::usub_sat, needed,
                                    integer_like(needed, kExponentBias - 1 - kFirstScale));
  needed = ir.CreateZExt(ir.CreateUDiv(needed, integer_like(needed, kBinBits)), biased->getType());
  Value* is_finite = ir.CreateICmpNE(biased, integer_like(biased, 2047));
  return ir.CreateSelect(is_finite, needed, integer_like(needed, kNotFinite));
}

/// The power of two that makes the unit of the top bin 1.
Value* scale_for(Builder& ir, Value* top) {
  return power_of_two(ir, ir.CreateSub(integer_like(top, kFirstScale),
                                       ir.CreateMul(top, integer_like(top, kBinBits))));
}

Value* scaled_if_finite(Builder& ir, Value* term, Value* scale) {
  Value* size = ir.CreateUnaryIntrinsic(intrinsic::fabs, term);
  return ir.CreateSelect(ir.CreateFCmpOLT(size, real_like(term, INFINITY)),
                         ir.CreateFMul(term, scale), real_like(term, 0));
}

void count_infinities(Builder& ir, Value* term, Bins& bins) {
  Value* rises = ir.CreateFCmpUEQ(term, real_like(term, INFINITY));
  Value* falls = ir.CreateFCmpUEQ(term, real_like(term, -INFINITY));
  bins[0] = ir.CreateAdd(bins[0], ir.CreateZExt(rises, bins[0]->getType()));
  bins[1] = ir.CreateAdd(bins[1], ir.CreateZExt(falls, bins[1]->getType()));
}

/// A scaled term's count in each bin, plus the bits of the bin's shifter.
Bins cut_into_bins(Builder& ir, Value* rest) {
  Bins counts;
  for (int bin = 0; bin < kBins; ++bin) {
    Value* shifter = real_like(rest, shifter_of(bin));
    Value* shifted = ir.CreateFAdd(rest, shifter);
    counts[bin] = as_integer(ir, shifted);
    rest = ir.CreateFSub(rest, ir.CreateFSub(shifted, shifter));
  }
  return counts;
}

/// The sum of one term.
Partial partial_of(Builder& ir, Value* term) {
  Value* zero = integer_like(as_integer(ir, term), 0);
  if (term->getType()->isIntOrIntVectorTy()) return {zero, {term, zero, zero}};
  Value* top = top_for(ir, term);
  Bins bins = cut_into_bins(ir, scaled_if_finite(ir, term, scale_for(ir, top)));
  for (int bin = 0; bin < kBins; ++bin) {
    bins[bin] = ir.CreateSub(bins[bin], as_integer(ir, real_like(term, shifter_of(bin))));
  }
  count_infinities(ir, term, bins);
  return {top, bins};
}

/// The bins as they stand under a top that is `gap` higher.
Bins lowered(Builder& ir, const Bins& bins, Value* gap) {
  Bins result;
  for (int bin = 0; bin < kBins; ++bin) {
    result[bin] = integer_like(bins[bin], 0);
    for (int by = 0; by <= bin; ++by) {
      result[bin] =
          ir.CreateSelect(ir.CreateICmpEQ(gap, integer_like(gap, by)), bins[bin - by], result[bin]);
    }
  }
  return result;
}

Partial merged(Builder& ir, const Partial& a, const Partial& b) {
  Value* top = ir.CreateBinaryIntrinsic(intrinsic::umax, a.top, b.top);
  Bins bins = lowered(ir, a.bins, ir.CreateSub(top, a.top));
  const Bins others = lowered(ir, b.bins, ir.CreateSub(top, b.top));
  for (int bin = 0; bin < kBins; ++bin) bins[bin] = ir.CreateAdd(bins[bin], others[bin]);
  return {top, bins};
}

/// In 128 bits. The halves of the lanes are added apart, where they cannot overflow.
Value* sum_of_lanes(Builder& ir, Value* counts) {
  const auto widened = [&](Value* x) { return ir.CreateSExt(x, ir.getInt128Ty()); };
  if (!counts->getType()->isVectorTy()) return widened(counts);
  Value* high = widened(ir.CreateAddReduce(ir.CreateAShr(counts, 32)));
  Value* low = widened(ir.CreateAddReduce(ir.CreateAnd(counts, UINT32_MAX)));
  return ir.CreateAdd(ir.CreateShl(high, 32), low);
}

Value* field(Builder& ir, Value* records, Value* index, std::size_t offset) {
  Value* bytes =
      ir.CreateAdd(ir.CreateMul(index, ir.getInt64(sizeof(Record))), ir.getInt64(offset));
  return ir.CreateGEP(ir.getInt8Ty(), records, bytes);
}

Value* bin_field(Builder& ir, Value* records, Value* index, int bin) {
  return field(ir, records, index, offsetof(Record, bins) + bin * sizeof(Int128));
}

Partial load_record(Builder& ir, Value* records, Value* index) {
  Partial record{ir.CreateLoad(ir.getInt64Ty(), field(ir, records, index, 0))};
  for (int bin = 0; bin < kBins; ++bin) {
    record.bins[bin] = ir.CreateLoad(ir.getInt128Ty(), bin_field(ir, records, index, bin));
  }
  return record;
}

void store_record(Builder& ir, const Partial& record, Value* records, Value* index) {
  ir.CreateStore(record.top, field(ir, records, index, 0));
  for (int bin = 0; bin < kBins; ++bin) {
    ir.CreateStore(record.bins[bin], bin_field(ir, records, index, bin));
  }
}

Value* shuffled(Frame& frame, Value* value, Value* distance) {
  Builder& ir = frame.ir;
  Value* result = integer_like(value, 0);
  for (unsigned bit = 0; bit < value->getType()->getIntegerBitWidth(); bit += 32) {
    Value* piece = ir.CreateTrunc(ir.CreateLShr(value, bit), ir.getInt32Ty());
    piece = ir.CreateZExt(frame.target.shuffle(ir, piece, distance), value->getType());
    result = ir.CreateOr(result, ir.CreateShl(piece, bit));
  }
  return result;
}

/// As a loop, since its rounds would otherwise be most of the code of many kernels.
Partial merged_over_warp(Frame& frame, const Partial& own) {
  Builder& ir = frame.ir;
  llvm::AllocaInst* top = frame.variable(own.top);
  std::array<llvm::AllocaInst*, kBins> bins{};
  for (int bin = 0; bin < kBins; ++bin) bins[bin] = frame.variable(own.bins[bin]);
  const auto so_far = [&] {
    return Partial{frame.get(top), {frame.get(bins[0]), frame.get(bins[1]), frame.get(bins[2])}};
  };
  Value* one = ir.getInt32(1);
  Value* rounds = ir.getInt32(llvm::Log2_32(frame.geometry.warp_size));
  frame.repeat(ir.getInt32(0), rounds, one, [&](Value* round) {
    Value* distance = ir.CreateShl(one, round);
    const Partial mine = so_far();
    Partial other{shuffled(frame, mine.top, distance)};
    for (int bin = 0; bin < kBins; ++bin) {
      other.bins[bin] = shuffled(frame, mine.bins[bin], distance);
    }
    const Partial both = merged(ir, mine, other);
    ir.CreateStore(both.top, top);
    for (int bin = 0; bin < kBins; ++bin) ir.CreateStore(both.bins[bin], bins[bin]);
  });
  return so_far();
}

/// Merges the partials of a warp, and has its first thread call `write` with the warp's number.
void for_warp(Frame& frame, Partial partial, Value* thread,
              const std::function<void(const Partial&, Value*)>& write) {
  Builder& ir = frame.ir;
  if (frame.geometry.warp_size > 1) partial = merged_over_warp(frame, partial);
  Value* warp_size = ir.getInt64(frame.geometry.warp_size);
  frame.when(ir.CreateIsNull(ir.CreateURem(thread, warp_size)),
             [&] { write(partial, ir.CreateUDiv(thread, warp_size)); });
}

/// An unsigned key that is greatest for the extremum, and greater still for NaN.
Value* key_of(Builder& ir, Function function, Value* x) {
  Value* bits = as_integer(ir, x);
  Value* flips = integer_like(bits, kSignBit);
  const bool is_real = x->getType()->isFPOrFPVectorTy();
  if (is_real) flips = ir.CreateOr(ir.CreateAShr(bits, 63), flips);
  Value* key = ir.CreateXor(bits, flips);
  if (function == Function::min) key = ir.CreateNot(key);
  return is_real ? ir.CreateSelect(ir.CreateFCmpUNO(x, x), integer_like(key, -1), key) : key;
}

Value* extremum_of(Builder& ir, FinishRecords finish, Value* key) {
  const bool is_real = is_float(finish.dtype);
  if (is_real) key = ir.CreateBinaryIntrinsic(intrinsic::umax, key, ir.getInt64(kLowestRealKey));
  if (finish.function == Function::min) key = ir.CreateNot(key);
  if (!is_real) return ir.CreateXor(key, kSignBit);
  return as_real(ir,
                 ir.CreateXor(key, ir.CreateOr(ir.CreateAShr(ir.CreateNot(key), 63), kSignBit)));
}

/// Drops the lowest `count` bits, and sets the last one left if any was set, which keeps a later
/// rounding right.
Value* shift_sticky(Builder& ir, Value* x, Value* count) {
  Value* kept = ir.CreateLShr(x, count);
  Value* is_inexact = ir.CreateICmpNE(ir.CreateShl(kept, count), x);
  return ir.CreateOr(kept, ir.CreateZExt(is_inexact, x->getType()));
}

/// whole * 2^exponent, correctly rounded.
Value* to_real(Builder& ir, Value* whole, Value* exponent) {
  Value* is_negative = ir.CreateIsNeg(whole);
  Value* size = ir.CreateSelect(is_negative, ir.CreateNeg(whole), whole);
  Value* above = ir.CreateTrunc(ir.CreateLShr(size, 63), ir.getInt64Ty());
  Value* excess = ir.CreateSub(ir.getInt64(64),
                               ir.CreateBinaryIntrinsic(intrinsic::ctlz, above, ir.getFalse()));
  size = shift_sticky(ir, size, ir.CreateZExt(excess, size->getType()));
  Value* real = ir.CreateSIToFP(ir.CreateTrunc(size, ir.getInt64Ty()), ir.getDoubleTy());
  real = ir.CreateSelect(is_negative, ir.CreateFNeg(real), real);
  // In two halves, because the exponent alone may be out of a double's range.
  exponent = ir.CreateAdd(exponent, excess);
  Value* half = ir.CreateAShr(exponent, 1);
  real = ir.CreateFMul(real, power_of_two(ir, half));
  return ir.CreateFMul(real, power_of_two(ir, ir.CreateSub(exponent, half)));
}

Value* sum_of(Builder& ir, const Partial& record) {
  // After the carries, the sum is high * 2^80 + low with 0 <= low < 2^80.
  const auto [first, second, third] = record.bins;
  Value* bin_mask = integer_like(first, (std::int64_t{1} << kBinBits) - 1);
  Value* middle = ir.CreateAdd(second, ir.CreateAShr(third, kBinBits));
  Value* high = ir.CreateAdd(first, ir.CreateAShr(middle, kBinBits));
  Value* low = ir.CreateShl(ir.CreateAnd(middle, bin_mask), kBinBits);
  low = ir.CreateOr(low, ir.CreateAnd(third, bin_mask));

  // If that overflows 128 bits, the lowest 64 are far below the rounding.
  Value* fits = ir.CreateICmpULT(ir.CreateAdd(high, integer_like(high, std::int64_t{1} << 46)),
                                 integer_like(high, std::int64_t{1} << 47));
  Value* exact = ir.CreateOr(ir.CreateShl(high, 2 * kBinBits), low);
  Value* shortened = shift_sticky(ir, low, integer_like(low, 64));
  shortened = ir.CreateOr(ir.CreateShl(high, 2 * kBinBits - 64), shortened);
  Value* exponent =
      ir.CreateSelect(fits, ir.getInt64(kLowestExponent), ir.getInt64(kLowestExponent + 64));
  exponent = ir.CreateAdd(ir.CreateMul(record.top, ir.getInt64(kBinBits)), exponent);
  Value* finite = to_real(ir, ir.CreateSelect(fits, exact, shortened), exponent);

  Value* rising =
      ir.CreateSelect(ir.CreateIsNull(first), real_like(finite, 0), real_like(finite, INFINITY));
  Value* falling =
      ir.CreateSelect(ir.CreateIsNull(second), real_like(finite, 0), real_like(finite, INFINITY));
  Value* is_finite = ir.CreateICmpNE(record.top, ir.getInt64(kNotFinite));
  return ir.CreateSelect(is_finite, finite, ir.CreateFSub(rising, falling));
}

void store_number(Builder& ir, FinishRecords finish, const Partial& record, Value* numbers,
                  Value* index) {
  Value* number = finish.function != Function::add ? extremum_of(ir, finish, record.top)
                  : is_float(finish.dtype)         ? sum_of(ir, record)
                                           : ir.CreateTrunc(record.bins[0], ir.getInt64Ty());
  ir.CreateStore(number, ir.CreateGEP(number->getType(), numbers, index));
}

constexpr int kWordsPerGroup = sizeof(MergeGroup) / sizeof(std::int64_t);

/// The member at `offset` of the MergeGroup that `warp` works on.
Value* group_member(Frame& frame, Value* warp, std::size_t offset) {
  static_assert(offsetof(MergeGroup, first_warp) == 0);
  const auto member = static_cast<int>(offset / sizeof(std::int64_t));
  Value* value = frame.word(member);
  for (int group = 1; group < kGroupsPerMerge; ++group) {
    Value* has_begun = frame.ir.CreateICmpSGE(warp, frame.word(group * kWordsPerGroup));
    value = frame.ir.CreateSelect(has_begun, frame.word(group * kWordsPerGroup + member), value);
  }
  return value;
}

/// Merges and clears kMergedPerThread records, a warp apart, or as many as lie before `end`.
Partial take_records(Frame& frame, Value* records, Value* first, Value* end) {
  Builder& ir = frame.ir;
  Value* nothing = llvm::ConstantInt::get(ir.getInt128Ty(), 0);
  const Partial cleared{ir.getInt64(0), {nothing, nothing, nothing}};
  const std::int64_t step = frame.geometry.warp_size;
  Partial total = cleared;
  for (int turn = 0; turn < kMergedPerThread; ++turn) {
    // Without a branch or a store between them, so that all the loads are in flight together.
    Value* index = ir.CreateAdd(first, ir.getInt64(turn * step));
    Value* exists = ir.CreateICmpSLT(index, end);
    Partial record = load_record(ir, records, ir.CreateSelect(exists, index, ir.getInt64(0)));
    record.top = ir.CreateSelect(exists, record.top, cleared.top);
    for (Value*& bin : record.bins) bin = ir.CreateSelect(exists, bin, nothing);
    total = merged(ir, total, record);
  }
  Value* last = ir.CreateAdd(first, ir.getInt64(kMergedPerThread * step));
  frame.repeat(first, ir.CreateBinaryIntrinsic(intrinsic::smin, last, end), ir.getInt64(step),
               [&](Value* index) { store_record(ir, cleared, records, index); });
  return total;
}

}  // namespace

void scatter_terms(Frame& frame, Value* terms, Value* records, Value* offsets) {
  Builder& ir = frame.ir;
  const Partial all = partial_of(ir, terms);
  const std::array words{frame.variable(offsets), frame.variable(all.top),
                         frame.variable(all.bins[0]), frame.variable(all.bins[1]),
                         frame.variable(all.bins[2])};
  frame.repeat(ir.getInt64(0), ir.getInt64(frame.lanes), ir.getInt64(1), [&](Value* lane) {
    const auto word = [&](int which) {
      return ir.CreateLoad(ir.getInt64Ty(), ir.CreateGEP(ir.getInt64Ty(), words[which], lane));
    };
    Value* offset = word(0);
    Partial own{word(1)};
    for (int bin = 0; bin < kBins; ++bin)
      own.bins[bin] = ir.CreateSExt(word(2 + bin), ir.getInt128Ty());
    const Partial record = load_record(ir, records, offset);
    // Most terms have the top of their record, and then no bin moves.
    Value* is_level = ir.CreateICmpEQ(record.top, own.top);
    frame.when(is_level, [&] {
      store_record(ir, merged(ir, record, {record.top, own.bins}), records, offset);
    });
    frame.when(ir.CreateNot(is_level), [&] {
      store_record(ir, merged(ir, load_record(ir, records, offset), own), records, offset);
    });
  });
}

Accumulator::Accumulator(Frame& frame, Function function, DType dtype)
    : frame_{frame}, function_{function}, dtype_{dtype} {
  Value* zero = frame.spread(frame.ir.getInt64(0));
  top_ = frame.variable(zero);
  shifters_ = frame.variable(frame.ir.getInt64(0));
  scale_ = frame.variable(power_of_two(frame.ir, integer_like(zero, kFirstScale)));
  for (int bin = 0; bin < kBins; ++bin) bins_.push_back(frame.variable(zero));
}

void Accumulator::add(Value* term) {
  Builder& ir = frame_.ir;
  if (function_ != Function::add) {
    Value* key = key_of(ir, function_, term);
    ir.CreateStore(ir.CreateBinaryIntrinsic(intrinsic::umax, frame_.get(top_), key), top_);
  } else if (is_float(dtype_)) {
    add_to_bins(term);
  } else {
    ir.CreateStore(ir.CreateAdd(frame_.get(bins_[0]), term), bins_[0]);
  }
}

void Accumulator::add_to_bins(Value* term) {
  Builder& ir = frame_.ir;
  llvm::AllocaInst* scaled = frame_.variable(ir.CreateFMul(term, frame_.get(scale_)));
  Value* size = ir.CreateUnaryIntrinsic(intrinsic::fabs, frame_.get(scaled));
  Value* overflows = ir.CreateFCmpUGE(size, real_like(size, std::ldexp(1.0, kBinBits - 1)));
  frame_.when(frame_.any(overflows), [&] { raise_top(term, scaled); }, /*is_rare=*/true);

  const Bins counts = cut_into_bins(ir, frame_.get(scaled));
  for (int bin = 0; bin < kBins; ++bin) {
    ir.CreateStore(ir.CreateAdd(frame_.get(bins_[bin]), counts[bin]), bins_[bin]);
  }
  ir.CreateStore(ir.CreateAdd(frame_.get(shifters_), ir.getInt64(1)), shifters_);
}

Value* Accumulator::count(int bin) {
  Builder& ir = frame_.ir;
  Value* bits = ir.getInt64(std::bit_cast<std::uint64_t>(shifter_of(bin)));
  return ir.CreateSub(frame_.get(bins_[bin]),
                      frame_.spread(ir.CreateMul(frame_.get(shifters_), bits)));
}

void Accumulator::raise_top(Value* term, llvm::AllocaInst* scaled) {
  Builder& ir = frame_.ir;
  Value* needed = top_for(ir, term);

  Value* old_top = frame_.get(top_);
  Value* top = ir.CreateBinaryIntrinsic(intrinsic::umax, old_top, needed);
  Bins bins{count(0), count(1), count(2)};
  bins = lowered(ir, bins, ir.CreateSub(top, old_top));
  count_infinities(ir, term, bins);

  Value* scale = scale_for(ir, top);
  ir.CreateStore(top, top_);
  ir.CreateStore(scale, scale_);
  ir.CreateStore(ir.getInt64(0), shifters_);
  for (int bin = 0; bin < kBins; ++bin) ir.CreateStore(bins[bin], bins_[bin]);
  ir.CreateStore(scaled_if_finite(ir, term, scale), scaled);
}

void Accumulator::deposit(Value* records, Value* offset) {
  Builder& ir = frame_.ir;
  Value* tops = frame_.get(top_);
  Partial partial{frame_.lanes == 1 ? tops : ir.CreateIntMaxReduce(tops)};
  Bins bins{count(0), count(1), count(2)};
  bins = lowered(ir, bins, ir.CreateSub(frame_.spread(partial.top), tops));
  for (int bin = 0; bin < kBins; ++bin) partial.bins[bin] = sum_of_lanes(ir, bins[bin]);
  for_warp(frame_, partial, frame_.thread(), [&](const Partial& whole, Value* warp) {
    Value* index = ir.CreateAdd(offset, warp);
    store_record(ir, merged(ir, load_record(ir, records, index), whole), records, index);
  });
}

void emit(llvm::Module& module, const Target& target, const std::string& name, MergeRecords) {
  Frame frame{module, target, name, kGroupsPerMerge * kWordsPerGroup, true};
  Builder& ir = frame.ir;
  llvm::Type* pointer = ir.getPtrTy(frame.geometry.address_space);
  Value* warp_size = ir.getInt64(frame.geometry.warp_size);
  Value* ratio = ir.getInt64(std::int64_t{kMergedPerThread} * frame.geometry.warp_size);
  frame.for_each_row([&](Value* row) {
    Value* warp = ir.CreateUDiv(row, warp_size);
    const auto member = [&](std::size_t offset) { return group_member(frame, warp, offset); };
    Value* result = ir.CreateSub(warp, member(offsetof(MergeGroup, first_warp)));
    Value* count = member(offsetof(MergeGroup, count));
    Value* parts = ir.CreateUDiv(ir.CreateAdd(count, ir.CreateSub(ratio, ir.getInt64(1))), ratio);
    Value* start = ir.CreateMul(ir.CreateUDiv(result, parts), count);
    Value* first = ir.CreateAdd(start, ir.CreateMul(ir.CreateURem(result, parts), ratio));
    first = ir.CreateAdd(first, ir.CreateURem(row, warp_size));
    Value* records = ir.CreateIntToPtr(member(offsetof(MergeGroup, records)), pointer);
    const Partial own = take_records(frame, records, first, ir.CreateAdd(start, count));

    for_warp(frame, own, row, [&](const Partial& whole, Value* /*warp*/) {
      Value* results = ir.CreateIntToPtr(member(offsetof(MergeGroup, results)), pointer);
      Value* finish = member(offsetof(MergeGroup, finish));
      frame.when(ir.CreateIsNull(finish), [&] { store_record(ir, whole, results, result); });
      for (const Function function : {Function::add, Function::min, Function::max}) {
        for (const DType dtype : {DType::float64, DType::int64}) {
          frame.when(ir.CreateICmpEQ(finish, ir.getInt64(finish_code(function, dtype))),
                     [&] { store_number(ir, {function, dtype}, whole, results, result); });
        }
      }
    });
  });
  frame.finish();
}

void emit(llvm::Module& module, const Target& target, const std::string& name,
          FinishRecords finish) {
  Frame frame{module, target, name, 2, true};
  Builder& ir = frame.ir;
  frame.for_each_row([&](Value* row) {
    store_number(ir, finish, load_record(ir, frame.pointer(1), row), frame.pointer(0), row);
  });
  frame.finish();
}

}  // namespace easier::codegen
