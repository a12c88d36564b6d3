#pragma once

#include "ir/module.hpp"

namespace heddle::opt {

/// Removes the checks that test nothing, once no analysis needs the ranges that they state.
///
///     j = check_index(i, n) !assumed; use(j)
/// becomes
///     use(i)
void remove_assumed_checks(ir::Function& function);

} // namespace heddle::opt
