#include "opt/remove_assumed_checks.hpp"

#include "opt/replacements.hpp"

namespace heddle::opt {
namespace {

using namespace ir;

void remove_from(Region& region, Replacements& replacements) {
    filter_instructions(region, [&](Instruction& instruction) {
        replacements.apply(instruction);
        for (Region& inner : instruction.regions) remove_from(inner, replacements);
        if (!is_check(instruction.op) || !instruction.has(Flag::assumed)) return true;
        replacements.add(instruction.result(), instruction.operands[0]);
        return false;
    });
}

} // namespace

void remove_assumed_checks(ir::Function& function) {
    Replacements replacements(function);
    remove_from(function.body, replacements);
}

} // namespace heddle::opt
