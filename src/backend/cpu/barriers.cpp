#include "backend/cpu/barriers.hpp"

#include "backend/cpu/frame.hpp"

#include <llvm/IR/Dominators.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/Local.h>
#include <llvm/Transforms/Utils/PromoteMemToReg.h>

namespace heddle::cpu {
namespace {

using llvm::BasicBlock;
using llvm::Instruction;

/// A value that nothing uses must not be kept over a barrier.
void drop_dead_code(llvm::Function& function, const GroupLoop& loop) {
    llvm::SmallVector<llvm::WeakTrackingVH> dead;
    for (BasicBlock& block : function) {
        for (Instruction& instruction : block) {
            if (&instruction != loop.scratch && llvm::isInstructionTriviallyDead(&instruction)) {
                dead.emplace_back(&instruction);
            }
        }
    }
    llvm::RecursivelyDeleteTriviallyDeadInstructionsPermissive(dead);
}

/// Once the barriers are cut, a value crosses one exactly where it no longer dominates a use.
class Keeper {
public:
    Keeper(const GroupLoop& loop, int64_t used_bytes)
        : loop_(loop), function_(*loop.resume->getFunction()), dominators_(function_),
          b_(function_.getContext()), bytes_(used_bytes) {}

    int64_t run() {
        std::vector<std::pair<Instruction*, std::vector<llvm::Use*>>> crossing;
        for (BasicBlock& block : function_) {
            for (Instruction& instruction : block) {
                std::vector<llvm::Use*> uses;
                for (llvm::Use& use : instruction.uses()) {
                    if (!dominators_.dominates(&instruction, use)) uses.push_back(&use);
                }
                if (!uses.empty()) crossing.emplace_back(&instruction, std::move(uses));
            }
        }
        for (const auto& [value, uses] : crossing) keep(value, uses);
        return align_scratch(bytes_);
    }

private:
    /// The first block of the body that every path to `block` goes through. A value is fetched
    /// there, and so before any loop that uses it.
    BasicBlock* top_of(BasicBlock* block) {
        std::vector<BasicBlock*> path;
        while (!tops_.contains(block)) {
            path.push_back(block);
            BasicBlock* above = dominators_[block]->getIDom()->getBlock();
            if (above == loop_.resume->getParent())
                tops_[block] = block;
            else
                block = above;
        }
        BasicBlock* top = tops_[block];
        for (BasicBlock* below : path) tops_[below] = top;
        return top;
    }

    void keep(Instruction* value, const std::vector<llvm::Use*>& uses) {
        const uint64_t size = function_.getDataLayout().getTypeStoreSize(value->getType());
        const llvm::Align alignment(
            std::min(llvm::PowerOf2Ceil(size), uint64_t{scratch_alignment}));
        const uint64_t offset = llvm::alignTo(static_cast<uint64_t>(bytes_), alignment);
        bytes_ = static_cast<int64_t>(offset + size);
        const auto address = [&] { return b_.CreatePtrAdd(loop_.scratch, b_.getInt64(offset)); };

        llvm::DenseMap<BasicBlock*, llvm::Value*> fetched;
        for (llvm::Use* use : uses) {
            auto* user = llvm::cast<Instruction>(use->getUser());
            auto* phi = llvm::dyn_cast<llvm::PHINode>(user);
            BasicBlock* top =
                top_of(phi != nullptr ? phi->getIncomingBlock(*use) : user->getParent());
            llvm::Value*& copy = fetched[top];
            if (copy == nullptr) {
                b_.SetInsertPoint(top->getFirstInsertionPt());
                copy = b_.CreateAlignedLoad(value->getType(), address(), alignment);
            }
            use->set(copy);
        }
        b_.SetInsertPoint(llvm::isa<llvm::PHINode>(value)
                              ? value->getParent()->getFirstInsertionPt()
                              : std::next(value->getIterator()));
        b_.CreateAlignedStore(value, address(), alignment);
    }

    const GroupLoop& loop_;
    llvm::Function& function_;
    llvm::DominatorTree dominators_;
    llvm::DenseMap<BasicBlock*, BasicBlock*> tops_;
    llvm::IRBuilder<> b_;
    int64_t bytes_;
};

} // namespace

void promote_variables(llvm::Function& function, llvm::ArrayRef<llvm::AllocaInst*> keep) {
    std::vector<llvm::AllocaInst*> variables;
    for (Instruction& instruction : function.getEntryBlock()) {
        auto* variable = llvm::dyn_cast<llvm::AllocaInst>(&instruction);
        if (variable != nullptr && llvm::isAllocaPromotable(variable) &&
            !llvm::is_contained(keep, variable)) {
            variables.push_back(variable);
        }
    }
    llvm::DominatorTree dominators(function);
    llvm::PromoteMemToReg(variables, dominators);
}

int64_t split_at_barriers(const GroupLoop& loop, int64_t used_bytes) {
    llvm::Function& function = *loop.resume->getFunction();
    // The body's variables follow an item's own path, which runs straight through the barriers.
    promote_variables(function, loop.variables);
    drop_dead_code(function, loop);
    const llvm::DominatorTree uncut(function);
    for (const Barrier& barrier : loop.barriers) {
        if (!uncut.isReachableFromEntry(barrier.before)) continue;
        llvm::ConstantInt* site =
            llvm::ConstantInt::get(llvm::Type::getInt32Ty(function.getContext()), barrier.site);
        barrier.before->getTerminator()->setSuccessor(0, loop.paused->getParent());
        loop.paused->addIncoming(site, barrier.before);
        loop.resume->addCase(site, barrier.after);
    }
    const int64_t bytes = Keeper(loop, used_bytes).run();
    promote_variables(function);
    return bytes;
}

} // namespace heddle::cpu
