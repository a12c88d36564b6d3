#pragma once

#include "ir/operation.hpp"

namespace heddle::opt {

/// Whether `op` is pure, and cheap enough to run where its result may not be needed.
inline bool is_cheap(ir::Op op) {
    switch (op) {
    case ir::Op::div:
    case ir::Op::div_s:
    case ir::Op::div_u:
    case ir::Op::rem_s:
    case ir::Op::rem_u:
    case ir::Op::sqrt:
    case ir::Op::fmod:
    case ir::Op::remainder: return false;
    default: return !ir::has(op, ir::trait::impure | ir::trait::approximate);
    }
}

} // namespace heddle::opt
