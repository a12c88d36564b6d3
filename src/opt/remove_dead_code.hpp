#pragma once

#include "ir/module.hpp"

namespace heddle::opt {

/// Removes what has no effect: unused values, loads, results and carried values, constructs with
/// nothing left to do, and arrays that are only stored to.
///
///     a, b = for k in 0..n carrying s, t { continue s + k, t * load(p) }; use(a)
/// becomes
///     a = for k in 0..n carrying s { continue s + k }; use(a)
///
/// Checks that are not assumed stay, and so does every `loop`, which might not end.
void remove_dead_code(ir::Function& function);

} // namespace heddle::opt
