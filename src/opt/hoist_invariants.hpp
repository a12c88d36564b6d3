#pragma once

#include "ir/module.hpp"

namespace heddle::opt {

/// Moves pure instructions out of as many loops as their operands allow.
///
///     for i in 0..n { for k in 0..n { use(a * b + i * n + k) } }
/// becomes
///     s = a * b; for i in 0..n { t = s + i * n; for k in 0..n { use(t + k) } }
///
/// An expensive operation stays inside its `if`. What moves loses Flag::narrow.
void hoist_invariants(ir::Function& function);

} // namespace heddle::opt
