#pragma once

#include "report.hpp"

namespace bench {

/// Prints the time from recording Black-Scholes to its first result, in a fresh process: with an
/// empty cache, and from the cache.
std::vector<Target> measure_compile(int rounds);

/// The same, once each, for kernels of 1,000 and of 10,000 operations.
void measure_large_compiles();

/// The fresh process's part of those: prints its seconds for opening the device, and for `kernel`.
void print_first_result_time(const std::string& kernel);

} // namespace bench
