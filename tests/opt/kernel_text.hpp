#pragma once

#include "ir/module.hpp"

#include <functional>

namespace heddle::test {

/// Parses a kernel with this body, to which it adds the `return`. The body can use the buffers %a,
/// %b and %out, the i64 values %n and %m, the bools %c and %d, the f32 %x, the i32 %w, and the i64
/// constants %0, %1, %2, %3 and %8. `functions` follows the kernel.
ir::Module kernel(const std::string& body, const std::string& functions = "");

using Pass = std::function<void(ir::Function&)>;

/// That kernel after `passes`, with the verifier run after each.
ir::Module after(const std::vector<Pass>& passes, const std::string& body);
ir::Module optimised(ir::Module module);
ir::Module specialised(ir::Module module, bool distinct);

/// The operations in order, as in "for/1{load add} store". The number counts a construct's results,
/// and `|` parts its regions. Constants, and the jumps that merely close a region, are left out.
std::string outline(const ir::Module& module);

/// The operands of every `print`, as expressions over the names above: "add(n, 7)".
std::string printed(const ir::Module& module);

int count(const ir::Module& module, ir::Op op);
const ir::Instruction& first(const ir::Module& module, ir::Op op);

/// `text` that many times, with each `$` replaced by the number of the copy and each `~` by the
/// next.
std::string repeated(int times, std::string_view text);

} // namespace heddle::test
