#include "scope.hpp"

#include "ir/walk.hpp"

namespace heddle::fuzz {
namespace {

using ir::Builder;
using ir::Label;
using Slots = std::vector<Slot>;

/// Loops nest until an item may run a statement this often.
constexpr int64_t max_total_rounds = 40;

/// What all kinds of construct decide first.
struct Plan {
    int64_t size;
    bool uniform;  ///< Its condition or bounds are.
    bool together; ///< The group stays together inside it.
    Slots results;
    Dice body;
};

Slots random_slots(Scope& s, Dice& dice, bool may_be_uniform) {
    Slots slots;
    for (int64_t count = dice.between(0, 3); count > 0; --count) {
        const Slot slot{random_type(dice), dice.percent(30) && may_be_uniform};
        if (s.draft.keeps(dice.next())) slots.push_back(slot);
    }
    // Values of one type can change places in a `continue`.
    if (dice.percent(30) && slots.size() > 1) slots[1] = slots[0];
    return slots;
}

std::vector<Type> types_of(const Slots& slots) {
    std::vector<Type> types;
    types.reserve(slots.size());
    for (const Slot& slot : slots) types.push_back(slot.type);
    return types;
}

Values pick_all(Scope& s, Dice dice, const Slots& slots, Values values = {}) {
    for (const Slot& slot : slots) values.push_back(pick(s, dice, slot.type, slot.uniform));
    return values;
}

void define_all(Scope& s, Dice dice, const Slots& slots, const Values& values, bool together) {
    const size_t skip = values.size() - slots.size();
    for (size_t i = 0; i < slots.size(); ++i) {
        define(s, dice, values[skip + i], slots[i].uniform && together);
    }
}

Scope enter(const Scope& s, const Builder& b, const Plan& plan, int64_t rounds = 1) {
    Scope inner = s.inside(b);
    inner.together = plan.together;
    inner.rounds *= rounds;
    return inner;
}

/// Fills a region, and mostly ends it with the jump to `usual`.
void fill(Scope& s, Dice dice, int64_t size, Target usual) {
    s.targets.push_back(usual);
    statements(s, dice.fork(), size);
    const Target* other = choose(
        s.targets, dice, [&](const Target& target) { return s.together || !target.together; });
    if (dice.percent(10) && other != nullptr && s.draft.keeps(dice.key())) usual = *other;
    jump(s, dice, usual);
}

void block_or_if(Scope& s, Dice& dice, Plan& plan, bool branches) {
    const auto region = [&](int64_t size) {
        return [&, size](Builder& b, Label self, const Values&) {
            Scope inner = enter(s, b, plan);
            const Dice own = plan.body.fork();
            fill(inner, own, size, {own.key(), Op::break_, self, plan.results, plan.together});
        };
    };
    const int64_t second = dice.percent(50) ? plan.size / 2 : 0;
    const Dice after = dice.fork();
    const Values results = branches && s.draft.keeps(dice.next())
                               ? s.b.if_(condition(s, dice, plan.uniform), types_of(plan.results),
                                         region(plan.size - second), region(second))
                               : s.b.block(types_of(plan.results), region(plan.size));
    define_all(s, after, plan.results, results, plan.together);
}

/// From 0 to `max_rounds`.
Value round_count(Scope& s, Dice& dice, Type word, bool uniform) {
    switch (dice.below(uniform ? 3 : 6)) {
    case 0: return s.b.integer(word, dice.between(0, max_rounds));
    case 1: return s.draft.scalar(Role::rounds, word);
    default: return pick_masked(s, dice, word, 3, uniform);
    }
}

/// The from, to and step of a `for` with few rounds.
Values odd_bounds(Scope& s, Dice& dice, Type word, bool uniform) {
    Builder& b = s.b;
    const int64_t most = word == Type::i32 ? INT32_MAX : INT64_MAX;
    const Value count = round_count(s, dice, word, uniform);
    switch (dice.below(5)) {
    case 0: {
        const Value top = b.integer(word, most);
        return {b.op(Op::sub, {top, count}), top, b.integer(word, dice.between(1, 3))};
    }
    case 1: {
        const Value bottom = b.integer(word, -most - 1);
        return {b.op(Op::add, {bottom, count}), bottom, b.integer(word, -dice.between(1, 3))};
    }
    case 2:
        return {pick(s, dice, word, uniform), pick(s, dice, word, uniform),
                b.integer(word, dice.one_of<int64_t>({most / 2, most, -most / 2, -most - 1, 0}))};
    default: {
        const Value from = pick(s, dice, word, uniform);
        const Value step =
            dice.percent(50)
                ? b.integer(word, dice.between(-3, 3))
                : b.op(Op::sub, {pick_masked(s, dice, word, 7, uniform), b.integer(word, 3)});
        return {from, b.op(Op::add, {from, b.op(Op::mul, {step, count})}), step};
    }
    }
}

void counted_loop(Scope& s, Dice& dice, Plan& plan) {
    const Type word = dice.one_of({Type::i32, Type::i64});
    Dice own = dice.fork();
    const bool plain = own.percent(55) || !s.draft.keeps(own.key());
    const bool down = own.percent(20);
    Values bounds;
    Value count;
    if (plain) {
        count = round_count(s, own, word, plan.uniform);
        const Value back = s.b.integer(word, -1);
        bounds = down ? Values{s.b.op(Op::add, {count, back}), back, back}
                      : Values{s.b.integer(word, 0), count, s.b.integer(word, 1)};
    } else {
        bounds = odd_bounds(s, own, word, plan.uniform);
    }
    const Values initial = pick_all(s, dice.fork(), plan.results);
    const auto body = [&](Builder& b, Label self, const Values& params) {
        Scope inner = enter(s, b, plan, max_rounds);
        const auto widen = [&](Value value) {
            return word == Type::i64 ? value : b.op(Op::extend_s, Type::i64, {value});
        };
        if (plain) {
            inner.counters.push_back(
                {own.key(), widen(params[0]), widen(count), fixed(max_rounds), plan.uniform});
        }
        define(inner, dice, params[0], plan.uniform);
        define_all(inner, dice.fork(), plan.results, params, true);
        inner.targets.push_back({dice.next(), Op::break_, self, plan.results, plan.together});
        fill(inner, plan.body, plan.size,
             {dice.next(), Op::continue_, self, plan.results, plan.together});
    };
    const Values results = s.b.for_(bounds[0], bounds[1], bounds[2], initial, body);
    define_all(s, dice.fork(), plan.results, results, plan.together);
}

void free_loop(Scope& s, Dice& dice, Plan& plan) {
    const Slots carried = random_slots(s, dice, plan.uniform);
    const Value limit = round_count(s, dice, Type::i32, plan.uniform);
    const Values initial = pick_all(s, dice.fork(), carried, {s.b.integer(Type::i32, 0)});
    const auto body = [&](Builder& b, Label self, const Values& params) {
        Scope inner = enter(s, b, plan, max_rounds + 1);
        define(inner, dice, params[0], true);
        define_all(inner, dice.fork(), carried, params, true);
        const Target out{dice.next(), Op::break_, self, plan.results, plan.together};
        inner.targets.push_back(out);
        // No `continue` comes before the test that ends the loop.
        const int64_t early = dice.percent(40) ? plan.size / 2 : 0;
        statements(inner, dice.fork(), early);
        Dice leaving = dice.fork();
        when(inner, b.op(Op::le_s, {limit, params[0]}), [&](Scope& at) { jump(at, leaving, out); });
        const Value next = b.op(Op::add, {params[0], b.integer(Type::i32, 1)});
        fill(inner, plan.body, plan.size - early,
             {dice.next(), Op::continue_, self, carried, plan.together, {next}});
    };
    const Values results = s.b.loop(initial, types_of(plan.results), body);
    define_all(s, dice.fork(), plan.results, results, plan.together);
}

void reduction(Scope& s, Dice& dice, Plan& plan) {
    ir::Function& function = s.draft.function;
    const Type type = dice.one_of({Type::i32, Type::i64});
    const Op op = dice.one_of({Op::add, Op::bit_xor, Op::bit_or, Op::max_u});
    const Value count = round_count(s, dice, Type::i64, plan.uniform);

    ir::Region elements{{function.new_value(Type::i64)}, {}};
    plan.together = false;
    Scope inner = enter(s, Builder(function, elements.body), plan, max_rounds);
    inner.targets.clear();
    inner.counters.push_back({dice.next(), elements.params[0], count, fixed(max_rounds), true});
    statements(inner, plan.body, plan.size);
    inner.b.append(Op::yield, {condition(inner, dice), pick(inner, dice, type)});

    ir::Region combine{{function.new_value(type), function.new_value(type)}, {}};
    Builder b(function, combine.body);
    b.append(Op::yield, {b.op(op, combine.params)});

    ir::Instruction& pattern = s.b.append(Op::pattern, {count, s.b.integer(type, 0)}, {type});
    pattern.label = function.new_label();
    pattern.outputs = {ir::PatternOutput{}};
    pattern.regions = {std::move(elements), std::move(combine)};
    define(s, dice, pattern.result());
}

/// The body is generated as if it stood here, and what it uses from outside becomes parameters.
void call(Scope& s, Dice& dice, Plan& plan) {
    Draft& draft = s.draft;
    const Slots slots = random_slots(s, dice, plan.uniform);
    const int64_t calls = dice.percent(40) && draft.keeps(dice.next()) ? 2 : 1;
    ir::Region body;
    for (const Slot& slot : slots) body.params.push_back(draft.function.new_value(slot.type));
    Scope inner = enter(s, Builder(draft.function, body.body), plan, calls);
    inner.targets.clear();
    define_all(inner, plan.body.fork(), slots, body.params, true);
    const Key key = plan.body.next();
    fill(inner, plan.body, plan.size / calls, {key, Op::return_, 0, plan.results, plan.together});

    const Values captured = free_values(body);
    body.params.insert(body.params.begin(), captured.begin(), captured.end());
    const std::string name = "f" + std::to_string(draft.module.functions.size());
    draft.module.functions.push_back({name, std::move(body), types_of(plan.results),
                                      draft.function.value_types, draft.function.label_count});
    for (int64_t i = 0; i < calls; ++i) {
        const Values operands = pick_all(s, plan.body.fork(), slots, captured);
        ir::Instruction& made = s.b.append(Op::call, operands, types_of(plan.results));
        made.text = name;
        define_all(s, plan.body.fork(), plan.results, Values(made.results), plan.together);
    }
}

} // namespace

void jump(Scope& s, Dice& dice, const Target& target) {
    if (target.ends_item && s.draft.digest.valid()) {
        const Value pointer = own_element(s, {.key = named("digest"),
                                              .layout = scalar_layout(Type::i64),
                                              .access = ir::Access::write});
        s.b.store(pointer, s.b.op(Op::load, Type::i64, {s.draft.digest}));
    }
    const Values operands = pick_all(s, dice.fork(), target.slots, target.leading);
    s.b.append(target.jump, operands).label = target.label;
    s.left = true;
}

void jump_sometimes(Scope& s, Dice& dice) {
    const bool far = dice.percent(25);
    const Target* target = choose(s.targets, dice, [&](const Target& entry) {
        return (s.together || !entry.together) && (far || !entry.ends_item);
    });
    if (target == nullptr) return;
    const bool uniform = dice.percent(20) || target->together;
    when(s, condition(s, dice, uniform), [&](Scope& inner) { jump(inner, dice, *target); });
}

void when(Scope& s, Value test, const std::function<void(Scope&)>& body) {
    s.b.if_(test, [&](Builder& b, Label self, const Values&) {
        Scope inner = s.inside(b);
        inner.together = false;
        body(inner);
        if (!inner.left) b.break_(self);
    });
}

void construct(Scope& s, Dice& dice, int64_t size) {
    const bool uniform = dice.percent(s.together && s.draft.style.barriers ? 65 : 35);
    const bool together = dice.percent(80) && uniform && s.together;
    Plan plan{size, uniform, together, random_slots(s, dice, uniform), dice.fork()};
    const int64_t kind = dice.below(20);
    const bool may_repeat = s.rounds * max_rounds <= max_total_rounds;
    // Cutting the construct alone leaves its statements in its place.
    if (!s.draft.keeps(dice.next())) {
        Dice body = kind >= 7 && kind < 15 && may_repeat ? plan.body : plan.body.fork();
        return statements(s, body.fork(), size);
    }
    if (kind < 7 || !may_repeat) return block_or_if(s, dice, plan, kind != 0);
    if (kind < 12) return counted_loop(s, dice, plan);
    if (kind < 15) return free_loop(s, dice, plan);
    if (kind < 17) return block_or_if(s, dice, plan, false);
    if (kind < 19) return call(s, dice, plan);
    reduction(s, dice, plan);
}

} // namespace heddle::fuzz
