#pragma once

#include "ir/module.hpp"

namespace heddle::opt {

/// Removes the constructs and jumps that decide nothing, and the code that is never reached.
///
///     r = block B { if (true) { t = if (c) { x + 1 } else { x }; break B t }; ... }
/// becomes
///     r = select(c, x + 1, x)
///
/// Results and carried values that are always the same lose their uses here, and go as dead code.
void simplify_control(ir::Function& function);

} // namespace heddle::opt
