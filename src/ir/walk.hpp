#pragma once

#include "ir/module.hpp"

#include <unordered_map>

namespace heddle::ir {

/// Calls `visit` on each instruction in program order, a construct before its contents.
template <class RegionType, class Visit>
void walk(RegionType& region, const Visit& visit) {
    for (auto& instruction : region.body) {
        visit(instruction);
        for (auto& inner : instruction.regions) walk(inner, visit);
    }
}

/// The number of instructions, nested ones included.
int64_t size_of(const Region& region);

/// The instruction that defines each value, by Value::id; null for a region's parameter. The
/// pointers last until an instruction is added or removed.
std::vector<const Instruction*> definitions(const Function& function);

/// How many operands name each value, by Value::id.
std::vector<uint32_t> use_counts(const Function& function);

/// The values that `region` uses but does not define, each once.
std::vector<Value> free_values(const Region& region);

/// Copies instructions into a function, with new values and labels for what they define.
class Cloner {
public:
    Cloner(const Function& source, Function& target) : source_(&source), target_(&target) {}

    /// Copies will use `to` for `from`. A value or label that has no mapping stays as it is.
    void map(Value from, Value to) { values_[from.id] = to; }
    [[nodiscard]] Value operator[](Value value) const;

    Instruction clone(const Instruction& instruction);
    Region clone(const Region& region);

private:
    Value redefine(Value value);

    const Function* source_;
    Function* target_;
    std::unordered_map<uint32_t, Value> values_;
    std::unordered_map<Label, Label> labels_;
};

} // namespace heddle::ir
