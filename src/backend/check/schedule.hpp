#pragma once

#include "backend/check/program.hpp"
#include "runtime/launch.hpp"

namespace heddle::check {

/// Runs a launch on the calling thread. Throws the Fault of the lowest item that has one.
void run_launch(const Program& program, const runtime::Launch& launch);

} // namespace heddle::check
