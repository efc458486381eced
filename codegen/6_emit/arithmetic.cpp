// The functions of graph/function.hpp as LLVM instructions, with no fast-math flag and no poison.
#include <cmath>

#include "codegen/6_emit/emit.hpp"

namespace easier::codegen {
namespace {

using llvm::Intrinsic::ID;
namespace intrinsic = llvm::Intrinsic;

bool is_real(Value* x) { return x->getType()->isFPOrFPVectorTy(); }
unsigned bits_of(llvm::Type* type) { return type->getScalarSizeInBits(); }

/// `a` if it lies beyond `b`, and otherwise `b`, also for NaN: one instruction on x86.
Value* first_if_beyond(llvm::IRBuilder<>& ir, bool is_min, Value* a, Value* b) {
  return ir.CreateSelect(is_min ? ir.CreateFCmpOLT(a, b) : ir.CreateFCmpOGT(a, b), a, b);
}

/// NaN if either is, and with -0 below +0.
Value* real_extremum(Frame& frame, bool is_min, Value* a, Value* b) {
  llvm::IRBuilder<>& ir = frame.ir;
  if (llvm::isa<llvm::Constant>(b)) std::swap(a, b);
  Value* first = first_if_beyond(ir, is_min, a, b);
  if (const auto* bound = llvm::dyn_cast<llvm::Constant>(a); bound != nullptr && !bound->isNaN()) {
    if (!bound->isZeroValue() || is_min == bound->isNullValue()) return first;
    if (!is_min) return ir.CreateFAdd(first, a);  // Turns -0 into +0.
  }
  if (Value* result = frame.target.extremum(ir, is_min, a, b)) return result;
  // Both orders agree but for zeros and NaN. Or-ing them keeps a NaN, and any minus sign.
  llvm::Type* bits = a->getType()->getWithNewType(ir.getIntNTy(bits_of(a->getType())));
  Value* second = ir.CreateBitCast(first_if_beyond(ir, is_min, b, a), bits);
  first = ir.CreateBitCast(first, bits);
  Value* result = ir.CreateOr(first, second);
  if (!is_min) {
    Value* sign = llvm::ConstantInt::get(bits, llvm::APInt::getSignMask(bits_of(bits)));
    result = ir.CreateXor(result, ir.CreateAnd(ir.CreateXor(first, second), sign));
  }
  result = ir.CreateBitCast(result, a->getType());
  // Seeing through the cast, LLVM would turn the next extremum into comparisons and blends.
  return bits->isVectorTy() ? ir.CreateArithmeticFence(result, a->getType()) : result;
}

Value* extremum(Frame& frame, bool is_min, Value* a, Value* b) {
  if (is_real(a)) return real_extremum(frame, is_min, a, b);
  llvm::IRBuilder<>& ir = frame.ir;
  if (bits_of(a->getType()) == 1) return is_min ? ir.CreateAnd(a, b) : ir.CreateOr(a, b);
  return ir.CreateBinaryIntrinsic(is_min ? intrinsic::smin : intrinsic::smax, a, b);
}

/// Dividing by 0, or the lowest integer by -1, would trap, so neither reaches the instruction.
Value* floor_quotient(llvm::IRBuilder<>& ir, Value* a, Value* b) {
  Value* zero = integer_like(a, 0);
  Value* one = integer_like(a, 1);
  Value* is_special = ir.CreateICmpULE(ir.CreateAdd(b, one), one);
  Value* divisor = ir.CreateSelect(is_special, one, b);
  Value* truncated = ir.CreateSDiv(a, divisor);
  Value* is_inexact = ir.CreateICmpNE(ir.CreateMul(truncated, divisor), a);
  Value* is_negative = ir.CreateICmpSLT(ir.CreateXor(a, divisor), zero);
  Value* floored =
      ir.CreateAdd(truncated, ir.CreateSExt(ir.CreateAnd(is_inexact, is_negative), a->getType()));
  return ir.CreateSelect(is_special, ir.CreateMul(a, b), floored);
}

/// LLVM's shifts are poison for a count beyond the width.
Value* shift(llvm::IRBuilder<>& ir, bool is_left, Value* x, Value* count) {
  Value* last = integer_like(count, bits_of(x->getType()) - 1);
  Value* bounded = ir.CreateBinaryIntrinsic(intrinsic::umin, count, last);
  if (!is_left) return ir.CreateAShr(x, bounded);
  return ir.CreateSelect(ir.CreateICmpULE(count, last), ir.CreateShl(x, bounded),
                         integer_like(x, 0));
}

Value* compare(llvm::IRBuilder<>& ir, Function function, Value* a, Value* b) {
  using P = llvm::CmpInst::Predicate;
  const auto pick = [&](P real, P integer, P boolean) {
    return ir.CreateCmp(is_real(a) ? real : bits_of(a->getType()) == 1 ? boolean : integer, a, b);
  };
  switch (function) {
    case Function::eq: return pick(P::FCMP_OEQ, P::ICMP_EQ, P::ICMP_EQ);
    case Function::ne: return pick(P::FCMP_UNE, P::ICMP_NE, P::ICMP_NE);
    case Function::lt: return pick(P::FCMP_OLT, P::ICMP_SLT, P::ICMP_ULT);
    default: return pick(P::FCMP_OLE, P::ICMP_SLE, P::ICMP_ULE);
  }
}

Value* saturate(llvm::IRBuilder<>& ir, Value* x, llvm::Type* type) {
  const unsigned bits = bits_of(type);
  const double limit = std::ldexp(1.0, static_cast<int>(bits) - 1);
  Value* fits = ir.CreateFCmpOLT(ir.CreateUnaryIntrinsic(intrinsic::fabs, x), real_like(x, limit));
  Value* result = ir.CreateFPToSI(ir.CreateSelect(fits, x, real_like(x, 0)), type);
  result =
      ir.CreateSelect(ir.CreateFCmpOGE(x, real_like(x, limit)),
                      llvm::ConstantInt::get(type, llvm::APInt::getSignedMaxValue(bits)), result);
  return ir.CreateSelect(ir.CreateFCmpOLE(x, real_like(x, -limit)),
                         llvm::ConstantInt::get(type, llvm::APInt::getSignedMinValue(bits)),
                         result);
}

Value* convert(Frame& frame, Value* x, DType dtype) {
  llvm::IRBuilder<>& ir = frame.ir;
  llvm::Type* type = x->getType()->getWithNewType(frame.scalar_type(dtype));
  if (dtype == DType::boolean) {
    return compare(ir, Function::ne, x, llvm::Constant::getNullValue(x->getType()));
  }
  if (is_real(x)) return is_float(dtype) ? ir.CreateFPCast(x, type) : saturate(ir, x, type);
  const bool is_signed = bits_of(x->getType()) != 1;
  if (!is_float(dtype)) return ir.CreateIntCast(x, type, is_signed);
  return is_signed ? ir.CreateSIToFP(x, type) : ir.CreateUIToFP(x, type);
}

}  // namespace

Value* emit_function(Frame& frame, Function function, DType result,
                     std::span<Value* const> operands) {
  llvm::IRBuilder<>& ir = frame.ir;
  Value* a = operands.front();
  Value* b = operands.back();
  const auto call = [&](ID id) {
    return ir.CreateIntrinsic(id, {a->getType()}, {operands.data(), operands.size()});
  };
  switch (function) {
    case Function::add: return is_real(a) ? ir.CreateFAdd(a, b) : ir.CreateAdd(a, b);
    case Function::sub: return is_real(a) ? ir.CreateFSub(a, b) : ir.CreateSub(a, b);
    case Function::mul: return is_real(a) ? ir.CreateFMul(a, b) : ir.CreateMul(a, b);
    case Function::neg: return is_real(a) ? ir.CreateFNeg(a) : ir.CreateNeg(a);
    case Function::abs:
      return is_real(a) ? call(intrinsic::fabs)
                        : ir.CreateBinaryIntrinsic(intrinsic::abs, a, ir.getFalse());
    case Function::min:
    case Function::max: return extremum(frame, function == Function::min, a, b);
    case Function::floor_div: return floor_quotient(ir, a, b);
    case Function::mod: return ir.CreateSub(a, ir.CreateMul(floor_quotient(ir, a, b), b));
    case Function::bit_and: return ir.CreateAnd(a, b);
    case Function::bit_or: return ir.CreateOr(a, b);
    case Function::bit_xor: return ir.CreateXor(a, b);
    case Function::shift_left:
    case Function::shift_right: return shift(ir, function == Function::shift_left, a, b);
    case Function::div: return ir.CreateFDiv(a, b);
    case Function::fma: return call(intrinsic::fma);
    case Function::sqrt: return call(intrinsic::sqrt);
    case Function::floor: return call(intrinsic::floor);
    case Function::ceil: return call(intrinsic::ceil);
    case Function::where: return ir.CreateSelect(a, operands[1], b);
    case Function::cast: return convert(frame, a, result);
    case Function::eq:
    case Function::ne:
    case Function::lt:
    case Function::le: return compare(ir, function, a, b);
    case Function::cbrt: return emit_cube_root(ir, a);
    case Function::pow:
    case Function::exp:
    case Function::log:
    case Function::sin:
    case Function::cos:
    case Function::tan:
    case Function::asin:
    case Function::acos:
    case Function::atan:
    case Function::atan2:
    case Function::sinh:
    case Function::cosh:
    case Function::tanh: break;
  }
  return frame.target.call_math(ir, name(function), operands);
}

}  // namespace easier::codegen
