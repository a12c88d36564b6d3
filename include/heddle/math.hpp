#pragma once

#include <heddle/val.hpp>

#include <limits>

/// Math on staged values, under the names of <cmath>, <algorithm> and <bit>. Each needs at least
/// one staged operand, so none competes with the host's function of that name.
namespace heddle {

namespace detail {

template <Operation Op, class Result = void, class... X>
auto record_real(Site site, const X&... operands) {
    using T = Common<X...>;
    static_assert(std::is_floating_point_v<T>,
                  "this function takes a float or a double; write cast<float>(value)");
    return detail::val_of<std::conditional_t<std::is_void_v<Result>, T, Result>>(
        record_operation(Op, {detail::operand_as<T>(operands, site)...}, site));
}

template <Operation Op, class T, class A, class B>
Val<T> record_extreme(const A& a, const B& b, Site site) {
    return detail::val_of<T>(record_operation(
        Op, {detail::operand_as<T>(a, site), detail::operand_as<T>(b, site)}, site));
}

template <class X, class Low, class High>
auto record_clamp(const X& value, const Low& low, const High& high, Site site) {
    using T = Common<X, Low, High>;
    return detail::record_extreme<Operation::min, T>(
        detail::record_extreme<Operation::max, T>(value, low, site), high, site);
}

/// `x` times 2^exponent. A float cannot hold every such power, so it takes up to three factors.
/// Those before the last leave a result that is not 0 all of its digits, so only the last rounds.
template <class T>
Val<T> record_scaled(const Val<T>& x, const Val<int64_t>& exponent, int steps = 3) {
    using Word = std::conditional_t<sizeof(T) == 4, int32_t, int64_t>;
    constexpr int digits = std::numeric_limits<T>::digits;
    constexpr int highest = std::numeric_limits<T>::max_exponent - 1;
    constexpr int lowest = 1 - highest;
    const Site site = latest_site;
    const auto times = [&](const Val<int64_t>& power) {
        const Val<Word> field =
            record_binary<Operation::add>(cast<Word>(power, site), highest, site);
        const Val<Word> bits = record_binary<Operation::shl>(field, digits - 1, site);
        return record_binary<Operation::mul>(x, heddle::bit_cast<T>(bits, site), site);
    };
    if (steps == 1) return times(record_clamp(exponent, lowest, highest, site));
    const auto above = record_binary<Operation::gt>(exponent, highest, site);
    const auto below = record_binary<Operation::lt>(exponent, lowest, site);
    const Val<int> step = select(above, highest, select(below, lowest + digits, 0, site), site);
    return record_scaled(times(Val<int64_t>(step, site)),
                         record_binary<Operation::sub>(exponent, step, site), steps - 1);
}

} // namespace detail

#define HEDDLE_DETAIL_UNARY(name, operation, Result)                                               \
    template <detail::ScalarType T>                                                                \
    auto name(const Val<T>& x, detail::Site site = detail::Site()) {                               \
        return detail::record_real<detail::Operation::operation, Result>(site, x);                 \
    }

#define HEDDLE_DETAIL_BINARY(name)                                                                 \
    template <class A, class B>                                                                    \
        requires detail::StagedScalars<A, B>                                                       \
    auto name(const A& a, const B& b, detail::Site site = detail::Site()) {                        \
        return detail::record_real<detail::Operation::name>(site, a, b);                           \
    }

// The second overload has the parameters of std::min, and wins over it by its constraint.
#define HEDDLE_DETAIL_EXTREME(name)                                                                \
    template <class A, class B>                                                                    \
        requires(detail::StagedScalars<A, B> && !std::is_same_v<A, B>)                             \
    auto name(const A& a, const B& b, detail::Site site = detail::Site()) {                        \
        return detail::record_extreme<detail::Operation::name, detail::Common<A, B>>(a, b, site);  \
    }                                                                                              \
    template <class A>                                                                             \
        requires detail::StagedScalar<A>                                                           \
    auto name(const A& a, const A& b) {                                                            \
        return detail::record_extreme<detail::Operation::name, detail::PlainType<A>>(              \
            a, b, detail::latest_site);                                                            \
    }

#define HEDDLE_DETAIL_BIT_COUNT(name)                                                              \
    template <std::integral T>                                                                     \
    Val<int> name(const Val<T>& x, detail::Site site = detail::Site()) {                           \
        return detail::val_of<int>(                                                                \
            detail::record_operation(detail::Operation::name, {x.heddle_id()}, site));             \
    }

HEDDLE_DETAIL_UNARY(sqrt, sqrt, T)
HEDDLE_DETAIL_UNARY(floor, floor, T)
HEDDLE_DETAIL_UNARY(ceil, ceil, T)
HEDDLE_DETAIL_UNARY(trunc, trunc, T)
HEDDLE_DETAIL_UNARY(round, round, T)
HEDDLE_DETAIL_UNARY(rint, rint, T)
HEDDLE_DETAIL_UNARY(nearbyint, rint, T)
HEDDLE_DETAIL_UNARY(exp, exp, T)
HEDDLE_DETAIL_UNARY(exp2, exp2, T)
HEDDLE_DETAIL_UNARY(expm1, expm1, T)
HEDDLE_DETAIL_UNARY(log, log, T)
HEDDLE_DETAIL_UNARY(log2, log2, T)
HEDDLE_DETAIL_UNARY(log10, log10, T)
HEDDLE_DETAIL_UNARY(log1p, log1p, T)
HEDDLE_DETAIL_UNARY(cbrt, cbrt, T)
HEDDLE_DETAIL_UNARY(sin, sin, T)
HEDDLE_DETAIL_UNARY(cos, cos, T)
HEDDLE_DETAIL_UNARY(tan, tan, T)
HEDDLE_DETAIL_UNARY(asin, asin, T)
HEDDLE_DETAIL_UNARY(acos, acos, T)
HEDDLE_DETAIL_UNARY(atan, atan, T)
HEDDLE_DETAIL_UNARY(sinh, sinh, T)
HEDDLE_DETAIL_UNARY(cosh, cosh, T)
HEDDLE_DETAIL_UNARY(tanh, tanh, T)
HEDDLE_DETAIL_UNARY(asinh, asinh, T)
HEDDLE_DETAIL_UNARY(acosh, acosh, T)
HEDDLE_DETAIL_UNARY(atanh, atanh, T)
HEDDLE_DETAIL_UNARY(erf, erf, T)
HEDDLE_DETAIL_UNARY(erfc, erfc, T)
HEDDLE_DETAIL_UNARY(tgamma, tgamma, T)
HEDDLE_DETAIL_UNARY(lgamma, lgamma, T)
HEDDLE_DETAIL_UNARY(fabs, abs, T)
HEDDLE_DETAIL_UNARY(isnan, isnan, bool)
HEDDLE_DETAIL_UNARY(isinf, isinf, bool)
HEDDLE_DETAIL_UNARY(isfinite, isfinite, bool)
HEDDLE_DETAIL_UNARY(signbit, signbit, bool)

HEDDLE_DETAIL_BINARY(copysign)
HEDDLE_DETAIL_BINARY(fmod)
HEDDLE_DETAIL_BINARY(remainder)
HEDDLE_DETAIL_BINARY(pow)
HEDDLE_DETAIL_BINARY(hypot)
HEDDLE_DETAIL_BINARY(atan2)

// With one NaN operand, fmin and fmax give the other, and min and max give NaN.
HEDDLE_DETAIL_BINARY(fmin)
HEDDLE_DETAIL_BINARY(fmax)
HEDDLE_DETAIL_EXTREME(min)
HEDDLE_DETAIL_EXTREME(max)

// These count in the operand's own width.
HEDDLE_DETAIL_BIT_COUNT(popcount)
HEDDLE_DETAIL_BIT_COUNT(countl_zero)
HEDDLE_DETAIL_BIT_COUNT(countr_zero)

#undef HEDDLE_DETAIL_UNARY
#undef HEDDLE_DETAIL_BINARY
#undef HEDDLE_DETAIL_EXTREME
#undef HEDDLE_DETAIL_BIT_COUNT

template <detail::ArithmeticType T>
auto abs(const Val<T>& x, detail::Site site = detail::Site()) {
    return detail::record_unary<detail::Operation::abs>(x, site);
}

/// a * b + c, rounded once.
template <class A, class B, class C>
    requires detail::StagedScalars<A, B, C>
auto fma(const A& a, const B& b, const C& c, detail::Site site = detail::Site()) {
    return detail::record_real<detail::Operation::fma>(site, a, b, c);
}

/// min(max(value, low), high).
template <class X, class Low, class High>
    requires(detail::StagedScalars<X, Low, High> &&
             !(std::is_same_v<X, Low> && std::is_same_v<X, High>))
auto clamp(const X& value, const Low& low, const High& high, detail::Site site = detail::Site()) {
    return detail::record_clamp(value, low, high, site);
}

template <class X>
    requires detail::StagedScalar<X>
auto clamp(const X& value, const X& low, const X& high) {
    return detail::record_clamp(value, low, high, detail::latest_site);
}

/// a - b where that is positive, else 0.
template <class A, class B>
    requires detail::StagedScalars<A, B>
auto fdim(const A& a, const B& b, detail::Site site = detail::Site()) {
    using detail::Operation;
    return heddle::select(detail::record_real<Operation::le, bool>(site, a, b), 0,
                          detail::record_real<Operation::sub>(site, a, b), site);
}

/// x * 2^exponent, rounded once.
template <class X, class E>
    requires detail::StagedScalars<X, E>
auto ldexp(const X& x, const E& exponent, detail::Site site = detail::Site()) {
    using T = detail::PlainType<X>;
    static_assert(std::is_floating_point_v<T>,
                  "this function takes a float or a double; write cast<float>(value)");
    return detail::record_scaled(cast<T>(x, site),
                                 detail::val_of<int64_t>(detail::Index(exponent, site).id));
}

namespace detail {

/// The products of two vectors' elements, added from first to last. Like the host's, it is found
/// through its arguments alone, which leaves the name free for a program's own kernel.
template <class A, class B>
    requires(detail::VecType<detail::PlainType<A>> && detail::VecType<detail::PlainType<B>> &&
             (detail::Staged<A> || detail::Staged<B>))
auto dot(const A& a, const B& b, detail::Site site = detail::Site()) {
    const auto products = detail::ids_of(detail::record_binary<Operation::mul>(a, b, site));
    Id sum = products[0];
    for (size_t k = 1; k < products.size(); ++k) {
        sum = record_operation(Operation::add, {sum, products[k]}, site);
    }
    return detail::val_of<typename Indexing<PlainType<A>>::Element>(sum);
}

} // namespace detail
} // namespace heddle
