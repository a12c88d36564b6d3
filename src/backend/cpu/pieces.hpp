#pragma once

#include <cstdint>

namespace llvm {
class Function;
}

namespace heddle::cpu {

/// Cuts a large kernel into functions of bounded size, since several steps of LLVM's code generator
/// take quadratic time. A small kernel stays as it is.
///
///     x = ...;  if (c) goto far;  ...  far: use x
/// becomes
///     piece 0: x = ...;  carried.x = x;  if (c) tail call piece 1 at far;  ...
///     piece 1: far: use carried.x
///
/// Returns the bytes that the code needs at Frame::carried.
int64_t cut_into_pieces(llvm::Function& kernel);

} // namespace heddle::cpu
