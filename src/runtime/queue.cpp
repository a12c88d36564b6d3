#include "runtime/copy.hpp"
#include "runtime/validate_launch.hpp"

#include <heddle/queue.hpp>

#include <algorithm>
#include <cmath>

namespace heddle::detail {

struct QueueState {
    std::shared_ptr<DeviceState> device;
    runtime::WorkQueue work;
};

} // namespace heddle::detail

namespace heddle {
namespace {

detail::QueueState& checked(const std::shared_ptr<detail::QueueState>& state) {
    if (!state) throw UsageError("this Queue is an empty handle; assign it one from Device::queue");
    return *state;
}

const std::shared_ptr<detail::Task>& checked(const std::shared_ptr<detail::Task>& task) {
    if (!task) {
        throw UsageError("this Event is an empty handle; assign it one from Queue::run or "
                         "Queue::copy");
    }
    return task; // NOLINT(bugprone-return-const-ref-from-parameter): always an Event's member.
}

/// A launch with all that it needs kept alive.
struct QueuedLaunch {
    std::shared_ptr<detail::DeviceState> device;
    std::shared_ptr<detail::Program> program;
    runtime::Executable* executable;
    runtime::Launch launch;
    std::pmr::vector<runtime::Argument> arguments;
    std::vector<std::shared_ptr<detail::Storage>> buffers;

    void operator()() {
        launch.arguments = arguments;
        executable->run(launch);
    }
};

} // namespace

Queue Device::queue() const {
    auto state = std::make_shared<detail::QueueState>();
    state->device = detail::DeviceState::of(*this);
    return Queue(std::move(state));
}

Event Queue::submit(const std::shared_ptr<detail::Program>& program, const Range& range,
                    std::span<const detail::Argument> arguments) const {
    detail::QueueState& state = checked(state_);
    std::pmr::vector<runtime::Argument> resolved(std::pmr::new_delete_resource());
    const auto launch =
        runtime::validate_launch(*state.device, program.get(), range, arguments, resolved);
    if (!launch) return Event(state.work.submit({}));

    std::vector<std::shared_ptr<detail::Storage>> buffers;
    buffers.reserve(arguments.size());
    for (const detail::Argument& given : arguments) {
        if (given.buffer != nullptr) buffers.push_back(given.buffer->storage);
    }
    QueuedLaunch action{
        state.device,        program,           &program->executable(*state.device), *launch,
        std::move(resolved), std::move(buffers)};
    return Event(
        state.work.submit({std::move(action), runtime::uses_of(program->module(), arguments)}));
}

Event Queue::submit(const detail::Transfer& transfer) const {
    detail::QueueState& state = checked(state_);
    runtime::Copy copy = runtime::validate_copy(*state.device, transfer);
    runtime::stage_source(copy);
    runtime::Work work{.uses = runtime::uses_of(copy),
                       .staged_bytes = copy.staged ? copy.staged->size() : 0};
    work.action = [copy = std::move(copy)] { runtime::perform(copy); };
    return Event(state.work.submit(std::move(work)));
}

void Queue::after(const Event& event) const {
    checked(state_).work.submit({.after = checked(event.task_)});
}

void Queue::wait() const {
    checked(state_).work.wait();
}

void Event::wait() const {
    runtime::wait_for_task(checked(task_));
}

bool Event::wait_for(std::chrono::duration<double> limit) const {
    using Clock = std::chrono::steady_clock;
    using Seconds = std::chrono::duration<double>;
    if (std::isnan(limit.count())) throw UsageError("Event::wait_for: the time limit is NaN");
    // The clock would overflow on a limit such as hours::max().
    const Seconds bounded = std::clamp<Seconds>(limit, Seconds::zero(), std::chrono::years(100));
    return runtime::wait_for_task(checked(task_),
                                  Clock::now() + std::chrono::ceil<Clock::duration>(bounded));
}

bool Event::poll() const {
    return runtime::has_ended(*checked(task_));
}

} // namespace heddle
