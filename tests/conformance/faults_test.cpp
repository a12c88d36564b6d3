#include "devices.hpp"

namespace heddle::conformance {
namespace {

std::string line(int number) {
    return "faults_test.cpp:" + std::to_string(number) + ":";
}

int identity(int i) {
    return i;
}

HEDDLE_CONFORMANCE_SUITE(Faults);

TEST_P(Faults, NameTheLineTheKernelTheItemTheIndexAndTheArgument) {
    constexpr int at = __LINE__ + 3;
    const Kernel blur{"blur", [](Item it, Out<float> y, In<float> x) {
        const Val<int64_t> i = it.index(0) * it.extent(1) + it.index(1);
        const Val<float> right = x[i + 1];
        y[i] = right;
    }};
    const auto x = dev.zeros<float>(3 * 37);
    EXPECT_TRUE(mentions(
        message_of<Fault>([&] { dev.run(blur, Range{3, 37}, dev.zeros<float>(3 * 37), x); }),
        {line(at) + " kernel \"blur\", item (2, 36): index 111 is outside argument 1, which has "
                    "111 elements"}));
}

TEST_P(Faults, AreFoundInEveryLaneAndTouchNothingOutsideTheBuffer) {
    const Kernel scatter{"scatter",
                         [](Item it, In<int64_t> where, Out<int> y) { y[where[it.index()]] = 1; }};
    constexpr int count = 35;
    const auto whole = dev.zeros<int>(3 * count);
    const std::array<int64_t, 6> wrong{-1,        count,     int64_t{1} << 32,
                                       INT64_MIN, INT64_MAX, INT32_MIN};
    for (int bad = 0; bad < count; ++bad) {
        const int64_t index = wrong[static_cast<size_t>(bad) % wrong.size()];
        const auto where = filled<int64_t>(count, [&](int i) { return i == bad ? index : i; });
        EXPECT_TRUE(mentions(
            message_of<Fault>(
                [&] { dev.run(scatter, Range{count}, where, whole.slice(count, count)); }),
            {"item " + std::to_string(bad) + ":", "index " + std::to_string(index) + " "}));
    }
    EXPECT_EQ(whole.slice(0, count).download(), std::vector<int>(count));
    EXPECT_EQ(whole.slice(2 * count, count).download(), std::vector<int>(count));
}

TEST_P(Faults, ComeAndGoWithTheSizesOfEachLaunch) {
    const Kernel fill{"fill",
                      [](Item it, Val<int> shift, Out<int> y) { y[it.index() + shift] = 1; }};
    for (const int size : sizes()) {
        const auto whole = dev.zeros<int>(size + 2);
        const auto y = whole.slice(1, size);
        const std::string last = "item " + std::to_string(size) + ":";
        EXPECT_TRUE(
            mentions(message_of<Fault>([&] { dev.run(fill, Range{size + 1}, 0, y); }), {last}));
        EXPECT_TRUE(mentions(message_of<Fault>([&] { dev.run(fill, Range{size + 1}, -1, y); }),
                             {"item 0: index -1 "}));
        dev.run(fill, Range{size}, 0, y);
        ASSERT_EQ(whole.download(), tabulate(size + 2, [&](int i) { return i >= 1 && i <= size; }));
    }
}

TEST_P(Faults, SeeAnIndexAfterItsArithmeticHasWrapped) {
    const Kernel read{"read", [](Item it, Val<int> scale, In<int> x, Out<int> y) {
        y[it.index()] = x[cast<int>(it.index()) * scale * 4];
    }};
    const auto x = filled<int>(8, [](int i) { return i + 10; });
    const auto y = dev.zeros<int>(20);
    dev.run(read, Range{20}, 1 << 30, x, y);
    EXPECT_EQ(y.download(), std::vector(20, 10));
    EXPECT_TRUE(mentions(message_of<Fault>([&] { dev.run(read, Range{2}, 1 << 29, x, y); }),
                         {"item 1: index -2147483648 "}));
}

TEST_P(Faults, InALoopNameTheFirstBadIndexAndSpareALoopThatEndsEarly) {
    const Kernel find{"find", [](Item it, Val<int> wanted, In<int> x, Out<int64_t> y) {
        for (auto k : range(1000)) {
            when(x[k] == wanted, [&] {
                y[it.index()] = k;
                break_loop();
            });
        }
    }};
    const auto x = filled<int>(10, identity);
    const auto y = dev.zeros<int64_t>(20);
    dev.run(find, Range{20}, 9, x, y);
    EXPECT_EQ(y.download(), std::vector<int64_t>(20, 9));
    EXPECT_TRUE(
        mentions(message_of<Fault>([&] { dev.run(find, Range{20}, 10, x, y); }), {"index 10 "}));
}

TEST_P(Faults, CoverDivisionRequireAndPrivateAndSharedArrays) {
    constexpr int at = __LINE__ + 7;
    const auto body = [](Item it, Val<int> kind, Out<int64_t> y) {
        const Val<int64_t> i = it.index();
        const Val<int64_t> distance = abs(i - 21);
        const Val<int64_t> slot = select(distance == 0, 4, distance % 4);
        const Private<int, 4> own;
        const Shared<int, 4> tile;
        when(kind == 0, [&] { y[i] = 100 / distance; });
        when(kind == 1, [&] { y[i] = cast<uint32_t>(i) % cast<uint32_t>(distance); });
        when(kind == 2, [&] { require(distance != 0, "100% \"wrong\""); });
        when(kind == 3, [&] { own[slot] = 1; });
        when(kind == 4, [&] { tile[slot] = 1; });
    };
    const Kernel risky{"risky", body};
    const std::array causes{"division by zero", "division by zero", "100% \"wrong\"", "index 4 ",
                            "index 4 "};
    const auto y = dev.zeros<int64_t>(40);
    for (int kind = 0; kind < 5; ++kind) {
        EXPECT_TRUE(
            mentions(message_of<Fault>([&] { dev.run(risky, Range{40}.groups(10), kind, y); }),
                     {line(at + kind), "item 21:", causes[static_cast<size_t>(kind)]}));
        EXPECT_NO_THROW(dev.run(risky, Range{20}.groups(10), kind, y));
    }
}

TEST_P(Faults, StopTheItemAtOnce) {
    const Kernel endless{"endless", [](Item it, In<int> x, InOut<int> y) {
        Var<int64_t> k = it.index();
        loop_while([&] { return x[k] == 0; }, [&] { k += 1; });
        print("went on\n");
        y[it.index()] = 1;
    }};
    testing::internal::CaptureStdout();
    EXPECT_THROW(dev.run(endless, Range{33}, dev.zeros<int>(50), dev.zeros<int>(33)), Fault);
    EXPECT_EQ(testing::internal::GetCapturedStdout(), "");
}

TEST_P(Faults, MakeTheGroupLeaveAtTheNextBarrier) {
    // Without item 29, the others would wait for ever.
    const Kernel wait{"wait", [](Item it, In<int> x) {
        const Shared<int, 1> ready;
        when(it.local() == 0, [&] { ready[0] = 0; });
        it.barrier();
        when(it.local() == 29, [&] { ready[0] = x[it.group()] + 1; });
        it.barrier();
        loop_while([&] { return ready[0] == 0; }, [&] { it.barrier(); });
    }};
    const auto x = dev.zeros<int>(2);
    EXPECT_TRUE(mentions(message_of<Fault>([&] { dev.run(wait, Range{120}.groups(40), x); }),
                         {"item 109:"}));
    EXPECT_NO_THROW(dev.run(wait, Range{80}.groups(40), x));
}

TEST_P(Faults, OfSeveralItemsAreReportedForOneOfThem) {
    const Kernel some{"some", [](Item it) { require(it.index() % 1000 != 777, "unlucky"); }};
    const std::string message = message_of<Fault>([&] { dev.run(some, Range{50'000}); });
    EXPECT_TRUE(mentions(message, {on_check() ? "item 777: unlucky" : "777: unlucky"}));
}

TEST_P(Faults, OfRequireRemainInAnUncheckedKernel) {
    const Kernel copy{"copy", [](Item it, In<int> x, Out<int> y) {
        const Val<int64_t> i = it.index();
        require(i < y.size(), "too many items");
        y[i] = select(i < x.size(), x[i], -1);
    }, unchecked};
    const auto x = filled<int>(21, identity);
    const auto y = dev.zeros<int>(40);
    dev.run(copy, Range{40}, x, y);
    EXPECT_EQ(y.download(), tabulate(40, [](int i) { return i < 21 ? i : -1; }));
    EXPECT_TRUE(
        mentions(message_of<Fault>([&] { dev.run(copy, Range{41}, x, y); }), {"too many items"}));
}

HEDDLE_CONFORMANCE_SUITE(Demand);

TEST_P(Demand, AnOperandThatDoesNotDecideTheResultNeverFaults) {
    const Kernel guarded{"guarded", [](Item it, In<int> x, Out<int> y) {
        const Val<int64_t> i = it.index();
        const Val<int64_t> n = x.size();
        [[maybe_unused]] const Val<int> unused = x[i + n] / 0;
        const Val<int> v = x[i];
        y[5 * i] = i < n && x[i] > 0;
        y[5 * i + 1] = i >= n || x[x[i]] > 0;
        y[5 * i + 2] = select(i < n, x[i], -1);
        y[5 * i + 3] = select(i < n && v != 0, 100 / v, -2);
        when(i >= n, [] { return_item(); });
        y[5 * i + 4] = v;
    }};
    for (const int n : sizes()) {
        const auto y = dev.zeros<int>(5 * (n + 20));
        dev.run(guarded, Range{n + 20}, filled<int>(n, identity), y);
        ASSERT_EQ(y.download(), tabulate(5 * (n + 20),
                                         [&](int k) {
            const int i = k / 5;
            const std::array outside{0, 1, -1, -2, 0};
            const std::array inside{i > 0 ? 1 : 0, i > 0 ? 1 : 0, i, i > 0 ? 100 / i : -2, i};
            return (i < n ? inside : outside)[static_cast<size_t>(k % 5)];
        })) << n
            << " elements";
    }
}

TEST_P(Demand, ALoadReadsMemoryAsItWasAndFaultsOnceItIsNeeded) {
    constexpr int at = __LINE__ + 3;
    const Kernel late{"late", [](Item it, InOut<int> x, In<int> wanted, Out<int> y) {
        const Val<int64_t> i = it.index();
        const Val<int> before = x[i];
        when(i < x.size(), [&] { x[i] = -1; });
        for (auto k : range(wanted[i])) when(k == 1, [&] { y[i] = before; });
    }};
    const auto y = dev.zeros<int>(40);
    const auto wanted = [&](int below) {
        return filled<int>(40, [&](int i) { return i < below ? 2 : i % 2; });
    };
    dev.run(late, Range{40}, filled<int>(21, identity), wanted(21), y);
    EXPECT_EQ(y.download(), tabulate(40, [](int i) { return i < 21 ? i : 0; }));
    EXPECT_TRUE(mentions(message_of<Fault>([&] {
        dev.run(late, Range{40}, filled<int>(21, identity), wanted(22), y);
    }),
                         {line(at), "item 21: index 21 is outside argument 0"}));
}

TEST_P(Demand, AnAtomicRunsWhereItIsWritten) {
    const Kernel count{"count", [](Item it, InOut<int> total, Out<int> y) {
        y[it.index()] = select(it.index() < 0, atomic_add(total[0], 1), 0);
    }};
    const auto total = dev.zeros<int>(1);
    dev.run(count, Range{37}, total, dev.zeros<int>(37));
    EXPECT_EQ(total.download()[0], 37);
}

} // namespace
} // namespace heddle::conformance
