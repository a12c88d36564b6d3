#include "ir/needs.hpp"
#include "ir/text.hpp"
#include "on_check.hpp"
#include "pattern/lower_device.hpp"
#include "pattern/lower_inner.hpp"
#include "runtime/pattern_program.hpp"

#include <heddle/error.hpp>

#include <gmock/gmock.h>
#include <numeric>

namespace heddle::test {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;
using Numbers = std::vector<int64_t>;

/// Over x[0..count): the sum of the odd elements, their maximum with whether there is one, and the
/// sum over all elements of 0 + 1 + ... + (element % 4 - 1).
ir::Module statistics(const std::string& prologue = "", int level = 1) {
    return ir::parse(R"(heddle 1
position @1 "user.cpp" 9
parameter "x" 8 read
parameter "out" 8 write
parameter "count"
function "statistics"(%x: global_ptr, %out: global_ptr, %count: i64) {
  %zero: i64 = constant 0
  %one: i64 = constant 1
  %three: i64 = constant 3
  %no: bool = constant 0
  %yes: bool = constant 1
  %n: i64 = length %x
)" + prologue + R"(
  %odds: i64, %top: i64, %any: bool, %nested: i64 = pattern %count %zero %zero %no %zero )" +
                     std::to_string(level) + R"( [reduce 1] [reduce 2] [reduce 1] ^p (%k: i64) {
    %checked: i64 = check_index %k %n "x" @1
    %p: global_ptr = offset %x %checked 8
    %v: i64 = load %p 0
    %bit: i64 = and %v %one
    %odd: bool = ne %bit %zero
    %few: i64 = and %v %three
    %inner: i64 = pattern %few %zero 0 [reduce 1] ^q (%j: i64) {
      yield %yes %j
    } (%g: i64, %h: i64) {
      %gh: i64 = add %g %h
      yield %gh
    }
    yield %odd %v %odd %v %yes %yes %inner
  } (%a: i64, %b: i64) {
    %ab: i64 = add %a %b
    yield %ab
  } (%c: i64, %has_c: bool, %d: i64, %has_d: bool) {
    %cd: i64 = max_s %c %d
    %has: bool = or %has_c %has_d
    yield %cd %has
  } (%e: i64, %f: i64) {
    %ef: i64 = add %e %f
    yield %ef
  }
  %flag: i64 = extend_u %any
  store %out %odds 0
  store %out %top 8
  store %out %flag 16
  store %out %nested 24
  return
})");
}

Numbers expected(const Numbers& x) {
    Numbers result(4);
    for (const int64_t v : x) {
        result[3] += (v % 4) * (v % 4 - 1) / 2;
        if (v % 2 == 0) continue;
        result = {result[0] + v, std::max(result[1], v), 1, result[3]};
    }
    return result;
}

Numbers counting(int64_t count) {
    Numbers x(static_cast<size_t>(count));
    std::iota(x.begin(), x.end(), 2);
    return x;
}

Numbers run(const pattern::Plan& plan, const Numbers& x, int64_t count) {
    OnCheck device;
    const std::vector<runtime::Argument> own{
        device.upload(x), device.allocate(4, 8), {.bits = static_cast<ir::Bits>(count)}};
    const pattern::Schedule schedule = pattern::schedule(plan, count);
    std::vector<runtime::Argument> temporaries;
    temporaries.reserve(schedule.temporaries.size());
    for (const auto& wanted : schedule.temporaries) {
        temporaries.push_back(device.allocate(wanted.count, wanted.element_size));
    }
    for (const pattern::Step& step : schedule.steps) {
        auto arguments = own;
        for (const size_t i : step.temporaries) arguments.push_back(temporaries[i]);
        device.run(plan.kernels[step.kernel], arguments, step.rows, step.columns);
    }
    return device.download<int64_t>(own[1]);
}

TEST(LowerInner, RunsNestedPatternsWithSeveralOutputsAsLoops) {
    ir::Module module = statistics();
    pattern::lower_inner(module);
    EXPECT_THAT(ir::needs_of(module).features, testing::IsEmpty());
    for (const int64_t count : {0, 1, 2, 50}) {
        OnCheck device;
        const auto out = device.allocate(4, 8);
        device.run(module,
                   {device.upload(counting(count)), out, {.bits = static_cast<ir::Bits>(count)}});
        EXPECT_EQ(device.download<int64_t>(out), expected(counting(count)));
    }
}

TEST(LowerDevice, GivesThePlainLoopsResultOnBothSidesOfEachRoundAndBlock) {
    for (const int64_t lanes : {1, 3, 16}) {
        const pattern::Plan plan = pattern::lower_device(statistics(), lanes);
        const int64_t block = lanes * pattern::rounds_per_block;
        for (const int64_t edge : {int64_t{1}, lanes, block, block + lanes, 2 * block}) {
            for (int64_t count = edge - 1; count <= edge + 1; ++count) {
                EXPECT_EQ(run(plan, counting(count), count), expected(counting(count)))
                    << count << " elements on " << lanes << " lanes";
            }
        }
    }
}

TEST(LowerDevice, AddsAStepEachTimeThePartialResultsOutgrowABlock) {
    const pattern::Plan plan = pattern::lower_device(statistics(), 1);
    constexpr int64_t block = pattern::rounds_per_block;
    EXPECT_EQ(pattern::schedule(plan, block).steps.size(), 3U);
    EXPECT_EQ(pattern::schedule(plan, block + 1).steps.size(), 3U);
    EXPECT_EQ(pattern::schedule(plan, block * block).steps.size(), 3U);
    const int64_t count = block * block + 1;
    EXPECT_EQ(pattern::schedule(plan, count).steps.size(), 4U);
    EXPECT_EQ(run(plan, counting(count), count), expected(counting(count)));
}

TEST(LowerDevice, AFaultNamesTheLineAndTheElement) {
    const pattern::Plan plan = pattern::lower_device(statistics(), 16);
    for (const int64_t count : {64, 70}) {
        EXPECT_THAT([&] { run(plan, counting(count - 1), count); },
                    ThrowsMessage<Fault>(AllOf(HasSubstr("user.cpp:9"),
                                               HasSubstr("element " + std::to_string(count - 1)))));
    }
}

TEST(LowerDevice, RefusesAKernelOfAnotherShape) {
    EXPECT_THAT([] { pattern::lower_device(statistics("store %out %zero 0"), 4); },
                ThrowsMessage<CompileError>(HasSubstr("repeat the `store`")));
    EXPECT_THAT([] { pattern::lower_device(statistics("", 0), 4); },
                ThrowsMessage<CompileError>(HasSubstr("it has 0 patterns")));
}

TEST(RecentPatterns, GiveAnEqualModuleItsOldProgramUntilOthersPushItOut) {
    runtime::RecentPatterns recent;
    const auto find = [&](size_t number) {
        ir::Module module = statistics();
        module.kernel().name += std::to_string(number);
        return recent.find_or_make(std::move(module), 4);
    };
    const auto first = find(0);
    const auto second = find(1);
    EXPECT_NE(first, second);
    for (size_t number = 2; number < runtime::RecentPatterns::capacity; ++number) find(number);
    EXPECT_EQ(find(0), first);
    find(runtime::RecentPatterns::capacity);
    EXPECT_EQ(find(0), first);
    EXPECT_NE(find(1), second);
}

} // namespace
} // namespace heddle::test
