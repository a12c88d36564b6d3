#pragma once

#include "ir/module.hpp"

namespace heddle::opt {

/// Marks every check as assumed, which is what Module::unchecked asks for. `require` still runs.
///
///     j = check_index(i, n)
/// becomes
///     j = check_index(i, n) !assumed
void assume_checks(ir::Function& function);

} // namespace heddle::opt
