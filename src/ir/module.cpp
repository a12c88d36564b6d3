#include "ir/module.hpp"

#include <algorithm>

namespace heddle::ir {

const Function* Module::find(std::string_view function_name) const {
    const auto found = std::ranges::find(functions, function_name, &Function::name);
    return found == functions.end() ? nullptr : &*found;
}

PositionId Module::add_position(Position where) {
    positions.push_back(std::move(where));
    return static_cast<PositionId>(positions.size() - 1);
}

std::string Module::where(PositionId id) const {
    if (id == 0 || id >= positions.size()) return "<unknown>";
    return positions[id].file + ":" + std::to_string(positions[id].line);
}

} // namespace heddle::ir
