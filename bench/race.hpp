#pragma once

#include "workload.hpp"

namespace bench {

double seconds_of(const Run& run);

/// Returns once no thread of this process is busy. A pool's workers spin for a while after their
/// last job, and would take cores from whoever runs next.
void wait_until_idle();

/// Compares each contender's results with the first's, and throws if they differ. Then runs the
/// contenders in turn, `rounds` times over, and gives each one's best time in seconds.
std::vector<double> race(const Workload& workload, const std::vector<Contender>& contenders,
                         int rounds);

} // namespace bench
