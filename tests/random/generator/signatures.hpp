#pragma once

#include "ir/module.hpp"

namespace heddle::fuzz {

/// An operation with types for the T and U of its row; bool for a letter that the row lacks.
struct Signature {
    ir::Op op;
    ir::Type t = ir::Type::boolean;
    ir::Type u = ir::Type::boolean;

    auto operator<=>(const Signature&) const = default;
    /// The type that a letter of the row stands for.
    [[nodiscard]] ir::Type type_of(char letter) const;
};

/// All that operations.def and the verifier allow.
const std::vector<Signature>& all_signatures();

Signature signature_of(const ir::Function& function, const ir::Instruction& instruction);

} // namespace heddle::fuzz
