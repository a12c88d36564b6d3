#pragma once

#include "ir/operation.hpp"

#include <cfenv>

namespace heddle::ir {

/// Whether `evaluate` knows `op`: it is pure, has operands, and depends on nothing else.
bool can_evaluate(Op op);

/// The meaning of an arithmetic operation, for the constant folder and the interpreter. `operand`
/// is the type of the last operand. Unused operands are ignored. Call it under DefaultFloatMode.
Bits evaluate(Op op, Type operand, Type result, Bits a, Bits b = 0, Bits c = 0);

/// The operation that an atomic, other than an exchange, applies to the old value and its operand.
Op combination_of(Op atomic);

/// What the atomic operation `op` leaves in memory that held `old`.
Bits evaluate_atomic(Op op, Type type, Bits old, Bits operand, Bits desired = 0);

/// The number of rounds of a `for`.
uint64_t trip_count(int64_t from, int64_t to, int64_t step);

/// While it lives, this thread rounds to nearest, keeps subnormals and does not trap.
class DefaultFloatMode {
public:
    DefaultFloatMode();
    ~DefaultFloatMode();
    DefaultFloatMode(const DefaultFloatMode&) = delete;
    DefaultFloatMode& operator=(const DefaultFloatMode&) = delete;

private:
    std::fenv_t saved_{};
};

} // namespace heddle::ir
