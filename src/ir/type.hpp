#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace heddle::ir {

/// The type of a value. Integers have no sign; the operations do. There are no struct values: a
/// front end loads and stores the fields at the byte offsets that the host chose.
enum class Type : uint8_t {
    boolean,
    i8,
    i16,
    i32,
    i64,
    f32,
    f64,
    global_ptr,
    shared_ptr,
    private_ptr,
};

/// A set of types, one bit each.
using TypeSet = uint32_t;

constexpr TypeSet set_of(Type type) {
    return 1U << static_cast<unsigned>(type);
}

constexpr bool contains(TypeSet set, Type type) {
    return (set & set_of(type)) != 0;
}

namespace types {
constexpr TypeSet none = 0;
constexpr TypeSet boolean = set_of(Type::boolean);
/// Arithmetic is on words only: a front end widens 8- and 16-bit operands first.
constexpr TypeSet word = set_of(Type::i32) | set_of(Type::i64);
constexpr TypeSet integer = word | set_of(Type::i8) | set_of(Type::i16);
constexpr TypeSet real = set_of(Type::f32) | set_of(Type::f64);
constexpr TypeSet number = word | real;
constexpr TypeSet logical = word | boolean;
constexpr TypeSet pointer =
    set_of(Type::global_ptr) | set_of(Type::shared_ptr) | set_of(Type::private_ptr);
/// A bool has no size in memory; a front end stores it as an i8.
constexpr TypeSet storable = integer | real | pointer;
constexpr TypeSet any = storable | boolean;
} // namespace types

constexpr bool is_integer(Type type) {
    return contains(types::integer, type);
}

constexpr bool is_float(Type type) {
    return contains(types::real, type);
}

constexpr bool is_pointer(Type type) {
    return contains(types::pointer, type);
}

constexpr int bit_width(Type type) {
    switch (type) {
    case Type::boolean: return 1;
    case Type::i8: return 8;
    case Type::i16: return 16;
    case Type::i32:
    case Type::f32: return 32;
    default: return 64;
    }
}

constexpr int byte_size(Type type) {
    return (bit_width(type) + 7) / 8;
}

/// A value of any type: its bit pattern, with the unused high bits zero.
using Bits = uint64_t;

/// Clears the bits that `type` does not have.
constexpr Bits wrap(Type type, uint64_t bits) {
    return bits & (~uint64_t{0} >> (64 - bit_width(type)));
}

constexpr int64_t as_signed(Type type, Bits bits) {
    const int unused = 64 - bit_width(type);
    return static_cast<int64_t>(bits << unused) >> unused;
}

std::string_view name(Type type);
std::optional<Type> type_named(std::string_view text);

} // namespace heddle::ir
