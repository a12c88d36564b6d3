#pragma once

#include "contender.hpp"
#include "report.hpp"

namespace bench {

/// Prints the time to launch 64 items and wait for them, and Heddle's use of memory in doing so.
std::vector<Target> measure_launch(const std::vector<Contender>& contenders, int rounds);

} // namespace bench
