#pragma once

#include "trial.hpp"

namespace heddle::fuzz {

struct Failure {
    Recipe recipe;
    Verdict verdict;
};

/// Cuts parts of the kernel, and makes its launches smaller, for as long as it fails in the same
/// way.
Failure shrink(Failure failure, const Subject& subject);

/// The verdict, the kernel's IR, and the arguments of its runs.
std::string describe(const Failure& failure, const Subject& subject);

} // namespace heddle::fuzz
