#pragma once

#include "backend/cpu/plan.hpp"

namespace heddle::cpu {

/// For people: the lanes, the accesses that are not plain vector ones, the checks that remain, the
/// optimised IR and the assembly.
std::string explain(const ir::Module& module, const Target& target, const Plan& plan);

} // namespace heddle::cpu
