#include "opt/hoist_checks.hpp"

#include "ir/limits.hpp"
#include "ir/walk.hpp"
#include "opt/constants.hpp"
#include "opt/loop_guards.hpp"

#include <algorithm>

namespace heddle::opt {
namespace {

using namespace ir;
using Code = std::vector<Instruction>;

constexpr int64_t largest_loop = 256; ///< Instructions in a body that may be copied.
constexpr int64_t most_growth = 4096; ///< Instructions that this pass may add to a function.
constexpr int deepest_index = 8;      ///< Operations between the counter and an index.
/// Slopes and the counter's travel stay within this, so that their product cannot overflow.
constexpr int64_t factor_limit = int64_t{1} << 31;

/// A value that is start + slope * (counter - from), wrapping in its own type.
struct Line {
    Value start;
    Value slope;
};

/// Writes the code that tests, before one loop, whether its checks will hold in every round.
class RangeTest {
public:
    RangeTest(Function& function, const Instruction& loop, int64_t step)
        : function_(function), loop_(loop), out_(function, code, loop.position) {
        const Region& body = loop.regions.front();
        for (const Value parameter : body.params) inside_.emplace(parameter.id, nullptr);
        for (const Instruction& instruction : body.body) {
            for (const Value result : instruction.results) inside_.emplace(result.id, &instruction);
        }
        measure_travel(step);
    }

    /// Returns whether `condition` now implies that `check` holds.
    bool cover(const Instruction& check) {
        const Value length = check.operands[1];
        if (!is_invariant(length)) return false;
        // A 32-bit index may wrap on its way, so it is followed in 32 bits and tested for that.
        Value index = check.operands[0];
        const Instruction* extension = is_invariant(index) ? nullptr : inside_.at(index.id);
        if (extension != nullptr &&
            (extension->op == Op::extend_s || extension->op == Op::extend_u) &&
            function_.type(extension->operands[0]) == Type::i32) {
            index = extension->operands[0];
        }
        const std::optional<Line> line = line_of(index, deepest_index);
        if (!line) return false;

        const Value first = widen(line->start);
        const Value slope = widen(line->slope);
        const Value last = out_.op(Op::add, {first, out_.op(Op::mul, {travel_, slope})});
        demand(out_.op(Op::le_s, {slope, out_.i64(factor_limit)}));
        demand(out_.op(Op::le_s, {out_.i64(-factor_limit), slope}));
        demand(out_.op(Op::in_bounds, {first, length}));
        demand(out_.op(Op::in_bounds, {last, length}));
        if (function_.type(index) == Type::i32)
            demand(out_.op(Op::le_s, {last, out_.i64(INT32_MAX)}));
        return true;
    }

    Code code;
    Value condition;

private:
    /// The last counter minus the first. For a loop of no rounds either copy will do.
    void measure_travel(int64_t step) {
        const Value from = widen(loop_.operands[0]);
        const Value to = widen(loop_.operands[1]);
        const Value stride =
            out_.constant(Type::i64, step > 0 ? static_cast<Bits>(step) : -static_cast<Bits>(step));
        const Value gap = step > 0 ? out_.op(Op::sub, {to, from}) : out_.op(Op::sub, {from, to});
        const Value steps = out_.op(Op::div_u, {out_.op(Op::sub, {gap, out_.i64(1)}), stride});
        const Value distance = out_.op(Op::mul, {steps, stride});
        condition = out_.op(Op::lt_u, {distance, out_.i64(factor_limit)});
        travel_ = step > 0 ? distance : out_.op(Op::neg, {distance});
    }

