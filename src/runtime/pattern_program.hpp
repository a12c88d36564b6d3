#pragma once

#include "pattern/lower_device.hpp"

#include <heddle/device.hpp>

#include <unordered_map>

namespace heddle::runtime {

/// A kernel with a pattern, spread over devices of one lane count. See pattern::lower_device.
class PatternProgram {
public:
    /// Takes a module from a front end. Throws a CompileError.
    PatternProgram(ir::Module module, int64_t lanes);

    /// Runs over `count` elements, and waits. `arguments` are those of the original kernel.
    void run(const Device& device, int64_t count,
             std::span<const detail::Argument> arguments) const;

private:
    pattern::Plan plan_; ///< Its kernels have moved into `kernels_`.
    std::vector<std::shared_ptr<detail::Program>> kernels_;
};

/// The patterns that a device ran last. Programs build the same chain again and again, in a loop,
/// and have no handle in which its code could stay. Safe from many threads.
class RecentPatterns {
public:
    static constexpr size_t capacity = 128;

    /// The program of an equal module, or else a new one.
    std::shared_ptr<const PatternProgram> find_or_make(ir::Module module, int64_t lanes);

private:
    struct Entry {
        std::shared_ptr<const PatternProgram> program;
        uint64_t last_use = 0;
    };

    std::unordered_map<std::string, Entry> entries_; ///< By the module's text.
    uint64_t clock_ = 0;
};

} // namespace heddle::runtime
