#pragma once

/// A child process has only the thread that forked, and inherits the locks that the others held.
namespace heddle::cpu {

/// While one lives, `fork` waits, so that a child never inherits the locks of a compile.
class NoFork {
public:
    NoFork();
    ~NoFork();
    NoFork(const NoFork&) = delete;
    NoFork& operator=(const NoFork&) = delete;
};

/// Call before using oneTBB. Returns false in a child of a process that did, where its workers are
/// gone and its state cannot be trusted.
bool claim_threads();

/// Whether claim_threads would return false.
bool threads_are_lost();

} // namespace heddle::cpu
