#include "runtime/process_lock.hpp"

#include <array>
#include <pthread.h>

namespace heddle::runtime {
namespace {

static_assert(std::is_trivially_destructible_v<std::mutex>);

constinit std::array<std::mutex, static_cast<size_t>(Guarded::host_memory) + 1> mutexes;
constinit uint64_t generation = 0; // Changes only while the process has one thread.

void lock_all() {
    for (std::mutex& mutex : mutexes) mutex.lock();
}

void unlock_all() {
    for (std::mutex& mutex : mutexes) mutex.unlock();
}

// Before any static object's constructor, which may already use a device.
__attribute__((constructor(101))) void watch_forks() {
    pthread_atfork(lock_all, unlock_all, [] {
        ++generation;
        unlock_all();
    });
}

} // namespace

std::mutex& process_mutex(Guarded subject) {
    return mutexes[static_cast<size_t>(subject)];
}

uint64_t fork_generation() {
    return generation;
}

} // namespace heddle::runtime