    std::optional<Line> line_of(Value value, int depth) {
        const Type type = function_.type(value);
        if (!contains(types::word, type)) return std::nullopt;
        if (is_invariant(value)) return Line{value, out_.integer(type, 0)};
        if (value == counter()) return Line{loop_.operands[0], out_.integer(type, 1)};
        const Instruction* definition = inside_.at(value.id);
        if (definition == nullptr || depth == 0) return std::nullopt;

        const Op op = definition->op;
        const std::vector<Value>& operands = definition->operands;
        if (op == Op::check_index) return line_of(operands[0], depth - 1);
        if (op == Op::extend_s && operands[0] == counter()) {
            return Line{widen(loop_.operands[0]), out_.i64(1)};
        }
        if (op == Op::truncate) {
            const std::optional<Line> wide = line_of(operands[0], depth - 1);
            if (!wide) return std::nullopt;
            return Line{out_.op(op, type, {wide->start}), out_.op(op, type, {wide->slope})};
        }
        if (op != Op::add && op != Op::sub && op != Op::mul && op != Op::shl) return std::nullopt;

        const bool fixed_first = op != Op::shl && is_invariant(operands[0]);
        const Value fixed = operands[fixed_first ? 0 : 1];
        if (!is_invariant(fixed)) return std::nullopt;
        std::optional<Line> line = line_of(operands[fixed_first ? 1 : 0], depth - 1);
        if (!line) return std::nullopt;
        line->start =
            fixed_first ? out_.op(op, {fixed, line->start}) : out_.op(op, {line->start, fixed});
        if (op == Op::mul || op == Op::shl) line->slope = out_.op(op, {line->slope, fixed});
        if (op == Op::sub && fixed_first) line->slope = out_.op(Op::neg, {line->slope});
        return line;
    }

    [[nodiscard]] Value counter() const { return loop_.regions.front().params[0]; }
    [[nodiscard]] bool is_invariant(Value value) const { return !inside_.contains(value.id); }
    void demand(Value truth) { condition = out_.op(Op::bit_and, {condition, truth}); }

    Value widen(Value value) {
        return function_.type(value) == Type::i64 ? value
                                                  : out_.op(Op::extend_s, Type::i64, {value});
    }

    Function& function_;
    const Instruction& loop_;
    Builder out_;
    /// What defines each value of the body, leaving out nested regions; null for a parameter.
    std::unordered_map<uint32_t, const Instruction*> inside_;
    Value travel_;
};

bool is_tested(const Instruction& instruction) {
    return instruction.op == Op::check_index && !instruction.has(Flag::assumed);
}

class Versioner {
public:
    explicit Versioner(Function& function)
        : function_(function), constants_(function),
          budget_(std::min(most_growth, limits::max_instructions - size_of(function.body))) {}

    /// Returns whether a loop around `region` may be copied.
    bool visit(Region& region) {
        bool may_copy = true;
        Code out;
        out.reserve(region.body.size());
        for (Instruction& instruction : region.body) {
            const Op op = instruction.op;
            bool may_copy_contents = true;
            for (Region& inner : instruction.regions) {
                may_copy_contents = visit(inner) && may_copy_contents;
            }
            may_copy = may_copy && may_copy_contents && !is_loop(op) && op != Op::pattern &&
                       op != Op::shared_array && op != Op::call && !has(op, trait::convergent);
            if (op == Op::for_ && may_copy_contents && version(instruction, out)) continue;
            out.push_back(std::move(instruction));
        }
        region.body = std::move(out);
        return may_copy;
    }

private:
    bool version(Instruction& loop, Code& out) {
        const Code& body = loop.regions.front().body;
        const int64_t size = size_of(loop.regions.front());
        const int64_t step = constants_[loop.operands[2]].value_or(0);
        if (step == 0 || size > largest_loop || std::none_of(body.begin(), body.end(), is_tested)) {
            return false;
        }

        RangeTest test(function_, loop, step);
        std::vector<size_t> covered;
        for (size_t i = 0; i < body.size(); ++i) {
            if (is_tested(body[i]) && test.cover(body[i])) covered.push_back(i);
        }
        constexpr int64_t framing = 4; // The copy itself, the `if` and its two exits.
        const int64_t growth = size + std::ssize(test.code) + framing;
        if (covered.empty() || growth > budget_) return false;
        budget_ -= growth;

        Arm fast;
        fast.code.push_back(Cloner(function_, function_).clone(loop));
        fast.values = fast.code.back().results;
        for (const size_t i : covered) fast.code.back().regions.front().body[i].set(Flag::assumed);

        std::move(test.code.begin(), test.code.end(), std::back_inserter(out));
        Builder outside(function_, out, loop.position);
        Arm slow;
        std::vector<Value> results = renew_results(function_, loop);
        slow.values = loop.results;
        slow.code.push_back(std::move(loop));
        append_guard(outside, test.condition, std::move(results), std::move(fast), std::move(slow));
        return true;
    }

    Function& function_;
    KnownConstants constants_;
    int64_t budget_;
};

} // namespace

void hoist_checks(ir::Function& function) {
    if (has_room_for_guards(function)) Versioner(function).visit(function.body);
}

} // namespace heddle::opt
