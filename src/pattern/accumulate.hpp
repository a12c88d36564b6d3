#pragma once

#include "ir/builder.hpp"

/// The code that every lowering of a pattern is made of. `pattern` belongs to the builder's
/// function, and accumulators are the values of all its outputs in turn.
namespace heddle::pattern {

using Values = ir::Builder::Values;

/// The accumulators before the first element.
Values identities(const ir::Instruction& pattern);

/// Appends the pattern's body for one element, and returns the accumulators that include it.
Values accumulate(ir::Builder& builder, const ir::Instruction& pattern, const Values& accumulators,
                  ir::Value element);

/// Appends the code that makes one set of accumulators of two.
Values combine(ir::Builder& builder, const ir::Instruction& pattern, const Values& left,
               const Values& right);

} // namespace heddle::pattern
