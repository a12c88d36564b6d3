#pragma once

#include "runtime/backend.hpp"

namespace heddle::cpu {

/// Opens the `cpu` device, as HEDDLE_CPU_TARGET and HEDDLE_THREADS say now. Throws UsageError.
std::shared_ptr<runtime::Backend> open();

} // namespace heddle::cpu
