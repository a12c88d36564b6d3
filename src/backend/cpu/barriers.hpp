#pragma once

#include "backend/cpu/emitter.hpp"

namespace heddle::cpu {

/// The loop that takes the vectors of a group in turn.
struct GroupLoop {
    std::span<const Barrier> barriers;
    llvm::SwitchInst* resume; ///< On the barrier that the group has passed; it enters the body.
    llvm::PHINode* paused;    ///< The barrier that this vector has reached; it follows the body.
    llvm::Value* scratch;     ///< This vector's.
    std::vector<llvm::AllocaInst*> variables; ///< The loop's own.
};

/// Makes the body a coroutine, which works whatever control flow a barrier stands in.
///
///     x = ...;  barrier;  use x
/// becomes
///     case 0: x = ...;  scratch.x = x;  pause at 1
///     case 1: use scratch.x
///
/// Values are kept past the first `used_bytes` of the scratch. Returns its whole size.
int64_t split_at_barriers(const GroupLoop& loop, int64_t used_bytes);

} // namespace heddle::cpu
