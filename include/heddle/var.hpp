#pragma once

#include <heddle/detail/element.hpp>

namespace heddle {

template <class T>
class Var;

namespace detail {

struct VarKind {
    template <class T>
    using Of = Var<T>;
};

/// New private memory for a T, and the variables that its scalars are.
template <class T>
struct Variables {
    explicit Variables(Site site) : place{record_private_array(sizeof(T), site)} {
        for (size_t k = 0; k < ids.size(); ++k) {
            ids[k] = {place.pointer.recording, place.pointer.value,
                      static_cast<uint32_t>(leaves_of<T>[k].offset), leaves_of<T>[k].type, true};
        }
    }

    [[nodiscard]] Origin origin() const { return {ids.data(), place}; }

    Address place;
    Ids<T> ids;
};

template <class T, class X>
Val<T> converted(const X& value, Site site) {
    if constexpr (Staged<X> && std::is_same_v<PlainType<X>, T>) {
        return static_cast<const Val<T>&>(value);
    } else {
        return Val<T>(value, site);
    }
}

template <class T, size_t... K, class... X>
Val<T> assembled(std::index_sequence<K...> /*positions*/, const X&... parts) {
    if constexpr (StructType<T>) {
        return Val<T>{detail::converted<FieldType<T, K>>(parts, latest_site)...};
    } else {
        return Val<T>{detail::converted<typename Indexing<T>::Element>(parts, latest_site)...};
    }
}

template <class X, class T>
concept Initialises = (ScalarType<T> && ScalarOperand<X>) || std::is_same_v<PlainType<X>, T>;

template <class X, class T>
concept InitialisesOnlyField =
    StructType<T> && Layout<T>::HeddleFields::count == 1 && Initialises<X, FieldType<T, 0>>;

// NOLINTBEGIN(google-explicit-constructor)
/// The right side of an assignment to a scalar, with its line.
template <class T>
struct Assigned {
    template <ScalarOperand X>
    Assigned(const X& operand, Site where = Site())
        : value(detail::converted<T>(operand, where)), site(where) {}

    Val<T> value;
    Site site;
};

/// The right side of a compound assignment, with its line.
template <class T>
struct Update {
    template <ArithmeticOperand X>
    Update(const X& operand, Site where = Site())
        : ids(detail::lanes_of<T>(operand, where)), site(where) {}

    Ids<T> ids;
    Site site;
};

/// A shift count may have any integer type.
template <class T>
struct ShiftUpdate {
    template <ScalarOperand X>
    ShiftUpdate(const X& count, Site where = Site())
        : ids(detail::lanes_of<T>(heddle::cast<T>(count, where), where)), site(where) {
        check_operand_type<Operation::shl, Promoted<PlainType<X>>>();
    }

