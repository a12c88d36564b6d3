#pragma once

#include "report.hpp"

namespace bench {

/// Prints the time from recording a kernel to its first result, in a fresh process: with an empty
/// cache, and from the cache. The kernels are Black-Scholes and four large ones.
std::vector<Target> measure_compile(int rounds);

/// The fresh process's part of that: prints its seconds for opening the device, and for `kernel`.
void print_first_result_time(const std::string& kernel);

} // namespace bench
