#include "scope.hpp"

namespace heddle::fuzz {
namespace {

/// Buffers in which each item has a row to itself. Those of one family lay out their rows alike,
/// so they may be one buffer, or overlap by less than the unused end of a row.
struct Owned {
    enum class Order : uint8_t { forward, backward, rotated, transposed };

    Parameter* buffer;
    Order order;
    int64_t first_row;
    int64_t width;
    int64_t columns;
};

Owned owned(Draft& draft, int64_t family, int64_t member) {
    using enum Owned::Order;
    Dice dice = draft.dice("owned", family);
    Owned rows{.buffer = nullptr,
               .order = dice.one_of({forward, forward, forward, backward, rotated, transposed}),
               .first_row = dice.one_of({0, 0, 1, 3}),
               .width = dice.one_of({1, 1, 2, 3}),
               .columns = 0};
    const int64_t shift = rows.width > 1 && dice.percent(60) ? 1 : 0;
    rows.columns = rows.width - shift;
    const Size need = [rows](const Shape& shape) {
        return ((shape.items() - 1 + rows.first_row) * rows.width) + rows.columns;
    };
    const Layout layout = numbered_layout(draft, dice.below(9));
    rows.buffer =
        &draft.parameter({.key = mix(dice.key(), 100 + member),
                          .layout = layout,
                          .access = member == 0 ? ir::Access::read : ir::Access::read_write,
                          .family = dice.key(),
                          .max_shift = shift,
                          .needs = {need}});
    return rows;
}

Value own_row(Scope& s, Owned::Order order) {
    ir::Builder& b = s.b;
    Draft& draft = s.draft;
    const Value number = draft.number(Op::index);
    switch (order) {
    case Owned::Order::forward: return number;
    case Owned::Order::backward:
        return b.op(Op::sub, {b.op(Op::sub, {draft.product(Op::extent), b.i64(1)}), number});
    case Owned::Order::rotated:
        return b.op(Op::rem_s, {b.op(Op::add, {number, b.i64(3)}), draft.product(Op::extent)});
    default: {
        Value row = draft.place(Op::index, draft.style.rank - 1);
        for (int d = draft.style.rank - 2; d >= 0; --d) {
            row = b.op(Op::add, {b.op(Op::mul, {row, draft.place(Op::extent, d)}),
                                 draft.place(Op::index, d)});
        }
        return row;
    }
    }
}

Value element(Scope& s, Dice& dice, const Owned& rows) {
    ir::Builder& b = s.b;
    Value index = own_row(s, rows.order);
    if (rows.first_row != 0) index = b.op(Op::add, {index, b.i64(rows.first_row)});
    if (rows.width > 1) {
        const Value column = dice.percent(60)
                                 ? b.i64(dice.below(rows.columns))
                                 : b.op(Op::rem_u, {pick(s, dice, Type::i64), b.i64(rows.columns)});
        index = b.op(Op::add, {b.op(Op::mul, {index, b.i64(rows.width)}), column});
    }
    if (dice.percent(25)) {
        index = b.op(Op::extend_s, Type::i64, {b.op(Op::truncate, Type::i32, {index})});
    }
    return element(s, *rows.buffer, index);
}

Value any_element(Scope& s, Dice& dice, const Array& array) {
    return array.length.valid() ? element(s, array, index_below(s, dice, array.length))
                                : array.base;
}

void store(Scope& s, Dice& dice, Value pointer, const Field& field) {
    const bool uniform = dice.percent(20);
    s.b.store(pointer, canonical(s, pick(s, dice, field.type, uniform)), field.offset);
}

void access(Scope& s, Dice& dice, Value pointer, const Layout& layout, bool writable) {
    const Field field = dice.among(layout.fields);
    const int64_t kind = dice.below(10);
    if (kind < 4 || !writable) {
        define(s, dice, load(s, dice, pointer, field));
    } else if (kind < 7 && ir::contains(ir::types::number, field.type)) {
        const Value sum =
            s.b.op(Op::add, {load(s, dice, pointer, field), pick(s, dice, field.type)});
        s.b.store(pointer, canonical(s, sum), field.offset);
    } else if (kind < 9) {
        store(s, dice, pointer, field);
    } else {
        store_all(s, dice, pointer, layout);
    }
}

/// Two addresses whose elements this item may use alike.
struct Pair {
    Values pointers{};
    Layout layout{};
    bool writable = false;
    bool one_array = true; ///< So their order and distance are the same on every device.
};

Pair random_pair(Scope& s, Dice& dice) {
    const bool shared = dice.percent(60);
    const Array* array = choose(s.arrays, dice, [&](const Array& entry) {
        return shared && s.type(entry.base) == Type::shared_ptr;
    });
    if (const Array* other = choose(s.arrays, dice, any); array == nullptr) array = other;
    if (dice.percent(65) && array != nullptr) {
        return {{any_element(s, dice, *array), any_element(s, dice, *array)},
                array->layout,
                array->writable};
    }
    const int64_t family = dice.below(3);
    const Owned first = owned(s.draft, family, dice.below(3));
    const Owned second = dice.percent(50) ? first : owned(s.draft, family, dice.below(3));
    return {{element(s, dice, first), element(s, dice, second)},
            first.buffer->layout,
            first.buffer->access != ir::Access::read && second.buffer->access != ir::Access::read,
            first.buffer == second.buffer};
}

void compare_pointers(Scope& s, Dice& dice, const Pair& pair, Value chosen) {
    const Value null = s.b.constant(s.type(chosen), 0);
    define(s, dice, s.b.op(Op::ne, {chosen, dice.percent(50) ? null : pair.pointers[1]}));
    define(s, dice, s.b.op(Op::eq, {chosen, pair.pointers[0]}));
    if (!pair.one_array) return;
    for (const Op op : {Op::lt_u, Op::le_u, Op::distance}) {
        if (dice.percent(60)) define(s, dice, s.b.op(op, {chosen, pair.pointers[1]}));
    }
}

Value through_memory(Scope& s, Dice& dice, Value pointer, int64_t element_size) {
    const Type type = s.type(pointer);
    if (dice.percent(50) || type != Type::global_ptr) {
        // Two slots and a varying index keep the array in memory.
        const Value slots = s.b.op(Op::private_array, {}, 16);
        s.b.store(slots, pointer, 0);
        s.b.store(slots, pointer, 8);
        const Value index = dice.percent(50) ? s.b.i64(1) : pick_masked(s, dice, Type::i64, 1);
        return s.b.op(Op::load, type, {s.b.op(Op::offset, {slots, index}, 8)});
    }
    const Value slot = own_element(s, {.key = named("pointers"),
                                       .layout = scalar_layout(Type::i64),
                                       .agreement = Agreement::nothing});
    s.b.store(slot, pointer);
    return s.b.op(Op::check_pointer, {s.b.op(Op::load, type, {slot})}, element_size);
}

} // namespace

Layout numbered_layout(const Draft& draft, int64_t number) {
    return number < 6 ? scalar_layout(static_cast<Type>(number + 1))
                      : struct_layout(draft.dice("layout", number));
}

Parameter& input(Draft& draft, int64_t layout, int64_t copy) {
    return draft.parameter({.key = mix(named("input", layout), copy),
                            .layout = numbered_layout(draft, layout),
                            .access = ir::Access::read,
                            .family = named("input", layout),
                            .max_shift = 3});
}

Value element(Scope& s, const Parameter& buffer, Value index) {
    return s.b.op(Op::offset, {buffer.value, s.b.check_index(index, buffer.length, buffer.name)},
                  buffer.layout.size);
}

Value element(Scope& s, const Array& array, Value index) {
    return s.b.op(Op::offset, {array.base, s.b.check_index(index, array.length, "an array")},
                  array.layout.size);
}

Value own_element(Scope& s, Parameter wanted) {
    wanted.needs = {&Shape::items};
    const Parameter& buffer = s.draft.parameter(std::move(wanted));
    return element(s, buffer, s.draft.number(Op::index));
}

Value load(Scope& s, Dice& dice, Value pointer, const Field& field) {
    if (dice.percent(75) || field.offset == 0) {
        return s.b.op(Op::load, field.type, {pointer}, field.offset);
    }
    return s.b.op(Op::load, field.type, {s.b.op(Op::offset, {pointer, s.b.i64(field.offset)}, 1)});
}

void store_all(Scope& s, Dice& dice, Value pointer, const Layout& layout) {
    for (const Field& field : layout.fields) store(s, dice, pointer, field);
}

void access_owned(Scope& s, Dice& dice) {
    const int64_t family = dice.one_of({0, 0, 0, 1, 2});
    for (int64_t count = dice.between(1, 3); count > 0; --count) {
        Dice own = dice.fork();
        if (!s.draft.keeps(own.key())) continue;
        const Owned rows = owned(s.draft, family, own.one_of({0, 1, 1, 2, 2}));
        access(s, own, element(s, own, rows), rows.buffer->layout,
               rows.buffer->access != ir::Access::read);
    }
}

void declare_private(Scope& s, Dice& dice) {
    const Layout layout = numbered_layout(s.draft, dice.below(8));
    const int64_t count = dice.one_of({1, 1, 1, 2, 3, 4, 7, 20});
    Array array{dice.key(), s.b.op(Op::private_array, {}, count * layout.size), {}, layout, true};
    if (count == 1) {
        store_all(s, dice, array.base, layout);
    } else if (array.length = s.b.i64(count); count * std::ssize(layout.fields) <= 4) {
        for (int64_t i = 0; i < count; ++i)
            store_all(s, dice, element(s, array, s.b.i64(i)), layout);
    } else {
        const Value zero = s.b.i64(0);
        s.b.for_(zero, array.length, s.b.i64(1), {},
                 [&](ir::Builder& b, ir::Label self, const Values& params) {
            Scope inner = s.inside(b);
            inner.counters.push_back({dice.next(), params[0], array.length, fixed(count), true});
            store_all(inner, dice, element(inner, array, params[0]), layout);
            b.continue_(self);
        });
    }
    s.arrays.push_back(array);
}

void access_array(Scope& s, Dice& dice) {
    const Array* array = choose(s.arrays, dice, any);
    if (array == nullptr) return declare_private(s, dice);
    access(s, dice, any_element(s, dice, *array), array->layout, array->writable);
}

void move_pointers(Scope& s, Dice& dice) {
    const Pair pair = random_pair(s, dice);
    const bool uniform = dice.percent(30);
    const Value test = condition(s, dice, uniform);
    const auto give = [&](size_t which) {
        return [&, which](ir::Builder& b, ir::Label self, const Values&) {
            b.break_(self, {pair.pointers[which]});
        };
    };
    Value chosen = dice.percent(60)
                       ? s.b.op(Op::select, {test, pair.pointers[0], pair.pointers[1]})
                       : s.b.if_(test, {s.type(pair.pointers[0])}, give(0), give(1))[0];
    if (Dice own = dice.fork(); own.percent(50) && s.draft.keeps(own.key())) {
        chosen = through_memory(s, own, chosen, pair.layout.size);
    }
    if (Dice own = dice.fork(); own.percent(50) && s.draft.keeps(own.key())) {
        compare_pointers(s, own, pair, chosen);
    }
    access(s, dice, chosen, pair.layout, pair.writable);
}

void follow_table(Scope& s, Dice& dice) {
    const Parameter& table = s.draft.parameter({.key = named("table"),
                                                .role = Role::table,
                                                .layout = scalar_layout(Type::i64),
                                                .access = ir::Access::read,
                                                .agreement = Agreement::nothing,
                                                .needs = {fixed(5)}});
    const Value row =
        s.b.op(Op::load, Type::global_ptr, {element(s, table, index_below(s, dice, table.length))});
    Value index = pick_masked(s, dice, Type::i64, (row_bytes / 4) - 1);
    // So far that it lands in no other buffer, wherever a device puts those.
    if (s.risks(dice)) index = s.b.op(Op::shl, {index, s.b.i64(50)});
    const Value pointer = s.b.op(Op::check_pointer, {s.b.op(Op::offset, {row, index}, 4)}, 4);
    define(s, dice, s.b.op(Op::load, Type::i32, {pointer}));
}

} // namespace heddle::fuzz
