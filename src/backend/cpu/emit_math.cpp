#include "backend/cpu/emitter.hpp"

#include <fmt/format.h>
#include <llvm/Analysis/VectorUtils.h>

#include <algorithm>

namespace heddle::cpu {
namespace {

using ir::Op;
using llvm::Value;

/// The part of the name of SLEEF's function that states its error, in tenths of an ulp.
std::string_view accuracy_of(Op op, bool fast_math) {
    constexpr Op with_fast_form[] = {Op::sin,  Op::cos,   Op::tan,  Op::asin, Op::acos,
                                     Op::atan, Op::atan2, Op::sinh, Op::cosh, Op::tanh,
                                     Op::log,  Op::log2,  Op::exp2, Op::cbrt, Op::hypot};
    if (fast_math && std::ranges::count(with_fast_form, op) != 0) return "u35";
    switch (op) {
    case Op::hypot: return "u05";
    case Op::erfc: return "u15";
    case Op::fmod:
    case Op::remainder: return "";
    default: return "u10";
    }
}

/// The lanes in which SLEEF's `result` cannot be trusted, or null if there are none. Its manual
/// limits the domains of some functions, and the others were measured to miss their bounds there.
Value* beyond_sleef(Emitter& e, Op op, const Emitter::Scalars& operands, Value* result) {
    Value* x = operands.front();
    Value* y = operands.back();
    const auto number = [&](double f32, double f64) {
        return llvm::ConstantFP::get(x->getType(),
                                     x->getType()->getScalarType()->isFloatTy() ? f32 : f64);
    };
    const auto size = [&](Value* of) { return e.CreateUnaryIntrinsic(llvm::Intrinsic::fabs, of); };
    const auto above = [&](Value* of, double f32, double f64) {
        return e.CreateFCmpOGT(size(of), number(f32, f64));
    };
    const auto below = [&](Value* of, double f32, double f64) {
        return e.CreateFCmpOLT(size(of), number(f32, f64));
    };
    switch (op) {
    case Op::sinh:
    case Op::cosh: return above(x, 88, 709);
    case Op::asinh:
    case Op::acosh: return above(x, 1e19, 1e154);
    case Op::log1p: return above(x, 1e38, 1e307);
    case Op::fmod:
    case Op::remainder:
        return e.CreateOr({above(x, 1e15, 1e140), above(y, 1e15, 1e140), below(y, 1e-15, 1e-140)});
    case Op::tgamma: return e.CreateFCmpOLT(x, number(-30, -160));
    case Op::lgamma: return e.CreateOr(e.CreateFCmpOLT(x, number(0, 0)), above(x, 1e36, 1e305));
    case Op::pow: return above(result, 3e38, 1.7e308);
    case Op::atan2:
    case Op::erf:
    case Op::erfc: return e.CreateAnd(below(result, 1e-36, 1e-306), above(result, 0, 0));
    default: return nullptr;
    }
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
Value* call_sleef(Emitter& e, Op op, ir::Type type, const Emitter::Scalars& operands) {
    const auto lanes = static_cast<unsigned>(e.target.math_bytes / byte_size(type));
    const std::string symbol =
        fmt::format("Sleef_{}{}{}_{}{}", info(op).name, type == ir::Type::f32 ? 'f' : 'd', lanes,
                    accuracy_of(op, e.unit.module.fast_math), e.target.math_suffix);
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
    Emitter::Scalars operands;
    for (const ir::Value operand : at.operands) operands.push_back(e.get(operand, varying));

    Value* result = emit_inline_math(e, at.op, operands[0]);
    if (result == nullptr) result = call_sleef(e, at.op, type, operands);
    if (Value* beyond = beyond_sleef(e, at.op, operands, result)) {
        const auto by_library = [&](const Emitter::Scalars& lane) {
            return evaluate_one(e, at.op, type, lane);
        };
        if (varying) beyond = e.active_and(e.to_mask(beyond));
        result =
            e.choose(e.CreateNot(varying ? e.any(beyond) : beyond), [&] { return result; }, [&] {
            return varying ? e.for_each_lane(beyond, operands, result, by_library)
                           : by_library(operands);
        });
    }
    e.set(at.result(), result);
}

} // namespace heddle::cpu
