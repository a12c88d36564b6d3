#pragma once

#include "ir/module.hpp"

namespace heddle::opt {

/// For each value, by Value::id, the parameter of `function`, private array or shared array that it
/// certainly points into. Invalid for a value that is no pointer, was loaded from memory, may be
/// null, or may point into several.
///
///     p = offset(a, i)  q = select(c, p, a)  r = select(c, a, b)
/// gives
///     p: a              q: a                 r: invalid
std::vector<ir::Value> pointer_origins(const ir::Function& function);

} // namespace heddle::opt
