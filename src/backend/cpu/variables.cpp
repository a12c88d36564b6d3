#include "backend/cpu/variables.hpp"

#include "backend/cpu/frame.hpp"

#include <llvm/Transforms/Utils/Local.h>
#include <llvm/Transforms/Utils/PromoteMemToReg.h>
#include <llvm/Transforms/Utils/SSAUpdater.h>

namespace heddle::cpu {

using llvm::Instruction;
using llvm::Value;

/// PromoteMemToReg would walk the rest of the function for each variable. This looks only between a
/// variable's stores and its loads, which lie within one construct.
void promote_variables(llvm::Function& function, llvm::ArrayRef<llvm::AllocaInst*> keep) {
    std::vector<llvm::AllocaInst*> variables;
    for (Instruction& instruction : function.getEntryBlock()) {
        auto* variable = llvm::dyn_cast<llvm::AllocaInst>(&instruction);
        if (variable != nullptr && llvm::isAllocaPromotable(variable) &&
            !llvm::is_contained(keep, variable)) {
            variables.push_back(variable);
        }
    }
    for (llvm::AllocaInst* variable : variables) {
        llvm::SmallVector<Instruction*> accesses;
        for (llvm::User* user : variable->users())
            accesses.push_back(llvm::cast<Instruction>(user));
        llvm::SSAUpdater updater;
        llvm::LoadAndStorePromoter(accesses, updater).run(accesses);
        variable->eraseFromParent();
    }
}

void drop_dead_code(llvm::Function& function, const Value* keep) {
    llvm::SmallVector<llvm::WeakTrackingVH> dead;
    for (llvm::BasicBlock& block : function) {
        for (Instruction& instruction : block) {
            if (&instruction != keep && llvm::isInstructionTriviallyDead(&instruction)) {
                dead.emplace_back(&instruction);
            }
        }
    }
    llvm::RecursivelyDeleteTriviallyDeadInstructionsPermissive(dead);
}

void find_crossings(const llvm::DominatorTree& dominators, std::vector<Crossing>& found) {
    llvm::Function* function = dominators.getRoot()->getParent();
    for (llvm::BasicBlock& block : *function) {
        for (Instruction& instruction : block) {
            std::vector<llvm::Use*> uses;
            for (llvm::Use& use : instruction.uses()) {
                if (llvm::cast<Instruction>(use.getUser())->getFunction() != function ||
                    !dominators.dominates(&instruction, use)) {
                    uses.push_back(&use);
                }
            }
            if (!uses.empty()) found.push_back({&instruction, std::move(uses)});
        }
    }
}

Value* Slots::Slot::address(llvm::IRBuilder<>& b, Value* base) const {
    return b.CreatePtrAdd(base, b.getInt64(offset));
}

Value* Slots::Slot::load(llvm::IRBuilder<>& b, Value* base) const {
    return b.CreateAlignedLoad(type, address(b, base), alignment);
}

void Slots::Slot::store(llvm::IRBuilder<>& b, Value* base, Value* value) const {
    b.CreateAlignedStore(value, address(b, base), alignment);
}

Slots::Slot Slots::add(llvm::Type* type) {
    const uint64_t size = layout_.getTypeStoreSize(type);
    const llvm::Align alignment(std::min(llvm::PowerOf2Ceil(size), uint64_t{scratch_alignment}));
    const uint64_t offset = llvm::alignTo(static_cast<uint64_t>(bytes_), alignment);
    bytes_ = static_cast<int64_t>(offset + size);
    return {type, offset, alignment};
}

Slots::Slot Slots::keep(Instruction* value, Value* base) {
    llvm::BasicBlock* block = value->getParent();
    llvm::IRBuilder<> b(block, llvm::isa<llvm::PHINode>(value) ? block->getFirstInsertionPt()
                                                               : std::next(value->getIterator()));
    const Slot slot = add(value->getType());
    slot.store(b, base, value);
    return slot;
}

int64_t Slots::bytes() const {
    return align_scratch(bytes_);
}

Instruction* needed_before(const llvm::Use& use) {
    auto* user = llvm::cast<Instruction>(use.getUser());
    auto* phi = llvm::dyn_cast<llvm::PHINode>(user);
    return phi != nullptr ? phi->getIncomingBlock(use)->getTerminator() : user;
}

} // namespace heddle::cpu
