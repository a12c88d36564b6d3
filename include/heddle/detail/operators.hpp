#pragma once

#include <heddle/detail/conversion.hpp>

/// The operators of staged scalars and vectors.
namespace heddle::detail {

template <class T>
Val<T> val_of(Id id) {
    return Val<T>(Origin{&id});
}

template <class T>
void flatten_into(const Val<T>& value, Id* out) {
    if constexpr (ScalarType<T>) {
        *out = value.heddle_id();
    } else if constexpr (StructType<T>) {
        Layout<T>::heddle_flatten(value, out);
    } else {
        for (const Id& id : value.heddle_ids()) *out++ = id;
    }
}

template <class T>
Ids<T> ids_of(const Val<T>& value) {
    Ids<T> ids;
    detail::flatten_into(value, ids.data());
    return ids;
}

/// A staged operand as it is, or a host one as a constant.
template <class X>
decltype(auto) as_staged(const X& operand, Site site) {
    if constexpr (Staged<X>) {
        return static_cast<const Val<PlainType<X>>&>(operand);
    } else {
        return Val<X>(operand, site);
    }
}

/// An operand of arithmetic whose result is a T. For a vector, a scalar stands for every element.
template <class T, class X>
Ids<T> lanes_of(const X& operand, Site site) {
    if constexpr (ScalarOperand<X>) {
        using Lane = typename std::conditional_t<VecType<T>, Indexing<T>,
                                                 Indexing<std::array<T, 1>>>::Element;
        if constexpr (!std::is_floating_point_v<Lane> || !IntegerType<PlainType<X>>) {
            check_conversion<Lane, X>();
        }
        Ids<T> ids;
        ids.fill(detail::operand_as<Lane>(operand, site));
        return ids;
    } else {
        static_assert(std::is_same_v<PlainType<X>, T>,
                      "vectors in one operation need the same element type and length");
        return detail::ids_of(detail::as_staged(operand, site));
    }
}

constexpr bool is_comparison(Operation op) {
    return op >= Operation::eq && op <= Operation::ge;
}

constexpr bool is_bitwise(Operation op) {
    return op >= Operation::bit_and && op <= Operation::bit_not;
}

constexpr bool is_shift(Operation op) {
    return op == Operation::shl || op == Operation::shr;
}

template <Operation Op, class T>
constexpr void check_operand_type() {
    if constexpr (VecType<T>) {
        static_assert(!is_comparison(Op), "compare vectors by element, as in a.x < b.x");
        check_operand_type<Op, typename Indexing<T>::Element>();
    } else if constexpr (std::is_floating_point_v<T>) {
        static_assert(Op != Operation::rem, "% takes integers; write fmod(a, b)");
        static_assert(!is_bitwise(Op) && !is_shift(Op),
                      "bit operations take integers; write bit_cast<T>(value)");
    } else {
        static_assert(is_comparison(Op) || !std::is_enum_v<T>,
                      "an enum converts only with cast<T>(value)");
        static_assert(is_comparison(Op) || is_bitwise(Op) || !std::is_same_v<T, bool>,
                      "a bool cannot hold this result; count in an integer");
    }
}

template <Operation Op, class T>
Val<T> record_lanes(const Ids<T>& a, const Ids<T>& b, Site site) {
    check_operand_type<Op, T>();
    Ids<T> ids;
    for (size_t k = 0; k < ids.size(); ++k) ids[k] = record_operation(Op, {a[k], b[k]}, site);
    return Val<T>(Origin{ids.data()});
}

template <Operation Op, class A, class B>
auto record_binary(const A& a, const B& b, Site site) {
    if constexpr (VecType<PlainType<A>> || VecType<PlainType<B>>) {
        using V = std::conditional_t<VecType<PlainType<A>>, PlainType<A>, PlainType<B>>;
        const Ids<V> left = detail::lanes_of<V>(a, site);
        return detail::record_lanes<Op, V>(left, detail::lanes_of<V>(b, site), site);
    } else if constexpr (is_shift(Op)) {
        // The count has no say in the type, except that a plain host int follows it.
        constexpr bool follows = !Staged<A> && std::is_same_v<Promoted<PlainType<A>>, int>;
        using T = Promoted<PlainType<std::conditional_t<follows, B, A>>>;
        check_operand_type<Op, Promoted<PlainType<A>>>();
        check_operand_type<Op, Promoted<PlainType<B>>>();
        const Id left = detail::operand_as<T>(a, site);
        const Id count = record_cast(code_of<T>(), detail::operand_as<PlainType<B>>(b, site), site);
        return detail::val_of<T>(record_operation(Op, {left, count}, site));
    } else {
        using Met = Common<A, B>;
        using T =
            std::conditional_t<std::is_same_v<Met, bool> && is_bitwise(Op), bool, Promoted<Met>>;
        check_operand_type<Op, T>();
        return detail::val_of<std::conditional_t<is_comparison(Op), bool, T>>(record_operation(
            Op, {detail::operand_as<T>(a, site), detail::operand_as<T>(b, site)}, site));
    }
}

template <Operation Op, class T>
Val<Promoted<T>> record_unary(const Val<T>& value, Site site) {
    check_operand_type<Op, Promoted<T>>();
    Ids<Promoted<T>> ids = detail::lanes_of<Promoted<T>>(value, site);
    for (Id& id : ids) id = record_operation(Op, {id}, site);
    return Val<Promoted<T>>(Origin{ids.data()});
}

/// `a && b` or `a || b`, as a select, which needs `b` only where it decides the result.
template <auto Decisive, class A, class B>
auto record_logical(const A& a, const B& b, Site site) {
    const Id first = detail::condition_of(a, site);
    const Id second = detail::condition_of(b, site);
    const Id decided = record_constant(TypeCode::boolean, Decisive ? 1 : 0, site);
    return detail::val_of<decltype(Decisive)>(
        record_operation(Operation::select,
                         {first, Decisive ? decided : second, Decisive ? second : decided}, site));
}

/// An operator can have no default argument, but the conversion of its operand can.
template <class T>
struct Located {
    Located(const Val<T>& operand, Site where = Site()) // NOLINT(google-explicit-constructor)
        : value(operand), site(where) {}

