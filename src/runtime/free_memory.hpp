#pragma once

#include <cstdint>
#include <string>

namespace heddle::runtime {

struct FreeMemory {
    int64_t bytes = INT64_MAX;
    bool container = false;     ///< A control group sets the figure, not the machine.
    int64_t resident_bytes = 0; ///< An upper bound on the anonymous memory of this process.
};

/// How much more this process can touch before it is killed, going by /proc and by its control
/// groups (version 1 or 2) in /sys, both under `root`. File caches count as free. A file that
/// cannot be read sets no limit.
FreeMemory measure_free_memory(const std::string& root = "");

} // namespace heddle::runtime
