#include "ir/evaluate.hpp"
#include "opt/intervals.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>

namespace heddle::opt {
namespace {

using ir::Op;
using Rule = IntervalProgram::Rule;

Interval result_of(Rule rule, Interval a, Interval b, Interval c = {}) {
    IntervalProgram program;
    return *program.known(
        program.apply(rule, program.constant(a), program.constant(b), program.constant(c)));
}

struct Sample {
    Interval range;
    int64_t value;
};

/// An interval near zero or a power of two, with one of its values.
Sample sample(std::mt19937_64& random) {
    std::array<int64_t, 3> three{};
    const int shift = std::array{0, 0, 3, 31, 32, 62, 63}[random() % 7];
    for (int64_t& value : three) {
        const uint64_t base = random() % 4 == 0 ? 0 : uint64_t{1} << shift;
        value = static_cast<int64_t>((random() % 4 == 0 ? -base : base) + (random() % 7) - 3);
    }
    std::ranges::sort(three);
    return {{three[0], three[2]}, three[random() % 3]};
}

TEST(Intervals, HoldEveryResultOfTheirOperation) {
    const std::pair<Rule, Op> twins[] = {
        {Rule::add, Op::add},          {Rule::sub, Op::sub},        {Rule::mul, Op::mul},
        {Rule::div, Op::div_s},        {Rule::rem, Op::rem_s},      {Rule::abs, Op::abs},
        {Rule::min, Op::min_s},        {Rule::max, Op::max_s},      {Rule::bit_and, Op::bit_and},
        {Rule::bit_or, Op::bit_or},    {Rule::bit_or, Op::bit_xor}, {Rule::shift_left, Op::shl},
        {Rule::shift_right, Op::shr_s}};
    std::mt19937_64 random(1);
    for (const auto& [rule, op] : twins) {
        for (int round = 0; round < 5000; ++round) {
            const Sample a = sample(random);
            Sample b = sample(random);
            if (op == Op::shl || op == Op::shr_s) {
                b.value &= 63;
                b.range = {b.value / 2, std::min<int64_t>(b.value + (round % 3), 63)};
            }
            const auto result = static_cast<int64_t>(ir::evaluate(op, ir::Type::i64, ir::Type::i64,
                                                                  static_cast<uint64_t>(a.value),
                                                                  static_cast<uint64_t>(b.value)));
            ASSERT_TRUE(Interval::point(result).within(result_of(rule, a.range, b.range)))
                << info(op).name << ' ' << a.value << ' ' << b.value;
        }
    }
}

TEST(Intervals, HoldTheFirstAndLastRoundOfALoop) {
    std::mt19937_64 random(2);
    for (int round = 0; round < 50'000; ++round) {
        Sample from = sample(random);
        const Sample to = sample(random);
        Sample step = sample(random);
        if (round % 2 == 0) {
            from.range = Interval::point(from.value);
            step.range = Interval::point(step.value);
        }
        const uint64_t rounds = ir::trip_count(from.value, to.value, step.value);
        if (rounds == 0) continue;
        const auto last = static_cast<int64_t>(static_cast<uint64_t>(from.value) +
                                               ((rounds - 1) * static_cast<uint64_t>(step.value)));
        const Interval taken{std::min(from.value, last), std::max(from.value, last)};
        ASSERT_TRUE(taken.within(result_of(Rule::counter, from.range, to.range, step.range)))
            << from.value << ' ' << to.value << ' ' << step.value;
    }
}

} // namespace
} // namespace heddle::opt
