#include "opt/constants.hpp"

#include "ir/builder.hpp"
#include "ir/walk.hpp"

namespace heddle::opt {

using namespace ir;

KnownConstants::KnownConstants(const Function& function) : values_(function.value_count()) {
    walk(function.body, [&](const Instruction& instruction) {
        if (instruction.op != Op::constant) return;
        const Type type = function.type(instruction.result());
        if (!is_integer(type) && type != Type::boolean) return;
        values_[instruction.result().id] = as_signed(type, static_cast<Bits>(instruction.imm));
    });
}

Value ConstantPool::get(Type type, Bits bits) {
    bits = wrap(type, bits);
    Value& value = values_[{type, bits}];
    if (!value.valid()) value = Builder(*function_, instructions_).constant(type, bits);
    return value;
}

Value ConstantPool::adopt(Instruction&& constant) {
    const Type type = function_->type(constant.result());
    Value& value = values_[{type, wrap(type, static_cast<Bits>(constant.imm))}];
    if (!value.valid()) {
        value = constant.result();
        constant.position = 0;
        instructions_.push_back(std::move(constant));
    }
    return value;
}

void ConstantPool::finish() {
    std::vector<Instruction>& body = function_->body.body;
    body.insert(body.begin(), std::make_move_iterator(instructions_.begin()),
                std::make_move_iterator(instructions_.end()));
    instructions_.clear();
}

} // namespace heddle::opt
