#pragma once

#include "ir/module.hpp"

namespace heddle::ir {

/// What is wrong with `instruction` taken alone (its types, imm, flags or format), or "". Its
/// operands and results must be values of `function`.
std::string signature_error(const Function& function, const Instruction& instruction);

} // namespace heddle::ir
