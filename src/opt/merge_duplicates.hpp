#pragma once

#include "ir/module.hpp"

namespace heddle::opt {

/// Removes common subexpressions: pure operations, checks, and loads of memory that nothing has
/// written since an earlier load or store of it.
///
///     j = check_index(i, n); store(p + j, x); k = check_index(i, n); use(load(p + k))
/// becomes
///     j = check_index(i, n); store(p + j, x); use(x)
///
/// With `distinct`, no buffer that the kernel writes overlaps another.
void merge_duplicates(ir::Function& function, bool distinct);

} // namespace heddle::opt
