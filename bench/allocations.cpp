// Stands in front of glibc's allocator, for every library in the process.
#include "allocations.hpp"

#include <atomic>
#include <cerrno>
#include <fstream>
#include <unistd.h>

namespace {

std::atomic<bool> counting;
std::atomic<std::size_t> allocations;

void* counted(void* memory) {
    if (counting.load(std::memory_order_relaxed)) ++allocations;
    return memory;
}

} // namespace

#pragma GCC visibility push(default)
extern "C" {

void* __libc_malloc(std::size_t bytes);
void* __libc_calloc(std::size_t count, std::size_t bytes);
void* __libc_realloc(void* memory, std::size_t bytes);
void* __libc_memalign(std::size_t alignment, std::size_t bytes);

void* malloc(std::size_t bytes) noexcept {
    return counted(__libc_malloc(bytes));
}

void* calloc(std::size_t count, std::size_t bytes) noexcept {
    return counted(__libc_calloc(count, bytes));
}

void* realloc(void* memory, std::size_t bytes) noexcept {
    return counted(__libc_realloc(memory, bytes));
}

void* aligned_alloc(std::size_t alignment, std::size_t bytes) noexcept {
    return counted(__libc_memalign(alignment, bytes));
}

int posix_memalign(void** memory, std::size_t alignment, std::size_t bytes) noexcept {
    *memory = aligned_alloc(alignment, bytes);
    return *memory ? 0 : ENOMEM;
}

} // extern "C"
#pragma GCC visibility pop

namespace bench {

std::size_t count_allocations(const Run& run) {
    counting = true;
    allocations = 0;
    // A count of zero means something only if a shared library's allocations show.
    void* volatile probe = ::operator new(1);
    ::operator delete(probe);
    if (allocations.exchange(0) == 0) throw std::runtime_error("allocations cannot be counted");
    run();
    counting = false;
    return allocations;
}

} // namespace bench

long bench::resident_kibibytes() {
    long pages = 0;
    std::ifstream("/proc/self/statm") >> pages >> pages;
    return pages * sysconf(_SC_PAGESIZE) / 1024;
}
