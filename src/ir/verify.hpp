#pragma once

#include "ir/module.hpp"

namespace heddle::ir {

/// Throws a CompileError, with the position and the cause, unless `module` is well formed and
/// within ir/limits.hpp. Every pass and back end may assume a module that passed.
void verify(const Module& module);

} // namespace heddle::ir
