#pragma once

#include "ir/type.hpp"

#include <span>
#include <string>

namespace heddle::ir {

struct TypedBits {
    Type type;
    Bits bits;
};

/// Fills in the format of a `print` or `require`. Conversions are printf's, with no length
/// modifier, since each value brings its type: d, u, x, X, o or c for an integer or bool, and
/// f, e, g, a or their capitals for a float. Throws std::invalid_argument if they do not match.
std::string format_message(std::string_view format, std::span<const TypedBits> values);

/// The format that prints exactly `text`.
std::string literal_format(std::string_view text);

} // namespace heddle::ir
