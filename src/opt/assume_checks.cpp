#include "opt/assume_checks.hpp"

#include "ir/walk.hpp"

namespace heddle::opt {

void assume_checks(ir::Function& function) {
    ir::walk(function.body, [](ir::Instruction& instruction) {
        if (ir::is_check(instruction.op)) instruction.set(ir::Flag::assumed);
    });
}

} // namespace heddle::opt
