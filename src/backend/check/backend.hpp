#pragma once

#include "runtime/backend.hpp"

namespace heddle::check {

/// Opens the `check` device.
std::shared_ptr<runtime::Backend> open();

} // namespace heddle::check
