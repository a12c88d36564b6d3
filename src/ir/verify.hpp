#pragma once

#include "ir/module.hpp"

#include <functional>

namespace heddle::ir {

/// Throws a CompileError, with the position and the cause, unless `module` is well formed and
/// within ir/limits.hpp. Every pass and back end may assume a module that passed.
///
/// `locate`, if given, says where an instruction stands, in place of its source position.
void verify(const Module& module,
            const std::function<std::string(const Instruction&)>& locate = {});

} // namespace heddle::ir