    Ids<T> ids;
    Site site;
};
// NOLINTEND(google-explicit-constructor)

template <class X>
concept UpdateTarget = Staged<X> && ArithmeticOperand<X>;

template <Operation Op, class Target, class Right>
decltype(auto) record_update(Target&& target, const Right& right) {
    using T = PlainType<Target>;
    const Val<T> result =
        detail::record_lanes<Op, T>(detail::ids_of<T>(target), right.ids, right.site);
    if constexpr (std::is_same_v<std::remove_cvref_t<Target>, Var<T>>) {
        static_assert(!std::is_const_v<std::remove_reference_t<Target>>,
                      "this Var is const; capture it by reference, with [&]");
        target.heddle_store(result, right.site);
        return target;
    } else if constexpr (std::is_same_v<std::remove_cvref_t<Target>, Val<T>>) {
        refuse_assignment<T>();
        return result;
    } else {
        return std::forward<Target>(target) = result;
    }
}

// NOLINTBEGIN(bugprone-macro-parentheses)
#define HEDDLE_DETAIL_UPDATE(op, operation, Right)                                                 \
    template <UpdateTarget Target>                                                                 \
    decltype(auto) operator op(Target&& target, const Right<PlainType<Target>>& right) {           \
        return detail::record_update<Operation::operation>(std::forward<Target>(target), right);   \
    }

#define HEDDLE_DETAIL_STEP_BY_ONE(op, operation)                                                   \
    template <UpdateTarget Target>                                                                 \
    decltype(auto) operator op(Target&& target) {                                                  \
        return detail::record_update<Operation::operation>(                                        \
            std::forward<Target>(target), Update<PlainType<Target>>(1, latest_site));              \
    }                                                                                              \
    template <UpdateTarget Target>                                                                 \
    Val<PlainType<Target>> operator op(Target&& target, int) {                                     \
        Val<PlainType<Target>> before = target;                                                    \
        op std::forward<Target>(target);                                                           \
        return before;                                                                             \
    }
// NOLINTEND(bugprone-macro-parentheses)

HEDDLE_DETAIL_UPDATE(+=, add, Update)
HEDDLE_DETAIL_UPDATE(-=, sub, Update)
HEDDLE_DETAIL_UPDATE(*=, mul, Update)
HEDDLE_DETAIL_UPDATE(/=, div, Update)
HEDDLE_DETAIL_UPDATE(%=, rem, Update)
HEDDLE_DETAIL_UPDATE(&=, bit_and, Update)
HEDDLE_DETAIL_UPDATE(|=, bit_or, Update)
HEDDLE_DETAIL_UPDATE(^=, bit_xor, Update)
HEDDLE_DETAIL_UPDATE(<<=, shl, ShiftUpdate)
HEDDLE_DETAIL_UPDATE(>>=, shr, ShiftUpdate)
HEDDLE_DETAIL_STEP_BY_ONE(++, add)
HEDDLE_DETAIL_STEP_BY_ONE(--, sub)
#undef HEDDLE_DETAIL_UPDATE
#undef HEDDLE_DETAIL_STEP_BY_ONE

} // namespace detail

/// A variable of one item. It starts as zero unless given a value, and lives until the end of the
/// staged block that declares it. A copy is a new variable.
template <class T>
class Var : public detail::Overlay<T, detail::VarKind>::type {
    using HeddleBase = typename detail::Overlay<T, detail::VarKind>::type;

public:
    // NOLINTBEGIN(google-explicit-constructor, bugprone-copy-constructor-init)
    Var(detail::Site site = detail::Site()) : Var(Val<T>(site), site) {}

    template <detail::Initialises<T> X>
    Var(const X& value, detail::Site site = detail::Site())
        : Var(detail::Variables<T>(site).origin()) {
        heddle_store(detail::converted<T>(value, site), site);
    }

    template <detail::InitialisesOnlyField<T> X>
    Var(const X& field, detail::Site site = detail::Site())
        : Var(detail::assembled<T>(std::index_sequence<0>{}, field), site) {}

    Var(const Var& other, detail::Site site = detail::Site())
        : Var(static_cast<const Val<T>&>(other), site) {}
    // NOLINTEND(google-explicit-constructor, bugprone-copy-constructor-init)

    /// One value for each field or element.
    template <class A, class B, class... Rest>
        requires(!detail::ScalarType<T> && !std::is_same_v<B, detail::Site>)
    Var(const A& a, const B& b, const Rest&... rest)
        : Var(detail::assembled<T>(std::make_index_sequence<2 + sizeof...(Rest)>{}, a, b, rest...),
              detail::latest_site) {}

    explicit Var(const detail::Origin& origin) : HeddleBase(origin), heddle_place_(origin.place) {}

    // An ordinary copy assignment would compete for whatever converts to a Var. This one takes its
    // place without binding to a temporary, and the template does its work.
    void operator=(const volatile Var&) = delete;

    template <std::same_as<Var> Other>
    Var& operator=(const Other& other) {
        heddle_store(other, detail::latest_site);
        return *this;
    }

    Var& operator=(const detail::Assigned<T>& right)
        requires detail::ScalarType<T>
    {
        heddle_store(right.value, right.site);
        return *this;
    }

    Var& operator=(const Val<T>& value)
        requires(!detail::ScalarType<T>)
    {
        heddle_store(value, detail::latest_site);
        return *this;
    }

    auto operator[](const detail::Index& index)
        requires detail::IndexedType<T>
    {
        return detail::element_among<typename detail::Indexing<T>::Element, true>(
            heddle_place_, detail::Indexing<T>::count, index, detail::ArrayName::field);
    }

    auto operator[](const detail::Index& index) const
        requires detail::IndexedType<T>
    {
        return Val<T>::operator[](index);
    }

    void heddle_store(const Val<T>& value, detail::Site site) {
        detail::store_at(heddle_place_, value, site);
    }

private:
    detail::Address heddle_place_;
};

template <class T>
Var(const Val<T>&) -> Var<T>;
template <detail::ScalarType T>
Var(T) -> Var<T>;

} // namespace heddle
