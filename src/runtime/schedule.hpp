#pragma once

#include <atomic>
#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <vector>

namespace heddle::detail {
struct Task;
}

/// The order of work: what waits for what, and where an error goes. It knows nothing of devices.
namespace heddle::runtime {

class Failure;
struct Stream;

/// What queued work has to do with one allocation. It may outlive the memory.
struct Ledger {
    /// Bytes that one queue's failed or skipped work would have written.
    struct Loss {
        std::shared_ptr<Failure> failure;
        uint64_t queue = 0;
        std::set<std::pair<uint64_t, uint64_t>> ranges{};
    };

    std::atomic<int64_t> claims = 0; ///< Unfinished uses, and losses.
    std::vector<Loss> losses;        ///< Under Guarded::queued_work.
};

/// Bytes that a piece of work reads or writes.
struct Use {
    std::shared_ptr<Ledger> ledger; ///< Null for ordinary host memory.
    /// The range is of addresses, not of offsets, as the caller can reach this memory in more ways
    /// than one.
    bool by_address = false;
    uint64_t begin = 0;
    uint64_t end = 0;
    bool writes = false;
};

struct Work {
    /// Owns all that it needs, and is destroyed before the work counts as ended. May be empty.
    std::function<void()> action{};
    std::vector<Use> uses{};
    /// A task that must end first, and whose failure becomes this one's.
    std::shared_ptr<detail::Task> after{};
    int64_t staged_bytes = 0; ///< Host memory that the action holds.
};

/// Work that runs in order, on a thread that exists only while there is some.
class WorkQueue {
public:
    WorkQueue();
    ~WorkQueue();
    WorkQueue(const WorkQueue&) = delete;
    WorkQueue& operator=(const WorkQueue&) = delete;

    /// Blocks while the queue is far behind, so that its memory is bounded.
    std::shared_ptr<detail::Task> submit(Work work);
    void wait();

private:
    std::shared_ptr<Stream> stream_;
};

using Deadline = std::optional<std::chrono::steady_clock::time_point>;

/// False if the deadline came first. Throws the task's error.
bool wait_for_task(const std::shared_ptr<detail::Task>& task, Deadline deadline = {});
bool has_ended(const detail::Task& task);

/// Waits for the queued work that conflicts with `uses`. Throws the error of work that would have
/// written them, unless a wait has thrown it already.
void wait_for_conflicts(std::span<const Use> uses);

/// Whether no unfinished work has a use `by_address`. It takes no lock.
bool no_work_by_address();

} // namespace heddle::runtime
