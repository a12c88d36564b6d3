#include "runtime/failure.hpp"

#include "runtime/process_lock.hpp"

#include <algorithm>
#include <cstdio>

namespace heddle::runtime {

Failure::Failure(std::exception_ptr error)
    : error_(std::move(error)), generation_(fork_generation()) {}

void Failure::collect(uint64_t queue, uint64_t now) {
    if (!collected_on(queue)) collected_on_.push_back(queue);
    collected_at_ = std::min(collected_at_, now);
    std::rethrow_exception(error_);
}

bool Failure::collected_on(uint64_t queue) const {
    return std::find(collected_on_.begin(), collected_on_.end(), queue) != collected_on_.end();
}

void Failure::report_if_uncollected() noexcept {
    // A parent's errors are the parent's to report.
    if (collected() || reported_ || generation_ != fork_generation()) return;
    reported_ = true;
    const auto report = [](const char* cause) {
        std::fprintf(stderr, "heddle: queued work failed, and nothing waited for it: %s\n", cause);
    };
    try {
        std::rethrow_exception(error_);
    } catch (const std::exception& error) {
        report(error.what());
    } catch (...) {
        report("unknown error");
    }
}

} // namespace heddle::runtime
