#include "opt/simplify_control.hpp"

#include "ir/builder.hpp"
#include "ir/evaluate.hpp"
#include "ir/walk.hpp"
#include "opt/constants.hpp"
#include "opt/operation_cost.hpp"
#include "opt/replacements.hpp"

#include <algorithm>

namespace heddle::opt {
namespace {

using namespace ir;
using Code = std::vector<Instruction>;

/// The most instructions in an arm of an `if` that becomes selects.
constexpr size_t most_speculated = 4;

/// The jumps of one kind to one construct.
struct Jumps {
    uint32_t count = 0;
    uint32_t first_time = 0;
    std::vector<Value> agreed{}; ///< For each operand, what all pass; invalid if they differ.

    void add(const std::vector<Value>& operands, uint32_t time) {
        if (count++ == 0) {
            first_time = time;
            agreed = operands;
        }
        for (size_t i = 0; i < agreed.size(); ++i) {
            if (agreed[i] != operands[i]) agreed[i] = Value{};
        }
    }
};

struct Construct {
    uint32_t time = 0;
    Jumps breaks{};
    Jumps continues{};
    bool runs_once = false; ///< It was a `for` of one round, so `continue` leaves it.
    std::optional<Label> merged_into{};
};

bool ends_in_break_to(const Region& region, Label label) {
    return region.body.back().op == Op::break_ && region.body.back().label == label;
}

/// Such a region must stay, or its arrays would live longer and together need more memory.
bool declares_array(const Region& region) {
    return std::any_of(region.body.begin(), region.body.end(), [](const Instruction& instruction) {
        return instruction.op == Op::private_array;
    });
}

class Simplifier {
public:
    explicit Simplifier(Function& function)
        : function_(function), constants_(function), replacements_(function),
          constructs_(function.label_count), defined_at_(function.value_count()),
          decided_(function.value_count()) {}

    void run() {
        visit(function_.body);
        if (!has_stale_uses_) return;
        walk(function_.body, [&](Instruction& instruction) {
            replacements_.apply(instruction);
            if (instruction.op != Op::break_) return;
            instruction.label =
                constructs_[instruction.label].merged_into.value_or(instruction.label);
        });
    }

private:
    void visit(Region& region) {
        for (const Value parameter : region.params) defined_at_[parameter.id] = time_;
        Code out;
        out.reserve(region.body.size());
        for (Instruction& instruction : region.body) {
            ++time_;
            replacements_.apply(instruction);
            for (const Value result : instruction.results) defined_at_[result.id] = time_;
            if (instruction.op == Op::break_ || instruction.op == Op::continue_) note(instruction);
            if (instruction.regions.empty()) {
                out.push_back(std::move(instruction));
            } else {
                visit_construct(instruction, out);
            }
            if (!out.empty() && has(out.back().op, trait::terminator)) break;
        }
        region.body = std::move(out);
    }

    void note(Instruction& jump) {
        Construct& target = constructs_[jump.label];
        if (target.runs_once) jump.op = Op::break_;
        (jump.op == Op::break_ ? target.breaks : target.continues).add(jump.operands, time_);
    }

    void visit_construct(Instruction& instruction, Code& out) {
        Construct& construct = constructs_[instruction.label];
        construct.time = time_;
        if (instruction.op == Op::if_) choose_arm(instruction);
        if (instruction.op == Op::for_ && !count_rounds(instruction)) return;

        for (Region& region : instruction.regions) {
            const bool decides = instruction.op == Op::if_;
            if (decides) decide(instruction.operands[0], &region == &instruction.regions.front());
            visit(region);
            if (decides) decide(instruction.operands[0], std::nullopt);
        }

        if (is_loop(instruction.op)) forward_carried(instruction);
        if (instruction.op == Op::loop && construct.continues.count == 0) make_block(instruction);
        if (instruction.op == Op::for_ || instruction.op == Op::pattern) {
            out.push_back(std::move(instruction));
            return;
        }
        if (instruction.op == Op::block && dissolve_block(instruction, out)) return;
        if (instruction.op == Op::if_ &&
            (make_selects(instruction, out) || flatten(instruction, out))) {
            return;
        }
        forward_results(instruction);
        const PositionId position = instruction.position;
        append(std::move(instruction), out);
        if (construct.breaks.count == 0)
            out.push_back({.op = Op::unreachable, .position = position});
    }

