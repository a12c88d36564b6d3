#pragma once

#include "ir/module.hpp"

namespace heddle::opt {

/// Splits each private array that is reached only at constant offsets into its fields, and turns
/// those into values. This is how variables and local structs leave memory.
///
///     v = private_array; store(v, 0); for k in 0..n { store(v, load(v) + k) }; use(load(v))
/// becomes
///     r = for k in 0..n carrying s = 0 { continue s + k }; use(r)
///
/// A field that was never written reads as 0.
void split_private(ir::Function& function);

} // namespace heddle::opt
