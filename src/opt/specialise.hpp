#pragma once

#include "ir/module.hpp"
#include "opt/ranges.hpp"

#include <memory_resource>

namespace heddle::opt {

/// Which of a Specialiser's facts hold, one byte each.
using Facts = std::pmr::vector<uint8_t>;

/// Moves a kernel's checks to its launch. The facts that a launch may prove are found once; each
/// launch tests them on its own sizes and scalars; and code is made for the set that holds.
///
///     i = truncate index;  j = check_index(extend_s(i + 1), length x);  load x[j]
/// becomes, where extent + 1 <= length x and extent < 2^31,
///     j = index + 1;  load x[j] !narrow
///
/// The facts say that a check cannot fail, that the 32-bit arithmetic of an index does not wrap
/// (so the index stays linear), and that 64-bit arithmetic fits in 32 bits (ir::Flag::narrow).
class Specialiser {
public:
    /// `module` has been through `optimise`, and must outlive this.
    explicit Specialiser(const ir::Module& module);

    /// `inputs` are laid out as launch_input says. Allocates only from `memory`.
    [[nodiscard]] Facts test(std::span<const int64_t> inputs,
                             std::pmr::memory_resource* memory) const;
    /// The facts of a made-up launch with modest sizes and very long buffers.
    [[nodiscard]] Facts likely() const;

    /// The module for launches of which `facts` hold, ready for `optimise_specialised`.
    [[nodiscard]] ir::Module specialise(const Facts& facts) const;

private:
    enum class Rewrite : uint8_t { prove, widen, narrow };
    static constexpr uint32_t always = UINT32_MAX;

    struct Claim {
        uint32_t instruction; ///< Its number in the order of ir::walk.
        Rewrite rewrite;
        uint32_t fact; ///< Or `always`.
    };

    class Finder;
    class Rewriter;

    [[nodiscard]] std::vector<int64_t> made_up_launch(bool large) const;

    const ir::Module& module_;
    IntervalProgram program_;
    std::vector<IntervalProgram::Step> tests_; ///< By fact.
    std::vector<Claim> claims_;                ///< By instruction.
};

} // namespace heddle::opt
