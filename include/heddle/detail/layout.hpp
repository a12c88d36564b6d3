#pragma once

#include <heddle/detail/record.hpp>

#include <array>
#include <concepts>
#include <type_traits>

/// Which types a kernel can hold, and how each flattens into scalars.
namespace heddle::detail {

/// For a static_assert that fails only when its template is used.
template <class...>
inline constexpr bool never = false;

template <class T>
concept ScalarType = (std::is_arithmetic_v<T> || std::is_enum_v<T>) && sizeof(T) <= 8;

template <ScalarType T>
constexpr TypeCode code_of() {
    if constexpr (std::is_enum_v<T>) {
        return code_of<std::underlying_type_t<T>>();
    } else if constexpr (std::is_same_v<T, bool>) {
        return TypeCode::boolean;
    } else if constexpr (std::is_floating_point_v<T>) {
        return sizeof(T) == 4 ? TypeCode::f32 : TypeCode::f64;
    } else if constexpr (std::is_signed_v<T>) {
        return std::array{TypeCode::i8, TypeCode::i16, TypeCode::i32,
                          TypeCode::i64}[__builtin_ctz(sizeof(T))];
    } else {
        return std::array{TypeCode::u8, TypeCode::u16, TypeCode::u32,
                          TypeCode::u64}[__builtin_ctz(sizeof(T))];
    }
}

/// The element type and count of what can be indexed: arrays and vectors.
template <class T>
struct Indexing {};

template <class T, size_t N>
struct Indexing<T[N]> { // NOLINT(modernize-avoid-c-arrays)
    using Element = std::remove_cv_t<T>;
    static constexpr size_t count = N;
};

template <class T, size_t N>
struct Indexing<std::array<T, N>> {
    using Element = std::remove_cv_t<T>;
    static constexpr size_t count = N;
};

/// The fields of a struct. HEDDLE_STRUCT specialises it.
template <class T>
struct Layout {};

template <class T>
concept StructType = requires { typename Layout<T>::HeddleFields; };
template <class T>
concept IndexedType = requires { Indexing<T>::count; };
template <class T>
concept ArrayType = IndexedType<T> && !StructType<T>;
template <class T>
concept VecType = IndexedType<T> && StructType<T>;
template <class T>
concept ArithmeticType = ScalarType<T> || VecType<T>;

template <class T>
constexpr size_t count_leaves() {
    if constexpr (ScalarType<T>) {
        return 1;
    } else if constexpr (StructType<T>) {
        return Layout<T>::HeddleFields::leaves_before(sizeof(T));
    } else if constexpr (ArrayType<T>) {
        return Indexing<T>::count * count_leaves<typename Indexing<T>::Element>();
    } else {
        static_assert(never<T>, "a kernel holds numbers, bools, enums, arrays, Vecs and structs, "
                                "but no pointers; declare a struct at global scope with "
                                "HEDDLE_STRUCT(Type, field, ...)");
        return 1;
    }
}

template <class T>
inline constexpr size_t leaf_count = count_leaves<T>();

template <class T>
constexpr void list_leaves(Leaf* out, size_t offset) {
    if constexpr (ScalarType<T>) {
        *out = {code_of<T>(), offset};
    } else if constexpr (StructType<T>) {
        Layout<T>::HeddleFields::list(out, offset);
    } else if constexpr (ArrayType<T>) {
        using Element = typename Indexing<T>::Element;
        for (size_t k = 0; k < Indexing<T>::count; ++k) {
            list_leaves<Element>(out + k * leaf_count<Element>, offset + k * sizeof(Element));
        }
    }
}

/// The scalars of a T, in order of address.
template <class T>
inline constexpr auto leaves_of = [] {
    std::array<Leaf, leaf_count<T>> leaves{};
    list_leaves<T>(leaves.data(), 0);
    return leaves;
}();

/// The bits of one scalar of a host object, zero-extended.
inline uint64_t bits_at(const void* object, Leaf leaf) {
    uint64_t bits = 0;
    __builtin_memcpy(&bits, static_cast<const char*>(object) + leaf.offset, size_of(leaf.type));
    return bits;
}

template <class T, size_t Offset>
struct Field {
    using Type = std::remove_cv_t<T>;
    static constexpr size_t offset = Offset;
};

/// The fields of one struct, in any order.
template <class... F>
struct FieldList : F... {
    static constexpr size_t count = sizeof...(F);

    static constexpr size_t leaves_before(size_t offset) {
        return ((F::offset < offset ? leaf_count<typename F::Type> : 0) + ...);
    }

    static constexpr void list(Leaf* out, size_t offset) {
        (list_leaves<typename F::Type>(out + leaves_before(F::offset), offset + F::offset), ...);
    }

    /// The offset of the field that the struct declares in this position.
    static constexpr size_t offset_of(size_t position) {
        for (const size_t offset : {F::offset...}) {
            if ((size_t{F::offset < offset} + ...) == position) return offset;
        }
        return 0;
    }
};

template <size_t Offset, class T>
Field<T, Offset> field_at(const Field<T, Offset>*);

/// The type of the field that S declares in this position.
template <class S, size_t Position, class List = typename Layout<S>::HeddleFields>
using FieldType = typename decltype(detail::field_at<List::offset_of(Position)>(
    static_cast<const List*>(nullptr)))::Type;

template <class T>
using Ids = std::array<Id, leaf_count<T>>;

/// What a staged object is made of: its scalars and, if it is in memory, where.
struct Origin {
    const Id* ids = nullptr;
    Address place{};
    Site site = latest_site;

    template <class S>
    [[nodiscard]] Origin field(size_t offset) const {
        return {ids + Layout<S>::HeddleFields::leaves_before(offset), place.plus(offset), site};
    }
};

} // namespace heddle::detail
