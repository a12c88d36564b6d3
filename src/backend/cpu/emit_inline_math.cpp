// The f32 functions that are faster inline than through SLEEF, since a call saves every register
// and keeps the vectors of a step from overlapping. The polynomials are minimax fits. With fused
// multiply-adds, each function is within 1 ulp for every f32.

#include "backend/cpu/emitter.hpp"

#include <bit>
#include <cmath>

namespace heddle::cpu {
namespace {

using llvm::Value;

constexpr int mantissa_bits = 23;
constexpr int exponent_bias = 127;

/// Arithmetic on one f32 or a vector of them.
class Floats {
public:
    Floats(Emitter& e, llvm::Type* type)
        : e_(e), type_(type), bits_type_(type->getWithNewType(e.getInt32Ty())) {}

    /// e^x = 2^n * e^r, with |r| <= ln(2) / 2.
    Value* exp(Value* x) {
        // Past these the result is 0 or infinite. A NaN goes through.
        x = e_.CreateSelect(e_.CreateFCmpOLT(x, number(-104)), number(-104), x);
        x = e_.CreateSelect(e_.CreateFCmpOGT(x, number(89)), number(89), x);
        // Adding this rounds to a whole number, which is left in the low bits.
        constexpr float rounder = 0x1.8p23F;
        Value* rounded = fma(x, number(1.44269504F), number(rounder));
        Value* n = e_.CreateFSub(rounded, number(rounder));
        // The first part of ln(2) is short enough for its product to be exact.
        Value* r = fma(n, number(-1.42860682e-6F), fma(n, number(-0.693145751953125F), x));
        Value* y = polynomial(
            r, {1, 1, 0.49999994F, 0.166665211F, 0.0416682623F, 0.00836867001F, 0.0013820912F});
        // 2^n may be no f32, but its halves are.
        Value* biased = e_.CreateSub(
            bits(rounded), integer(std::bit_cast<int32_t>(rounder) - (2 * exponent_bias)));
        Value* half = e_.CreateAShr(biased, 1);
        return e_.CreateFMul(e_.CreateFMul(y, with_exponent(half)),
                             with_exponent(e_.CreateSub(biased, half)));
    }

    /// log(x) = n * ln(2) + log(1 + f), with |f| <= 1/3.
    Value* log(Value* x) {
        Value* subnormal = e_.CreateFCmpOLT(x, number(0x1p-126F));
        Value* normal = bits(e_.CreateSelect(subnormal, e_.CreateFMul(x, number(0x1p23F)), x));
        Value* n = e_.CreateAShr(e_.CreateSub(normal, integer(std::bit_cast<int32_t>(2.0F / 3))),
                                 mantissa_bits);
        Value* f = e_.CreateFSub(
            e_.CreateBitCast(e_.CreateSub(normal, e_.CreateShl(n, mantissa_bits)), type_),
            number(1));
        Value* exponent = e_.CreateFSub(e_.CreateSIToFP(n, type_),
                                        e_.CreateSelect(subnormal, number(23), number(0)));
        Value* rest =
            polynomial(f, {-0.5F, 0.333332151F, -0.249998048F, 0.200104296F, -0.166802481F,
                           0.140056685F, -0.121868856F, 0.139849454F, -0.128822491F});
        Value* y = fma(exponent, number(0.693147182F), fma(e_.CreateFMul(rest, f), f, f));
        y = e_.CreateSelect(e_.CreateFCmpOLT(x, number(INFINITY)), y, x);
        y = e_.CreateSelect(e_.CreateFCmpOEQ(x, number(0)), number(-INFINITY), y);
        return e_.CreateSelect(e_.CreateFCmpOLT(x, number(0)), number(NAN), y);
    }

private:
    Value* number(float value) { return llvm::ConstantFP::get(type_, value); }
    Value* integer(int32_t value) { return llvm::ConstantInt::getSigned(bits_type_, value); }
    Value* bits(Value* x) { return e_.CreateBitCast(x, bits_type_); }
    Value* fma(Value* a, Value* b, Value* c) { return e_.CreateFMA(a, b, c); }

    Value* with_exponent(Value* biased) {
        return e_.CreateBitCast(e_.CreateShl(biased, mantissa_bits), type_);
    }

    /// The constant term comes first.
    Value* polynomial(Value* x, llvm::ArrayRef<float> coefficients) {
        Value* y = number(coefficients.back());
        for (const float coefficient : llvm::reverse(coefficients.drop_back()))
            y = fma(y, x, number(coefficient));
        return y;
    }

    Emitter& e_;
    llvm::Type* type_;
    llvm::Type* bits_type_;
};

} // namespace

Value* emit_inline_math(Emitter& e, ir::Op op, Value* x) {
    if (!e.target.fused_multiply_add || !x->getType()->getScalarType()->isFloatTy()) return nullptr;
    if (op == ir::Op::exp) return Floats(e, x->getType()).exp(x);
    return op == ir::Op::log ? Floats(e, x->getType()).log(x) : nullptr;
}

} // namespace heddle::cpu
