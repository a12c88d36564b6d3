#include "fixture.hpp"

using namespace heddle;
using std::vector;
using testing::HasSubstr;

namespace {

ON_EVERY_DEVICE(Control);

TEST_P(Control, WhenAndOtherwiseSplitTheItems) {
    const Kernel kernel{"split", [](Item it, Out<int> out) {
        const auto i = it.index();
        Var<int> v = 5;
        when(i & 1, [&] { out[i] = 1; }).otherwise([&] { out[i] = 2; });
        when(i < 2, [&] { out[i] += 10; }).otherwise([=] { out[i] += v; });
    }};
    EXPECT_EQ(output<int>(kernel, Range{4}, 4), (vector<int>{12, 11, 7, 6}));
}

TEST_P(Control, RangesCountUpAndDownOverAnyIntegers) {
    const Kernel kernel{"ranges", [](Item, Val<uint8_t> n, Val<int> step, Out<int64_t> out) {
        for (auto k : range(n)) out[0] += k;
        for (auto k : range(size_t{2}, n)) out[1] += k;
        for (auto k : range(n, -1, step)) out[2] = 10 * out[2] + k;
        for (auto k : range(1, 8, 3)) out[3] = 10 * out[3] + k;
        for (auto k : range(-4)) out[4] = k;
        const auto rounds = range(3);
        for (auto a : rounds) {
            for (auto b : rounds) out[5] += a * b;
        }
    }};
    EXPECT_EQ(output<int64_t>(kernel, Range{1}, 6, 5, -2),
              (vector<int64_t>{10, 9, 531, 147, 0, 9}));
}

TEST_P(Control, AStepOfZeroIsAFault) {
    const int line = __LINE__;
    const Kernel kernel{"step", [](Item, Val<int> step, Out<int64_t> out) {
        for (auto k : range(0, 4, step)) out[0] = k;
    }};
    EXPECT_THAT(message_of<Fault>([&] { output<int64_t>(kernel, Range{1}, 1, 0); }),
                AllOf(HasSubstr(at_line(line + 2)), HasSubstr("the step of a range is 0")));
}

TEST_P(Control, LoopWhileTestsBeforeEachRound) {
    const Kernel kernel{"collatz", [](Item it, Out<int> out) {
        Var<int64_t> n = it.index() + 1;
        Var<int> steps;
        loop_while([&] { return n != 1; }, [&] {
            n = select(n % 2 == 0, n / 2, 3 * n + 1);
            ++steps;
        });
        out[it.index()] = steps;
    }};
    EXPECT_EQ(output<int>(kernel, Range{6}, 6), (vector<int>{0, 1, 7, 2, 5, 8}));
}

TEST_P(Control, JumpsLeaveTheInnermostLoopOrTheItem) {
    const Kernel kernel{"jumps", [](Item it, Out<int64_t> out) {
        const auto i = it.index();
        when(i == 0, [] { return_item(); });
        for (auto k : range(10)) {
            when(k == 1, [] { continue_loop(); });
            loop_while([] { return true; }, [] { break_loop(); });
            when(k > i, [] { break_loop(); });
            out[i] += k + 100;
        }
    }};
    EXPECT_EQ(output<int64_t>(kernel, Range{4}, 4), (vector<int64_t>{0, 100, 202, 305}));
}

TEST_P(Control, CodeAfterAJumpIsDead) {
    const Kernel kernel{"dead", [](Item, Out<int64_t> out) {
        for (auto k : range(3, 9)) {
            out[0] += k;
            break_loop();
            when(k > 0, [&] { out[99] = out[98]; });
            continue_loop();
        }
        return_item();
        for (auto k : range(2)) out[0] = k;
    }};
    EXPECT_EQ(output<int64_t>(kernel, Range{1}, 1), vector<int64_t>{3});
}

TEST_P(Control, AGuardedLoadOrDivisionNeverFaults) {
    const Kernel kernel{"guarded", [](Item it, In<int> x, Out<int> out) {
        const auto i = it.index();
        const auto n = x.size();
        out[i] = select(i < n, x[i], -1);
        when(i < n && x[i] > 0, [&] { out[i] += 10; });
        when(i >= n || x[i] == 0 || 8 / x[i] == 4, [&] { out[i] += 100; });
    }};
    EXPECT_EQ(output<int>(kernel, Range{4}, 4, upload<int>({0, 1, 2})),
              (vector<int>{100, 11, 112, 99}));
}

TEST_P(Control, RequireFaultsWithItsMessageEvenWhenUnchecked) {
    const int line = __LINE__;
    const auto body = [](Item it) { require(it.index() != 2, "100% of %d items"); };
    const Kernel kernel{"require", body, fast_math | unchecked};
    dev.run(kernel, Range{2});
    EXPECT_THAT(message_of<Fault>([&] { dev.run(kernel, Range{3}); }),
                AllOf(HasSubstr(at_line(line + 1)), HasSubstr("100% of %d items")));
}

TEST(Options, ReachTheRecordedKernel) {
    const auto text_with = [](KernelOptions options) {
        return Device::open("check").explain(Kernel{"options", [](Item) {}, options});
    };
    EXPECT_THAT(text_with({}), Not(AnyOf(HasSubstr("fast_math"), HasSubstr("unchecked"))));
    EXPECT_THAT(text_with(fast_math), AllOf(HasSubstr("fast_math"), Not(HasSubstr("unchecked"))));
    EXPECT_THAT(text_with(unchecked | fast_math),
                AllOf(HasSubstr("fast_math"), HasSubstr("unchecked")));
}

TEST_P(Control, PrintFollowsPrintf) {
    const Kernel kernel{"print", [](Item it, Val<uint8_t> byte) {
        print("item %ld: %i %.1f %c%% ", it.index(), byte, 2.5, 'x');
        print("in line\n");
    }};
    testing::internal::CaptureStdout();
    dev.run(kernel, Range{1}, 200);
    EXPECT_EQ(testing::internal::GetCapturedStdout(), "item 0: 200 2.5 x% in line\n");
}

Val<int> sum_of(In<int> x) {
    Var<int> total;
    for (auto k : range(x.size())) total += x[k];
    return total;
}

void put(Item it, Out<int> out, Val<int> value) {
    out[it.index()] = value;
}

void put_sum(Item it, const InOut<int>& x, InOut<int> out) {
    put(it, out, sum_of(x));
}

TEST_P(Control, FunctionsTakeHandlesByValue) {
    const Kernel kernel{"functions", put_sum};
    EXPECT_EQ(output<int>(kernel, Range{2}, 2, upload<int>({3, 4})), (vector<int>{7, 7}));
}

TEST_P(Control, HostLoopsUnrollOverArraysOfValsAndVars) {
    const Kernel kernel{"unroll", [](Item, In<int> x, Out<int> out) {
        std::array<Var<int>, 2> sums;
        vector<Var<int>> products(2, 1);
        for (auto k : range(x.size())) {
            vector<Val<int>> powers{x[k]};
            powers.push_back(powers[0] * powers[0]);
            for (size_t p = 0; p < 2; ++p) {
                sums[p] += powers[p];
                products[p] *= powers[p];
            }
        }
        products.emplace_back(0);
        std::swap(sums[0], sums[1]);
        for (size_t p = 0; p < 2; ++p) out[p] = 100 * sums[p] + products[p];
    }};
    EXPECT_EQ(output<int>(kernel, Range{1}, 2, upload<int>({2, 3})), (vector<int>{1306, 536}));
}

TEST_P(Control, AKernelCanBeRecordedWhileAnotherIs) {
    Kernel<void(Out<int>)> inner;
    const Kernel outer{"outer", [&](Item, Out<int> out) {
        const Val<int> before = 1;
        inner = Kernel{"inner", [](Item, Out<int> own) { own[0] = 7; }};
        out[0] = before + 1;
    }};
    EXPECT_EQ(output<int>(outer, Range{1}, 1), vector<int>{2});
    EXPECT_EQ(output<int>(inner, Range{1}, 1), vector<int>{7});
}

TEST_P(Control, AJumpIsABodyAndACounterBindsToAReference) {
    const Kernel kernel{"jumps", [](Item it, Out<int64_t> out) {
        when(it.index() == 1, return_item);
        for (auto& k : range(10)) { // NOLINT(readability-qualified-auto)
            when(k == 2, continue_loop);
            when(k < 5, [&] { out[it.index()] += k; }).otherwise(break_loop);
        }
    }};
    EXPECT_EQ(output<int64_t>(kernel, Range{2}, 2), (vector<int64_t>{8, 0}));
}

} // namespace
