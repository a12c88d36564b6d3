#pragma once

#include "ir/module.hpp"

namespace heddle::pattern {

/// The kernels that run a pattern on a whole device. They serve any number of elements.
struct Plan {
    /// Each takes the parameters of the original kernel, and then the temporaries of its step.
    std::vector<ir::Module> kernels{};
    std::vector<uint32_t> accumulator_sizes{}; ///< In bytes.
    int64_t lanes = 1;
};

/// A buffer that lives for one evaluation, and needs no contents.
struct Temporary {
    uint32_t element_size = 0;
    int64_t count = 0;
};

/// A launch over the range {rows, columns}, with no groups.
struct Step {
    size_t kernel = 0; ///< In Plan::kernels.
    int64_t rows = 1;
    int64_t columns = 1;
    std::vector<size_t> temporaries{}; ///< In Schedule::temporaries.
};

struct Schedule {
    std::vector<Temporary> temporaries{};
    std::vector<Step> steps{}; ///< To be run in order.
};

/// How many elements one item combines in a row. It bounds the rounding error of a float sum.
constexpr int64_t rounds_per_block = 256;

/// Spreads a kernel for one item over a device that runs `lanes` neighbouring items at once.
///
///     prologue; results = pattern(count) { ... }; epilogue
/// becomes
///     over {blocks, lanes}: prologue; each item reduces every lanes-th element of its block
///     over {blocks, lanes}: the same on the partial results, until one a lane is left
///     over one item:        prologue; results = the last partial results, combined; epilogue
///
/// The order of combination depends on the count and on `lanes` alone. Throws a CompileError unless
/// the kernel's own body holds exactly one pattern of Level::device, after a prologue that can be
/// repeated: one that neither writes, prints nor returns.
Plan lower_device(ir::Module module, int64_t lanes);

/// The launches for `count` elements, which must be the count that the prologue computes.
Schedule schedule(const Plan& plan, int64_t count);

} // namespace heddle::pattern
