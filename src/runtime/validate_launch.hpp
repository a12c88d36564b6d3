#pragma once

#include "runtime/program.hpp"
#include "runtime/storage.hpp"

#include <memory_resource>

namespace heddle::runtime {

/// Checks a call against its kernel and its device, and fills `resolved` with the arguments of the
/// launch that it returns. Returns nothing if the range is empty. Throws the program's own error,
/// or a UsageError that names the kernel, its source line and the cause.
std::optional<Launch> validate_launch(const detail::DeviceState& device,
                                      const detail::Program* program, const Range& range,
                                      std::span<const detail::Argument> arguments,
                                      std::pmr::vector<Argument>& resolved);

/// Throws a UsageError for an empty kernel, or else the program's own error.
const ir::Module& module_of(const detail::Program* program);

/// What a valid launch may read and write.
std::vector<Use> uses_of(const ir::Module& module, std::span<const detail::Argument> arguments);

} // namespace heddle::runtime
