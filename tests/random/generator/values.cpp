#include "scope.hpp"

namespace heddle::fuzz {
namespace {

Value from_term(Scope& s, Value number, Type type) {
    if (type == Type::i64) return number;
    return s.b.op(ir::is_float(type) ? Op::float_from_s : Op::truncate, type, {number});
}

Value fresh(Scope& s, Dice& dice, Type type, bool uniform) {
    const int64_t kind = dice.below(uniform ? 5 : 10);
    if (kind < 2 || !s.draft.keeps(dice.key()))
        return s.b.constant(type, random_bits(type, dice.fork()));
    if (kind < 4) return s.draft.scalar(Role::data, type, dice.below(2));
    if (type == Type::boolean) return condition(s, dice, uniform);
    if (kind < 6) return from_term(s, term(s, dice, uniform).value, type);
    Parameter& buffer = input(s.draft, static_cast<int64_t>(type) - 1, dice.below(2));
    buffer.needs.emplace_back(&Shape::items);
    return s.b.op(Op::load, type, {element(s, buffer, s.draft.number(Op::index))});
}

Value as_i64(Scope& s, Value value) {
    value = canonical(s, value);
    if (s.type(value) == Type::f32) value = s.b.op(Op::bitcast, Type::i32, {value});
    if (s.type(value) == Type::i64) return value;
    return s.b.op(s.type(value) == Type::f64 ? Op::bitcast : Op::extend_u, Type::i64, {value});
}

void observe(Scope& s, Key key, Value value) {
    if (const Value digest = s.draft.digest; digest.valid()) {
        const Value scaled = s.b.op(Op::mul, {s.b.op(Op::load, Type::i64, {digest}), s.b.i64(33)});
        s.b.store(digest, s.b.op(Op::add, {scaled, as_i64(s, value)}));
        return;
    }
    if (s.type(value) == Type::boolean) value = s.b.op(Op::extend_u, Type::i8, {value});
    const Value pointer = own_element(
        s, {.key = key, .layout = scalar_layout(s.type(value)), .access = ir::Access::write});
    s.b.store(pointer, canonical(s, value));
}

Values message_values(Scope& s, Dice& dice, std::string& format) {
    Values values;
    for (int64_t count = dice.between(0, 3); count > 0; --count) {
        const Type type = random_type(dice);
        values.push_back(canonical(s, pick(s, dice, type)));
        format += ir::is_float(type) ? dice.one_of({" %g", " %a"}) : dice.one_of({" %d", " %x"});
    }
    return values;
}

} // namespace

Type random_type(Dice& dice) {
    return dice.one_of({Type::boolean, Type::i8, Type::i16, Type::i32, Type::i32, Type::i32,
                        Type::i64, Type::i64, Type::f32, Type::f32, Type::f64});
}

Value pick(Scope& s, Dice& dice, Type type, bool uniform) {
    Dice own = dice.fork();
    const Known* known = choose(s.values, own, [&](const Known& entry) {
        return s.type(entry.value) == type && (entry.uniform || !uniform);
    });
    return own.percent(70) && known != nullptr ? known->value : fresh(s, own, type, uniform);
}

Value pick_masked(Scope& s, Dice& dice, Type word, int64_t mask, bool uniform) {
    return s.b.op(Op::bit_and, {pick(s, dice, word, uniform), s.b.integer(word, mask)});
}

Value condition(Scope& s, Dice& dice, bool uniform) {
    Dice own = dice.fork();
    ir::Builder& b = s.b;
    switch (own.below(6)) {
    case 0: return pick(s, own, Type::boolean, uniform);
    case 1: {
        const Op op = own.one_of({Op::lt_s, Op::le_s, Op::lt_u, Op::le_u, Op::ne, Op::eq});
        const Value left = term(s, own, uniform).value;
        const Value right = own.percent(50) ? b.i64(own.below(12)) : term(s, own, true).value;
        return own.percent(50) ? b.op(op, {left, right}) : b.op(op, {right, left});
    }
    case 2: {
        const Value bit =
            b.op(Op::bit_and, {term(s, own, uniform).value, b.i64(own.between(1, 9))});
        return b.op(Op::eq, {bit, b.i64(0)});
    }
    case 3: {
        const Type type = own.one_of({Type::f32, Type::f64});
        return b.op(Op::lt, {pick(s, own, type, uniform), pick(s, own, type, uniform)});
    }
    case 4:
        return b.op(Op::ne, {pick_masked(s, own, Type::i32, 1, uniform), b.integer(Type::i32, 0)});
    default: {
        const Type type = own.one_of({Type::i32, Type::i64});
        return b.op(Op::lt_s, {pick(s, own, type, uniform), pick(s, own, type, uniform)});
    }
    }
}

Value canonical(Scope& s, Value value) {
    const Type type = s.type(value);
    if (!ir::is_float(type)) return value;
    const ir::Bits nan = type == Type::f32 ? 0x7fc0'0000 : 0x7ff8'0000'0000'0000;
    return s.b.op(Op::select, {s.b.op(Op::ne, {value, value}), s.b.constant(type, nan), value});
}

void define(Scope& s, Dice& dice, Value value, bool uniform) {
    const Key key = dice.next();
    s.values.push_back({key, value, uniform});
    if (dice.percent(65) && s.draft.keeps(key)) observe(s, key, value);
}

void compute(Scope& s, Dice& dice, const Signature& signature) {
    const ir::OpInfo& row = ir::info(signature.op);
    const bool uniform = dice.percent(20);
    Values operands;
    for (const char letter : row.operands) {
        operands.push_back(pick(s, dice, signature.type_of(letter), uniform));
    }
    if (row.op == Op::bitcast || row.op == Op::copysign) {
        operands.back() = canonical(s, operands.back());
    }
    if (row.op == Op::in_bounds) operands[1] = s.b.op(Op::max_s, {operands[1], s.b.i64(0)});
    define(s, dice, s.b.op(row.op, signature.type_of(row.results[0]), operands), uniform);
}

// Accuracy over the whole range is for the conformance tests; this is about lanes and masks.
void approximate(Scope& s, Dice& dice, const Signature& signature) {
    const bool uniform = dice.percent(20);
    Values operands(ir::info(signature.op).operands.size());
    for (Value& operand : operands) {
        operand = s.b.op(Op::min, {pick(s, dice, signature.t, uniform), s.b.real(signature.t, 20)});
        operand = canonical(s, s.b.op(Op::max, {operand, s.b.real(signature.t, -20)}));
    }
    const Value result = s.b.op(signature.op, operands);
    s.b.store(own_element(s, {.key = dice.next(),
                              .layout = scalar_layout(signature.t),
                              .agreement = Agreement::roughly}),
              result);
}

void divide(Scope& s, Dice& dice) {
    const Op op = dice.one_of({Op::div_s, Op::div_u, Op::rem_s, Op::rem_u});
    const Type type = dice.one_of({Type::i32, Type::i64});
    const Value dividend = pick(s, dice, type);
    const bool uniform = dice.percent(40);
    const Value divisor = pick(s, dice, type, uniform);
    const auto quotient = [&](Scope& at, Value by) {
        define(at, dice, at.b.op(op, {dividend, at.b.op(Op::check_divisor, {by})}));
    };
    if (s.risks(dice)) {
        quotient(s, divisor);
    } else if (dice.percent(50)) {
        quotient(s, s.b.op(Op::bit_or, {divisor, s.b.integer(type, 1)}));
    } else {
        when(s, s.b.op(Op::ne, {divisor, s.b.integer(type, 0)}),
             [&](Scope& inner) { quotient(inner, divisor); });
    }
}

void assertion(Scope& s, Dice& dice) {
    const Term number = term(s, dice);
    const Value holds =
        s.risks(dice) ? condition(s, dice) : s.b.op(Op::lt_s, {number.value, number.limit});
    if (dice.percent(30)) {
        s.b.if_(s.b.op(Op::bit_not, {holds}),
                [](ir::Builder& b, ir::Label, const Values&) { b.append(Op::unreachable, {}); });
        return;
    }
    std::string format = "not so:";
    Values operands = message_values(s, dice, format);
    operands.insert(operands.begin(), holds);
    s.b.append(Op::require, operands).text = format;
}

void print(Scope& s, Dice& dice) {
    std::string format = std::to_string(dice.below(100));
    const Values values = message_values(s, dice, format);
    s.b.append(Op::print, values).text = format + "\n";
}

} // namespace heddle::fuzz
