#include "backend/cpu/barriers.hpp"

#include "backend/cpu/variables.hpp"

#include <llvm/IR/Module.h>

namespace heddle::cpu {
namespace {

using llvm::BasicBlock;

/// Finds the first block of the body that every path to a block goes through. A value is fetched
/// there, and so before any loop that uses it.
class Tops {
public:
    Tops(const llvm::DominatorTree& dominators, const BasicBlock* before_body)
        : dominators_(dominators), before_body_(before_body) {}

    BasicBlock* of(BasicBlock* block) {
        std::vector<BasicBlock*> path;
        while (!tops_.contains(block)) {
            path.push_back(block);
            BasicBlock* above = dominators_[block]->getIDom()->getBlock();
            if (above == before_body_)
                tops_[block] = block;
            else
                block = above;
        }
        BasicBlock* top = tops_[block];
        for (BasicBlock* below : path) tops_[below] = top;
        return top;
    }

private:
    const llvm::DominatorTree& dominators_;
    const BasicBlock* before_body_;
    llvm::DenseMap<BasicBlock*, BasicBlock*> tops_;
};

void cut(const GroupLoop& loop, llvm::Function& function) {
    const llvm::DominatorTree uncut(function);
    for (const Barrier& barrier : loop.barriers) {
        if (!uncut.isReachableFromEntry(barrier.before)) continue;
        llvm::ConstantInt* site =
            llvm::ConstantInt::get(llvm::Type::getInt32Ty(function.getContext()), barrier.site);
        barrier.before->getTerminator()->setSuccessor(0, loop.paused->getParent());
        loop.paused->addIncoming(site, barrier.before);
        loop.resume->addCase(site, barrier.after);
    }
}

} // namespace

int64_t split_at_barriers(const GroupLoop& loop, int64_t used_bytes) {
    llvm::Function& function = *loop.resume->getFunction();
    // The body's variables follow an item's own path, which runs straight through the barriers.
    promote_variables(function, loop.variables);
    drop_dead_code(function, loop.scratch);
    cut(loop, function);

    // Now a value crosses a barrier exactly where it no longer dominates a use.
    const llvm::DominatorTree dominators(function);
    std::vector<Crossing> crossings;
    find_crossings(dominators, crossings);
    Tops tops(dominators, loop.resume->getParent());
    Slots slots(function.getDataLayout(), used_bytes);
    for (const auto& [value, uses] : crossings) {
        const Slots::Slot slot = slots.keep(value, loop.scratch);
        llvm::DenseMap<BasicBlock*, llvm::Value*> fetched;
        for (llvm::Use* use : uses) {
            BasicBlock* top = tops.of(needed_before(*use)->getParent());
            llvm::IRBuilder<> b(top, top->getFirstInsertionPt());
            if (!fetched.contains(top)) fetched[top] = slot.load(b, loop.scratch);
            use->set(fetched[top]);
        }
    }
    promote_variables(function);
    return slots.bytes();
}

} // namespace heddle::cpu
