// Each operation on each type, over all pairs of its edge values, against the host. Operands and
// results travel as 64 bits, so that one runner serves every type.

#include "devices.hpp"

#include <bit>
#include <cmath>
#include <limits>

namespace heddle::conformance {
namespace {

using Bits = uint64_t;
__extension__ using Exact = __int128;

template <class T>
using Word = std::conditional_t<sizeof(T) == 4, uint32_t, uint64_t>;
template <class T>
using Limits = std::numeric_limits<T>;

/// Every NaN has one code, since its sign and payload may differ.
constexpr Bits any_nan = 0x7ff8'0000'7fc0'0000;

template <class T>
Bits encode(T value) {
    if constexpr (std::is_floating_point_v<T>) {
        return std::isnan(value) ? any_nan : std::bit_cast<Word<T>>(value);
    } else {
        return static_cast<Bits>(value); // NOLINT(bugprone-signed-char-misuse)
    }
}

template <class T>
Val<Bits> encode(const Val<T>& value) {
    if constexpr (std::is_floating_point_v<T>) {
        return select(isnan(value), any_nan, cast<Bits>(heddle::bit_cast<Word<T>>(value)));
    } else {
        return cast<Bits>(value);
    }
}

template <class T>
T decode(Bits bits) {
    if constexpr (std::is_floating_point_v<T>) {
        return std::bit_cast<T>(static_cast<Word<T>>(bits));
    } else {
        return static_cast<T>(bits);
    }
}

template <class T>
Val<T> decode(const Val<Bits>& bits) {
    if constexpr (std::is_floating_point_v<T>) {
        return heddle::bit_cast<T>(cast<Word<T>>(bits));
    } else {
        return cast<T>(bits);
    }
}

using Staged = std::vector<Val<Bits>>;

struct Expected {
    const char* operation;
    Bits bits;
};

/// The two functions list the same operations in the same order.
struct Table {
    const char* type;
    std::vector<Bits> edges;
    Staged (*staged)(const Val<Bits>&, const Val<Bits>&);
    std::vector<Expected> (*host)(Bits, Bits);
};

// NOLINTBEGIN(bugprone-macro-parentheses, bugprone-signed-char-misuse)
#define STAGED(staged, host) encode(staged),
#define HOST(staged, host) {#staged, encode(host)},

#define COMPARISONS(ROW)                                                                           \
    ROW(a == b, a == b)                                                                            \
    ROW(a != b, a != b)                                                                            \
    ROW(a < b, a < b)                                                                              \
    ROW(a <= b, a <= b)                                                                            \
    ROW(a > b, a > b)                                                                              \
    ROW(a >= b, a >= b)                                                                            \
    ROW(!a, a == 0)                                                                                \
    ROW(a&& b, a != 0 && b != 0)                                                                   \
    ROW(a || b, a != 0 || b != 0)                                                                  \
    ROW((a < b) ^ (a == 0), (a < b) != (a == 0))                                                   \
    ROW((a < b) & (b != 0), a < b && b != 0)                                                       \
    ROW((a < b) | (b == 0), a < b || b == 0)                                                       \
    ROW((a < b) == (b == 0), (a < b) == (b == 0))                                                  \
    ROW(select(a < b, b, a), a < b ? b : a)

#define CONVERSIONS(ROW)                                                                           \
    ROW(cast<bool>(a), a != 0)                                                                     \
    ROW(cast<int8_t>(a), converted<int8_t>(a))                                                     \
    ROW(cast<uint8_t>(a), converted<uint8_t>(a))                                                   \
    ROW(cast<int16_t>(a), converted<int16_t>(a))                                                   \
    ROW(cast<uint16_t>(a), converted<uint16_t>(a))                                                 \
    ROW(cast<int32_t>(a), converted<int32_t>(a))                                                   \
    ROW(cast<uint32_t>(a), converted<uint32_t>(a))                                                 \
    ROW(cast<int64_t>(a), converted<int64_t>(a))                                                   \
    ROW(cast<uint64_t>(a), converted<uint64_t>(a))                                                 \
    ROW(cast<float>(a), static_cast<float>(a))                                                     \
    ROW(cast<double>(a), static_cast<double>(a))                                                   \
    ROW(cast<float>(a < b), a < b ? 1.0F : 0.0F)

// On the host, x and y are a and b without limits, and P is the type that T widens to.
#define INTEGER_OPERATIONS(ROW)                                                                    \
    ROW(a + b, P(x + y))                                                                           \
    ROW(a - b, P(x - y))                                                                           \
    ROW(a* b, P(Bits(x) * Bits(y)))                                                                \
    ROW(select(b != 0, a / b, 1), P(y != 0 ? x / y : 1))                                           \
    ROW(select(b != 0, a % b, 1), P(y != 0 ? x % y : 1))                                           \
    ROW(-a, P(-x))                                                                                 \
    ROW(abs(a), P(x < 0 ? -x : x))                                                                 \
    ROW(min(a, b), a < b ? a : b)                                                                  \
    ROW(max(a, b), a < b ? b : a)                                                                  \
    ROW(a& b, P(x& y))                                                                             \
    ROW(a | b, P(x | y))                                                                           \
    ROW(a ^ b, P(x ^ y))                                                                           \
    ROW(~a, P(~x))                                                                                 \
    ROW(a << b, P(Bits(x) << (Bits(y) % (8 * sizeof(P)))))                                         \
    ROW(a >> b, P(x >> (Bits(y) % (8 * sizeof(P)))))                                               \
    ROW(popcount(a), std::popcount(std::make_unsigned_t<T>(a)))                                    \
    ROW(countl_zero(a), std::countl_zero(std::make_unsigned_t<T>(a)))                              \
    ROW(countr_zero(a), std::countr_zero(std::make_unsigned_t<T>(a)))                              \
    ROW(a * 8, P(x * 8))                                                                           \
    ROW(a / 1, P(x))                                                                               \
    ROW(a / 7, P(x / 7))                                                                           \
    ROW(a / 16, P(x / 16))                                                                         \
    ROW(a % 7, P(x % 7))                                                                           \
    ROW(a % 16, P(x % 16))                                                                         \
    ROW(a / T(-1), P(x / T(-1)))                                                                   \
    ROW(a % T(-1), P(x % T(-1)))                                                                   \
    ROW(a >> 65, P(x >> 1))                                                                        \
    ROW(a + 1 > a, P(x + 1) > x)                                                                   \
    COMPARISONS(ROW)                                                                               \
    CONVERSIONS(ROW)

// Adding 0 after fmin and fmax hides the sign of a zero, which C leaves open.
#define FLOAT_OPERATIONS(ROW)                                                                      \
    ROW(a + b, a + b)                                                                              \
    ROW(a - b, a - b)                                                                              \
    ROW(a* b, a* b)                                                                                \
    ROW(a / b, a / b)                                                                              \
    ROW(-a, -a)                                                                                    \
    ROW(abs(a), std::abs(a))                                                                       \
    ROW(sqrt(a), std::sqrt(a))                                                                     \
    ROW(fma(a, b, a), std::fma(a, b, a))                                                           \
    ROW(fma(a, b, -(a * b)), std::fma(a, b, -(a * b)))                                             \
    ROW(a* b - 1, a * b - 1)                                                                       \
    ROW((a + b) - a, (a + b) - a)                                                                  \
    ROW(a + 0, a + 0)                                                                              \
    ROW(a * 0, a * 0)                                                                              \
    ROW(a / 3, a / 3)                                                                              \
    ROW(1 / sqrt(a), 1 / std::sqrt(a))                                                             \
    ROW(min(a, b), least(a, b))                                                                    \
    ROW(max(a, b), -least(-a, -b))                                                                 \
    ROW(fmin(a, b) + 0, std::fmin(a, b) + 0)                                                       \
    ROW(fmax(a, b) + 0, std::fmax(a, b) + 0)                                                       \
    ROW(clamp(a, -1, b), least(-least(-a, T(1)), b))                                               \
    ROW(copysign(a, b), std::copysign(a, b))                                                       \
    ROW(floor(a), std::floor(a))                                                                   \
    ROW(ceil(a), std::ceil(a))                                                                     \
    ROW(trunc(a), std::trunc(a))                                                                   \
    ROW(round(a), std::round(a))                                                                   \
    ROW(rint(a), std::rint(a))                                                                     \
    ROW(fmod(a, b), std::fmod(a, b))                                                               \
    ROW(remainder(a, b), std::remainder(a, b))                                                     \
    ROW(isinf(a), std::isinf(a))                                                                   \
    ROW(isfinite(a), std::isfinite(a))                                                             \
    ROW(signbit(a), std::signbit(a))                                                               \
    COMPARISONS(ROW)                                                                               \
    CONVERSIONS(ROW)

template <class To, class From>
To converted(From value) {
    if constexpr (std::is_floating_point_v<From>) {
        if (std::isnan(value)) return 0;
        if (static_cast<long double>(value) <= Limits<To>::min()) return Limits<To>::min();
        if (static_cast<long double>(value) >= Limits<To>::max()) return Limits<To>::max();
    }
    return static_cast<To>(value);
}

template <class T>
T least(T a, T b) {
    if (std::isnan(a) || std::isnan(b)) return Limits<T>::quiet_NaN();
    if (a == b) return std::signbit(a) ? a : b;
    return a < b ? a : b;
}

template <class T>
Table integers(const char* name) {
    std::vector<Bits> edges;
    for (const int64_t small : {0, 1, 2, 7, 31, 32, 33, 63, 64, 100, -1, -2, -7, -32}) {
        edges.push_back(static_cast<Bits>(small));
    }
    const Bits sign = Bits{1} << (8 * sizeof(T) - 1);
    // The last two lie just past a tie when they are rounded to a float.
    edges.insert(edges.end(), {sign, sign - 1, sign + 1, 0x9e37'79b9'7f4a'7c15, 0x0100'0001,
                               0x8000'0080'0000'0001, 0x4000'0040'8000'0081});
    return {name, edges, [](const Val<Bits>& left, const Val<Bits>& right) -> Staged {
        const Val<T> a = decode<T>(left);
        const Val<T> b = decode<T>(right);
        return {INTEGER_OPERATIONS(STAGED)};
    }, [](Bits left, Bits right) -> std::vector<Expected> {
        using P = decltype(+T{});
        const T a = decode<T>(left);
        const T b = decode<T>(right);
        const Exact x = a;
        const Exact y = b;
        return {INTEGER_OPERATIONS(HOST)};
    }};
}

template <class T>
Table floats(const char* name) {
    const T epsilon = Limits<T>::epsilon();
    std::vector<Bits> edges{encode(Limits<T>::quiet_NaN())};
    for (const T value : {T(0),
                          Limits<T>::denorm_min(),
                          Limits<T>::min() * T(0.75),
                          Limits<T>::min(),
                          T(0.1),
                          T(0.5) - epsilon / 4,
                          T(0.5),
                          T(1),
                          1 + epsilon,
                          T(1.5),
                          T(2.5),
                          T(3),
                          T(128.5),
                          T(65535.5),
                          1 / epsilon - T(0.5),
                          1 / epsilon + 1,
                          T(0x1p31),
                          T(0x1p32),
                          T(0x1p63),
                          T(0x1p64),
                          Limits<T>::max(),
                          Limits<T>::infinity()}) {
        edges.insert(edges.end(), {encode(value), encode(-value)});
    }
    return {name, edges, [](const Val<Bits>& left, const Val<Bits>& right) -> Staged {
        const Val<T> a = decode<T>(left);
        const Val<T> b = decode<T>(right);
        return {FLOAT_OPERATIONS(STAGED)};
    }, [](Bits left, Bits right) -> std::vector<Expected> {
        const T a = decode<T>(left);
        const T b = decode<T>(right);
        return {FLOAT_OPERATIONS(HOST)};
    }};
}
// NOLINTEND(bugprone-macro-parentheses, bugprone-signed-char-misuse)

const std::vector<Table>& tables() {
    static const std::vector<Table> all{
        integers<int8_t>("int8_t"),   integers<uint8_t>("uint8_t"),
        integers<int16_t>("int16_t"), integers<uint16_t>("uint16_t"),
        integers<int32_t>("int32_t"), integers<uint32_t>("uint32_t"),
        integers<int64_t>("int64_t"), integers<uint64_t>("uint64_t"),
        floats<float>("float"),       floats<double>("double")};
    return all;
}

using Pair = std::function<void(const Val<int64_t>&, const Val<int64_t>&)>;
using Cover = void (*)(const Val<int64_t>& item, const Val<int64_t>& n, const Pair& at);

void expect_results(const Table& table, const std::vector<Bits>& results) {
    const size_t n = table.edges.size();
    std::vector<bool> reported(results.size() / (n * n));
    for (size_t pair = 0; pair < n * n; ++pair) {
        const Bits a = table.edges[pair / n];
        const Bits b = table.edges[pair % n];
        const std::vector<Expected> expected = table.host(a, b);
        for (size_t k = 0; k < expected.size(); ++k) {
            const Bits got = results[k * n * n + pair];
            if (got == expected[k].bits || reported[k]) continue;
            reported[k] = true;
            ADD_FAILURE() << table.type << ": " << expected[k].operation << std::hex
                          << " with a = 0x" << a << ", b = 0x" << b << " is 0x" << got << ", not 0x"
                          << expected[k].bits;
        }
    }
}

/// `cover` reaches every pair (i, j) from a launch of n to the power of `rank` items.
void run_tables(const Device& dev, int rank, Cover cover) {
    for (const Table& table : tables()) {
        const Kernel kernel{table.type, [&](Item it, In<Bits> edges, Out<Bits> out) {
            const Val<int64_t> n = edges.size();
            cover(it.index(), n, [&](const Val<int64_t>& i, const Val<int64_t>& j) {
                const Staged results = table.staged(edges[i], edges[j]);
                for (size_t k = 0; k < results.size(); ++k) out[(k * n + i) * n + j] = results[k];
            });
        }};
        const size_t n = table.edges.size();
        const auto out = dev.allocate<Bits>(n * n * table.host(1, 1).size());
        dev.run(kernel, Range{std::array{size_t{1}, n, n * n}[rank]}, dev.upload(table.edges), out);
        expect_results(table, out.download());
    }
}

HEDDLE_CONFORMANCE_SUITE(Operations);

TEST_P(Operations, MatchTheHostOnOperandsThatDifferBetweenItems) {
    run_tables(dev, 2, [](const Val<int64_t>& item, const Val<int64_t>& n, const Pair& at) {
        at(item / n, item % n);
    });
}

TEST_P(Operations, MatchTheHostWhenAllItemsShareTheRightOperand) {
    run_tables(dev, 1, [](const Val<int64_t>& item, const Val<int64_t>& n, const Pair& at) {
        for (auto j : range(n)) at(item, j);
    });
}

TEST_P(Operations, MatchTheHostWhenAllItemsShareBothOperands) {
    run_tables(dev, 0, [](const Val<int64_t>& /*item*/, const Val<int64_t>& n, const Pair& at) {
        for (auto i : range(n)) {
            for (auto j : range(n)) at(i, j);
        }
    });
}

TEST_P(Operations, MatchTheHostOnConstants) {
    constexpr size_t pairs = 6;
    for (const Table& table : tables()) {
        const size_t n = table.edges.size();
        const auto left = [&](size_t pair) { return table.edges[(14 + 5 * pair) % n]; };
        const auto right = [&](size_t pair) { return table.edges[(10 + 11 * pair) % n]; };
        const Kernel kernel{table.type, [&](Item, Out<Bits> out) {
            size_t slot = 0;
            for (size_t pair = 0; pair < pairs; ++pair) {
                for (const Val<Bits>& result : table.staged(left(pair), right(pair))) {
                    out[slot++] = result;
                }
            }
        }};
        const auto out = dev.allocate<Bits>(pairs * table.host(1, 1).size());
        dev.run(kernel, Range{1}, out);
        const std::vector<Bits> results = out.download();
        size_t slot = 0;
        for (size_t pair = 0; pair < pairs; ++pair) {
            for (const Expected& expected : table.host(left(pair), right(pair))) {
                EXPECT_EQ(results[slot++], expected.bits)
                    << table.type << ": " << expected.operation << ", pair " << pair;
            }
        }
    }
}

TEST_P(Operations, ValuesThatFollowTheIndexWrapBetweenTwoItems) {
    const Kernel kernel{"wrap", [](Item it, Val<int64_t> base, Out<int64_t> out) {
        const Val<int64_t> i = it.index();
        out[4 * i] = cast<int32_t>(base) + cast<int32_t>(i);
        out[4 * i + 1] = cast<uint32_t>(base + i);
        out[4 * i + 2] = cast<int8_t>(base + i) * 3;
        out[4 * i + 3] = cast<int64_t>(base + i < base);
    }};
    constexpr int count = 70;
    const auto out = dev.allocate<int64_t>(4 * count);
    for (const int64_t top :
         {int64_t{INT8_MAX}, int64_t{INT32_MAX}, int64_t{UINT32_MAX}, INT64_MAX}) {
        const int64_t base = top - 5;
        dev.run(kernel, Range{count}, base, out);
        std::vector<int64_t> expected;
        for (int i = 0; i < count; ++i) {
            const auto sum = static_cast<int64_t>(Exact{base} + i);
            expected.insert(expected.end(), {static_cast<int32_t>(sum), static_cast<uint32_t>(sum),
                                             int64_t{3} * static_cast<int8_t>(sum), sum < base});
        }
        EXPECT_EQ(out.download(), expected) << base;
    }
}

} // namespace
} // namespace heddle::conformance
