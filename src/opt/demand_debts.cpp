#include "opt/demand_debts.hpp"

#include <algorithm>

namespace heddle::opt::demand {
namespace {

using ir::Builder;
using ir::Op;
using ir::Value;

/// Above this, debts whose faults would read alike are folded.
constexpr size_t short_list = 8;
/// Above this, so are those of different lines. Such a fault has the right values, but may name the
/// line or the array of another check that the same value needs.
constexpr size_t long_list = 32;

void absorb(Builder& builder, Debt& first, const Debt& second) {
    const Value first_fails = both(builder, first.when, first.fails);
    for (size_t i = 0; i < first.operands.size(); ++i) {
        if (first.operands[i] == second.operands[i]) continue;
        first.operands[i] =
            builder.op(Op::select, {first_fails, first.operands[i], second.operands[i]});
    }
    const Value second_fails = both(builder, second.when, second.fails);
    first.id = first.when = first.fails = builder.op(Op::bit_or, {first_fails, second_fails});
}

void fold(Builder& builder, Debts& debts, bool keep_lines) {
    const auto alike = [&](const ir::Instruction& a, const ir::Instruction& b) {
        return a.op == b.op && a.flags == b.flags &&
               builder.function().type(a.result()) == builder.function().type(b.result()) &&
               (!keep_lines || (a.position == b.position && a.text == b.text));
    };
    Debts folded;
    size_t left = debts.size();
    for (Debt& debt : debts) {
        const auto match = std::ranges::find_if(
            folded, [&](const Debt& earlier) { return alike(*earlier.check, *debt.check); });
        if (match == folded.end() || (!keep_lines && left <= short_list)) {
            folded.push_back(std::move(debt));
        } else {
            absorb(builder, *match, debt);
            --left;
        }
    }
    debts = std::move(folded);
}

} // namespace

Value both(Builder& builder, Value a, Value b) {
    if (!a.valid() || a == b) return b;
    return b.valid() ? builder.op(Op::bit_and, {a, b}) : a;
}

Value either(Builder& builder, Value a, Value b) {
    if (!a.valid() || a == b) return a;
    return b.valid() ? builder.op(Op::bit_or, {a, b}) : b;
}

void add_debts(Builder& builder, Debts& debts, const Debts& more, Value condition) {
    for (const Debt& debt : more) {
        const auto known = std::ranges::find(debts, debt.id, &Debt::id);
        if (known == debts.end()) {
            debts.push_back(debt);
            debts.back().when = both(builder, condition, debt.when);
        } else if (known->when.valid() && known->when != debt.when) {
            known->when = either(builder, known->when, both(builder, condition, debt.when));
        }
    }
    if (debts.size() > short_list) fold(builder, debts, true);
    if (debts.size() > long_list) fold(builder, debts, false);
}

void pay(Builder& builder, const Debt& debt) {
    const auto check = [&](Builder& at) {
        const ir::Instruction& model = *debt.check;
        ir::Instruction& copy =
            at.append(model.op, debt.operands, {at.function().type(model.result())});
        copy.text = model.text;
        copy.position = model.position;
        copy.flags = model.flags;
    };
    if (!debt.when.valid()) return check(builder);
    builder.if_(debt.when, [&](Builder& inside, ir::Label self, const Builder::Values&) {
        check(inside);
        inside.break_(self);
    });
}

} // namespace heddle::opt::demand
