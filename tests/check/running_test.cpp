#include "rig.hpp"

#include <heddle/error.hpp>

#include <thread>

namespace heddle::test {
namespace {

using testing::Each;
using testing::ElementsAre;

TEST_F(Check, CarriedValuesChangePlacesAndCallsReturn) {
    const ir::Module module = kernel_of(R"(
        %x: i32, %y: i32 = for %0 %i %1 %zero %one ^k (%k: i64, %p: i32, %q: i32) {
            %sum: i32 = call %p %q "plus"
            continue %sum %p ^k
        }
        store %bi %x 0)",
                                        R"(function "plus"(%p: i32, %q: i32): i32 {
            %r: i32 = add %p %q
            return %r
        })");
    EXPECT_EQ(run(module), "ok");
    EXPECT_THAT(contents(*b), ElementsAre(0, 1, 1, 2, 3, 5, 8, 13));
}

TEST_F(Check, ReportsTheLowestFaultingItemThoughALaterGroupHoldsIt) {
    launch = {.rank = 2, .extent = {2, 4, 1}, .group = {2, 2, 1}, .arguments = arguments};
    EXPECT_EQ(run(R"(
        %c: i64 = index 1
        %r: i64 = shl %i %2
        %n: i64 = add %r %c
        %3: i64 = constant 3
        barrier
        %j: i64 = check_index %n %3 "x")"),
              "k:6: kernel \"k\", item (0, 3): index 3 is outside x, which has 3 elements");
}

TEST_F(Check, StaysInsideAViewWithoutAnyCheck) {
    arguments[0] = {.memory = a.get(), .byte_offset = 4, .count = 3};
    EXPECT_THAT(run("store %ai %zero 0"),
                says("item 3: writes element 3 of argument 0", "its 3 elements"));
    EXPECT_THAT(contents(*a), ElementsAre(0, 0, 0, 0, 4, 5, 6, 7));
    EXPECT_THAT(run("%x: i32 = load %a -4"), says("reads element -1 of argument 0"));
}

TEST_F(Check, TestsAssumedChecksAndNarrowClaims) {
    EXPECT_THAT(run("%j: i64 = check_index %i %2 \"x\" !assumed"), says("item 2: index 2"));
    EXPECT_THAT(run("%big: i64 = constant 2147483646\n%j: i64 = add %big %i !narrow"),
                says("item 2", "2147483648 does not fit"));
}

TEST_F(Check, FollowsAStoredPointerOnlyIntoReachableMemory) {
    const auto row = device->allocate(8, runtime::Contents::zeros);
    const ir::Bits address = row->address() + 4;
    a->write(0, &address, {.row_bytes = 8});
    const std::string body = R"(
        %p: global_ptr = load %a 0
        %q: global_ptr = check_pointer %p 4 "row"
        %old: i32 = atomic_add %q %one 0)";
    EXPECT_THAT(run(body), says("row points outside every buffer"));
    const std::array reachable{row.get()};
    launch.reachable = reachable;
    EXPECT_EQ(run(body), "ok");
    EXPECT_THAT(contents(*row), ElementsAre(0, 8));
}

TEST_F(Check, RefusesAWriteToAReadOnlyArgumentThroughASelectedPointer) {
    ir::Module module = kernel_of(R"(
        %c: bool = lt_s %i %2
        %p: global_ptr = select %c %bi %ai
        store %p %one 0)");
    module.parameters[0].access = ir::Access::read;
    EXPECT_THAT(run(module), says("item 2: writes element 2 of argument 0", "only read"));
}

TEST_F(Check, ReportsMisuseOfAPrivateArray) {
    EXPECT_THAT(run(R"(
        %t: private_ptr = private_array 8 "t"
        store %t %i 0
        %x: i32 = load %t 4)"),
                says("k:3", "byte 4 of t", "offset and size of the store"));
    EXPECT_THAT(run(R"(
        %p: private_ptr = block ^b {
            %t: private_ptr = private_array 8 "t"
            break %t ^b
        }
        store %p %i 0)"),
                says("k:5", "after the end of the block"));
}

TEST_F(Check, ReportsBarriersThatAGroupDoesNotMeetTogether) {
    launch.group = {4, 1, 1};
    const auto second_half_does = [&](const std::string& other) {
        return run("%c: bool = lt_s %i %2\nif %c ^c {\nbarrier\nbreak ^c\n} {\n" + other + "\n}");
    };
    EXPECT_THAT(second_half_does("return"),
                says("k:3", "item 0: this barrier", "item 2 has ended at k:6"));
    EXPECT_THAT(second_half_does("barrier\nbreak ^c"),
                says("k:3", "item 2 waits at the barrier at k:6"));
    EXPECT_THAT(run(R"(
        %odd: i64 = and %i %1
        for %0 %2 %1 ^k (%k: i64) {
            %c: bool = eq %k %odd
            if %c ^c {
                barrier
                continue ^k
            } {
                continue ^k
            }
            unreachable
        })"),
                says("k:5", "item 1 reaches it in another round"));
}

TEST_F(Check, AFaultBeforeABarrierIsNotTakenForDivergence) {
    launch.group = {4, 1, 1};
    EXPECT_THAT(run("%j: i64 = check_index %i %2 \"x\"\nbarrier"), says("item 2: index 2"));
}

TEST_F(Check, ReachesPastTwoToThe31Bytes) {
    constexpr int64_t last = int64_t{1} << 31;
    try {
        b = device->allocate(last + 4, runtime::Contents::unwritten);
    } catch (const DeviceError& error) {
        GTEST_SKIP() << error.what();
    }
    arguments[1] = {.memory = b.get(), .count = (last / 4) + 1};
    EXPECT_THAT(run("store %b %me 2147483648"), says("data race", "element 536870912"));
}

TEST_F(Check, ManyThreadsLaunchOneKernelOnOneInput) {
    const auto executable = device->prepare(kernel_of("%x: i32 = load %a 28\nstore %bi %x 0"));
    std::vector<std::jthread> threads(4);
    for (std::jthread& thread : threads) {
        thread = std::jthread([&] {
            const auto out = device->allocate(4000, runtime::Contents::unwritten);
            const std::array<runtime::Argument, 2> own{arguments[0],
                                                       {.memory = out.get(), .count = 1000}};
            executable->run({.extent = {1000, 1, 1}, .arguments = own});
            EXPECT_THAT(contents(*out), Each(7));
        });
    }
}

TEST_F(Check, HasItsOwnMemoryAndExplainsWithTheIr) {
    int32_t host = 0;
    EXPECT_THROW(device->wrap(&host, 4), UsageError);
    EXPECT_THROW(device->allocate(int64_t{1} << 60, runtime::Contents::zeros), DeviceError);
    EXPECT_THAT(device->prepare(kernel_of("barrier"))->explain(nullptr),
                says("barrier", "index 0"));
}

} // namespace
} // namespace heddle::test
