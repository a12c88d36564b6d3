#pragma once

#include "report.hpp"

namespace bench {

/// Prints the time from recording Black-Scholes to its first result, in a fresh process: with an
/// empty cache, and from the cache.
std::vector<Target> measure_compile(int rounds);

/// The same, once each, for kernels of 1,000 and of 10,000 operations.
void measure_large_compiles();

/// Records, runs and drops kernels of one name but different types, deleting the cache now and
/// then.
std::vector<Target> measure_churn();

/// The fresh process's part of the compile times: prints its seconds for opening the device, and
/// for `kernel`.
void print_first_result_time(const std::string& kernel);

} // namespace bench
