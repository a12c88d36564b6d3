#include "backend/cpu/pieces.hpp"

#include "backend/cpu/frame.hpp"
#include "backend/cpu/variables.hpp"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

namespace heddle::cpu {
namespace {

using llvm::BasicBlock;
using llvm::Function;
using llvm::Value;

/// In LLVM's instructions. A piece has from one to two times `least_piece`.
constexpr size_t largest_whole = 2000;
constexpr size_t least_piece = 400;

/// A block's phis cannot be spread over pieces, so more than this many go through memory.
constexpr size_t most_phis = 32;

void split_long_blocks(Function& kernel) {
    std::vector<llvm::Instruction*> cuts;
    for (BasicBlock& block : kernel) {
        size_t count = 0;
        for (llvm::Instruction& instruction :
             llvm::make_range(block.getFirstNonPHIIt(), block.end())) {
            if (++count % (least_piece / 2) == 0) cuts.push_back(&instruction);
        }
    }
    // From the end, so that no instruction moves twice.
    for (llvm::Instruction* cut : llvm::reverse(cuts)) cut->getParent()->splitBasicBlock(cut);
}

/// The blocks are in the order of the source. Each cut falls in as few loops as it can.
std::vector<std::vector<BasicBlock*>> partition(Function& kernel) {
    const llvm::DominatorTree dominators(kernel);
    const llvm::LoopInfo loops(dominators);
    std::vector<BasicBlock*> blocks;
    for (BasicBlock& block : kernel) blocks.push_back(&block);
    // A block that faults is in no loop, but lies amid the blocks of one.
    const auto depth_of_cut = [&](size_t before) {
        return std::max(loops.getLoopDepth(blocks[before - 1]), loops.getLoopDepth(blocks[before]));
    };

    std::vector<std::vector<BasicBlock*>> parts;
    for (size_t first = 0; first < blocks.size();) {
        size_t best = 0;
        size_t end = first;
        for (size_t size = 0; end < blocks.size() && size < 2 * least_piece;) {
            size += blocks[end++]->size();
            if (end == blocks.size() ||
                (size >= least_piece && (best == 0 || depth_of_cut(end) < depth_of_cut(best)))) {
                best = end;
            }
        }
        const std::span part = std::span(blocks).subspan(first, best - first);
        parts.emplace_back(part.begin(), part.end());
        first = best;
    }
    return parts;
}

/// Each piece is a function of the frame, the carried values and the number of a way in.
class Cutter {
public:
    explicit Cutter(Function& kernel)
        : kernel_(kernel), b_(kernel.getContext()), slots_(kernel.getDataLayout(), 0) {}

    int64_t run() {
        llvm::EliminateUnreachableBlocks(kernel_);
        for (BasicBlock& block : kernel_) demote_phis(block);
        split_long_blocks(kernel_);
        BasicBlock* start = &kernel_.getEntryBlock();
        std::vector<BasicBlock*> blocks;
        for (const std::vector<BasicBlock*>& part : partition(kernel_)) {
            add_piece(part);
            blocks.insert(blocks.end(), part.begin(), part.end());
        }
        for (llvm::Use& use : llvm::make_early_inc_range(kernel_.getArg(0)->uses())) {
            use.set(llvm::cast<llvm::Instruction>(use.getUser())->getFunction()->getArg(0));
        }
        for (llvm::Use& use : llvm::make_early_inc_range(any_carried_.uses())) {
            use.set(carried(llvm::cast<llvm::Instruction>(use.getUser())->getParent()));
        }
        for (BasicBlock* block : blocks) move_variables(*block);
        for (BasicBlock* block : blocks) reroute_edges_into(*block);

        b_.SetInsertPoint(BasicBlock::Create(b_.getContext(), "entry", &kernel_));
        Value* frame = kernel_.getArg(0);
        Value* memory = b_.CreateLoad(
            b_.getPtrTy(), b_.CreatePtrAdd(frame, b_.getInt64(offsetof(Frame, carried))));
        b_.CreateRet(b_.CreateCall(start->getParent(), {frame, memory, add_way_in(start)}));
        carry_values();
        return slots_.bytes();
    }

private:
    static Value* carried(BasicBlock* block) { return block->getParent()->getArg(1); }

    void demote_phis(BasicBlock& block) {
        const auto phis = llvm::to_vector(llvm::make_pointer_range(block.phis()));
        if (phis.size() <= most_phis) return;
        for (llvm::PHINode* phi : phis) {
            const Slots::Slot slot = slots_.add(phi->getType());
            for (unsigned i = 0; i < phi->getNumIncomingValues(); ++i) {
                b_.SetInsertPoint(phi->getIncomingBlock(i)->getTerminator());
                slot.store(b_, &any_carried_, phi->getIncomingValue(i));
            }
            b_.SetInsertPoint(&block, std::next(phis.back()->getIterator()));
            phi->replaceAllUsesWith(slot.load(b_, &any_carried_));
            phi->eraseFromParent();
        }
    }

