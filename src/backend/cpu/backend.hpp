#pragma once

#include "backend/cpu/target.hpp"
#include "runtime/backend.hpp"

namespace heddle::cpu {

/// Opens the `cpu` device, as HEDDLE_CPU_TARGET and HEDDLE_THREADS say now. Throws UsageError.
std::shared_ptr<runtime::Backend> open();

/// The same for a given target.
std::shared_ptr<runtime::Backend> open(Target target);

} // namespace heddle::cpu
