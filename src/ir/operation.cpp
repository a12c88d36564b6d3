#include "ir/operation.hpp"

#include <algorithm>

namespace heddle::ir {
namespace {

using namespace trait;
using namespace types;

constexpr OpInfo table[] = {
#define HEDDLE_OP(enumerator, ...) {Op::enumerator, __VA_ARGS__},
#include "ir/operations.def"
#undef HEDDLE_OP
};

} // namespace

std::span<const OpInfo> all_operations() {
    return table;
}

const OpInfo& info(Op op) {
    return table[static_cast<size_t>(op)];
}

std::optional<Op> operation_named(std::string_view text) {
    const auto* found = std::ranges::find(table, text, &OpInfo::name);
    if (found == std::end(table)) return std::nullopt;
    return found->op;
}

} // namespace heddle::ir
