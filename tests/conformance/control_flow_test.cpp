#include "devices.hpp"

#include <algorithm>
#include <sstream>

namespace heddle::conformance {
namespace {

constexpr int untouched = -77;

/// Runs `staged` on inputs from 0 to 22: different for each item, at every size, and then the same
/// for all items. An item that returns early leaves `untouched`.
void expect_as_on_host(const Device& dev, Val<int> (*staged)(const Val<int>&), int (*host)(int)) {
    const Kernel varying{"varying", [&](Item it, In<int> x, Out<int> out) {
        const Val<int> result = staged(x[it.index()]);
        out[it.index()] = result;
    }};
    for (const int size : sizes()) {
        std::vector<int> inputs;
        std::vector<int> expected;
        for (int i = 0; i < size; ++i) {
            inputs.push_back((i * i / 3 + size) % 23);
            expected.push_back(host(inputs.back()));
        }
        expected.resize(inputs.size() + 70, untouched);
        const auto out = dev.upload(std::vector(expected.size(), untouched));
        dev.run(varying, Range{size}, dev.upload(inputs), out);
        ASSERT_EQ(out.download(), expected) << size << " items";
    }
    const Kernel uniform{"uniform", [&](Item it, Val<int> x, Out<int> out) {
        const Val<int> result = staged(x);
        out[it.index()] = result;
    }};
    for (int x = 0; x < 23; ++x) {
        const auto out = dev.upload(std::vector(19, untouched));
        dev.run(uniform, Range{19}, x, out);
        ASSERT_EQ(out.download(), std::vector(19, host(x))) << "all items with " << x;
    }
}

HEDDLE_CONFORMANCE_SUITE(ControlFlow);

TEST_P(ControlFlow, WhenAndOtherwiseNest) {
    expect_as_on_host(dev, [](const Val<int>& x) -> Val<int> {
        Var<int> r = 1;
        when(x % 2 == 0, [&] {
            when(x > 10, [&] { r = x * 3; }).otherwise([&] { r += 5; });
        }).otherwise([&] { when(x % 3 == 0, [&] { r = -x; }); });
        return r;
    }, [](int x) {
        if (x % 2 == 0) return x > 10 ? x * 3 : 6;
        return x % 3 == 0 ? -x : 1;
    });
}

TEST_P(ControlFlow, OtherwiseFollowsTheConditionAsItWasTested) {
    expect_as_on_host(dev, [](const Val<int>& x) -> Val<int> {
        Var<bool> small = x < 9;
        Var<int> r = 0;
        when(small, [&] { small = false; }).otherwise([&] { r = x; });
        return r;
    }, [](int x) { return x < 9 ? 0 : x; });
}

TEST_P(ControlFlow, RangesCountUpDownAndNotAtAll) {
    expect_as_on_host(dev, [](const Val<int>& x) -> Val<int> {
        Var<int64_t> r = 0;
        for (auto k : range(x)) r += k;
        for (auto k : range(5, x)) r = r * 3 % 1009 + k;
        for (auto k : range(x, 3, -4)) r = r * 5 % 1009 + k;
        for (auto k : range(-3, 8, select(x < 11, x + 1, 10 - x))) r += k * k;
        return cast<int>(r);
    }, [](int x) {
        int r = x * (x - 1) / 2;
        for (int k = 5; k < x; ++k) r = r * 3 % 1009 + k;
        for (int k = x; k > 3; k -= 4) r = r * 5 % 1009 + k;
        for (int k = -3; x < 11 && k < 8; k += x + 1) r += k * k;
        return r;
    });
}

TEST_P(ControlFlow, ARangeEndsAtTheLimitsOfItsCounterWithoutWrapping) {
    expect_as_on_host(dev, [](const Val<int>& x) -> Val<int> {
        Var<int> rounds = 0;
        const Val<int64_t> wide = x;
        for ([[maybe_unused]] auto k : range(INT64_MAX - wide, INT64_MAX, 5)) rounds += 1;
        for ([[maybe_unused]] auto k : range(INT64_MIN + wide, INT64_MIN, -7)) rounds += 100;
        for ([[maybe_unused]] auto k : range(INT64_MIN + wide, INT64_MAX, INT64_MAX)) {
            rounds += 10000;
        }
        return rounds;
    }, [](int x) { return (x + 4) / 5 + 100 * ((x + 6) / 7) + (x == 0 ? 30000 : 20000); });
}

TEST_P(ControlFlow, TheBoundsOfARangeAreReadOnce) {
    expect_as_on_host(dev, [](const Val<int>& x) -> Val<int> {
        Var<int> n = x;
        for ([[maybe_unused]] auto k : range(n)) n += 2;
        return n;
    }, [](int x) { return 3 * x; });
}

TEST_P(ControlFlow, EachItemLeavesAWhileLoopInItsOwnRound) {
    expect_as_on_host(dev, [](const Val<int>& x) -> Val<int> {
        Var<int> n = x;
        Var<int> steps = 0;
        loop_while([&] { return n > 1; }, [&] {
            n = select(n % 2 == 0, n / 2, 3 * n + 1);
            steps += 1;
        });
        return steps * 2 + n;
    }, [](int x) {
        int steps = 0;
        for (; x > 1; ++steps) x = x % 2 == 0 ? x / 2 : 3 * x + 1;
        return steps * 2 + x;
    });
}

TEST_P(ControlFlow, BreakAndContinueActOnTheInnermostLoop) {
    expect_as_on_host(dev, [](const Val<int>& x) -> Val<int> {
        Var<int> r = 0;
        for (auto i : range(6)) {
            when((x + i) % 4 == 0, [] { continue_loop(); });
            Var<int> j = 0;
            loop_while([&] { return j < x; }, [&] {
                j += 1;
                when(j % 3 == 0, [] { continue_loop(); });
                when(j * i > 25, [] { break_loop(); });
                r += j;
            });
            when(r > 150, [&] { when(x % 2 == 1, [] { break_loop(); }); });
            r += j;
        }
        return r;
    }, [](int x) {
        int r = 0;
        for (int i = 0; i < 6; ++i) {
            if ((x + i) % 4 == 0) continue;
            int j = 0;
            while (j < x) {
                if (++j % 3 == 0) continue;
                if (j * i > 25) break;
                r += j;
            }
            if (r > 150 && x % 2 == 1) break;
            r += j;
        }
        return r;
    });
}

TEST_P(ControlFlow, ACounterKeepsTheValueOfTheRoundInWhichItsItemLeft) {
    expect_as_on_host(dev, [](const Val<int>& x) -> Val<int> {
        Var<int64_t> last = -1;
        for (auto k : range(15)) {
            last = k;
            when(k >= x, [] { break_loop(); });
        }
        return cast<int>(last);
    }, [](int x) { return std::min(x, 14); });
}

TEST_P(ControlFlow, ReturnItemLeavesFromAnyDepth) {
    expect_as_on_host(dev, [](const Val<int>& x) -> Val<int> {
        when(x == 4, [] { return_item(); });
        for (auto i : range(2, x)) {
            for (auto j : range(2, i + 1)) when(i * j == x && x > 9, [] { return_item(); });
        }
        return x + 1;
    }, [](int x) {
        const bool composite = x % 2 == 0 || x % 3 == 0;
        return x == 4 || (x > 9 && composite) ? untouched : x + 1;
    });
}

TEST_P(ControlFlow, VariablesSwapAcrossRoundsAndStartAnewInEach) {
    expect_as_on_host(dev, [](const Val<int>& x) -> Val<int> {
        Var<int> a = 0;
        Var<int> b = 1;
        for ([[maybe_unused]] auto k : range(x)) {
            Var<int> sum;
            sum += a + b;
            a = b;
            b = sum;
        }
        return a;
    }, [](int x) {
        int a = 0;
        for (int b = 1; x > 0; --x) a = std::exchange(b, a + b);
        return a;
    });
}

TEST_P(ControlFlow, EachItemHasItsOwnPrivateArray) {
    expect_as_on_host(dev, [](const Val<int>& x) -> Val<int> {
        Private<int, 8> counts;
        for (auto k : range(8)) counts[k] = 0;
        for (auto k : range(x)) counts[k * x % 8] += cast<int>(k);
        return counts[x % 8] * 1000 + counts[0];
    }, [](int x) {
        std::array<int, 8> counts{};
        for (int k = 0; k < x; ++k) counts[k * x % 8] += k;
        return counts[x % 8] * 1000 + counts[0];
    });
}

TEST_P(ControlFlow, EveryItemOfARangeRunsOnceAndKnowsItsPlace) {
    const Kernel place{"place", [](Item it, InOut<int64_t> out) {
        const Val<int64_t> flat =
            (it.index(0) * it.extent(1) + it.index(1)) * it.extent(2) + it.index(2);
        out[flat] += it.extent(0) * 1000000 + it.index(0) * 10000 + it.index(1) * 100 + it.index(2);
    }};
    using Shape = std::array<int, 3>;
    for (const Shape& shape : {Shape{1, 1, 1}, Shape{2, 3, 65}, Shape{33, 2, 1}, Shape{3, 17, 3},
                               Shape{4, 4, 16}, Shape{5, 0, 5}}) {
        const int count = shape[0] * shape[1] * shape[2];
        const auto out = dev.zeros<int64_t>(count);
        dev.run(place, Range{shape[0], static_cast<size_t>(shape[1]), int64_t{shape[2]}}, out);
        EXPECT_EQ(out.download(), tabulate<int64_t>(count, [&](int i) {
            return shape[0] * 1000000 + i / shape[2] / shape[1] * 10000 +
                   i / shape[2] % shape[1] * 100 + i % shape[2];
        }));
    }
}

TEST_P(ControlFlow, OnlyTheItemsThatGetThereWriteALine) {
    const Kernel talk{"talk", [](Item it, Val<float> x) {
        when(it.index() % 16 == 3, [&] { print("%d: %.2f%%\n", it.index(), x); });
    }};
    testing::internal::CaptureStdout();
    dev.run(talk, Range{35}, 0.5F);
    std::istringstream output(testing::internal::GetCapturedStdout());
    std::vector<std::string> lines;
    for (std::string line; std::getline(output, line);) lines.push_back(line);
    std::ranges::sort(lines);
    EXPECT_EQ(lines, (std::vector<std::string>{"19: 0.50%", "3: 0.50%"}));
}

} // namespace
} // namespace heddle::conformance
