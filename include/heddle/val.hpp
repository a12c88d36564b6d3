#pragma once

#include <heddle/detail/operators.hpp>

#include <utility>

namespace heddle {

namespace detail {

/// A Var's base names the variable itself, so a copy of that base reads it.
inline Id snapshot_of(Id id) {
    return id.variable ? record_read(id) : id;
}

template <class T>
Ids<T> constants_of(const T* host, Site site) {
    Ids<T> ids;
    for (size_t k = 0; k < ids.size(); ++k) {
        const Leaf leaf = leaves_of<T>[k];
        ids[k] = record_constant(leaf.type, host != nullptr ? bits_at(host, leaf) : 0, site);
    }
    return ids;
}

template <class T>
class ScalarParts {
public:
    explicit ScalarParts(const Origin& origin) : id_(*origin.ids) {}
    explicit ScalarParts(Id id) : id_(id) {}
    ScalarParts(const ScalarParts& other) : id_(snapshot_of(other.id_)) {}
    ScalarParts& operator=(const ScalarParts&) = delete;

    explicit operator bool() const {
        static_assert(never<T>, "C++ cannot branch on a staged value, which is known only when the "
                                "kernel runs; write when(c, [&] { ... }), select(c, a, b), "
                                "loop_while(...) or for (auto k : range(n))");
        return false;
    }

    [[nodiscard]] Id heddle_id() const { return id_; }

private:
    Id id_;
};

template <class T>
class ArrayParts {
    using Member = typename Indexing<T>::Element;

public:
    explicit ArrayParts(const Origin& origin) {
        for (size_t k = 0; k < ids_.size(); ++k) ids_[k] = origin.ids[k];
    }
    ArrayParts(const ArrayParts& other) : ids_(other.ids_) {
        for (Id& id : ids_) id = snapshot_of(id);
    }
    ArrayParts& operator=(const ArrayParts&) = delete;

    /// As in C++, elements that the list leaves out are zero.
    ArrayParts(std::initializer_list<Val<Member>> elements)
        : ids_(detail::constants_of<T>(nullptr, latest_site)) {
        if (elements.size() > size())
            refuse_recording("too many values for this array", latest_site);
        Id* next = ids_.data();
        for (const Val<Member>& element : elements) {
            detail::flatten_into(element, next);
            next += leaf_count<Member>;
        }
    }

    static constexpr size_t size() { return Indexing<T>::count; }
    [[nodiscard]] const Ids<T>& heddle_ids() const { return ids_; }

private:
    Ids<T> ids_;
};

struct NoParts {
    explicit NoParts(const Origin& /*origin*/) {}
};

struct ValKind {
    template <class T>
    using Of = Val<T>;
};

template <class T, class Kind, class Base>
using MembersOf = typename Layout<T>::template HeddleMembers<Kind, Base>;

template <class T, class Positions = std::make_index_sequence<Layout<T>::HeddleFields::count>>
struct StructParts;

template <class T, size_t... K>
struct StructParts<T, std::index_sequence<K...>> : MembersOf<T, ValKind, NoParts> {
    explicit StructParts(const Origin& origin) : MembersOf<T, ValKind, NoParts>(origin) {}

    /// One value for each field, in the order of the struct's declaration.
    StructParts(Val<FieldType<T, K>>... fields) // NOLINT(google-explicit-constructor)
        : StructParts(Origin{heddle_join(fields...).data()}) {}

private:
    static Ids<T> heddle_join(const Val<FieldType<T, K>>&... fields) {
        Ids<T> ids;
        Id* next = ids.data();
        ((detail::flatten_into(fields, next), next += leaf_count<FieldType<T, K>>), ...);
        return ids;
    }
};

template <class T>
struct PartsChoice : std::type_identity<ScalarParts<T>> {
    static_assert(leaf_count<T> == 1);
};
template <ArrayType T>
struct PartsChoice<T> : std::type_identity<ArrayParts<T>> {};
template <StructType T>
struct PartsChoice<T> : std::type_identity<StructParts<T>> {};

template <class T>
using PartsOf = typename PartsChoice<T>::type;

template <class T>
constexpr void refuse_assignment() {
    static_assert(never<T>, "a Val cannot be assigned to; declare it as a Var<T>");
}

} // namespace detail

/// A value that is known when the kernel runs, and never changes. The Val of a struct or Vec has
/// the same fields, and that of an array or Vec can be indexed.
template <class T>
class Val : public detail::PartsOf<T>, public detail::Operators<T> {
    using HeddleParts = detail::PartsOf<T>;

public:
    using HeddleParts::HeddleParts;

