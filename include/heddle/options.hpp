#pragma once

namespace heddle {

/// What a kernel or a sequence gives up for speed. Combine them with `|`.
struct KernelOptions {
    bool fast_math = false;
    bool unchecked = false;

    friend constexpr KernelOptions operator|(KernelOptions a, KernelOptions b) {
        return {a.fast_math || b.fast_math, a.unchecked || b.unchecked};
    }
};

/// Float operations may be fused and reordered, and math functions are less accurate.
inline constexpr KernelOptions fast_math{true, false};

/// Indices and divisors are trusted. One that is wrong may corrupt memory or end the program.
inline constexpr KernelOptions unchecked{false, true};

} // namespace heddle
