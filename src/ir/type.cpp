#include "ir/type.hpp"

#include <algorithm>
#include <array>

namespace heddle::ir {
namespace {

constexpr std::array<std::string_view, 10> names = {
    "bool", "i8", "i16", "i32", "i64", "f32", "f64", "global_ptr", "shared_ptr", "private_ptr"};

} // namespace

std::string_view name(Type type) {
    return names.at(static_cast<size_t>(type));
}

std::optional<Type> type_named(std::string_view text) {
    const auto* found = std::ranges::find(names, text);
    if (found == names.end()) return std::nullopt;
    return static_cast<Type>(found - names.begin());
}

} // namespace heddle::ir
