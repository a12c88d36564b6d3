#include "trial.hpp"

#include "backend/check/backend.hpp"
#include "backend/cpu/backend.hpp"
#include "ir/verify.hpp"
#include "opt/pipeline.hpp"

#include <heddle/error.hpp>

#include <cstdlib>

namespace heddle::fuzz {

Subject passes_subject() {
    const auto verify = [](std::string_view pass, const ir::Module& module) {
        try {
            ir::verify(module);
        } catch (const CompileError& error) {
            throw CompileError("after " + std::string(pass) + ": " + error.what());
        }
    };
    return {.open = [](uint64_t) { return check::open(); },
            .rewrite =
                [verify](ir::Module& module, bool distinct) {
                    opt::optimise(module, verify);
                    opt::optimise_specialised(module, distinct, verify);
                }};
}

#if HEDDLE_WITH_CPU
namespace {

/// Empty for the host's own.
std::string target_of(uint64_t seed) {
    if (seed % 3 == 1) return "x86-64-v2";
    return seed % 3 == 2 && __builtin_cpu_supports("avx2") ? "x86-64-v3" : "";
}

std::string threads_of(uint64_t seed) {
    return seed / 3 % 2 == 0 ? "1" : "3";
}

std::shared_ptr<runtime::Backend> open_cpu(uint64_t seed) {
    unsetenv("HEDDLE_CPU_TARGET");
    if (!target_of(seed).empty()) setenv("HEDDLE_CPU_TARGET", target_of(seed).c_str(), 1);
    setenv("HEDDLE_THREADS", threads_of(seed).c_str(), 1);
    setenv("HEDDLE_CACHE_SIZE", "0", 1);
    return cpu::open();
}

} // namespace

std::optional<Subject> cpu_subject() {
    return Subject{.open = open_cpu, .settings = [](uint64_t seed) {
                       return "HEDDLE_CPU_TARGET=" + target_of(seed) +
                              " HEDDLE_THREADS=" + threads_of(seed);
                   }};
}
#else
std::optional<Subject> cpu_subject() {
    return std::nullopt;
}
#endif

} // namespace heddle::fuzz
