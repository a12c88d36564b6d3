#pragma once

#include "generator/generate.hpp"
#include "runtime/backend.hpp"

namespace heddle::fuzz {

/// What one run left behind on one device.
struct Result {
    std::optional<std::string> fault{};
    std::vector<std::vector<uint8_t>> allocations{};
    std::vector<std::string> printed{}; ///< Sorted lines.
};

/// Sends standard output to a scratch file for good.
Result execute(runtime::Backend& device, runtime::Executable& executable, const Run& run);

/// The first difference between two results without a fault; empty if there is none.
std::string first_difference(const Run& run, const Result& expected, const Result& found);

/// The value at `bytes`, as a number.
std::string show(ir::Type type, const uint8_t* bytes);

} // namespace heddle::fuzz
