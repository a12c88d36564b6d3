// A fault in any lane ends the whole call: what the kernel wrote is then unspecified, so the other
// items need not go on, and no lane has to be masked off.

#include "backend/cpu/emitter.hpp"
#include "backend/cpu/frame.hpp"

#include <llvm/IR/MDBuilder.h>

namespace heddle::cpu {
namespace {

using ir::Op;
using llvm::Value;

Value* site_number(Emitter& e, const ir::Instruction& at) {
    return e.getInt32(e.unit.sites.at(&at));
}

void pass_operand(Emitter& e, size_t number, Value* scalar) {
    e.CreateStore(e.bits_of(scalar),
                  e.field(offsetof(Frame, operands) + (number * sizeof(ir::Bits))));
}

/// Faults in the first of `lanes`, which is null for all.
void fault(Emitter& e, const ir::Instruction& at, Value* lanes) {
    Value* lane = e.first_lane(lanes);
    for (size_t i = 0; i < at.operands.size(); ++i) {
        const ir::Value operand = at.operands[i];
        const bool narrow = at.op == Op::check_index && at.has(ir::Flag::narrow) && i < 2 &&
                            e.shape(operand).is_varying();
        pass_operand(
            e, i,
            narrow ? e.CreateSExt(e.CreateExtractElement(e.low(operand), lane), e.getInt64Ty())
                   : e.in_lane(operand, lane));
    }
    e.leave_with_fault(site_number(e, at), lane);
}

/// Branches to a new block, which is seldom run and is left current. Returns the usual one.
llvm::BasicBlock* branch_seldom(Emitter& e, Value* condition) {
    llvm::BasicBlock* usual = e.new_block("passed");
    llvm::BasicBlock* seldom = e.new_block("failed");
    e.CreateCondBr(condition, seldom, usual,
                   llvm::MDBuilder(e.getContext()).createUnlikelyBranchWeights());
    e.enter(seldom);
    return usual;
}

/// `failing` is a uniform i1 or a mask.
void fault_if(Emitter& e, const ir::Instruction& at, Value* failing) {
    const bool varying = failing->getType()->isVectorTy();
    Value* lanes = varying ? e.active_and(failing) : e.mask;
    llvm::BasicBlock* passed = branch_seldom(e, varying ? e.any(lanes) : failing);
    fault(e, at, lanes);
    e.enter(passed);
}

void check_index(Emitter& e, const ir::Instruction& at) {
    const ir::Value index = at.operands[0];
    const ir::Value length = at.operands[1];
    const auto check_lanes = [&] {
        const bool narrow = at.has(ir::Flag::narrow);
        fault_if(e, at,
                 e.to_mask(e.CreateICmpUGE(narrow ? e.low(index) : e.vector(index),
                                           narrow ? e.low(length) : e.vector(length))));
    };
    if (e.shape(index).is_varying() || !e.shape(length).is_uniform()) {
        check_lanes();
        return;
    }
    Value* outside = e.CreateICmpUGE(e.scalar(index), e.scalar(length));
    if (e.shape(index).is_uniform()) {
        fault_if(e, at, outside);
        return;
    }
    // If the first and last lanes of a linear index are inside, all are.
    Value* last = e.in_lane(index, e.getInt64(e.width - 1));
    llvm::BasicBlock* passed =
        branch_seldom(e, e.CreateOr(outside, e.CreateICmpUGE(last, e.scalar(length))));
    check_lanes();
    e.CreateBr(passed);
    e.enter(passed);
}

void check_pointer(Emitter& e, const ir::Instruction& at) {
    const auto is_live = [&](const Emitter::Scalars& lane) {
        return e.call("heddle_is_live", e.getInt32Ty(),
                      {e.unit.frame, lane[0], e.getInt64(at.imm)});
    };
    Value* pointer = e.compact(at.operands[0]);
    Value* live = e.shape(at.operands[0]).is_uniform()
                      ? is_live({pointer})
                      : e.for_each_lane(e.mask, {pointer}, e.splat(e.getInt32(1)), is_live);
    fault_if(e, at, e.to_mask(e.CreateIsNull(live)));
}

void print(Emitter& e, const ir::Instruction& at) {
    Emitter::Scalars operands;
    for (const ir::Value operand : at.operands) {
        Value* value = e.compact(operand);
        if (e.kernel.type(operand) == ir::Type::boolean) {
            value = e.CreateZExt(e.to_bits(value), value->getType()->getWithNewBitWidth(32));
        }
        operands.push_back(value);
    }
    e.for_each_lane(e.mask, operands, nullptr, [&](const Emitter::Scalars& lane) {
        for (size_t i = 0; i < lane.size(); ++i) pass_operand(e, i, lane[i]);
        return e.call("heddle_print", e.getVoidTy(), {e.unit.frame, site_number(e, at)});
    });
}

/// This tests the lanes of one vector, and the group's driver compares the vectors.
void barrier(Emitter& e, const ir::Instruction& at) {
    if (e.mask != e.entry_mask) {
        Value* missing = e.CreateNot(e.active());
        if (e.entry_mask != nullptr) missing = e.CreateAnd(missing, e.entry_mask);
        fault_if(e, at, e.any(missing));
        e.mask = e.entry_mask;
    }
    const Barrier made{e.unit.sites.at(&at), e.GetInsertBlock(), e.new_block("after_barrier")};
    e.CreateBr(made.after);
    e.enter(made.after);
    e.barriers.push_back(made);
}

} // namespace

void emit_site(Emitter& e, const ir::Instruction& at) {
    if (is_check(at.op)) e.held(at.result()) = e.held(at.operands[0]);
    if (at.has(ir::Flag::assumed)) return;
    switch (at.op) {
    case Op::check_index: check_index(e, at); break;
    case Op::check_divisor:
        fault_if(e, at, e.to_mask(e.CreateIsNull(e.compact(at.operands[0]))));
        break;
    case Op::check_pointer: check_pointer(e, at); break;
    case Op::require: fault_if(e, at, e.CreateNot(e.compact(at.operands[0]))); break;
    case Op::print: print(e, at); break;
    case Op::barrier: barrier(e, at); break;
    default: fault(e, at, e.mask);
    }
}

} // namespace heddle::cpu
