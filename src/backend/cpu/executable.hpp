#pragma once

#include "backend/cpu/target.hpp"
#include "backend/cpu/threads.hpp"
#include "runtime/backend.hpp"
#include "runtime/cache.hpp"

namespace heddle::cpu {

/// What the kernels of one open device share.
struct Machine {
    Machine(Target target, std::string_view thread_setting, runtime::Cache cache)
        : target(std::move(target)), threads(thread_setting), cache(std::move(cache)) {}

    Target target;
    Threads threads;
    runtime::Cache cache;
};

/// Optimises `module`. Code is made at the first launch of each kind.
std::shared_ptr<runtime::Executable> make_executable(std::shared_ptr<Machine> machine,
                                                     ir::Module module);

} // namespace heddle::cpu
