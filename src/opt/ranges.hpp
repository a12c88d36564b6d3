#pragma once

#include "ir/limits.hpp"
#include "ir/module.hpp"
#include "opt/intervals.hpp"

#include <functional>

namespace heddle::opt {

/// How a launch is laid out as the inputs of an IntervalProgram. A parameter's input is the signed
/// value of an integer, or the length of a pointer.
namespace launch_input {
constexpr uint32_t extent = 0;
constexpr uint32_t group_size = ir::limits::max_rank;
constexpr uint32_t parameter = 2 * ir::limits::max_rank;
} // namespace launch_input

/// Finds, as steps of an IntervalProgram, the range of each integer of a kernel with no calls.
/// A range takes in the conditions around the place where it is asked for: under `if (c + 1 < w)`,
/// `r * w + c` is smaller than it is outside, wherever it was computed.
class Ranges {
public:
    using Step = IntervalProgram::Step;
    using Visit = std::function<void(const ir::Instruction&)>;

    Ranges(const ir::Function& kernel, IntervalProgram& program);

    /// Calls `visit` on each instruction in the order of ir::walk. It may call the functions below.
    void walk(const Visit& visit);

    /// The range of `value`, read as signed, at the instruction being visited.
    Step of(ir::Value value);
    /// What the result of an add, sub, mul, neg, shl or truncate would be if it did not wrap.
    Step before_wrapping(const ir::Instruction& instruction);
    /// The kernel's ir::definitions.
    [[nodiscard]] const std::vector<const ir::Instruction*>& definitions() const {
        return definitions_;
    }

private:
    struct Known {
        Step at_definition = 0;
        uint32_t defined_at = 0; ///< The clock then.
        Step assumed = 0;        ///< What the conditions around say of it directly.
        Step recent = 0;         ///< Its range when the clock was `recent_at`.
        uint32_t recent_at = 0;
    };
    struct Assumption {
        ir::Value value;
        Step previous;
        uint32_t made_at;
    };

    void region(const ir::Region& region, const Visit& visit);
    void construct(const ir::Instruction& instruction, const Visit& visit);
    void define(ir::Value value, Step range);
    Step whole(ir::Value value);
    Step point(int64_t value);
    Step query(ir::Value value);
    Step derive(const ir::Instruction& instruction);
    Step derive_unsigned(const ir::Instruction& instruction);
    Step derive_from_launch(const ir::Instruction& instruction);
    Step unwrapped(const ir::Instruction& instruction);
    Step shift_count(const ir::Instruction& instruction);
    Step arm(ir::Value condition, bool truth, ir::Value value);

    void assume(ir::Value condition, bool truth, int depth = 0);
    void assume_order(ir::Value lesser, ir::Value greater, bool strict, bool is_unsigned);
    void restrict(ir::Value value, Step range, int depth = 0);
    void forget_down_to(size_t count);

    const ir::Function& kernel_;
    IntervalProgram& program_;
    std::vector<const ir::Instruction*> definitions_;
    std::vector<Known> known_;
    std::vector<std::vector<Step>> exits_; ///< By label: the hull of the breaks seen so far.
    std::vector<bool> completes_;          ///< By label: whether any break names it.
    std::vector<Assumption> assumptions_;
    uint32_t clock_ = 1; ///< Ticks whenever the assumptions change.
    int budget_ = 0;     ///< How many more values the current question may derive anew.
};

} // namespace heddle::opt
