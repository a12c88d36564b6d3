#include "scope.hpp"

#include <algorithm>

namespace heddle::fuzz {
namespace {

/// An index, and the elements that a buffer needs for it where `guard` (if valid) holds.
struct Index {
    Value value;
    Size need;
    Value guard{};
};

Size plus(Size size, int64_t more) {
    return [size = std::move(size), more](const Shape& shape) { return size(shape) + more; };
}

/// `op` on two i64 values, perhaps by way of 32 bits, as Java and most C code have it.
Value word_op(Scope& s, Dice& dice, Op op, Value left, Value right) {
    if (dice.percent(65)) return s.b.op(op, {left, right});
    const Value result = s.b.op(
        op, {s.b.op(Op::truncate, Type::i32, {left}), s.b.op(Op::truncate, Type::i32, {right})});
    return s.b.op(dice.percent(75) ? Op::extend_s : Op::extend_u, Type::i64, {result});
}

Index neighbour(Scope& s, Dice& dice, const Term& t) {
    ir::Builder& b = s.b;
    const int64_t slip = s.risks(dice) ? 1 : 0;
    const Value one = b.i64(1);
    const bool left = dice.percent(50);
    const Value moved = word_op(s, dice, left ? Op::sub : Op::add, t.value, one);
    if (dice.percent(60)) {
        if (left) return {moved, plus(t.bound, -1), b.op(Op::lt_s, {b.i64(-slip), t.value})};
        return {moved, t.bound, b.op(slip != 0 ? Op::le_s : Op::lt_s, {moved, t.limit})};
    }
    const Value last = b.op(Op::sub, {t.limit, b.i64(1 - slip)});
    return {b.op(Op::min_s, {b.op(Op::max_s, {moved, b.i64(-slip)}), last}), t.bound};
}

/// Arithmetic on an argument that may be near the limits of its type.
Index wrapping(Scope& s, Dice& dice, const Term& t, Value length) {
    const Value wild = s.draft.scalar(Role::data, Type::i64, dice.below(2));
    if (dice.percent(30)) {
        const Value there = word_op(s, dice, Op::add, t.value, wild);
        const Value back = s.b.op(Op::truncate, Type::i32, {s.b.op(Op::sub, {there, wild})});
        return {s.b.op(Op::extend_s, Type::i64, {back}), t.bound};
    }
    const Op op = dice.one_of({Op::add, Op::add, Op::sub, Op::mul, Op::shl});
    const Value index = word_op(s, dice, op, t.value, wild);
    define(s, dice, index);
    if (s.risks(dice)) return {index, t.bound, s.b.op(Op::lt_s, {index, length})};
    if (dice.percent(50)) return {index, t.bound, s.b.op(Op::in_bounds, {index, length})};
    return {index, t.bound,
            s.b.op(Op::bit_and,
                   {s.b.op(Op::le_s, {s.b.i64(0), index}), s.b.op(Op::lt_s, {index, length})})};
}

Index row_and_column(Scope& s, Dice& dice, const Term& row) {
    const Term column = term(s, dice);
    const bool by_argument = dice.percent(50);
    const int64_t width = dice.between(2, 5);
    const Value start =
        word_op(s, dice, Op::mul, row.value,
                by_argument ? s.draft.scalar(Role::small, Type::i64) : s.b.i64(width));
    return {word_op(s, dice, Op::add, start, column.value), [=](const Shape& shape) {
        return ((row.bound(shape) - 1) * (by_argument ? shape.small : width)) + column.bound(shape);
    }};
}

Index random_index(Scope& s, Dice& dice, Value length) {
    ir::Builder& b = s.b;
    const Term t = term(s, dice);
    const int64_t k = dice.between(1, 5);
    switch (dice.below(13)) {
    case 0: return {t.value, t.bound};
    case 1: return {word_op(s, dice, Op::add, t.value, b.i64(k)), plus(t.bound, k)};
    case 2:
        return {word_op(s, dice, Op::add, t.value, s.draft.scalar(Role::small, Type::i64)),
                [=](const Shape& shape) { return t.bound(shape) + shape.small; }};
    case 3:
        return {word_op(s, dice, Op::sub, b.op(Op::sub, {t.limit, b.i64(1)}), t.value), t.bound};
    case 4: {
        const Op op = dice.one_of({Op::div_s, Op::div_u, Op::shr_s, Op::shr_u});
        const int64_t by = op == Op::div_s || op == Op::div_u ? k : int64_t{1} << k;
        return {word_op(s, dice, op, t.value, b.i64(k)),
                [=](const Shape& shape) { return ((t.bound(shape) - 1) / by) + 1; }};
    }
    case 5: {
        const Op op = dice.one_of({Op::rem_s, Op::rem_u, Op::bit_and});
        return {word_op(s, dice, op, t.value, b.i64(k)), fixed(op == Op::bit_and ? k + 1 : k)};
    }
    case 6:
    case 7: return row_and_column(s, dice, t);
    case 8:
    case 9: return neighbour(s, dice, t);
    case 10: return wrapping(s, dice, t, length);
    default: return {index_below(s, dice, length), t.bound};
    }
}

} // namespace

Term term(Scope& s, Dice& dice, bool uniform) {
    Dice own = dice.fork();
    Draft& draft = s.draft;
    const Term* counter =
        choose(s.counters, own, [&](const Term& entry) { return entry.uniform || !uniform; });
    if (own.percent(45) && counter != nullptr) return *counter;
    const auto d = static_cast<int>(own.below(draft.style.rank));
    const Size extent = [d](const Shape& shape) { return shape.extent[d]; };
    const bool of_group = own.percent(40) && draft.style.groups;
    if (own.percent(15) || uniform) {
        if (of_group) {
            const Value groups =
                s.b.op(Op::div_s, {draft.place(Op::extent, d), draft.place(Op::group_size, d)});
            return {0, draft.place(Op::group, d), groups,
                    [d](const Shape& shape) { return shape.extent[d] / shape.group[d]; }, true};
        }
        return {0, draft.scalar(Role::rounds, Type::i64), s.b.i64(max_rounds + 1),
                fixed(max_rounds + 1), true};
    }
    if (of_group) {
        return {0, draft.place(Op::local, d), draft.place(Op::group_size, d),
                [d](const Shape& shape) { return shape.group[d]; }, false};
    }
    if (own.percent(50))
        return {0, draft.place(Op::index, d), draft.place(Op::extent, d), extent, false};
    return {0, draft.number(Op::index), draft.product(Op::extent), &Shape::items, false};
}

Value index_below(Scope& s, Dice& dice, Value length) {
    Dice own = dice.fork();
    ir::Builder& b = s.b;
    const bool uniform = own.percent(25);
    const bool risky = s.risks(own);
    if (own.percent(15)) return b.i64(0);
    Value index = own.percent(40) ? term(s, own, uniform).value : pick(s, own, Type::i64, uniform);
    if (own.percent(50)) return b.op(risky ? Op::rem_s : Op::rem_u, {index, length});
    const Value last = risky ? length : b.op(Op::sub, {length, b.i64(1)});
    if (own.percent(50)) return b.op(Op::min_u, {index, last});
    return b.op(Op::max_s, {b.op(Op::min_s, {index, last}), b.i64(0)});
}

void read_input(Scope& s, Dice& dice) {
    const int64_t layout = dice.below(9);
    Parameter& buffer = input(s.draft, layout, dice.below(2));
    const Index index = random_index(s, dice, buffer.length);
    buffer.needs.push_back(index.need);
    const Field field = dice.among(buffer.layout.fields);
    if (!index.guard.valid()) {
        const Value pointer = element(s, buffer, index.value);
        for (const Field& other : buffer.layout.fields) {
            if (dice.percent(60) || other.offset == field.offset) {
                define(s, dice, load(s, dice, pointer, other));
            }
        }
        return;
    }
    const Values loaded =
        s.b.if_(index.guard, {field.type}, [&](ir::Builder& b, ir::Label self, const Values&) {
        Scope inner = s.inside(b);
        b.break_(self, {load(inner, dice, element(inner, buffer, index.value), field)});
    }, [&](ir::Builder& b, ir::Label self, const Values&) {
        b.break_(self, {b.constant(field.type, 0)});
    });
    define(s, dice, loaded[0]);
}

} // namespace heddle::fuzz