    void add_piece(const std::vector<BasicBlock*>& blocks) {
        auto* type = llvm::FunctionType::get(
            b_.getInt32Ty(), {b_.getPtrTy(), b_.getPtrTy(), b_.getInt32Ty()}, false);
        Function* piece =
            Function::Create(type, Function::InternalLinkage, "piece", kernel_.getParent());
        piece->setAttributes(kernel_.getAttributes());
        BasicBlock* entry = BasicBlock::Create(b_.getContext(), "entry", piece);
        b_.SetInsertPoint(BasicBlock::Create(b_.getContext(), "no_way_in", piece));
        BasicBlock* nowhere = b_.CreateUnreachable()->getParent();
        b_.SetInsertPoint(entry);
        b_.CreateSwitch(piece->getArg(2), nowhere);
        for (BasicBlock* block : blocks)
            piece->splice(piece->end(), &kernel_, block->getIterator());
        pieces_.push_back(piece);
    }

    /// A piece's stack ends with its call.
    void move_variables(BasicBlock& block) {
        for (llvm::Instruction& instruction : llvm::make_early_inc_range(block)) {
            auto* variable = llvm::dyn_cast<llvm::AllocaInst>(&instruction);
            if (variable == nullptr) continue;
            b_.SetInsertPoint(variable);
            variable->replaceAllUsesWith(
                slots_.add(variable->getAllocatedType()).address(b_, carried(&block)));
            variable->eraseFromParent();
        }
    }

    Value* add_way_in(BasicBlock* block) {
        auto* ways =
            llvm::cast<llvm::SwitchInst>(block->getParent()->getEntryBlock().getTerminator());
        llvm::ConstantInt* number = b_.getInt32(ways->getNumCases());
        ways->addCase(number, block);
        return number;
    }

    void reroute_edges_into(BasicBlock& target) {
        Function* piece = target.getParent();
        llvm::SetVector<BasicBlock*> sources;
        for (BasicBlock* source : llvm::predecessors(&target)) {
            if (source->getParent() != piece) sources.insert(source);
        }
        if (sources.empty()) return;

        BasicBlock* arrival = BasicBlock::Create(b_.getContext(), "arrive", piece);
        Value* way_in = add_way_in(arrival);
        llvm::DenseMap<BasicBlock*, BasicBlock*> departures;
        for (BasicBlock* source : sources) {
            departures[source] = BasicBlock::Create(b_.getContext(), "depart", source->getParent());
            source->getTerminator()->replaceSuccessorWith(&target, departures[source]);
        }
        for (llvm::PHINode& phi : target.phis()) {
            const Slots::Slot slot = slots_.add(phi.getType());
            for (unsigned i = 0; i < phi.getNumIncomingValues(); ++i) {
                if (BasicBlock* departure = departures.lookup(phi.getIncomingBlock(i))) {
                    b_.SetInsertPoint(departure);
                    slot.store(b_, carried(departure), phi.getIncomingValue(i));
                }
            }
            phi.removeIncomingValueIf(
                [&](unsigned i) { return departures.contains(phi.getIncomingBlock(i)); }, false);
            b_.SetInsertPoint(arrival);
            phi.addIncoming(slot.load(b_, carried(arrival)), arrival);
        }
        b_.SetInsertPoint(arrival);
        b_.CreateBr(&target);
        for (BasicBlock* source : sources) {
            b_.SetInsertPoint(departures[source]);
            llvm::CallInst* call =
                b_.CreateCall(piece, {source->getParent()->getArg(0), carried(source), way_in});
            call->setTailCallKind(llvm::CallInst::TCK_MustTail);
            b_.CreateRet(call);
        }
    }

    void carry_values() {
        std::vector<Crossing> crossings;
        for (Function* piece : pieces_) find_crossings(llvm::DominatorTree(*piece), crossings);
        for (const auto& [value, uses] : crossings) {
            const Slots::Slot slot = slots_.keep(value, carried(value->getParent()));
            // Two edges from one block must bring a phi the same value.
            llvm::DenseMap<llvm::Instruction*, Value*> fetched;
            for (llvm::Use* use : uses) {
                llvm::Instruction* place = needed_before(*use);
                b_.SetInsertPoint(place);
                if (!fetched.contains(place))
                    fetched[place] = slot.load(b_, carried(place->getParent()));
                use->set(fetched[place]);
            }
        }
    }

    Function& kernel_;
    llvm::IRBuilder<> b_;
    Slots slots_;
    /// Stands for `carried` until the pieces exist.
    llvm::Argument any_carried_{b_.getPtrTy()};
    std::vector<Function*> pieces_;
};

} // namespace

int64_t cut_into_pieces(Function& kernel) {
    drop_dead_code(kernel);
    return kernel.getInstructionCount() <= largest_whole ? 0 : Cutter(kernel).run();
}

} // namespace heddle::cpu
