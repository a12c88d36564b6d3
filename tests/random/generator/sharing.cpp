#include "scope.hpp"

namespace heddle::fuzz {
namespace {

bool replaces(Op op) {
    return op == Op::atomic_exchange || op == Op::atomic_compare_exchange;
}

/// Floats are small whole numbers where they are added, so that every order gives one sum.
Value atomic_operand(Scope& s, Dice& dice, const Signature& signature) {
    const bool uniform = dice.percent(30);
    if (!ir::is_float(signature.t) || signature.op != Op::atomic_add) {
        return canonical(s, pick(s, dice, signature.t, uniform));
    }
    return s.b.op(Op::float_from_s, signature.t, {pick_masked(s, dice, Type::i32, 7, uniform)});
}

Parameter cells(Key key, const Signature& signature) {
    const bool real = ir::is_float(signature.t);
    return {.key = key,
            .role = real && signature.op == Op::atomic_add ? Role::zeros : Role::data,
            .layout = scalar_layout(signature.t),
            .agreement = real ? Agreement::values : Agreement::bytes,
            .needs = {fixed(3)}};
}

/// On an element that no other item touches, the old value is certain.
void uncontended(Scope& s, Dice& dice, const Signature& signature) {
    const Value pointer = own_element(s, cells(dice.next(), signature));
    Values operands{pointer, atomic_operand(s, dice, signature)};
    if (signature.op == Op::atomic_compare_exchange) {
        const Value there = s.b.op(Op::load, signature.t, {pointer});
        operands.push_back(atomic_operand(s, dice, signature));
        operands[1] = s.b.op(Op::select, {condition(s, dice), there, operands[1]});
    }
    define(s, dice, s.b.op(signature.op, operands));
}

/// Adds 1 by compare and exchange, and returns the old value.
Value increment_by_retrying(Scope& s, Value pointer, Type type) {
    const auto body = [&](ir::Builder& b, ir::Label self, const Values& guess) {
        const Value next = b.op(Op::add, {guess[0], b.integer(type, 1)});
        const Value old = b.op(Op::atomic_compare_exchange, {pointer, guess[0], next});
        b.if_(b.op(Op::eq, {old, guess[0]}),
              [&](ir::Builder& done, ir::Label, const Values&) { done.break_(self, {old}); });
        b.continue_(self, {old});
    };
    return s.b.loop({s.b.integer(type, 0)}, {type}, body)[0];
}

/// Which item gets which old value is open, but the set of them is not.
void contended_old_values(Scope& s, Dice& dice, const Signature& signature) {
    const Type type = signature.t;
    Parameter wanted = cells(dice.next(), signature);
    if (signature.op == Op::atomic_exchange) wanted.agreement = Agreement::sum;
    if (signature.op == Op::atomic_compare_exchange) wanted.role = Role::zeros;
    const Parameter& buffer = s.draft.parameter(wanted);
    const bool uniform = dice.percent(50);
    const Value pointer = element(s, buffer, pick_masked(s, dice, Type::i64, 1, uniform));
    Value old;
    if (signature.op == Op::atomic_exchange) {
        old = s.b.op(signature.op, {pointer, pick(s, dice, type)});
    } else {
        old = signature.op == Op::atomic_add
                  ? s.b.op(signature.op, {pointer, s.b.integer(type, dice.between(1, 3))})
                  : increment_by_retrying(s, pointer, type);
        old = s.b.op(Op::mul, {old, old});
    }
    s.b.op(Op::atomic_add, {buffer.value, old}, 2 * buffer.layout.size);
}

void barrier(Scope& s) {
    s.b.append(Op::barrier, {});
}

/// An array with an element for each item of the group.
Array group_array(Scope& s, Dice& dice, const Layout& layout, Agreement agreement) {
    Draft& draft = s.draft;
    Array array{dice.key(), {}, draft.product(Op::group_size), layout, false};
    Parameter wanted{.key = dice.next(), .layout = layout, .agreement = agreement};
    switch (dice.below(4)) {
    case 0: {
        wanted.needs = {&Shape::items};
        const Value first = s.b.op(Op::mul, {draft.number(Op::group), array.length});
        array.base = element(s, draft.parameter(wanted), first);
        break;
    }
    case 1:
        wanted.type = Type::shared_ptr;
        wanted.needs = {&Shape::group_items};
        array.base = draft.parameter(wanted).value;
        break;
    default: array.base = draft.before().op(Op::shared_array, {}, max_group_items * layout.size);
    }
    // Others may still be reading what an earlier round left.
    if (s.rounds > 1) barrier(s);
    return array;
}

} // namespace

void atomic(Scope& s, Dice& dice, const Signature& signature) {
    const bool counts =
        !ir::is_float(signature.t) && (replaces(signature.op) || signature.op == Op::atomic_add);
    if (dice.percent(50) && counts) return contended_old_values(s, dice, signature);
    if (dice.percent(30) || replaces(signature.op)) return uncontended(s, dice, signature);
    const Key key = mix(named(ir::info(signature.op).name), static_cast<Key>(signature.t));
    const Parameter& buffer = s.draft.parameter(cells(key, signature));
    s.b.op(signature.op, {element(s, buffer, index_below(s, dice, buffer.length)),
                          atomic_operand(s, dice, signature)});
}

void exchange(Scope& s, Dice& dice) {
    const Layout layout = numbered_layout(s.draft, dice.below(8));
    const Array array = group_array(s, dice, layout, Agreement::bytes);
    const Value own = s.draft.number(Op::local);
    const Value mirror = s.b.op(Op::sub, {s.b.op(Op::sub, {array.length, s.b.i64(1)}), own});
    store_all(s, dice, element(s, array, own), layout);
    barrier(s);
    const Field field = dice.among(layout.fields);
    define(s, dice, load(s, dice, element(s, array, mirror), field));
    s.arrays.push_back(array);
    if (dice.percent(50) && s.draft.keeps(dice.next())) move_pointers(s, dice);
}

void count_in_group(Scope& s, Dice& dice) {
    std::vector<Signature> commuting;
    for (const Signature& signature : all_signatures()) {
        if (ir::has(signature.op, ir::trait::indivisible) && !replaces(signature.op)) {
            commuting.push_back(signature);
        }
    }
    const Signature signature = dice.among(commuting);
    const Array array =
        group_array(s, dice, scalar_layout(signature.t), cells(0, signature).agreement);
    const Value own = element(s, array, s.draft.number(Op::local));
    s.b.store(own, atomic_operand(s, dice, signature));
    barrier(s);
    when(s, condition(s, dice), [&](Scope& inner) {
        inner.b.op(signature.op, {element(inner, array, index_below(inner, dice, array.length)),
                                  atomic_operand(inner, dice, signature)});
    });
    barrier(s);
    define(s, dice, s.b.op(Op::load, signature.t, {own}));
    s.arrays.push_back(array);
}

} // namespace heddle::fuzz
