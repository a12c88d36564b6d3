#pragma once

#include <cstdint>
#include <mutex>

namespace heddle::runtime {

/// What each lock guards. A thread that holds one may take only those after it.
enum class Guarded : uint8_t { open_devices, queued_work, program_code, host_memory };

/// A mutex that is never destroyed, and that no thread holds across a `fork`. So it works during
/// static destruction, and in a child.
std::mutex& process_mutex(Guarded subject);

/// Differs between a process and each child that it forks afterwards.
uint64_t fork_generation();

} // namespace heddle::runtime
