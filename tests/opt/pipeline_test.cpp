#include "ir/text.hpp"
#include "ir/verify.hpp"
#include "opt/inline_calls.hpp"
#include "opt/kernel_text.hpp"
#include "opt/pipeline.hpp"

#include <heddle/error.hpp>

#include <gtest/gtest.h>

namespace heddle::test {
namespace {

using ir::Op;

constexpr const char* two_functions = R"(
function "outer"(%v: i64): i64 {
    %r: i64 = call "inner" %v @2
    return %r
}
function "inner"(%v: i64): i64 {
    %zero: i64 = constant 0
    %negative: bool = lt_s %v %zero
    if %negative ^i { return %zero } else { break ^i }
    %r: i64 = check_divisor %v @3
    return %r
}
)";

TEST(InlineCalls, TurnsReturnsIntoBreaksAndRecordsTheCallers) {
    ir::Module module = kernel("%r: i64 = call \"outer\" %n @1\nprint \"%d\" %r", two_functions);
    opt::inline_calls(module);
    ir::verify(module);
    EXPECT_EQ(module.functions.size(), 1U);
    EXPECT_EQ(outline(module), "block/1{block/1{lt_s if{break|} check_divisor}} print");

    std::vector<std::string> trace;
    for (auto id = first(module, Op::check_divisor).position; id != 0;
         id = module.positions[id].caller) {
        trace.push_back(module.where(id));
    }
    EXPECT_EQ(trace, (std::vector<std::string>{"inner.cpp:30", "outer.cpp:20", "kernel.cpp:10"}));
}

TEST(InlineCalls, CopiesAFunctionForEachOfManyCalls) {
    ir::Module module = kernel(repeated(3000, "%r$: i64 = call \"outer\" %n @1\n"), two_functions);
    opt::inline_calls(module);
    ir::verify(module);
    EXPECT_EQ(count(module, Op::check_divisor), 3000);
    EXPECT_EQ(module.positions.size(), 6U);
}

TEST(Accept, RefusesAMalformedModule) {
    ir::Module module = kernel("");
    module.kernel().body.body.pop_back();
    EXPECT_THROW(opt::accept(module), CompileError);
}

TEST(Optimise, SplitsArraysWhoseIndicesBecomeConstant) {
    const ir::Module module = optimised(kernel(R"(
        %array: private_ptr = private_array 24
        %which: private_ptr = private_array 8
        %pointer: private_ptr = private_array 8
        store %which %1 0
        store %pointer %array 0
        %base: private_ptr = load %pointer 0
        %i: i64 = load %which 0
        %j: i64 = add %i %1
        %checked: i64 = check_index %j %3
        %p: private_ptr = offset %base %checked 8
        store %p %n 0
        for %0 %n %1 ^k (%k: i64) {
            store %p %k 0
            continue ^k
        }
        %r: i64 = load %array 16
        print "%d" %r)"));
    EXPECT_EQ(outline(module), "for/1{} print");
}

TEST(Optimise, AssumesTheChecksOfAnUncheckedKernelButNotItsRequirements) {
    ir::Module module = kernel(R"(
        %i: i64 = check_index %n %m
        %j: i64 = check_divisor %m
        require %c ""
        print "%d %d" %i %j)");
    module.unchecked = true;
    module = optimised(module);
    EXPECT_EQ(outline(module), "check_index require print");
    EXPECT_TRUE(first(module, Op::check_index).has(ir::Flag::assumed));
    EXPECT_EQ(printed(specialised(module, false)), "n, m");
}

TEST(Optimise, KeepsAPatternAndWhatItUses) {
    const ir::Module module = optimised(kernel(R"(
        %scale: private_ptr = private_array 8
        store %scale %m 0
        %sum: i64 = pattern %n %0 0 [reduce 1] ^p (%e: i64) {
            %yes: bool = constant 1
            %s: i64 = load %scale 0
            %v: i64 = mul %e %s
            yield %yes %v
        } (%left: i64, %right: i64) {
            %both: i64 = add %left %right
            yield %both
        }
        print "%d" %sum)"));
    EXPECT_EQ(outline(module), "pattern/1{mul yield|add yield} print");
}

constexpr const char* dot_in_memory = R"(
    %row: i64 = index 0
    %outs: i64 = length %out
    %as: i64 = length %a
    for %n %m %1 ^k (%k: i64) {
        %i: i64 = check_index %k %as
        %p: global_ptr = offset %a %i 4
        %v: f32 = load %p 0
        %j: i64 = check_index %row %outs
        %q: global_ptr = offset %out %j 4
        %old: f32 = load %q 0
        %new: f32 = add %old %v
        %again: i64 = check_index %row %outs
        %r: global_ptr = offset %out %again 4
        store %r %new 0
        continue ^k
    })";

TEST(OptimiseSpecialised, LeavesARowsLoopWithNoCheckAndNoStore) {
    const std::string shape = outline(specialised(optimised(kernel(dot_in_memory)), true));
    EXPECT_NE(shape.find("load for/1{offset load add} store"), std::string::npos) << shape;
}

TEST(Optimise, ChangesNothingTheSecondTime) {
    const ir::Module once = optimised(kernel(dot_in_memory));
    EXPECT_EQ(ir::print(optimised(once)), ir::print(once));
}

} // namespace
} // namespace heddle::test
