#pragma once

#include "backend/cpu/plan.hpp"

namespace llvm {
class Module;
}

namespace heddle::cpu {

/// Adds to `code` the symbols that frame.hpp describes, in single-assignment form.
void emit_kernel(const ir::Module& module, const Target& target, const Plan& plan,
                 llvm::Module& code);

} // namespace heddle::cpu
