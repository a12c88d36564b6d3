#pragma once

#include "ir/module.hpp"

namespace heddle::opt {

/// Rewrites an `on_demand` module into an ordinary one, in which a check or a load runs only if its
/// value is needed. Does nothing to any other module.
///
///     v = load(x + check(i < len)); r = select(c, v, 0)
/// becomes
///     r = if (c) { load(x + check(i < len)) } else { 0 }
///
/// Whatever has an effect or steers control needs its operands, and `select` needs only the operand
/// that it picks. A load still reads memory as it was where it was written.
void apply_demand(ir::Module& module);

} // namespace heddle::opt
