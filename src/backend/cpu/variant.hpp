#pragma once

#include "backend/cpu/link.hpp"
#include "backend/cpu/plan.hpp"
#include "backend/cpu/threads.hpp"
#include "runtime/cache.hpp"

#include <memory_resource>

namespace heddle::cpu {

/// A kernel's code for one kind of launch.
class Variant {
public:
    /// Takes the code from the cache, or compiles it. `module` is fully optimised.
    Variant(ir::Module module, Plan plan, const Target& target, const runtime::Cache& cache);

    /// Throws Fault. Allocates only from `memory`, unless items need much scratch.
    void run(const runtime::Launch& launch, Threads& threads,
             std::pmr::memory_resource* memory) const;

private:
    class Run;

    ir::Module module_;
    Plan plan_;
    std::vector<const ir::Instruction*> sites_;
    int64_t fixed_shared_bytes_;
    bool has_barrier_; ///< Otherwise a group's vectors use one scratch in turn.
    LinkedCode code_;
};

} // namespace heddle::cpu
