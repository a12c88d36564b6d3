#pragma once

#include "ir/module.hpp"

namespace heddle::opt {

/// Replaces the bounds checks of a counted loop by one test before it.
///
///     for k in 0..n { check(k < len); ... }
/// becomes
///     if (n <= len) { for k in 0..n { ... } } else { the loop as it was }
///
/// The slow copy stays so that a fault still names the item's first bad index. In the fast copy the
/// checks are marked as assumed. This applies to small innermost loops with a constant step and no
/// barrier, and to unconditional checks of an index that is linear in the counter.
void hoist_checks(ir::Function& function);

} // namespace heddle::opt
