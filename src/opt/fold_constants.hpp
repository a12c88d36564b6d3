#pragma once

#include "ir/module.hpp"

namespace heddle::opt {

/// Evaluates operations on constants, applies the identities that keep every bit, and removes the
/// checks that constants prove. The constants move to the start of the function, one of each.
///
///     a = (1 + i) + 2 * 3; b = x / 4.0; c = load(offset(p, check_index(2, 3), 4), 0)
/// becomes
///     a = i + 7;           b = x * 0.25; c = load(p, 8)
///
/// Approximate functions are left to the device, whose result may differ from the host's.
void fold_constants(ir::Function& function);

} // namespace heddle::opt
