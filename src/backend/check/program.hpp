#pragma once

#include "ir/module.hpp"

namespace heddle::check {

using Register = uint32_t;

/// One step of the interpreter. `out`, `a`, `b` and `c` are registers unless a kind says otherwise.
struct Step {
    enum class Kind : uint8_t {
        constant,      ///< out = imm
        move,          ///< out = a
        arithmetic,    ///< out = op(a, b, c)
        logic,         ///< `and` or `or` of bools, where one operand may decide the result
        select,        ///< out = a ? b : c
        place,         ///< out = the item's place in the launch, as `op` and imm say
        length,        ///< out = the elements of the argument a
        offset,        ///< out = a + b * imm
        private_array, ///< out = a fresh Program::arrays[imm]
        shared_array,  ///< out = Program::arrays[imm]
        load,          ///< out = memory at a + imm
        store,         ///< memory at a + imm = b
        atomic,        ///< out = op(memory at a + imm, b, c)
        check,         ///< A check or `require` of a and b; out = a
        print,
        narrow,      ///< Tests that a fits in 32 bits
        jump,        ///< To step imm
        jump_unless, ///< To step imm unless a
        count_trips, ///< out = the rounds of a `for` from a to b by c
        next_trip,   ///< To step imm if out is 0; else out -= 1
        barrier,     ///< Inside the loop Program::loops[imm]
        finish,
        unreachable,
    };

    Kind kind = Kind::unreachable;
    ir::Op op = ir::Op::unreachable;
    ir::Type operand_type{}; ///< Of the last operand; for an access, of the pointer.
    ir::Type type{};         ///< Of the result; for an access, of what is in memory.
    bool unused = false;     ///< Nothing depends on the result.
    Register out = 0;
    Register a = 0;
    Register b = 0;
    Register c = 0;
    uint32_t function = 0; ///< An index into Module::functions.
    uint32_t site = 0;     ///< For an access, an index into Program::sites.
    int64_t imm = 0;
    const ir::Instruction* source = nullptr;
};

/// A load, store or atomic operation.
struct Site {
    uint32_t step = 0;
    /// The size of the array's elements, as the code that made the pointer suggests; or 0.
    int64_t stride = 0;
};

/// A private array, or a shared array of fixed size.
struct Array {
    const ir::Instruction* source = nullptr;
    int64_t start = 0; ///< In the item's private memory.
    /// A private array lives while its item is between these steps.
    uint32_t first_step = 0;
    uint32_t end_step = 0;
};

/// The items of a group must meet a barrier in the same round of each loop around it.
struct CountedLoop {
    Register round = 0;
    uint32_t outer = 0; ///< 0 is no loop.
};

/// A kernel as one list of steps with its calls expanded, so that an item that waits at a barrier
/// is no more than its registers, its private memory and a step number.
struct Program {
    const ir::Module* module = nullptr;
    std::vector<Step> steps{};
    std::vector<Site> sites{};
    std::vector<Array> arrays{};
    std::vector<CountedLoop> loops{CountedLoop{}};
    std::vector<Register> first_register{}; ///< Of each function's values.
    Register registers = 0;
    int64_t private_bytes = 0;
    bool barriers = false;

    [[nodiscard]] Register operand(const Step& step, size_t index) const {
        return first_register[step.function] + step.source->operands[index].id;
    }
};

/// The program points into `module`. Throws a CompileError if that still has a pattern.
Program flatten(const ir::Module& module);

} // namespace heddle::check
