#include "runtime/fake_device.hpp"

namespace heddle::test {
namespace {

using Launches = FakeDeviceTest;
using Programs = FakeDeviceTest;
using runtime::Extents;

FakeKernel with_shared_bytes(int64_t bytes, std::string_view parameters = "") {
    return kernel_with("tile", parameters, [&](ir::Builder& builder) {
        builder.append(ir::Op::shared_array, {}, {ir::Type::shared_ptr}).imm = bytes;
    });
}

TEST_F(Launches, ReachTheBackEndAsWritten) {
    dev.run(kernel_with("observe", "nws"), Range{uint8_t{2}, size_t{6}, 8L}.groups(1, 3U, 4), -1,
            x.slice(1, 2), 5);
    EXPECT_EQ(probe->latest.rank, 3);
    EXPECT_EQ(probe->latest.extent, (Extents{2, 6, 8}));
    EXPECT_EQ(probe->latest.group, (Extents{1, 3, 4}));
    ASSERT_EQ(probe->latest_arguments.size(), 3U);
    EXPECT_EQ(probe->latest_arguments[0].bits, 0xffff'ffffU);
    EXPECT_EQ(probe->latest_arguments[1].byte_offset, 4);
    EXPECT_EQ(probe->latest_arguments[1].count, 2);
    EXPECT_EQ(probe->latest_arguments[2].count, 5);
}

TEST_F(Launches, MayHaveAsManyItemsAsAnInt64Holds) {
    dev.run(kernel_with("observe", ""), Range{uint64_t{INT64_MAX}});
    EXPECT_EQ(probe->latest.extent, (Extents{INT64_MAX, 1, 1}));
    EXPECT_EQ(probe->latest.group, (Extents{1, 1, 1}));
}

TEST_F(Launches, MayHaveMoreValuesThanTheStackHolds) {
    std::vector<detail::Argument> values(1000);
    values.back().bits = 9;
    detail::run(dev, kernel_with("observe", std::string(1000, 'n')).program, one, values);
    ASSERT_EQ(probe->latest_arguments.size(), 1000U);
    EXPECT_EQ(probe->latest_arguments.back().bits, 9U);
}

TEST_F(Launches, DoNothingOverAnEmptyRange) {
    for (const Range& range :
         {Range{}, Range{0}, Range{3, 0}, Range{INT64_MAX, INT64_MAX, 0}, Range{0}.groups(8)}) {
        dev.run(add, range, x, 1);
        q.run(add, range, x, 1).wait();
    }
    EXPECT_EQ(probe->launches, 0);
}

TEST_F(Launches, RefuseImpossibleRanges) {
    EXPECT_ERROR(UsageError, "fake.cpp:7: kernel \"add\": Range{0, -3} has a negative extent",
                 dev.run(add, Range{0, -3}, x, 1));
    EXPECT_ERROR(UsageError, "Range{18446744073709551615} has an extent that is too large",
                 dev.run(add, Range{SIZE_MAX}, x, 1));
    EXPECT_ERROR(UsageError, "more than 2^63 - 1 items",
                 dev.run(add, Range{1LL << 32, 1LL << 31}, x, 1));
    EXPECT_ERROR(UsageError, "negative", q.run(add, Range{-1}, x, 1));
    EXPECT_EQ(probe->launches, 0);
}

TEST_F(Launches, RefuseImpossibleGroups) {
    const auto run = [&](const Range& range) { dev.run(add, range, x, 1); };
    EXPECT_ERROR(UsageError, "extent 10 is not a multiple of the group's 4",
                 run(Range{10}.groups(4)));
    EXPECT_ERROR(UsageError, "each of its 2 dimensions", run(Range{4, 4}.groups(4)));
    for (const Range& range : {Range{8}.groups(0), Range{8}.groups(-2), Range{65}.groups(65),
                               Range{16, 16}.groups(16, 8), Range{8}.groups(SIZE_MAX),
                               Range{2, 0}.groups(2, INT64_MAX)}) {
        EXPECT_ERROR(UsageError, "from 1 to 64 items on device \"fake\"", run(range));
    }
    run(Range{64}.groups(64));
    EXPECT_EQ(probe->launches, 1);
}

TEST_F(Launches, NeedTheDimensionsAndGroupsThatTheKernelUses) {
    const auto planar = kernel_with("planar", "", [](ir::Builder& builder) {
        builder.append(ir::Op::index, {}, {ir::Type::i64}).imm = 1;
    });
    EXPECT_ERROR(UsageError, "uses dimension 1, which Range{8} lacks", dev.run(planar, Range{8}));
    EXPECT_ERROR(UsageError, "write Range{8}.groups(...)",
                 dev.run(with_shared_bytes(64), Range{8}));
}

TEST_F(Launches, KeepWithinSharedMemory) {
    const Range range = Range{8}.groups(8);
    dev.run(with_shared_bytes(1024), range);
    EXPECT_ERROR(UsageError, "take 1088 bytes, but a group has 1024",
                 dev.run(with_shared_bytes(1088), range));
    const auto tile = with_shared_bytes(512, "ss");
    dev.run(tile, range, 64, 64);
    EXPECT_ERROR(UsageError, "argument 1 asks for 65", dev.run(tile, range, 64, 65));
    EXPECT_ERROR(UsageError, "argument 0 asks for", dev.run(tile, range, INT64_MAX, 0));
    EXPECT_ERROR(UsageError, "cannot have -1 elements", dev.run(tile, range, -1, 0));
}

TEST_F(Launches, RefuseWrongArguments) {
    EXPECT_ERROR(UsageError, "takes 2 values, but was given 1", dev.run(add, one, x));
    EXPECT_ERROR(UsageError, "argument 0 must be a buffer", dev.run(add, one, 1, 1));
    EXPECT_ERROR(UsageError, "argument 1 must be a number", dev.run(add, one, x, x));
    EXPECT_ERROR(UsageError, "argument 0 is an empty Buffer", dev.run(add, one, Buffer<int>{}, 1));
    EXPECT_ERROR(UsageError, "argument 0 is too small", dev.run(add, one, dev.zeros<char>(4), 1));
    EXPECT_ERROR(UsageError, "argument 0 is a pinned", dev.run(add, one, dev.pinned<int>(4), 1));
    EXPECT_ERROR(UsageError, "argument 0 is a buffer of device \"other\", not of device \"fake\"",
                 dev.run(add, one, open_fake(probe, "other").zeros<int>(4), 1));
    dev.run(add, one, x, 1);
    EXPECT_EQ(x.download(), Ints(4, 1));
}

TEST_F(Launches, RefuseEmptyHandles) {
    EXPECT_ERROR(UsageError, "Kernel is an empty", dev.run(FakeKernel{}, one));
    EXPECT_ERROR(UsageError, "Kernel is an empty", q.run(FakeKernel{}, one));
    EXPECT_ERROR(UsageError, "Kernel is an empty", dev.explain(FakeKernel{}));
    EXPECT_ERROR(UsageError, "Device is an empty", Device{}.run(add, one, x, 1));
    EXPECT_ERROR(UsageError, "Device is an empty", Device{}.zeros<int>(1));
    EXPECT_ERROR(UsageError, "Device is an empty", Device{}.queue());
    EXPECT_ERROR(UsageError, "Device is an empty", Device{}.name());
    EXPECT_ERROR(UsageError, "Queue is an empty", Queue{}.run(add, one, x, 1));
    EXPECT_ERROR(UsageError, "Queue is an empty", Queue{}.wait());
    EXPECT_ERROR(UsageError, "Event is an empty", Event{}.wait());
    EXPECT_ERROR(UsageError, "Event is an empty", Event{}.poll());
    EXPECT_ERROR(UsageError, "Event is an empty", q.after(Event{}));
    EXPECT_ERROR(UsageError, "empty handle", Buffer<int>{}.download());
    EXPECT_ERROR(UsageError, "empty handle", Pinned<int>{}.slice(0, 0));
    EXPECT_ERROR(UsageError, "target is an empty handle", dev.copy(x, Buffer<int>{}));
}

TEST_F(Launches, AreExplainedWithoutRunning) {
    EXPECT_EQ(dev.explain(add), "add");
    EXPECT_EQ(dev.explain(add, Range{9}, x, 1), "add for 9");
    EXPECT_THAT(dev.explain(add, Range{0}, x, 1), testing::HasSubstr("the range is empty"));
    EXPECT_ERROR(UsageError, "negative", dev.explain(add, Range{-1}, x, 1));
    EXPECT_EQ(probe->launches, 0);
}

TEST_F(Programs, ThrowTheirRecordingErrorAtEachUse) {
    const FakeKernel broken{
        runtime::failed_program("broken", std::make_exception_ptr(CompileError("no good")))};
    EXPECT_ERROR(CompileError, "no good", dev.run(broken, one));
    EXPECT_ERROR(CompileError, "no good", dev.run(broken, Range{0}));
    EXPECT_ERROR(CompileError, "no good", q.run(broken, one));
    EXPECT_ERROR(CompileError, "no good", dev.explain(broken));
}

TEST_F(Programs, KeepTheErrorOfAMalformedModuleUntilUse) {
    const FakeKernel malformed{runtime::make_program({})};
    EXPECT_THROW(dev.run(malformed, one), CompileError);
}

TEST_F(Programs, PassOnTheRefusalOfADevice) {
    const auto refused = kernel_with("refused", "");
    EXPECT_ERROR(CompileError, "refuses it", dev.run(refused, one));
    EXPECT_ERROR(CompileError, "refuses it", q.run(refused, one));
}

TEST_F(Programs, ArePreparedOnceForEachDevice) {
    const Device other = open_fake(probe);
    const auto idle = kernel_with("idle", "");
    for (int size = 1; size <= 3; ++size) {
        dev.run(idle, Range{size});
        other.run(idle, Range{size});
    }
    EXPECT_EQ(probe->prepared, 2);
}

TEST_F(Programs, LoseTheirCodeWithTheDeviceOrWithThemselves) {
    auto idle = kernel_with("idle", "");
    dev.run(idle, one);
    for (int round = 0; round < 3; ++round) open_fake(probe).run(idle, one);
    EXPECT_EQ(probe->prepared, 4);
    EXPECT_EQ(probe->live_executables, 1);
    idle = {};
    EXPECT_EQ(probe->live_executables, 0);
    EXPECT_TRUE(detail::DeviceState::of(dev)->code.empty());
}

TEST_F(Programs, ServeManyThreadsOnDevicesThatComeAndGo) {
    std::vector<std::jthread> threads(8);
    for (auto& thread : threads) {
        thread = std::jthread([&] {
            const auto mine = dev.zeros<int>(1);
            const Queue own = dev.queue();
            for (int round = 0; round < 100; ++round) {
                const Device brief = open_fake(probe);
                brief.run(add, one, brief.zeros<int>(1), 1);
                own.run(add, one, mine, 1);
                dev.run(kernel_with("add", "wn"), one, mine, 1);
                q.run(add, one, x, 1);
            }
            EXPECT_EQ(mine.download(), Ints{200});
        });
    }
    threads.clear();
    EXPECT_EQ(x.download(), Ints(4, 800));
    EXPECT_EQ(probe->live_executables, 1);
}

} // namespace
} // namespace heddle::test