    /// Zero.
    Val(detail::Site site = detail::Site()) // NOLINT(google-explicit-constructor)
        : HeddleParts(detail::Origin{detail::constants_of<T>(nullptr, site).data()}) {}

    /// A host scalar, or a staged one whose values all fit in a T.
    template <detail::ScalarOperand X>
        requires(detail::ScalarType<T> && !std::is_base_of_v<Val, X>)
    Val(const X& value, detail::Site site = detail::Site()) // NOLINT(google-explicit-constructor)
        : HeddleParts(detail::operand_as<T>(value, site)) {
        detail::check_conversion<T, X>();
    }

    /// A host struct, vector or array, as a constant.
    template <std::same_as<T> Host>
        requires(!detail::ScalarType<T>)
    Val(const Host& host, detail::Site site = detail::Site()) // NOLINT(google-explicit-constructor)
        : HeddleParts(detail::Origin{detail::constants_of<T>(&host, site).data()}) {}

    Val(const Val&) = default;

    Val& operator=(const Val& /*other*/) { // NOLINT(cert-oop54-cpp)
        detail::refuse_assignment<T>();
        return *this;
    }

    auto operator[](const detail::Index& index) const
        requires detail::IndexedType<T>
    {
        using namespace detail;
        using Element = typename Indexing<T>::Element;
        constexpr size_t count = Indexing<T>::count;
        constexpr size_t stride = leaf_count<Element>;
        const Ids<T> all = detail::ids_of(*this);
        Ids<Element> ids;
        if (index.known < count) {
            for (size_t k = 0; k < stride; ++k) ids[k] = snapshot_of(all[index.known * stride + k]);
        } else {
            const Id checked = record_index_check(index.id, record_count(count, index.site),
                                                  ArrayName::field, index.site);
            for (size_t k = 0; k < stride; ++k) {
                ids[k] = record_choice(checked, &all[k], count, stride, index.site);
            }
        }
        return Val<Element>(Origin{ids.data()});
    }
};

template <class T>
Val(const Val<T>&) -> Val<T>;
template <detail::ScalarType T>
Val(T) -> Val<T>;

/// Converts between any scalar types. Integers wrap. A float becomes the nearest integer towards
/// zero that fits, and NaN becomes 0.
template <detail::ScalarType T, detail::ScalarOperand X>
Val<T> cast(const X& value, detail::Site site = detail::Site()) {
    const detail::Id id = detail::operand_as<detail::PlainType<X>>(value, site);
    return detail::val_of<T>(detail::record_cast(detail::code_of<T>(), id, site));
}

/// The same bits as another scalar type of that size.
template <detail::ScalarType T, detail::ScalarType From>
Val<T> bit_cast(const Val<From>& value, detail::Site site = detail::Site()) {
    static_assert(sizeof(T) == sizeof(From) && !std::is_same_v<T, bool> &&
                      !std::is_same_v<From, bool>,
                  "bit_cast needs two numbers of one size; cast<T>(value) converts");
    return detail::val_of<T>(
        detail::record_bit_cast(detail::code_of<T>(), value.heddle_id(), site));
}

/// `a` where `condition` holds, else `b`. Only the one that is chosen can fault.
template <detail::ScalarOperand C, class A, class B>
auto select(const C& condition, const A& a, const B& b, detail::Site site = detail::Site()) {
    using namespace detail;
    const Id test = detail::condition_of(condition, site);
    if constexpr (ScalarOperand<A> && ScalarOperand<B>) {
        using T = Common<A, B>;
        return detail::val_of<T>(record_operation(
            Operation::select,
            {test, detail::operand_as<T>(a, site), detail::operand_as<T>(b, site)}, site));
    } else {
        using T = PlainType<A>;
        static_assert(std::is_same_v<T, PlainType<B>>, "select needs two values of one type");
        Ids<T> ids = detail::ids_of(detail::as_staged(a, site));
        const Ids<T> others = detail::ids_of(detail::as_staged(b, site));
        for (size_t k = 0; k < ids.size(); ++k) {
            ids[k] = record_operation(Operation::select, {test, ids[k], others[k]}, site);
        }
        return Val<T>(Origin{ids.data()});
    }
}

} // namespace heddle
