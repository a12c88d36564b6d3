#include "backend/cpu/emitter.hpp"

#include <fmt/format.h>
#include <llvm/Analysis/VectorUtils.h>

#include <algorithm>

namespace heddle::cpu {
namespace {

using ir::Op;
using llvm::Value;

/// Where one of SLEEF's functions differs from the rule, which is "u10" (1 ulp) on the whole
/// domain.
struct Particular {
    Op op;
    std::string_view accuracy = "u10";
    bool has_fast = false; ///< There is a "u35" too.
    /// The magnitudes of the first operand that SLEEF handles, in f32 and f64; 0 for all.
    double f32_limit = 0;
    double f64_limit = 0;
};

constexpr Particular particulars[] = {
    {Op::sin, "u10", true},
    {Op::cos, "u10", true},
    {Op::tan, "u10", true},
    {Op::asin, "u10", true},
    {Op::acos, "u10", true},
    {Op::atan, "u10", true},
    {Op::atan2, "u10", true},
    {Op::log, "u10", true},
    {Op::log2, "u10", true},
    {Op::exp2, "u10", true},
    {Op::cbrt, "u10", true},
    {Op::tanh, "u10", true},
    {Op::hypot, "u05", true},
    {Op::erfc, "u15"},
    {Op::sinh, "u10", true, 88, 709},
    {Op::cosh, "u10", true, 88, 709},
    {Op::asinh, "u10", false, 1e19, 1e154},
    {Op::acosh, "u10", false, 1e19, 1e154},
    {Op::log1p, "u10", false, 1e38, 1e307},
    {Op::fmod, ""},
    {Op::remainder, ""},
};

Particular particular_of(Op op) {
    const auto* found = std::ranges::find(particulars, op, &Particular::op);
    return found != std::end(particulars) ? *found : Particular{op};
}

/// The lanes that SLEEF's documentation leaves unspecified, or null if there can be none.
Value* beyond_sleef(Emitter& e, const Particular& function, bool f32,
                    const Emitter::Scalars& operands) {
    const auto magnitude = [&](Value* x) {
        return e.CreateUnaryIntrinsic(llvm::Intrinsic::fabs, x);
    };
    const auto number = [&](double x) { return llvm::ConstantFP::get(operands[0]->getType(), x); };
    if (function.op == Op::fmod || function.op == Op::remainder) {
        // It needs a moderate quotient, and works with products that must not overflow or vanish.
        const double far = f32 ? 1e15 : 1e140;
        Value* large = e.CreateFCmpOGT(magnitude(operands[0]), number(far));
        return e.CreateOr({large, e.CreateFCmpOLT(magnitude(operands[1]), number(1 / far)),
                           e.CreateFCmpOGT(magnitude(operands[1]), number(far))});
    }
    const double limit = f32 ? function.f32_limit : function.f64_limit;
    return limit == 0 ? nullptr : e.CreateFCmpOGT(magnitude(operands[0]), number(limit));
}

Value* evaluate_one(Emitter& e, Op op, ir::Type type, const Emitter::Scalars& operands) {
    Value* bits =
        e.call("heddle_evaluate", e.getInt64Ty(),
               {e.getInt32(static_cast<uint32_t>(op)), e.getInt32(static_cast<uint32_t>(type)),
                e.bits_of(operands.front()), e.bits_of(operands.back())});
    return e.CreateBitCast(e.CreateTrunc(bits, e.getIntNTy(bit_width(type))), e.scalar_type(type));
}

/// SLEEF must be called at exactly its own width. A uniform value goes through the same function as
/// a varying one, so that a result does not depend on which it was.
Value* call_sleef(Emitter& e, const Particular& function, ir::Type type,
                  const Emitter::Scalars& operands) {
    const auto lanes = static_cast<unsigned>(e.target.math_bytes / byte_size(type));
    const std::string symbol =
        fmt::format("Sleef_{}{}{}_{}{}", info(function.op).name, type == ir::Type::f32 ? 'f' : 'd',
                    lanes, e.unit.module.fast_math && function.has_fast ? "u35" : function.accuracy,
                    e.target.math_suffix);
    const bool varying = operands[0]->getType()->isVectorTy();
    llvm::SmallVector<Value*> parts;
    for (unsigned first = 0; first < (varying ? e.width : 1); first += lanes) {
        Emitter::Scalars arguments;
        for (Value* operand : operands) {
            arguments.push_back(varying ? e.part(operand, first, lanes)
                                        : e.CreateVectorSplat(lanes, operand));
        }
        auto* call = llvm::cast<llvm::CallInst>(e.call(symbol, arguments[0]->getType(), arguments));
        call->setDoesNotAccessMemory();
        parts.push_back(call);
    }
    if (!varying) return e.CreateExtractElement(parts[0], uint64_t{0});
    return parts.size() == 1 ? parts[0] : llvm::concatenateVectors(e, parts);
}

} // namespace

void emit_math(Emitter& e, const ir::Instruction& at) {
    const ir::Type type = e.kernel.type(at.result());
    const bool varying = e.shape(at.result()).is_varying();
    const Particular function = particular_of(at.op);
    Emitter::Scalars operands;
    for (const ir::Value operand : at.operands) operands.push_back(e.get(operand, varying));

    Value* result = call_sleef(e, function, type, operands);
    if (Value* beyond = beyond_sleef(e, function, type == ir::Type::f32, operands)) {
        const auto by_library = [&](const Emitter::Scalars& lane) {
            return evaluate_one(e, at.op, type, lane);
        };
        if (varying) beyond = e.active_and(e.to_mask(beyond));
        result = e.choose(
            e.CreateNot(varying ? e.any(beyond) : beyond), [&] { return result; },
            [&] {
                return varying ? e.for_each_lane(beyond, operands, result, by_library)
                               : by_library(operands);
            });
    }
    e.set(at.result(), result);
}

} // namespace heddle::cpu
