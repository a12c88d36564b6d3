#pragma once

#include "ir/module.hpp"

namespace heddle::ir {

/// The version that `print` writes. `parse` reads this one and every earlier one.
constexpr int text_version = 1;

/// The text form. Values and labels are numbered in order, so equal modules print alike.
///
///     heddle 1
///     options unchecked
///     position @1 "scale.cpp" 4
///     parameter "argument 0" 4 read_write
///     function "scale"(%0: global_ptr) @1 {
///       %1: i64 = index 0
///       %2: i64 = length %0
///       %3: i64 = check_index %1 %2 "argument 0" @1
///       %4: global_ptr = offset %0 %3 4
///       %5: f32 = for %1 %2 %2 %x ^0 (%6: i64, %7: f32) {
///         continue %7 ^0
///       }
///       store %4 %5 0
///       return
///     }
///
/// After an operation's name come, in any order, its operands (%name), imm (a number; for a float
/// constant a decimal or 0x bits), text ("..."), label (^name), flags (!assumed), pattern outputs
/// ([reduce 1]) and position (@1), then its regions. A comment runs from # to the end of its line.
std::string print(const Module& module);

/// Reads and verifies the text form. Throws a CompileError with the line and the cause.
Module parse(std::string_view text);

} // namespace heddle::ir