    void decide(Value condition, std::optional<bool> truth) { decided_[condition.id] = truth; }

    /// Turns an `if` on a constant, or on the condition of one around it, into a block.
    void choose_arm(Instruction& branch) {
        const Value condition = branch.operands[0];
        std::optional<bool> truth = decided_[condition.id];
        if (const std::optional<int64_t> constant = constants_[condition]) truth = *constant != 0;
        if (!truth) return;
        branch.regions.erase(branch.regions.begin() + (*truth ? 1 : 0));
        make_block(branch);
    }

    /// Turns a `for` of one round into a block. Returns false if it has none, and so goes.
    bool count_rounds(Instruction& loop) {
        const std::optional<int64_t> from = constants_[loop.operands[0]];
        const std::optional<int64_t> to = constants_[loop.operands[1]];
        const std::optional<int64_t> step = constants_[loop.operands[2]];
        const bool is_empty = loop.operands[0] == loop.operands[1] || step == 0;
        if (!is_empty && !(from && to && step)) return true;
        const uint64_t rounds = from && to && step ? trip_count(*from, *to, *step) : 0;
        if (rounds > 1) return true;

        const std::vector<Value>& params = loop.regions.front().params;
        for (size_t i = 0; i < loop.results.size(); ++i) {
            replacements_.add(rounds == 0 ? loop.results[i] : params[i + 1], loop.operands[i + 3]);
        }
        if (rounds == 0) return false;
        replacements_.add(params[0], loop.operands[0]);
        constructs_[loop.label].runs_once = true;
        make_block(loop);
        return true;
    }

    static void make_block(Instruction& construct) {
        construct.op = Op::block;
        construct.flags = 0;
        construct.operands.clear();
        construct.regions.front().params.clear();
    }

    /// Replaces the carried values that never change by their initial values.
    void forward_carried(const Instruction& loop) {
        const Construct& construct = constructs_[loop.label];
        const bool counted = loop.op == Op::for_;
        const std::vector<Value>& params = loop.regions.front().params;
        for (size_t i = 0; i + (counted ? 1 : 0) < params.size(); ++i) {
            const Value carried = params[counted ? i + 1 : i];
            const Value initial = loop.operands[counted ? i + 3 : i];
            const auto keeps = [&](const Jumps& jumps) {
                if (jumps.count == 0) return true;
                const Value passed = replacements_[jumps.agreed[i]];
                return passed == carried || passed == initial;
            };
            if (!keeps(construct.continues)) continue;
            replacements_.add(carried, initial);
            has_stale_uses_ = true;
            if (counted && keeps(construct.breaks)) replacements_.add(loop.results[i], initial);
        }
    }

    /// Replaces each result that is the same earlier value on every exit.
    void forward_results(const Instruction& instruction) {
        const Construct& construct = constructs_[instruction.label];
        for (size_t i = 0; i < construct.breaks.agreed.size(); ++i) {
            const Value value = replacements_[construct.breaks.agreed[i]];
            if (value.valid() && defined_at_[value.id] < construct.time) {
                replacements_.add(instruction.results[i], value);
            }
        }
    }

    /// Moves all but the closing `break` of `region` to `out`. Its operands become the results.
    void splice(const Instruction& construct, Region& region, Code& out) {
        const Instruction& exit = region.body.back();
        for (size_t i = 0; i < construct.results.size(); ++i) {
            replacements_.add(construct.results[i], exit.operands[i]);
        }
        std::move(region.body.begin(), region.body.end() - 1, std::back_inserter(out));
    }