    const Val<T>& value;
    Site site;
};

// NOLINTBEGIN(bugprone-macro-parentheses)
#define HEDDLE_DETAIL_OPERATOR(op, Right, operation)                                               \
    template <Right B>                                                                             \
    friend auto operator op(Located<T> a, const B& b) {                                            \
        return detail::record_binary<Operation::operation>(a.value, b, a.site);                    \
    }                                                                                              \
    template <ArithmeticType A>                                                                    \
    friend auto operator op(const A& a, Located<T> b) {                                            \
        return detail::record_binary<Operation::operation>(a, b.value, b.site);                    \
    }
// NOLINTEND(bugprone-macro-parentheses)

/// A base of Val<T>. Structs have no operators, so users can define their own.
template <class T>
struct Operators {};

template <ArithmeticType T>
struct Operators<T> {
    HEDDLE_DETAIL_OPERATOR(+, ArithmeticOperand, add)
    HEDDLE_DETAIL_OPERATOR(-, ArithmeticOperand, sub)
    HEDDLE_DETAIL_OPERATOR(*, ArithmeticOperand, mul)
    HEDDLE_DETAIL_OPERATOR(/, ArithmeticOperand, div)
    HEDDLE_DETAIL_OPERATOR(%, ArithmeticOperand, rem)
    HEDDLE_DETAIL_OPERATOR(&, ArithmeticOperand, bit_and)
    HEDDLE_DETAIL_OPERATOR(|, ArithmeticOperand, bit_or)
    HEDDLE_DETAIL_OPERATOR(^, ArithmeticOperand, bit_xor)
    HEDDLE_DETAIL_OPERATOR(<<, ArithmeticOperand, shl)
    HEDDLE_DETAIL_OPERATOR(>>, ArithmeticOperand, shr)
    HEDDLE_DETAIL_OPERATOR(<, ArithmeticOperand, lt)
    HEDDLE_DETAIL_OPERATOR(<=, ArithmeticOperand, le)
    HEDDLE_DETAIL_OPERATOR(>, ArithmeticOperand, gt)
    HEDDLE_DETAIL_OPERATOR(>=, ArithmeticOperand, ge)
    HEDDLE_DETAIL_OPERATOR(==, ArithmeticType, eq)
    HEDDLE_DETAIL_OPERATOR(!=, ArithmeticType, ne)

    friend auto operator+(Located<T> a) {
        if constexpr (std::is_same_v<Promoted<T>, T>) {
            return Val<T>(a.value);
        } else {
            return Val<Promoted<T>>(a.value, a.site);
        }
    }
    friend auto operator-(Located<T> a) {
        return detail::record_unary<Operation::neg>(a.value, a.site);
    }
    friend auto operator~(Located<T> a) {
        return detail::record_unary<Operation::bit_not>(a.value, a.site);
    }
};

#undef HEDDLE_DETAIL_OPERATOR

// C++20 also tries == with its operands swapped, which a conversion on one side makes ambiguous.
template <ArithmeticType A, ArithmeticType B>
auto operator==(const Val<A>& a, const Val<B>& b) {
    return detail::record_binary<Operation::eq>(a, b, latest_site);
}

template <ArithmeticType A, ArithmeticType B>
auto operator!=(const Val<A>& a, const Val<B>& b) {
    return detail::record_binary<Operation::ne>(a, b, latest_site);
}

// With a conversion, these would tie with the built-in operators on bool.
template <ScalarType T>
auto operator!(const Val<T>& a) {
    return detail::record_binary<Operation::eq>(a, false, latest_site);
}

template <class A, class B>
    requires StagedScalars<A, B>
auto operator&&(const A& a, const B& b) {
    return detail::record_logical<false>(a, b, latest_site);
}

template <class A, class B>
    requires StagedScalars<A, B>
auto operator||(const A& a, const B& b) {
    return detail::record_logical<true>(a, b, latest_site);
}

} // namespace heddle::detail
