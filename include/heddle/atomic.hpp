#pragma once

#include <heddle/detail/element.hpp>

/// Atomic updates of an element of a buffer or a shared array, or of one of its fields. They take
/// 32- and 64-bit numbers, are relaxed, and return the old value.
namespace heddle {

namespace detail {

template <class X>
inline constexpr bool is_element = false;
template <class T, bool Writable>
inline constexpr bool is_element<Element<T, Writable>> = true;

template <Atomic Op, class Target, class... Operand>
auto record_atomic_on(Target&& target, Site site, const Operand&... operands) {
    using T = PlainType<Target>;
    static_assert(ScalarType<T> && sizeof(T) >= 4, "an atomic needs a 32- or 64-bit number");
    static_assert(!std::is_floating_point_v<T> || Op < Atomic::bit_and || Op > Atomic::bit_xor,
                  "atomic_and, atomic_or and atomic_xor take integers");
    if constexpr (is_element<std::remove_cvref_t<Target>>) {
        return detail::val_of<T>(record_atomic(Op, std::forward<Target>(target).heddle_place(),
                                               {operands.heddle_id()...}, site));
    } else {
        static_assert(never<T>, "an atomic needs an element of a buffer or a Shared, as in "
                                "atomic_add(counts[k], 1)");
        return Val<T>(target);
    }
}

} // namespace detail

#define HEDDLE_DETAIL_ATOMIC(name, atomic, operand)                                                \
    template <detail::Staged Target>                                                               \
    auto name(Target&& target, const Val<detail::PlainType<Target>>& value,                        \
              detail::Site site = detail::Site()) {                                                \
        return detail::record_atomic_on<detail::Atomic::atomic>(std::forward<Target>(target),      \
                                                                site, operand);                    \
    }

HEDDLE_DETAIL_ATOMIC(atomic_add, add, value)
HEDDLE_DETAIL_ATOMIC(atomic_sub, add, detail::record_unary<detail::Operation::neg>(value, site))
HEDDLE_DETAIL_ATOMIC(atomic_min, min, value)
HEDDLE_DETAIL_ATOMIC(atomic_max, max, value)
HEDDLE_DETAIL_ATOMIC(atomic_and, bit_and, value)
HEDDLE_DETAIL_ATOMIC(atomic_or, bit_or, value)
HEDDLE_DETAIL_ATOMIC(atomic_xor, bit_xor, value)
HEDDLE_DETAIL_ATOMIC(atomic_exchange, exchange, value)
#undef HEDDLE_DETAIL_ATOMIC

/// Stores `desired` if the element has the bits of `expected`.
template <detail::Staged Target>
auto atomic_compare_exchange(Target&& target, const Val<detail::PlainType<Target>>& expected,
                             const Val<detail::PlainType<Target>>& desired,
                             detail::Site site = detail::Site()) {
    return detail::record_atomic_on<detail::Atomic::compare_exchange>(std::forward<Target>(target),
                                                                      site, expected, desired);
}

} // namespace heddle
