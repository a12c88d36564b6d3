#include "fixture.hpp"

using namespace heddle;
using std::vector;
using testing::HasSubstr;

struct Tally {
    int count;
    float weight;
};
HEDDLE_STRUCT(Tally, count, weight);

namespace {

ON_EVERY_DEVICE(Memory);

TEST_P(Memory, ANamedElementIsAValue) {
    const Kernel kernel{"swap", [](Item, InOut<int> y) {
        auto t = y[0];
        y[0] = y[1];
        y[1] = t;
        y[2] = y[3] = t + y[0];
        y[4] = y[2];
    }};
    const auto y = upload<int>({1, 2, 0, 0, 0});
    dev.run(kernel, Range{1}, y);
    EXPECT_EQ(y.download(), (vector<int>{2, 1, 3, 3, 3}));
}

TEST_P(Memory, AnUpdateReadsItsElementAfterItsRightSideRan) {
    const Kernel kernel{"order", [](Item, Out<int> out) { out[0] += (out[0] = 10) + 1; }};
    EXPECT_EQ(output<int>(kernel, Range{1}, 1), vector<int>{21});
}

TEST_P(Memory, ACopyOfAVariableIsIndependent) {
    const Kernel kernel{"copies", [](Item, Out<int> out) {
        Var<int> a = 1;
        Var<int> b = a;
        const Val<int> c = a;
        const Val<int>& same = a;
        const auto d = +a;
        a = 2;
        b += 10;
        out[0] = a;
        out[1] = b;
        out[2] = c;
        out[3] = same;
        out[4] = d;
    }};
    EXPECT_EQ(output<int>(kernel, Range{1}, 5), (vector<int>{2, 11, 1, 2, 1}));
}

TEST_P(Memory, AnIndexOutOfRangeNamesItsLineAndArgument) {
    const int line = __LINE__;
    const Kernel kernel{"shift", [](Item it, Val<int> by, In<float> x, Out<float> y) {
        const auto i = it.index(0) * it.extent(1) + it.index(1);
        const auto value = x[i + by];
        y[i] = value;
    }};
    const auto x = dev.zeros<float>(6);
    EXPECT_EQ(message_of<Fault>([&] { output<float>(kernel, Range{2, 3}, 6, 1, x); }),
              at_line(line + 3) + " kernel \"shift\", item (1, 2): index 6 is outside argument 1, "
                                  "which has 6 elements");
    EXPECT_THAT(message_of<Fault>([&] { output<float>(kernel, Range{2, 3}, 5, 0, x); }),
                AllOf(HasSubstr(at_line(line + 4)), HasSubstr("argument 2")));
}

TEST_P(Memory, PrivateArraysTakeStagedIndices) {
    const Kernel kernel{"private", [](Item it, Out<int64_t> out) {
        Private<int64_t, 4> squares;
        for (auto k : range(squares.size())) squares[k] = k * k;
        squares[0] = 7;
        out[it.index()] = squares[it.index()];
    }};
    EXPECT_EQ(output<int64_t>(kernel, Range{4}, 4), (vector<int64_t>{7, 1, 4, 9}));
    EXPECT_THAT(message_of<Fault>([&] { output<int64_t>(kernel, Range{5}, 5); }),
                HasSubstr("index 4 is outside the private array"));
}

Val<int64_t> mirrored(Item it, Shared<int64_t> tile, Val<int64_t> value) {
    tile[it.local()] = value;
    it.barrier();
    return tile[tile.size() - 1 - it.local()];
}

TEST_P(Memory, SharedArraysAreSizedInTheKernelOrAtLaunch) {
    const Kernel kernel{"mirror", [](Item it, Shared<int64_t> late, Out<int64_t> out) {
        Shared<int64_t, 3> early;
        out[it.index()] = mirrored(it, early, it.index()) +
                          10 * mirrored(it, late, it.local() + it.group()) + 100 * it.group_size();
    }};
    EXPECT_EQ(output<int64_t>(kernel, Range{6}.groups(3), 6, 3),
              (vector<int64_t>{322, 311, 300, 335, 324, 313}));
    EXPECT_THROW(output<int64_t>(kernel, Range{6}.groups(3), 6, -1), UsageError);
}

TEST_P(Memory, ASharedArrayMayHaveRows) {
    const Kernel kernel{"transpose", [](Item it, Out<int64_t> out) {
        Shared<std::array<int64_t, 2>, 2> tile;
        const auto r = it.local(0);
        const auto c = it.local(1);
        tile[r][c] = 2 * r + c;
        it.barrier();
        out[2 * r + c] = tile[c][r];
    }};
    EXPECT_EQ(output<int64_t>(kernel, Range{2, 2}.groups(2, 2), 4), (vector<int64_t>{0, 2, 1, 3}));
}

TEST_P(Memory, EachAtomicReturnsTheOldValue) {
    const Kernel kernel{"atomics", [](Item, InOut<int> y, InOut<uint64_t> big, Out<int> old) {
        old[0] = atomic_add(y[0], 5);
        old[1] = atomic_sub(y[0], old[0] + 6);
        old[2] = atomic_min(y[0], -3);
        old[3] = atomic_max(y[0], 6);
        old[4] = atomic_and(y[0], 3);
        old[5] = atomic_or(y[0], 8);
        old[6] = atomic_xor(y[0], 3);
        old[7] = atomic_exchange(y[0], 1);
        old[8] = atomic_compare_exchange(y[0], 2, 50);
        old[9] = atomic_compare_exchange(y[0], 1, 60);
        atomic_max(big[0], UINT64_MAX);
    }};
    const auto y = upload<int>({1});
    const auto big = upload<uint64_t>({1});
    EXPECT_EQ(output<int>(kernel, Range{1}, 10, y, big),
              (vector<int>{1, 6, -1, -3, 6, 2, 10, 9, 1, 1}));
    EXPECT_EQ(y.download(), vector<int>{60});
    EXPECT_EQ(big.download(), vector<uint64_t>{UINT64_MAX});
}

TEST_P(Memory, AtomicsReachFieldsAndSharedElements) {
    const Kernel kernel{"tally", [](Item it, Out<Tally> out) {
        Shared<Tally, 1> group;
        when(it.local() == 0, [&] { group[0] = Tally{}; });
        it.barrier();
        atomic_add(group[0].count, 1);
        atomic_add(out[0].weight, 0.5F);
        it.barrier();
        when(it.local() == 0, [&] { atomic_add(out[0].count, group[0].count); });
    }};
    const Tally total = output<Tally>(kernel, Range{20}.groups(5), 1)[0];
    EXPECT_EQ(total.count, 20);
    EXPECT_EQ(total.weight, 10);
}

// Beside `using namespace heddle`, this would be ambiguous if Vec's `dot` were visible.
const Kernel dot{"dot", [](Item, In<int> x, Out<int> out) { out[0] = x[0] * x[1]; }};

} // namespace

TEST_P(Memory, AProgramCanNameItsKernelDot) {
    EXPECT_EQ(output<int>(dot, Range{1}, 1, upload<int>({2, 3})), std::vector<int>{6});
}
