#include "runtime/pattern_program.hpp"

#include "ir/text.hpp"
#include "opt/pipeline.hpp"
#include "runtime/process_lock.hpp"
#include "runtime/program.hpp"

#include <algorithm>
#include <utility>

namespace heddle::runtime {

PatternProgram::PatternProgram(ir::Module module, int64_t lanes) {
    opt::accept(module);
    plan_ = pattern::lower_device(std::move(module), lanes);
    for (ir::Module& kernel : std::exchange(plan_.kernels, {})) {
        kernels_.push_back(make_program(std::move(kernel)));
    }
}

void PatternProgram::run(const Device& device, int64_t count,
                         std::span<const detail::Argument> arguments) const {
    const pattern::Schedule schedule = pattern::schedule(plan_, count);
    std::vector<detail::View> temporaries;
    temporaries.reserve(schedule.temporaries.size());
    for (const pattern::Temporary& wanted : schedule.temporaries) {
        temporaries.push_back(detail::allocate(device, wanted.count, wanted.element_size,
                                               detail::Allocation::unwritten));
    }
    std::vector<detail::Argument> all(arguments.begin(), arguments.end());
    for (const pattern::Step& step : schedule.steps) {
        all.resize(arguments.size());
        for (const size_t which : step.temporaries) all.push_back({&temporaries[which]});
        detail::run(device, kernels_[step.kernel], Range{step.rows, step.columns}, all);
    }
}

std::shared_ptr<const PatternProgram> RecentPatterns::find_or_make(ir::Module module,
                                                                   int64_t lanes) {
    std::string text = ir::print(module);
    {
        const std::lock_guard lock(process_mutex(Guarded::program_code));
        if (const auto found = entries_.find(text); found != entries_.end()) {
            found->second.last_use = ++clock_;
            return found->second.program;
        }
    }
    auto program = std::make_shared<const PatternProgram>(std::move(module), lanes);

    // A program's destructor takes the same lock, so `program` and `evicted` outlive it.
    Entry evicted;
    const std::lock_guard lock(process_mutex(Guarded::program_code));
    if (entries_.size() == capacity) {
        const auto oldest = std::ranges::min_element(
            entries_, {}, [](const auto& entry) { return entry.second.last_use; });
        evicted = std::move(oldest->second);
        entries_.erase(oldest);
    }
    return entries_.try_emplace(std::move(text), Entry{program, ++clock_}).first->second.program;
}

} // namespace heddle::runtime
