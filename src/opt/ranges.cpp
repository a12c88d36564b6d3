#include "opt/ranges.hpp"

#include "ir/walk.hpp"

#include <algorithm>

namespace heddle::opt {

using ir::Instruction;
using ir::Op;
using ir::Value;
using Rule = IntervalProgram::Rule;

namespace {

/// These bound the work for each instruction, and so keep the analysis linear.
constexpr int budget_per_question = 48;
constexpr int deepest_condition = 8;
constexpr int deepest_restriction = 3;

} // namespace

Ranges::Ranges(const ir::Function& kernel, IntervalProgram& program)
    : kernel_(kernel), program_(program), definitions_(ir::definitions(kernel)),
      known_(kernel.value_count()), exits_(kernel.label_count), completes_(kernel.label_count) {}

Ranges::Step Ranges::whole(Value value) {
    const ir::Type type = kernel_.type(value);
    return is_integer(type) ? program_.constant(Interval::of_width(bit_width(type))) : 0;
}

Ranges::Step Ranges::point(int64_t value) {
    return program_.constant(Interval::point(value));
}

void Ranges::define(Value value, Step range) {
    known_[value.id].at_definition = range;
    known_[value.id].defined_at = clock_;
}

Ranges::Step Ranges::of(Value value) {
    budget_ = budget_per_question;
    return query(value);
}

Ranges::Step Ranges::before_wrapping(const Instruction& instruction) {
    budget_ = budget_per_question;
    return unwrapped(instruction);
}

Ranges::Step Ranges::query(Value value) {
    Known& known = known_[value.id];
    if (known.recent_at == clock_) return known.recent;
    Step range = known.at_definition;
    const Instruction* source = definitions_[value.id];
    const bool outdated = !assumptions_.empty() && assumptions_.back().made_at > known.defined_at;
    if (outdated && source != nullptr && (is_pure(source->op) || is_check(source->op)) &&
        is_integer(kernel_.type(value)) && budget_-- > 0) {
        range = derive(*source);
    }
    range = program_.apply(Rule::meet, range, known.assumed);
    known.recent = range;
    known.recent_at = clock_;
    return range;
}

Ranges::Step Ranges::shift_count(const Instruction& instruction) {
    const int width = bit_width(kernel_.type(instruction.result()));
    return program_.apply(Rule::wrap, query(instruction.operands[1]),
                          program_.constant({0, width - 1}));
}

Ranges::Step Ranges::unwrapped(const Instruction& instruction) {
    const Step a = query(instruction.operands[0]);
    const auto binary = [&](Rule rule) {
        return program_.apply(rule, a, query(instruction.operands[1]));
    };
    switch (instruction.op) {
    case Op::add: return binary(Rule::add);
    case Op::sub: return binary(Rule::sub);
    case Op::mul: return binary(Rule::mul);
    case Op::div_s: return binary(Rule::div);
    case Op::rem_s: return binary(Rule::rem);
    case Op::min_s: return binary(Rule::min);
    case Op::max_s: return binary(Rule::max);
    case Op::bit_and: return binary(Rule::bit_and);
    case Op::bit_or:
    case Op::bit_xor: return binary(Rule::bit_or);
    case Op::neg: return program_.apply(Rule::sub, point(0), a);
    case Op::bit_not: return program_.apply(Rule::sub, point(-1), a);
    case Op::abs: return program_.apply(Rule::abs, a);
    case Op::shl: return program_.apply(Rule::shift_left, a, shift_count(instruction));
    case Op::shr_s: return program_.apply(Rule::shift_right, a, shift_count(instruction));
    case Op::extend_s:
    case Op::truncate:
    case Op::check_divisor: return a;
    default: return 0;
    }
}

/// Unsigned operations are their signed twins where no operand is negative.
Ranges::Step Ranges::derive_unsigned(const Instruction& instruction) {
    const Value first = instruction.operands[0];
    const int width = bit_width(kernel_.type(first));
    if (instruction.op == Op::extend_u) {
        const Step all = program_.constant({0, (int64_t{1} << width) - 1});
        return width == 1 ? all : program_.apply(Rule::wrap, query(first), all);
    }
    const Step a = query(first);
    const Step b =
        instruction.op == Op::shr_u ? shift_count(instruction) : query(instruction.operands[1]);
    const Step any = whole(first);
    const Step natural = program_.constant({0, Interval::of_width(width).high});
    const auto where_natural = [&](Rule rule, Step otherwise) {
        return program_.apply(Rule::if_natural, program_.apply(rule, a, b),
                              program_.apply(Rule::hull, a, b), otherwise);
    };
    const auto below_second = [&](Step range) {
        return program_.apply(Rule::if_natural, range, b, any);
    };
    switch (instruction.op) {
    case Op::div_u: return where_natural(Rule::div, any);
    case Op::max_u: return where_natural(Rule::max, any);
    case Op::rem_u:
        return where_natural(Rule::rem, below_second(program_.apply(Rule::rem, natural, b)));
    case Op::min_u:
        return where_natural(Rule::min, below_second(program_.apply(Rule::min, natural, b)));
    default: {
        // The first bit shifted out makes any value natural.
        const Step further = program_.apply(Rule::sub, b, point(1));
        const Step counts = program_.apply(Rule::max, further, point(0));
        const Step shifted = program_.apply(Rule::shift_right, natural, counts);
        return where_natural(Rule::shift_right,
                             program_.apply(Rule::if_natural, shifted, further, any));
    }
    }
}

Ranges::Step Ranges::derive_from_launch(const Instruction& instruction) {
    if (instruction.op == Op::length) return known_[instruction.operands[0].id].at_definition;
    const auto dimension = static_cast<uint32_t>(instruction.imm);
    const Step extent = program_.input(launch_input::extent + dimension);
    const Step group_size = program_.input(launch_input::group_size + dimension);
    const auto below = [&](Step end) {
        return program_.apply(Rule::counter, point(0), end, point(1));
    };
    switch (instruction.op) {
    case Op::extent: return extent;
    case Op::group_size: return group_size;
    case Op::index: return below(extent);
    case Op::local: return below(group_size);
    default: return below(program_.apply(Rule::div, extent, group_size));
    }
}

Ranges::Step Ranges::arm(Value condition, bool truth, Value value) {
    const size_t before = assumptions_.size();
    assume(condition, truth);
    const Step range = query(value);
    forget_down_to(before);
    return range;
}

Ranges::Step Ranges::derive(const Instruction& instruction) {
    const Value result = instruction.result();
    const std::vector<Value>& operands = instruction.operands;
    if (has(instruction.op, ir::trait::of_launch)) return derive_from_launch(instruction);
    switch (instruction.op) {
    case Op::constant:
        return point(as_signed(kernel_.type(result), static_cast<ir::Bits>(instruction.imm)));
    case Op::check_index: {
        const Step valid = program_.apply(Rule::counter, point(0), query(operands[1]), point(1));
        return program_.apply(Rule::meet, query(operands[0]), valid);
    }
    case Op::select: {
        const Step chosen = arm(operands[0], true, operands[1]);
        return program_.apply(Rule::hull, chosen, arm(operands[0], false, operands[2]));
    }
    case Op::popcount:
    case Op::leading_zeros:
    case Op::trailing_zeros: return program_.constant({0, bit_width(kernel_.type(result))});
    case Op::extend_u:
    case Op::div_u:
    case Op::rem_u:
    case Op::min_u:
    case Op::max_u:
    case Op::shr_u: return derive_unsigned(instruction);
    default:
        if (operands.empty() || !is_integer(kernel_.type(operands[0]))) return whole(result);
        return program_.apply(Rule::wrap, unwrapped(instruction), whole(result));
    }
}

void Ranges::forget_down_to(size_t count) {
    for (; assumptions_.size() > count; assumptions_.pop_back(), ++clock_) {
        known_[assumptions_.back().value.id].assumed = assumptions_.back().previous;
    }
}

/// `range` is the value's own range, cut down. What was added to or cut from another value to make
/// this one passes the restriction on, provided that it did not wrap.
void Ranges::restrict(Value value, Step range, int depth) {
    const Instruction* source = definitions_[value.id];
    if (source != nullptr && source->op == Op::constant) return;
    const bool invertible =
        source != nullptr && (source->op == Op::add || source->op == Op::sub ||
                              source->op == Op::truncate || source->op == Op::extend_s);
    if (invertible && depth < deepest_restriction) {
        // One value short of the whole, so that an i64 overflow, which gives the whole, fails.
        Interval room = Interval::of_width(bit_width(kernel_.type(value)));
        ++room.low;
        const Step exact =
            program_.apply(Rule::is_within, unwrapped(*source), program_.constant(room));
        Step implied = range;
        if (source->operands.size() == 2) {
            implied = program_.apply(source->op == Op::add ? Rule::sub : Rule::add, range,
                                     query(source->operands[1]));
        }
        const Step own = query(source->operands[0]);
        restrict(source->operands[0],
                 program_.apply(Rule::if_natural, program_.apply(Rule::meet, own, implied),
                                program_.apply(Rule::sub, exact, point(1)), own),
                 depth + 1);
    }
    assumptions_.push_back({value, known_[value.id].assumed, ++clock_});
    known_[value.id].assumed = range;
}

void Ranges::assume_order(Value lesser, Value greater, bool strict, bool is_unsigned) {
    const Step a = query(lesser);
    const Step b = query(greater);
    // Saturating, since a bound that may overflow would otherwise be lost altogether.
    const Step ceiling =
        strict ? program_.apply(Rule::sub, program_.apply(Rule::max, b, point(INT64_MIN + 1)),
                                point(1))
               : b;
    const Step below = program_.apply(Rule::at_most, a, ceiling);
    if (is_unsigned) {
        const Step natural = program_.apply(Rule::at_least, below, point(0));
        restrict(lesser, program_.apply(Rule::if_natural, natural, b, a));
    } else {
        restrict(lesser, below);
    }
    const Step floor =
        strict ? program_.apply(Rule::add, program_.apply(Rule::min, a, point(INT64_MAX - 1)),
                                point(1))
               : a;
    const Step above = program_.apply(Rule::at_least, b, floor);
    restrict(greater, is_unsigned ? program_.apply(Rule::if_natural, above, b, b) : above);
}

void Ranges::assume(Value condition, bool truth, int depth) {
    const Instruction* source = definitions_[condition.id];
    if (source == nullptr || source->operands.empty() || depth > deepest_condition) return;
    if (budget_-- <= 0) return;
    const Op op = source->op;
    const Value a = source->operands.front();
    const Value b = source->operands.back();
    if (op == Op::bit_not) {
        assume(a, !truth, depth + 1);
    } else if (op == (truth ? Op::bit_and : Op::bit_or)) {
        assume(a, truth, depth + 1);
        assume(b, truth, depth + 1);
    } else if (!is_integer(kernel_.type(a))) {
        return;
    } else if (op == Op::eq || op == Op::ne) {
        const Rule rule = (op == Op::eq) == truth ? Rule::meet : Rule::except;
        restrict(a, program_.apply(rule, query(a), query(b)));
        restrict(b, program_.apply(rule, query(b), query(a)));
    } else if (op == Op::lt_s || op == Op::le_s || op == Op::lt_u || op == Op::le_u ||
               op == Op::in_bounds) {
        const bool strict = (op != Op::le_s && op != Op::le_u) == truth;
        assume_order(truth ? a : b, truth ? b : a, strict, op != Op::lt_s && op != Op::le_s);
    }
}

void Ranges::construct(const Instruction& instruction, const Visit& visit) {
    const std::vector<Value>& operands = instruction.operands;
    const ir::Label label = instruction.label;
    const auto assume_condition = [&](bool truth) {
        budget_ = 4 * budget_per_question;
        assume(operands[0], truth);
    };
    bool first_arm_completes = false;
    bool second_arm_completes = false;
    for (const ir::Region& inner : instruction.regions) {
        const size_t before = assumptions_.size();
        const bool first = &inner == instruction.regions.data();
        for (const Value param : inner.params) define(param, whole(param));
        if (instruction.op == Op::for_) {
            define(inner.params[0], program_.apply(Rule::counter, of(operands[0]), of(operands[1]),
                                                   of(operands[2])));
        }
        if (instruction.op == Op::if_) assume_condition(first);
        completes_[label] = false;
        region(inner, visit);
        (first ? first_arm_completes : second_arm_completes) = completes_[label];
        forget_down_to(before);
    }
    const bool only_breaks = instruction.op != Op::for_ && !exits_[label].empty();
    for (size_t i = 0; i < instruction.results.size(); ++i) {
        const Value result = instruction.results[i];
        define(result, only_breaks ? exits_[label][i] : whole(result));
    }
    // After `if (i >= n) return`, the rest of the region knows that i < n.
    if (instruction.op == Op::if_ && first_arm_completes != second_arm_completes) {
        assume_condition(first_arm_completes);
    }
}

void Ranges::region(const ir::Region& region, const Visit& visit) {
    for (const Instruction& instruction : region.body) {
        if (has(instruction.op, ir::trait::construct)) {
            visit(instruction);
            construct(instruction, visit);
            continue;
        }
        if (!instruction.results.empty() && is_integer(kernel_.type(instruction.result()))) {
            budget_ = budget_per_question;
            define(instruction.result(), derive(instruction));
        }
        visit(instruction);
        if (instruction.op != Op::break_) continue;
        completes_[instruction.label] = true;
        std::vector<Step>& exits = exits_[instruction.label];
        const bool first = exits.empty();
        exits.resize(instruction.operands.size());
        for (size_t i = 0; i < exits.size(); ++i) {
            const Step range = of(instruction.operands[i]);
            exits[i] = first ? range : program_.apply(Rule::hull, exits[i], range);
        }
    }
}

void Ranges::walk(const Visit& visit) {
    const std::vector<Value>& params = kernel_.body.params;
    for (uint32_t i = 0; i < params.size(); ++i) {
        define(params[i], program_.input(launch_input::parameter + i));
    }
    region(kernel_.body, visit);
}

} // namespace heddle::opt
