#pragma once

#include <heddle/detail/layout.hpp>

namespace heddle {
template <class T>
class Val;
} // namespace heddle

/// Which types convert without a cast, and in which type mixed operands meet.
namespace heddle::detail {

template <class T>
std::type_identity<T> staged_type_of(const Val<T>*);

/// A Val, or what derives from one: a Var or an element.
template <class X>
concept Staged = requires(std::remove_reference_t<X>* x) { detail::staged_type_of(x); };

template <class X>
struct Plain : std::remove_cvref<X> {};
template <Staged X>
struct Plain<X> : decltype(detail::staged_type_of(std::declval<std::remove_reference_t<X>*>())){};

/// T, for a staged T or a host T.
template <class X>
using PlainType = typename Plain<X>::type;

template <class X>
concept ScalarOperand = ScalarType<PlainType<X>>;
template <class X>
concept StagedScalar = Staged<X> && ScalarOperand<X>;
template <class X>
concept ArithmeticOperand = ArithmeticType<PlainType<X>>;
template <class... X>
concept StagedScalars = (ScalarOperand<X> && ...) && (Staged<X> || ...);

/// An integer, a bool, or an enum that C++ converts to one.
template <class T>
concept IntegerType =
    std::is_integral_v<T> || (std::is_enum_v<T> && std::is_convertible_v<T, int64_t>);

template <class T>
struct Promotion : std::type_identity<T> {};
template <IntegerType T>
struct Promotion<T> : std::type_identity<decltype(+std::declval<T>())> {};

/// 8- and 16-bit integers, and bools, widen to int.
template <class T>
using Promoted = typename Promotion<T>::type;

template <class T>
using Decayed = std::conditional_t<std::is_enum_v<T>, Promoted<T>, T>;

template <class T>
constexpr bool is_negative(T value) {
    if constexpr (std::is_signed_v<Promoted<T>>) return +value < 0;
    return false;
}

/// Refuses a host value that does not convert to T. Integers are tested by value, later.
template <class T, class Host>
constexpr void check_host_conversion() {
    if constexpr (std::is_enum_v<T> || (std::is_enum_v<Host> && !IntegerType<Host>)) {
        static_assert(std::is_same_v<T, Host>, "an enum converts only with cast<T>(value)");
    } else if constexpr (std::is_floating_point_v<Host> && std::is_floating_point_v<T>) {
        static_assert(sizeof(Host) <= sizeof(T), "a host double does not mix with a Val<float>; "
                                                 "write 1.0f for 1.0, or use cast<float>(value)");
    } else {
        static_assert(!std::is_floating_point_v<Host>,
                      "narrowing a float to an integer needs cast<T>(value)");
    }
}

/// Refuses a staged From unless a T holds all of its values.
template <class T, class From>
constexpr void check_staged_conversion() {
    if constexpr (std::is_same_v<T, From>) {
        return;
    } else if constexpr (std::is_enum_v<T> || (std::is_enum_v<From> && !IntegerType<From>)) {
        static_assert(never<T>, "an enum converts only with cast<T>(value)");
    } else if constexpr (std::is_enum_v<From>) {
        check_staged_conversion<T, Promoted<From>>();
    } else if constexpr (std::is_same_v<From, bool>) {
        return;
    } else if constexpr (std::is_floating_point_v<T>) {
        static_assert(sizeof(From) < sizeof(T), "narrowing needs cast<T>(value)");
    } else if constexpr (std::is_floating_point_v<From> || std::is_same_v<T, bool> ||
                         sizeof(From) > sizeof(T)) {
        static_assert(never<T>, "narrowing needs cast<T>(value)");
    } else {
        static_assert(std::is_signed_v<From> == std::is_signed_v<T> ||
                          (std::is_signed_v<T> && sizeof(From) < sizeof(T)),
                      "mixing signed with unsigned needs cast<T>(value)");
    }
}

template <class T, class X>
constexpr void check_conversion() {
    if constexpr (Staged<X>) {
        check_staged_conversion<T, PlainType<X>>();
    } else {
        check_host_conversion<T, X>();
    }
}

template <class A, class B>
using Wider = std::conditional_t<(sizeof(A) >= sizeof(B)), A, B>;

template <class T, class Host>
constexpr auto meet_host() {
    if constexpr (std::is_floating_point_v<Host> && !std::is_floating_point_v<T>) {
        return Host{};
    } else if constexpr (std::is_same_v<T, bool>) {
        return int{};
    } else {
        check_host_conversion<T, Host>();
        return T{};
    }
}

template <class A, class B>
constexpr auto meet_staged() {
    if constexpr (std::is_floating_point_v<A> || std::is_floating_point_v<B>) {
        return std::common_type_t<A, B>{};
    } else if constexpr (std::is_same_v<A, bool> || std::is_same_v<B, bool>) {
        return std::conditional_t<std::is_same_v<A, bool>, B, A>{};
    } else if constexpr (std::is_signed_v<A> == std::is_signed_v<B>) {
        return Wider<A, B>{};
    } else {
        static_assert(sizeof(std::conditional_t<std::is_signed_v<A>, B, A>) < sizeof(int),
                      "mixing signed with unsigned needs cast<T>(value)");
        return std::common_type_t<A, B>{};
    }
}

template <class A, class B>
constexpr auto meet() {
    using First = Decayed<PlainType<A>>;
    using Second = Decayed<PlainType<B>>;
    if constexpr (std::is_same_v<PlainType<A>, PlainType<B>>) {
        return PlainType<A>{};
    } else if constexpr (std::is_enum_v<First> || std::is_enum_v<Second>) {
        static_assert(never<A>, "an enum converts only with cast<T>(value)");
        return int{};
    } else if constexpr (Staged<A> && Staged<B>) {
        return meet_staged<First, Second>();
    } else if constexpr (Staged<A>) {
        return meet_host<First, Second>();
    } else if constexpr (Staged<B>) {
        return meet_host<Second, First>();
    } else {
        return std::common_type_t<First, Second>{};
    }
}

template <class... X>
struct Meeting;
template <class A>
struct Meeting<A> : Plain<A> {};
template <class A, class B, class... Rest>
struct Meeting<A, B, Rest...>
    : Meeting<std::conditional_t<Staged<A> || Staged<B>, Val<decltype(meet<A, B>())>,
                                 decltype(meet<A, B>())>,
              Rest...> {};

/// The type in which scalar operands meet, before any promotion.
template <class... X>
using Common = typename Meeting<X...>::type;

/// A scalar operand as a T. A host integer must fit; nothing else is refused here.
template <class T, class X>
Id operand_as(const X& operand, Site site) {
    constexpr TypeCode code = code_of<T>();
    if constexpr (Staged<X>) {
        return record_cast(code, operand.heddle_id(), site);
    } else if constexpr (IntegerType<X> && std::is_integral_v<T>) {
        return record_integer(code, static_cast<uint64_t>(+operand), detail::is_negative(operand),
                              site);
    } else {
        constexpr Leaf leaf{code_of<X>(), 0};
        return record_cast(code, record_constant(leaf.type, bits_at(&operand, leaf), site), site);
    }
}

/// A scalar operand as a condition: true unless it is zero.
template <ScalarOperand X>
Id condition_of(const X& operand, Site site) {
    return record_cast(TypeCode::boolean, detail::operand_as<PlainType<X>>(operand, site), site);
}

/// An integer of any type, staged or not, with the line on which it was written.
struct Index {
    static constexpr uint64_t unknown = uint64_t{1} << 63; ///< Beyond every array.

    template <class X>
        requires ScalarOperand<X>
    Index(const X& index, Site where = Site()) // NOLINT(google-explicit-constructor)
        : id(detail::operand_as<int64_t>(index, where)), site(where) {
        static_assert(IntegerType<PlainType<X>>,
                      "an index or a count is an integer; write cast<int64_t>(value)");
        if constexpr (!Staged<X>) known = static_cast<uint64_t>(index);
    }

    Id id;
    Site site;
    uint64_t known = unknown; ///< The value of a host integer.
};

inline Id record_count(size_t count, Site site) {
    return record_constant(TypeCode::i64, count, site);
}

} // namespace heddle::detail
