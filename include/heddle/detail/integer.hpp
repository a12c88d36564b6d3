#pragma once

#include <cstdint>
#include <type_traits>

namespace heddle::detail {

/// A size given as any integer type. An unsigned one that an int64_t cannot hold is marked, so that
/// the call that uses it can refuse it under its true value.
struct Integer {
    int64_t value = 0;
    bool too_large = false;

    constexpr Integer() = default;

    template <class T>
        requires((std::is_integral_v<T> || std::is_enum_v<T>) &&
                 std::is_convertible_v<T, int64_t> && !std::is_same_v<T, bool> &&
                 sizeof(T) <= sizeof(int64_t))
    constexpr Integer(T number)
        : value(static_cast<int64_t>(+number)),
          too_large(std::is_unsigned_v<decltype(+number)> && value < 0) {}
};

} // namespace heddle::detail
