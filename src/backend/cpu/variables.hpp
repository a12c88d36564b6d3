#pragma once

#include <llvm/IR/Dominators.h>
#include <llvm/IR/IRBuilder.h>

/// Moves the values of generated code between memory and single-assignment form.
namespace heddle::cpu {

/// Turns the function's variables, but for `keep`, into single-assignment values.
void promote_variables(llvm::Function& function, llvm::ArrayRef<llvm::AllocaInst*> keep = {});

/// Erases the instructions, but for `keep`, whose results lead nowhere.
void drop_dead_code(llvm::Function& function, const llvm::Value* keep = nullptr);

/// A value that a cut in the control flow has parted from some of its uses.
struct Crossing {
    llvm::Instruction* value;
    std::vector<llvm::Use*> uses;
};

/// Adds the values of the tree's function that have a use which they do not dominate.
void find_crossings(const llvm::DominatorTree& dominators, std::vector<Crossing>& found);

/// Lays out values in a block of memory.
class Slots {
public:
    struct Slot {
        llvm::Type* type;
        uint64_t offset;
        llvm::Align alignment;

        llvm::Value* address(llvm::IRBuilder<>& b, llvm::Value* base) const;
        llvm::Value* load(llvm::IRBuilder<>& b, llvm::Value* base) const;
        void store(llvm::IRBuilder<>& b, llvm::Value* base, llvm::Value* value) const;
    };

    Slots(const llvm::DataLayout& layout, int64_t used_bytes)
        : layout_(layout), bytes_(used_bytes) {}

    Slot add(llvm::Type* type);
    /// A new slot, which `value` is stored in as soon as it is made.
    Slot keep(llvm::Instruction* value, llvm::Value* base);
    [[nodiscard]] int64_t bytes() const;

private:
    const llvm::DataLayout& layout_;
    int64_t bytes_;
};

/// The last instruction before which the value of `use` can be fetched.
llvm::Instruction* needed_before(const llvm::Use& use);

} // namespace heddle::cpu
