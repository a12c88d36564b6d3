#include "ir/walk.hpp"

#include <set>

namespace heddle::ir {

int64_t size_of(const Region& region) {
    int64_t size = 0;
    walk(region, [&](const Instruction&) { ++size; });
    return size;
}

std::vector<const Instruction*> definitions(const Function& function) {
    std::vector<const Instruction*> found(function.value_count());
    walk(function.body, [&](const Instruction& instruction) {
        for (const Value result : instruction.results) found[result.id] = &instruction;
    });
    return found;
}

std::vector<uint32_t> use_counts(const Function& function) {
    std::vector<uint32_t> counts(function.value_count());
    walk(function.body, [&](const Instruction& instruction) {
        for (const Value operand : instruction.operands) ++counts[operand.id];
    });
    return counts;
}

std::vector<Value> free_values(const Region& region) {
    std::set<Value> seen(region.params.begin(), region.params.end());
    std::vector<Value> found;
    walk(region, [&](const Instruction& instruction) {
        for (const Value operand : instruction.operands) {
            if (seen.insert(operand).second) found.push_back(operand);
        }
        seen.insert(instruction.results.begin(), instruction.results.end());
        for (const Region& inner : instruction.regions)
            seen.insert(inner.params.begin(), inner.params.end());
    });
    return found;
}

Value Cloner::operator[](Value value) const {
    const auto found = values_.find(value.id);
    return found == values_.end() ? value : found->second;
}

Value Cloner::redefine(Value value) {
    return values_[value.id] = target_->new_value(source_->type(value));
}

Instruction Cloner::clone(const Instruction& instruction) {
    Instruction copy{.op = instruction.op,
                     .imm = instruction.imm,
                     .text = instruction.text,
                     .label = instruction.label,
                     .position = instruction.position,
                     .flags = instruction.flags,
                     .outputs = instruction.outputs};
    for (const Value operand : instruction.operands) copy.operands.push_back((*this)[operand]);
    if (has(copy.op, trait::construct)) {
        copy.label = labels_[instruction.label] = target_->new_label();
    } else if (copy.op == Op::break_ || copy.op == Op::continue_) {
        if (const auto found = labels_.find(copy.label); found != labels_.end()) {
            copy.label = found->second;
        }
    }
    for (const Region& region : instruction.regions) copy.regions.push_back(clone(region));
    for (const Value result : instruction.results) copy.results.push_back(redefine(result));
    return copy;
}

Region Cloner::clone(const Region& region) {
    Region copy;
    for (const Value param : region.params) copy.params.push_back(redefine(param));
    copy.body.reserve(region.body.size());
    for (const Instruction& instruction : region.body) copy.body.push_back(clone(instruction));
    return copy;
}

} // namespace heddle::ir
