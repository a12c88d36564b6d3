#pragma once

#include "ir/module.hpp"

namespace heddle::opt {

/// Replaces every call by the body of its function, and leaves only the kernel.
///
///     r = call f(a)        with  f(x) { if (x) { return 1 }; return 2 }
/// becomes
///     r = block B { if (a) { break B 1 }; break B 2 }
///
/// The position of each copied instruction names the call as its caller.
void inline_calls(ir::Module& module);

} // namespace heddle::opt
