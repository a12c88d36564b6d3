#pragma once

#include "ir/module.hpp"

namespace heddle::opt {

/// Which values stand for others. A pass that visits in program order applies this to each
/// instruction as it gets there, and so needs no lists of uses.
class Replacements {
public:
    explicit Replacements(const ir::Function& function) : targets_(function.value_count()) {}

    void add(ir::Value from, ir::Value to) {
        if (from.id >= targets_.size()) targets_.resize(from.id + 1);
        targets_[from.id] = to;
    }

    [[nodiscard]] ir::Value operator[](ir::Value value) const {
        while (value.id < targets_.size() && targets_[value.id].valid()) value = targets_[value.id];
        return value;
    }

    /// Rewrites the operands of `instruction`, but not those in its regions.
    void apply(ir::Instruction& instruction) const {
        for (ir::Value& operand : instruction.operands) operand = (*this)[operand];
    }

private:
    std::vector<ir::Value> targets_;
};

/// Calls `keep` once on each instruction of `region`, in order, and removes those that it refuses.
/// It may change the instruction that it is given.
template <class Keep>
void filter_instructions(ir::Region& region, const Keep& keep) {
    auto kept = region.body.begin();
    for (ir::Instruction& instruction : region.body) {
        if (!keep(instruction)) continue;
        if (&*kept != &instruction) *kept = std::move(instruction);
        ++kept;
    }
    region.body.erase(kept, region.body.end());
}

} // namespace heddle::opt
