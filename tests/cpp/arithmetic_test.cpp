#include "fixture.hpp"

#include <algorithm>
#include <bit>
#include <cfenv>
#include <cmath>
#include <sys/select.h>

// Both, because no name of Heddle's may make a call of the host's ambiguous.
using namespace heddle;
using namespace std;
using testing::HasSubstr;

namespace {

ON_EVERY_DEVICE(Arithmetic);

enum class Colour : uint8_t { red, green };
enum Size { small = 1, large = 7 }; // NOLINT(performance-enum-size)

template <class T>
const Val<T>& some();

static_assert(is_same_v<decltype(some<uint8_t>() + some<uint8_t>()), Val<int>>);
static_assert(is_same_v<decltype(some<uint8_t>() + some<unsigned>()), Val<unsigned>>);
static_assert(is_same_v<decltype(some<int>() * some<int64_t>()), Val<int64_t>>);
static_assert(is_same_v<decltype(some<int>() * size_t{2}), Val<int>>);
static_assert(is_same_v<decltype(2 * some<float>()), Val<float>>);
static_assert(is_same_v<decltype(some<int>() * 0.5F), Val<float>>);
static_assert(is_same_v<decltype(some<float>() + some<double>()), Val<double>>);
static_assert(is_same_v<decltype(some<int>() << some<int64_t>()), Val<int>>);
static_assert(is_same_v<decltype(1 << some<int64_t>()), Val<int64_t>>);
static_assert(is_same_v<decltype(1ULL << some<int>()), Val<unsigned long long>>);
static_assert(is_same_v<decltype(some<bool>() ^ some<bool>()), Val<bool>>);
static_assert(is_same_v<decltype(some<int>() == some<int64_t>()), Val<bool>>);
static_assert(is_same_v<decltype(select(some<bool>(), some<uint8_t>(), 0)), Val<uint8_t>>);

template <class T>
Val<T> square(Val<T> x) {
    return x * x;
}

TEST(HostCalls, KeepTheirMeaning) {
    EXPECT_EQ(sqrt(4.0) + abs(-1) + pow(2, 3) + fma(1.0, 2.0, 3.0), 16.0);
    EXPECT_EQ(min(1, 2) + max(1, 2) + clamp(5, 0, 3) + popcount(7U), 9);
    EXPECT_EQ(bit_cast<uint32_t>(1.0F), 0x3f800000U);
    EXPECT_FALSE(isnan(1.0));
    timeval no_wait{};
    EXPECT_EQ(select(0, nullptr, nullptr, nullptr, &no_wait), 0);
}

TEST_P(Arithmetic, SaxpyTakesAScalarAndBuffers) {
    Kernel<void(Val<float>, In<float>, InOut<float>)> later;
    later = Kernel{"saxpy", [](Item it, Val<float> a, In<float> x, InOut<float> y) {
        Val<int64_t> i = it.index();
        y[i] = a * x[i] + y[i];
    }};
    const auto y = upload<float>({10, 20, 30});
    dev.run(later, Range{3}, 2.0F, upload<float>({1, 2, 3}), y);
    EXPECT_EQ(y.download(), (vector<float>{12, 24, 36}));
}

TEST_P(Arithmetic, HostAndStagedOperandsMixOnEitherSide) {
    const Kernel kernel{"mix", [](Item, Val<int> a, In<int> x, Out<int> out) {
        Var<int> v = 3;
        int k = 0;
        for (const Val<int>& result : std::vector<Val<int>>{a + 1,
                                                            1 - a,
                                                            v * x[0],
                                                            100 / a,
                                                            a % v,
                                                            -a,
                                                            ~a,
                                                            +v,
                                                            a & 6,
                                                            8 | a,
                                                            a ^ v,
                                                            a << v,
                                                            -64 >> v,
                                                            square(v),
                                                            square(x[0]),
                                                            min(a, v),
                                                            max(a, a),
                                                            min(v, v),
                                                            max(2, x[0]),
                                                            clamp(a, 0, v),
                                                            clamp(a, a, a),
                                                            abs(-a),
                                                            select(a > v, 1, x[0]),
                                                            a + large}) {
            out[k++] = result;
        }
    }};
    EXPECT_EQ(output<int>(kernel, Range{1}, 24, 7, upload<int>({5})),
              (vector<int>{8,  -6, 15, 14, 1, -7, -8, 3, 6, 15, 4, 56,
                           -8, 9,  25, 3,  7, 3,  5,  3, 7, 7,  1, 14}));
}

TEST_P(Arithmetic, ComparisonsAndLogicGiveBools) {
    const Kernel kernel{"compare", [](Item, Val<int> a, Val<unsigned> u, Val<bool> yes,
                                      Val<Colour> colour, Out<bool> out) {
        const Var<int> v = -1;
        const std::array<Val<bool>, 14> results{a<0, 0 <= a, a> v,
                                                a >= v,
                                                a == v,
                                                -1 != a,
                                                u > 1,
                                                !yes,
                                                yes && a,
                                                false || !a,
                                                yes ^ yes,
                                                yes == true,
                                                colour == Colour::green,
                                                colour < Colour::green};
        for (size_t k = 0; k < results.size(); ++k) out[k] = results[k];
    }};
    EXPECT_EQ(output<bool>(kernel, Range{1}, 14, -1, 0x80000000U, true, Colour::green),
              (vector<bool>{true, false, false, true, true, false, true, false, true, false, false,
                            true, true, false}));
}

TEST_P(Arithmetic, NarrowOperandsWidenAndUpdatesWrap) {
    const Kernel kernel{"narrow", [](Item, Val<uint8_t> u, Val<int8_t> s, Out<long long> out) {
        Var<uint8_t> v = u;
        v += 100;
        Var<int16_t> w = s;
        w >>= 1;
        w /= 2;
        out[0] = u + u;
        out[1] = u * s;
        out[2] = v;
        out[3] = w;
        out[4] = countl_zero(u);
        out[5] = countr_zero(Val<uint16_t>(0));
        out[6] = popcount(s);
        out[7] = countl_zero(Val<size_t>(1));
        out[8] = Val<char>('a') + true;
    }};
    EXPECT_EQ(output<long long>(kernel, Range{1}, 9, 200, -128),
              (vector<long long>{400, -25600, 44, -32, 0, 16, 1, 63, 98}));
}

TEST_P(Arithmetic, CastsWrapOrSaturate) {
    const Kernel kernel{"casts", [](Item, Val<float> f, Val<int> n, Out<double> out) {
        out[0] = cast<uint8_t>(f);
        out[1] = cast<uint8_t>(n);
        out[2] = cast<double>(cast<uint32_t>(n));
        out[3] = cast<bool>(f);
        out[4] = bit_cast<int>(Val<float>(1.0F));
        out[5] = f * n;
        out[6] = cast<int>(cast<Colour>(n + 2));
        out[7] = cast<int>(-f / 7);
    }};
    EXPECT_EQ(output<double>(kernel, Range{1}, 8, 300.0F, -1),
              (vector<double>{255, 255, 4294967295.0, 1, 0x3f800000, -300, 1, -42}));
}

TEST_P(Arithmetic, CompoundAssignmentWorksOnVariablesAndElements) {
    const Kernel kernel{"update", [](Item, InOut<int> y) {
        Var<int> v = 10;
        ((v += 5) -= 1) *= 3;
        v /= 2;
        v %= 13;
        v <<= 2;
        v |= 3;
        v &= 0x2e;
        v ^= 1;
        y[0] += v++;
        y[1] -= --v;
        y[2] = y[3]++;
        y[4] = ++y[5];
        y[6] >>= y[2];
    }};
    const auto y = upload<int>({1, 1, 0, 2, 0, 8, 64});
    dev.run(kernel, Range{1}, y);
    EXPECT_EQ(y.download(), (vector<int>{36, -34, 2, 3, 9, 9, 16}));
}

TEST_P(Arithmetic, EachMathFunctionIsTheOneOfItsName) {
    const auto all = [](auto x, auto y) {
        return std::array{
            sqrt(x),      floor(y),        ceil(x),      trunc(-y),         round(y),
            rint(y),      exp(x),          exp2(x),      expm1(x),          log(x),
            log2(x),      log10(x),        log1p(x),     cbrt(x),           sin(x),
            cos(x),       tan(x),          asin(x),      acos(x),           atan(x),
            sinh(x),      cosh(x),         tanh(x),      asinh(x),          acosh(y),
            atanh(x),     erf(x),          erfc(x),      tgamma(x),         lgamma(x),
            fabs(-x),     copysign(x, -1), fmod(y, 0.9), remainder(y, 0.9), pow(2, y),
            hypot(x, y),  atan2(x, y),     fmin(x, y),   fmax(x, 1),        fma(x, 2, y),
            nearbyint(y), fdim(x, y),      fdim(y, 1),   ldexp(x, 3)};
    };
    const Kernel kernel{"math", [&](Item, Val<double> x, Val<double> y, Out<double> out) {
        int k = 0;
        for (const Val<double>& result : all(x, y)) out[k++] = result;
    }};
    const auto expected = all(0.3, 2.5);
    EXPECT_THAT(output<double>(kernel, Range{1}, expected.size(), 0.3, 2.5),
                testing::Pointwise(testing::DoubleNear(1e-12), expected));
}

TEST_P(Arithmetic, FloatsAreClassifiedAndFminSkipsNaN) {
    const Kernel kernel{"classify", [](Item it, In<float> x, Out<int> out) {
        const auto v = x[it.index()];
        out[it.index()] = isnan(v) + 2 * isinf(v) + 4 * isfinite(v) + 8 * signbit(v) +
                          16 * (fmin(v, 5) == 5) + 32 * isnan(min(v, 5));
    }};
    EXPECT_EQ(output<int>(kernel, Range{4}, 4, upload<float>({NAN, -INFINITY, -0.0F, 9})),
              (vector<int>{49, 10, 12, 20}));
}

TEST_P(Arithmetic, DivisionByZeroNamesItsLine) {
    const int line = __LINE__;
    const Kernel kernel{"divide", [](Item, Val<int> which, Val<int> zero, Out<int> out) {
        Var<int> v = 1;
        when(which == 0, [&] { v = v / zero; });
        when(which == 1, [&] { v = 1 % zero; });
        when(which == 2, [&] { v /= zero; });
        out[0] = v;
    }};
    for (const int which : {0, 1, 2}) {
        EXPECT_THAT(message_of<Fault>([&] { output<int>(kernel, Range{1}, 1, which, 0); }),
                    AllOf(HasSubstr(at_line(line + 3 + which)), HasSubstr("division by zero")));
    }
}

TEST_P(Arithmetic, AnIntegerArgumentMustFitItsParameter) {
    const int line = __LINE__ + 1;
    const Kernel kernel{"fit", [](Item, Val<int8_t> n, Out<int> out) { out[0] = n; }};
    EXPECT_EQ(output<int>(kernel, Range{1}, 1, -128), vector<int>{-128});
    EXPECT_EQ(output<int>(kernel, Range{1}, 1, size_t{127}), vector<int>{127});
    EXPECT_THAT(
        message_of<UsageError>([&] { output<int>(kernel, Range{1}, 1, -129); }),
        HasSubstr(at_line(line) + " kernel \"fit\", argument 0: -129 does not fit in int8_t"));
    EXPECT_THROW(output<int>(kernel, Range{1}, 1, 128U), UsageError);
}

TEST_P(Arithmetic, ArgumentsConvertInTheDefaultFloatMode) {
    const Kernel kernel{"convert", [](Item, Val<float> f, Val<double> d, Out<double> out) {
        out[0] = f;
        out[1] = d;
    }};
    const auto arrived = [&](auto f, auto d) {
        fenv_t saved;
        fegetenv(&saved);
        fenv_t odd = saved;
        odd.__mxcsr |= 0xc040; // Rounds up, and flushes subnormals both in and out.
        fesetenv(&odd);
        auto result = output<double>(kernel, Range{1}, 2, f, d);
        fesetenv(&saved);
        return result;
    };
    EXPECT_EQ(arrived((1 << 24) + 1, 0x1p-140F), (vector<double>{0x1p24, 0x1p-140}));
    EXPECT_EQ(arrived(-(1 << 24) - 3, (1ULL << 63) + 1), (vector<double>{-0x1p24 - 4, 0x1p63}));
    EXPECT_EQ(arrived(int8_t{-3}, large), (vector<double>{-3, 7}));
}

template <class T>
void expect_exact_scaling(const Device& dev) {
    using Limits = numeric_limits<T>;
    const vector<T> values{0,
                           1,
                           T{-1.5},
                           1 + Limits::epsilon(),
                           2 - Limits::epsilon(),
                           Limits::max(),
                           Limits::min(),
                           3 * Limits::denorm_min(),
                           -Limits::infinity()};
    vector<int> exponents{INT32_MIN, INT32_MAX};
    for (int e = -2200; e <= 2200; ++e) exponents.push_back(e);
    const Kernel kernel{"scale", [](Item it, In<T> x, In<int> e, Out<T> out) {
        out[it.index(0) * e.size() + it.index(1)] = ldexp(x[it.index(0)], e[it.index(1)]);
    }};
    vector<T> expected;
    for (const T value : values) {
        for (const int e : exponents) expected.push_back(ldexp(value, e));
    }
    const auto out = dev.allocate<T>(expected.size());
    dev.run(kernel, Range{values.size(), exponents.size()}, dev.upload(values),
            dev.upload(exponents), out);
    EXPECT_EQ(out.download(), expected);
}

TEST_P(Arithmetic, LdexpRoundsOnceAtEveryExponent) {
    expect_exact_scaling<float>(dev);
    expect_exact_scaling<double>(dev);
}

} // namespace