    bool dissolve_block(Instruction& block, Code& out) {
        Region& region = block.regions.front();
        Code& body = region.body;
        Construct& construct = constructs_[block.label];
        if (declares_array(region)) return false;
        if (construct.breaks.count == 0) {
            std::move(body.begin(), body.end(), std::back_inserter(out));
            return true;
        }
        if (construct.breaks.count == 1 && ends_in_break_to(region, block.label)) {
            splice(block, region, out);
            return true;
        }

        // A last construct that holds all the block's exits, and has none, can take them over.
        if (body.size() < 2 || body.back().op != Op::unreachable) return false;
        Instruction& last = body[body.size() - 2];
        if (last.op != Op::if_ && last.op != Op::loop && last.op != Op::block) return false;
        Construct& inner = constructs_[last.label];
        if (inner.breaks.count != 0 || construct.breaks.first_time < inner.time) return false;
        inner.breaks = construct.breaks;
        construct.merged_into = last.label;
        has_stale_uses_ = true;
        last.results = block.results;
        std::move(body.begin(), body.end() - 1, std::back_inserter(out));
        return true;
    }

    bool make_selects(Instruction& branch, Code& out) {
        for (const Region& arm : branch.regions) {
            if (arm.body.size() > most_speculated + 1 || !ends_in_break_to(arm, branch.label) ||
                !std::all_of(arm.body.begin(), arm.body.end() - 1,
                             [](const Instruction& inner) { return is_cheap(inner.op); })) {
                return false;
            }
        }
        for (Region& arm : branch.regions) {
            for (size_t i = 0; i + 1 < arm.body.size(); ++i) {
                arm.body[i].clear(Flag::narrow);
                out.push_back(std::move(arm.body[i]));
            }
        }
        for (size_t i = 0; i < branch.results.size(); ++i) {
            const Value yes = branch.regions[0].body.back().operands[i];
            const Value no = branch.regions[1].body.back().operands[i];
            if (yes == no) {
                replacements_.add(branch.results[i], yes);
                continue;
            }
            out.push_back({.op = Op::select,
                           .operands = {branch.operands[0], yes, no},
                           .results = {branch.results[i]},
                           .position = branch.position});
        }
        return true;
    }

    /// If only the end of one arm leads on, that arm's code can follow the `if`.
    bool flatten(Instruction& branch, Code& out) {
        Construct& construct = constructs_[branch.label];
        if (construct.breaks.count != 1) return false;
        for (Region& arm : branch.regions) {
            if (!ends_in_break_to(arm, branch.label) || declares_array(arm)) continue;
            Code rest;
            splice(branch, arm, rest);
            arm.body.erase(arm.body.begin(), arm.body.end() - 1);
            arm.body.back().operands.clear();
            branch.results.clear();
            append(std::move(branch), out);
            std::move(rest.begin(), rest.end(), std::back_inserter(out));
            return true;
        }
        return false;
    }

    /// An `if` with one empty arm gets it second, where it need not be printed.
    void append(Instruction&& construct, Code& out) {
        const auto is_empty = [&](const Region& arm) {
            return arm.body.size() == 1 && ends_in_break_to(arm, construct.label);
        };
        if (construct.op == Op::if_ && construct.results.empty() &&
            is_empty(construct.regions[0])) {
            construct.operands[0] = Builder(function_, out, construct.position)
                                        .op(Op::bit_not, {construct.operands[0]});
            std::swap(construct.regions[0], construct.regions[1]);
        }
        out.push_back(std::move(construct));
    }

    Function& function_;
    KnownConstants constants_;
    Replacements replacements_;
    std::vector<Construct> constructs_;        ///< By label.
    std::vector<uint32_t> defined_at_;         ///< Times, by Value::id.
    std::vector<std::optional<bool>> decided_; ///< Conditions of the arms that we are in.
    uint32_t time_ = 0;
    bool has_stale_uses_ = false; ///< Something was replaced after its uses were visited.
};

} // namespace

void simplify_control(ir::Function& function) {
    if (function.label_count > 0) Simplifier(function).run();
}

} // namespace heddle::opt
