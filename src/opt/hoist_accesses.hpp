#pragma once

#include "ir/module.hpp"

namespace heddle::opt {

/// Moves before a loop the invariant checks and loads that its first round is sure to reach, and
/// keeps in a carried value an invariant place that the loop both loads and stores.
///
///     for k in 0..n { c[i] = c[i] + a[k] * b[i] }
/// becomes, with `distinct`,
///     if (0 < n) { t = b[i]; c[i] = for k in 0..n carrying s = c[i] { continue s + a[k] * t } }
///
/// No check passes another, so an item's first fault stays the same. With `distinct`, no buffer
/// that the kernel writes overlaps another.
void hoist_accesses(ir::Function& function, bool distinct);

} // namespace heddle::opt
