#pragma once

#include <heddle/detail/record.hpp>

#include <string>

/// What the IR's types do not say of a C++ scalar: its sign and its range.
namespace heddle::cpp {

constexpr bool is_real(detail::TypeCode code) {
    return code == detail::TypeCode::f32 || code == detail::TypeCode::f64;
}

constexpr bool is_signed_integer(detail::TypeCode code) {
    using enum detail::TypeCode;
    return code == i8 || code == i16 || code == i32 || code == i64;
}

/// Why the integer type `code` cannot hold a host integer, or nothing if it can.
std::string misfit(detail::TypeCode code, uint64_t bits, bool negative);

} // namespace heddle::cpp
