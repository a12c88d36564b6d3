#pragma once

#include "backend/cpu/plan.hpp"

namespace heddle::cpu {

enum class Output : uint8_t { object, assembly };

/// Turns an optimised module into a relocatable object that defines the symbols of frame.hpp, or
/// into its assembly text. Throws CompileError.
std::string compile(const ir::Module& module, const Target& target, const Plan& plan,
                    Output output);

/// Everything that shapes what `compile` returns, for the cache.
std::string recipe_of(const ir::Module& module, const Target& target, const Plan& plan);

} // namespace heddle::cpu
