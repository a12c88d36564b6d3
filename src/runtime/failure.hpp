#pragma once

#include <cstdint>
#include <exception>
#include <vector>

namespace heddle::runtime {

/// The error of one queued task, shared with all the work that it stopped. If no wait throws it, it
/// goes to standard error once nothing can any more. Use it under Guarded::queued_work.
class Failure {
public:
    explicit Failure(std::exception_ptr error);
    ~Failure() { report_if_uncollected(); }
    Failure(const Failure&) = delete;
    Failure& operator=(const Failure&) = delete;

    /// Throws the error, for a wait on the work of `queue`. `now` is the next task's number.
    [[noreturn]] void collect(uint64_t queue, uint64_t now);

    [[nodiscard]] bool collected() const { return !collected_on_.empty(); }
    [[nodiscard]] bool collected_on(uint64_t queue) const;
    /// Whether the task of that number was queued before a wait threw the error.
    [[nodiscard]] bool stops(uint64_t task) const { return task < collected_at_; }

    void report_if_uncollected() noexcept;

private:
    std::exception_ptr error_;
    uint64_t generation_;
    uint64_t collected_at_ = UINT64_MAX;
    std::vector<uint64_t> collected_on_;
    bool reported_ = false;
};

} // namespace heddle::runtime
