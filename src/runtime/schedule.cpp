// One lock guards all queues. Calls on buffers that no queue is using never take it.
//
// Whoever waits on a condition variable holds a reference to its owner. In a forked child that
// reference is never released, so the variable is never destroyed there, which would hang.

#include "runtime/schedule.hpp"

#include "runtime/failure.hpp"
#include "runtime/process_lock.hpp"

#include <heddle/error.hpp>

#include <algorithm>
#include <condition_variable>
#include <deque>
#include <fmt/format.h>
#include <thread>
#include <unistd.h>
#include <utility>

namespace heddle::detail {

struct Task {
    runtime::Work work;
    uint64_t number = 0; ///< Counts up over all queues.
    uint64_t queue = 0;
    uint64_t generation = runtime::fork_generation();
    std::atomic<bool> ended = false;
    std::shared_ptr<runtime::Failure> failure;
    std::condition_variable ending;
};

} // namespace heddle::detail

namespace heddle::runtime {

using detail::Task;

/// What a WorkQueue shares with its thread.
struct Stream {
    uint64_t id = 0;
    uint64_t generation = fork_generation();
    std::deque<std::shared_ptr<Task>> tasks; ///< Unfinished, the running one first.
    std::shared_ptr<Task> last;
    std::shared_ptr<Failure> failure; ///< Of the latest task to end.
    int64_t staged_bytes = 0;
    bool has_thread = false;
    bool dropped = false;
    std::condition_variable wake;
};

namespace {

using namespace std::chrono_literals;
using Lock = std::unique_lock<std::mutex>;

constexpr size_t max_unfinished_tasks = 4096;
constexpr int64_t max_staged_bytes = int64_t{256} << 20;
constexpr auto idle_thread_life = 100ms;
constexpr auto exit_grace = 500ms;

struct Schedule {
    uint64_t next_number = 1;
    std::set<const Stream*> streams; ///< Those that have a thread.
    std::vector<std::weak_ptr<Failure>> failures;
    Deadline exit_deadline;
};

constinit std::atomic<int64_t> uses_by_address = 0;

Lock lock_schedule() {
    return Lock(process_mutex(Guarded::queued_work));
}

/// Call it under the lock. It is never destroyed, as threads and static handles may outlive it.
Schedule& schedule() {
    static constinit Schedule* kept = nullptr;
    if (kept == nullptr) kept = new Schedule;
    return *kept;
}

void refuse_inherited(const Stream& stream) {
    if (stream.generation == fork_generation()) return;
    throw UsageError("this Queue was made before fork(), and works only in the parent; make a new "
                     "one with Device::queue");
}

void refuse_inherited(const Task& task) {
    if (task.ended || task.generation == fork_generation()) return;
    throw UsageError("this call needs work that was still queued at fork(), and that ends only in "
                     "the parent; wait for it before forking");
}

bool await(Lock& lock, std::shared_ptr<Task> task, // NOLINT(*-unnecessary-value-param)
           Deadline deadline = {}) {
    refuse_inherited(*task);
    const auto ended = [&] { return task->ended.load(); };
    if (deadline) return task->ending.wait_until(lock, *deadline, ended);
    task->ending.wait(lock, ended);
    return true;
}

// Hazards

bool overlap(uint64_t begin, uint64_t end, const Use& use) {
    return std::max(begin, use.begin) < std::min(end, use.end);
}

bool conflict(const Use& a, const Use& b) {
    const bool comparable = a.by_address ? b.by_address : a.ledger == b.ledger;
    return comparable && (a.writes || b.writes) && overlap(a.begin, a.end, b);
}

bool conflict(const Task& task, std::span<const Use> uses) {
    return std::any_of(uses.begin(), uses.end(), [&](const Use& use) {
        return std::any_of(task.work.uses.begin(), task.work.uses.end(),
                           [&](const Use& queued) { return conflict(use, queued); });
    });
}

void count_claims(const std::vector<Use>& uses, int change) {
    for (const Use& use : uses) {
        if (use.ledger) use.ledger->claims += change;
        if (use.by_address) uses_by_address += change;
    }
}

void forget_collected_losses(Ledger& ledger) {
    ledger.claims -= static_cast<int64_t>(std::erase_if(
        ledger.losses, [](const Ledger::Loss& loss) { return loss.failure->collected(); }));
}

void record_losses(const Task& task) {
    if (!task.failure || task.failure->collected()) return;
    for (const Use& use : task.work.uses) {
        if (!use.writes || !use.ledger) continue;
        forget_collected_losses(*use.ledger);
        auto& losses = use.ledger->losses;
        auto loss = std::find_if(losses.begin(), losses.end(), [&](const Ledger::Loss& known) {
            return known.failure == task.failure && known.queue == task.queue;
        });
        if (loss == losses.end()) {
            loss = losses.insert(losses.end(), {task.failure, task.queue});
            ++use.ledger->claims;
        }
        loss->ranges.emplace(use.begin, use.end);
    }
}

void throw_losses(const Use& use) {
    if (!use.ledger) return;
    forget_collected_losses(*use.ledger);
    for (const Ledger::Loss& loss : use.ledger->losses) {
        for (const auto& [begin, end] : loss.ranges) {
            if (overlap(begin, end, use)) loss.failure->collect(loss.queue, schedule().next_number);
        }
    }
}

// The queue's thread

std::shared_ptr<Failure> new_failure(std::exception_ptr error) {
    auto failure = std::make_shared<Failure>(std::move(error));
    auto& known = schedule().failures;
    if (known.size() == known.capacity()) {
        std::erase_if(known, [](const auto& entry) { return entry.expired(); });
        known.reserve(2 * known.size());
    }
    known.push_back(failure);
    return failure;
}

void run_first_task(Lock& lock, Stream& stream) {
    const std::shared_ptr<Task> task = stream.tasks.front();
    const auto inherit = [&](const std::shared_ptr<Failure>& failure) {
        if (!task->failure && failure && failure->stops(task->number)) task->failure = failure;
    };
    inherit(stream.failure);
    if (const auto earlier = std::move(task->work.after)) {
        await(lock, earlier);
        inherit(earlier->failure);
    }

    const bool skipped = task->failure != nullptr;
    std::exception_ptr error;
    lock.unlock();
    try {
        const auto action = std::exchange(task->work.action, nullptr);
        if (action && !skipped) action();
    } catch (...) {
        error = std::current_exception();
    }
    lock.lock();

    if (error) task->failure = new_failure(std::move(error));
    record_losses(*task);
    task->ended = true;
    count_claims(std::exchange(task->work.uses, {}), -1);
    stream.failure = task->failure;
    stream.staged_bytes -= task->work.staged_bytes;
    stream.tasks.pop_front();
    task->ending.notify_all();
}

void serve(std::shared_ptr<Stream> stream) {
    Lock lock = lock_schedule();
    while (true) {
        stream->wake.wait_for(lock, idle_thread_life,
                              [&] { return !stream->tasks.empty() || stream->dropped; });
        if (stream->tasks.empty()) break;
        run_first_task(lock, *stream);
    }
    stream->has_thread = false;
    schedule().streams.erase(stream.get());
    stream.reset(); // Under the lock, so that an exit cannot cut short the report of its failure.
}

// The end of the process

/// Gives short work the time to end and to report its errors. Returns how many tasks did not.
size_t let_work_end(Lock& lock) {
    std::vector<std::shared_ptr<Task>> tasks;
    for (const Stream* stream : schedule().streams) {
        if (stream->generation != fork_generation()) continue;
        tasks.insert(tasks.end(), stream->tasks.begin(), stream->tasks.end());
    }
    Deadline& deadline = schedule().exit_deadline;
    if (!deadline) deadline = std::chrono::steady_clock::now() + exit_grace;
    return std::count_if(tasks.begin(), tasks.end(),
                         [&](const auto& task) { return !await(lock, task, deadline); });
}

/// The main thread's objects go before any static one, such as those that a compiler on a queue's
/// thread is using.
struct MainThreadExit {
    ~MainThreadExit() {
        if (gettid() != getpid()) return;
        Lock lock = lock_schedule();
        let_work_end(lock);
    }
};

/// Runs after the program's static destructors, which may still wait for work.
__attribute__((destructor)) void report_at_exit() {
    Lock lock = lock_schedule();
    if (const size_t unfinished = let_work_end(lock)) {
        std::fprintf(stderr,
                     "heddle: the program ended with queued work unfinished (%zu in all); call "
                     "Queue::wait first\n",
                     unfinished);
    }
    for (const auto& entry : schedule().failures) {
        if (const auto failure = entry.lock()) failure->report_if_uncollected();
    }
}

void start_thread(const std::shared_ptr<Stream>& stream) {
    schedule().streams.insert(stream.get());
    try {
        std::thread(serve, stream).detach();
    } catch (const std::exception& error) {
        schedule().streams.erase(stream.get());
        throw DeviceError(fmt::format("cannot start a thread for a queue ({}); use fewer queues "
                                      "at once",
                                      error.what()));
    }
    stream->has_thread = true;
}

} // namespace

WorkQueue::WorkQueue() : stream_(std::make_shared<Stream>()) {
    const Lock lock = lock_schedule();
    stream_->id = schedule().next_number++;
}

WorkQueue::~WorkQueue() {
    if (stream_->generation != fork_generation()) return;
    const Lock lock = lock_schedule();
    stream_->dropped = true;
    stream_->wake.notify_one();
}

std::shared_ptr<Task> WorkQueue::submit(Work work) {
    thread_local const MainThreadExit watch;
    refuse_inherited(*stream_);
    if (work.after) refuse_inherited(*work.after);
    auto task = std::make_shared<Task>();
    task->work = std::move(work);
    task->queue = stream_->id;

    Lock lock = lock_schedule();
    auto& tasks = stream_->tasks;
    while (tasks.size() >= max_unfinished_tasks ||
           (task->work.staged_bytes > 0 && stream_->staged_bytes > max_staged_bytes)) {
        await(lock, tasks[tasks.size() / 2]);
    }
    if (!stream_->has_thread) start_thread(stream_);
    tasks.push_back(task);
    task->number = schedule().next_number++;
    count_claims(task->work.uses, 1);
    stream_->staged_bytes += task->work.staged_bytes;
    stream_->last = task;
    stream_->wake.notify_one();
    return task;
}

void WorkQueue::wait() {
    refuse_inherited(*stream_);
    Lock lock = lock_schedule();
    const std::shared_ptr<Task> last = stream_->last;
    if (!last) return;
    await(lock, last);
    if (last->failure && !last->failure->collected_on(last->queue)) {
        last->failure->collect(last->queue, schedule().next_number);
    }
}

bool wait_for_task(const std::shared_ptr<Task>& task, Deadline deadline) {
    Lock lock = lock_schedule();
    if (!await(lock, task, deadline)) return false;
    if (task->failure) task->failure->collect(task->queue, schedule().next_number);
    return true;
}

bool has_ended(const Task& task) {
    refuse_inherited(task);
    return task.ended;
}

void wait_for_conflicts(std::span<const Use> uses) {
    Lock lock = lock_schedule();
    std::vector<std::shared_ptr<Task>> latest;
    for (const Stream* stream : schedule().streams) {
        const auto found = std::find_if(stream->tasks.rbegin(), stream->tasks.rend(),
                                        [&](const auto& task) { return conflict(*task, uses); });
        if (found != stream->tasks.rend()) latest.push_back(*found);
    }
    for (const auto& task : latest) await(lock, task);
    for (const Use& use : uses) throw_losses(use);
}

bool no_work_by_address() {
    return uses_by_address == 0;
}

} // namespace heddle::runtime
