#include "cpp/type_code.hpp"

#include <fmt/core.h>

namespace heddle::cpp {

std::string misfit(detail::TypeCode code, uint64_t bits, bool negative) {
    const bool is_bool = code == detail::TypeCode::boolean;
    const bool has_sign = is_signed_integer(code);
    const size_t width = is_bool ? 1 : 8 * detail::size_of(code);
    const uint64_t highest = UINT64_MAX >> (64 - width + (has_sign ? 1 : 0));
    if (negative ? has_sign && ~bits <= highest : bits <= highest) return {};
    return fmt::format("{}{} does not fit in {}", negative ? "-" : "", negative ? -bits : bits,
                       is_bool ? "bool" : fmt::format("{}int{}_t", has_sign ? "" : "u", width));
}

} // namespace heddle::cpp
