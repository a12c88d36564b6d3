#pragma once

#include "ir/module.hpp"

namespace heddle::pattern {

/// Turns every pattern into a loop that takes its elements in order.
///
///     sum = pattern(n, 0) { k: yield keep(k), f(k) } { a, b: yield a + b }
/// becomes
///     sum = for k in 0..n carrying a = 0 { continue if (keep(k)) { a + f(k) } else { a } }
void lower_inner(ir::Module& module);

} // namespace heddle::pattern
